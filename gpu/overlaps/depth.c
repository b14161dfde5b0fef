#include "gpu/overlaps/depth.h"

enum { LIKELY_DIRECTIONS = 10, MAX_TILTS = 40, MAX_CLIMBS = 12, RIDGE_STEPS = 6, RIDGE_TURNS = 4 };

#define FINEST_TILT 0.004 /* radians; a flat face's depth is then right to 1e-5 */
#define GOLDEN_ANGLE 2.39996323
#define WORTHWHILE 1.001 /* the least gain in depth that moves the point */

/* Where the faces and edges of common solids point: each one's axes, and away from and around its z axis. */
static struct vec3 likely_direction(const struct pair *pair, struct vec3 p, int index)
{
    bool second = index % 2;
    struct vec3 q = second ? affine_point(&pair->to_second, p) : p;
    struct vec3 own[LIKELY_DIRECTIONS / 2] = {{0, 0, 1}, {1, 0, 0}, {0, 1, 0}, {q.x, q.y, 0}, {-q.y, q.x, 0}};
    struct vec3 d = vec3_unit(index < 6 || q.x != 0 || q.y != 0 ? own[index / 2] : own[0]);
    return second ? affine_direction(&pair->from_second, d) : d;
}

/* The intervals around p, of the line through it along d. False if p is not in both solids. */
static bool intervals_around(struct pair *pair, struct vec3 p, struct vec3 d, struct pair_interval around[2])
{
    if (!pair_trace(pair, p, d))
        return false;
    for (int side = 0; side < 2; side++) {
        const struct pair_interval *items = pair->intervals[side].items;
        size_t i = 0;
        while (i + 1 < pair->intervals[side].count && items[i].to < 0)
            i++;
        around[side] = items[i];
        if (around[side].from > 0 || around[side].to < 0)
            return false;
    }
    return true;
}

/* Takes the direction d if the solids part sooner along it. */
static bool try_direction(struct pair *pair, struct vec3 d, struct penetration *at)
{
    struct pair_interval in[2];
    double slide = 0;
    d = vec3_unit(d);
    if (vec3_dot(d, d) == 0)
        return false;
    if (intervals_around(pair, at->point, d, in)) {
        slide = min_of(in[0].to - in[1].from, in[1].to - in[0].from);
        /* A daughter that bridges a gap in its mother is out by no more than the gap. */
        if (pair->protrusion)
            slide = min_of(slide, in[1].to - in[1].from);
    }
    if (slide >= at->depth)
        return false;
    at->depth = slide;
    at->direction = d;
    return true;
}

/* Tilts the direction by ever smaller steps, unless the depth falls to `floor` first. */
static void refine_direction(struct pair *pair, struct penetration *at, double floor)
{
    double step = 0.5;
    for (int i = 0; i < MAX_TILTS && step > FINEST_TILT && at->depth > floor; i++) {
        struct vec3 d = at->direction;
        struct vec3 u = direction_across(d), v = vec3_cross(d, u);
        bool gained = false;
        for (int k = 0; k < 4 && !gained; k++)
            gained = try_direction(pair, point_along(d, k % 2 ? u : v, k < 2 ? step : -step), at);
        if (!gained)
            step /= 3;
    }
}

/* More than any depth at p. It stands where no line that was tried leads back into the mother. */
static double depth_limit(const struct pair *pair, struct vec3 p, struct vec3 second_centre)
{
    return vec3_length(vec3_sub(p, second_centre)) + 2 * vec3_length(bounds_half(pair->bounds[0])) +
           2 * vec3_length(bounds_half(pair->bounds[1]));
}

bool depth_try_at(struct pair *pair, struct vec3 p, struct penetration *deepest)
{
    struct vec3 centre = affine_point(&pair->from_second, bounds_centre(pair->bounds[1]));
    double floor = deepest->depth * WORTHWHILE;
    struct penetration at = {p, {0, 0, 1}, depth_limit(pair, p, centre)};
    try_direction(pair, deepest->direction, &at);
    for (int i = 0; i < LIKELY_DIRECTIONS && at.depth > floor; i++)
        try_direction(pair, likely_direction(pair, p, i), &at);
    if (at.depth > floor)
        try_direction(pair, vec3_sub(centre, p), &at);
    refine_direction(pair, &at, floor);
    if (at.depth <= floor)
        return false;
    *deepest = at;
    return true;
}

/* Moves p along d, to a share of the interval that both solids hold. */
static struct vec3 slid(struct pair *pair, struct vec3 p, struct vec3 d, double share)
{
    struct pair_interval in[2];
    if (!intervals_around(pair, p, d, in))
        return p;
    double from = max_of(in[0].from, in[1].from), to = min_of(in[0].to, in[1].to);
    return point_along(p, d, from + (to - from) * share);
}

/* Centres p across the direction d, which takes it off edges and keeps it in a tip that narrows along d. */
static struct vec3 centred(struct pair *pair, struct vec3 p, struct vec3 d)
{
    struct vec3 u = direction_across(d);
    return slid(pair, slid(pair, p, u, 0.5), vec3_cross(d, u), 0.5);
}

bool depth_try(struct pair *pair, struct vec3 p, struct vec3 d, struct penetration *deepest)
{
    return depth_try_at(pair, centred(pair, p, d), deepest);
}

/* A ridge, such as a rim, runs along none of the likely directions. Across the depth's own direction, the
 * middle of a chord near the tip is closer to the deepest point. */
static bool follow_ridge(struct pair *pair, struct penetration *deepest)
{
    struct vec3 d = deepest->direction, u = direction_across(d), v = vec3_cross(d, u);
    bool moved = false;
    for (int end = 0; end < 2; end++) {
        struct vec3 p = deepest->point;
        for (int k = 0; k < RIDGE_STEPS; k++) {
            p = slid(pair, p, d, end ? 0.7 : 0.3);
            for (int turn = 0; turn < RIDGE_TURNS; turn++) {
                double angle = GOLDEN_ANGLE * (k * RIDGE_TURNS + turn);
                p = slid(pair, p, point_along(vec3_scale(u, cos(angle)), v, sin(angle)), 0.5);
            }
        }
        moved |= depth_try_at(pair, p, deepest);
    }
    return moved;
}

void depth_climb(struct pair *pair, struct penetration *deepest)
{
    static const double shares[] = {0.5, 0.1, 0.9, 0.002, 0.998};
    bool moved = true;
    for (int i = 0; i < MAX_CLIMBS && moved; i++) {
        moved = false;
        for (int axis = -1; axis < LIKELY_DIRECTIONS; axis++) {
            struct vec3 p = deepest->point,
                        d = axis < 0 ? deepest->direction : likely_direction(pair, p, axis);
            for (size_t k = 0; k < COUNT(shares); k++) {
                struct vec3 q = slid(pair, p, d, shares[k]);
                moved |= depth_try_at(pair, axis < 0 ? centred(pair, q, d) : q, deepest);
            }
        }
        moved = moved || follow_ridge(pair, deepest);
    }
}
