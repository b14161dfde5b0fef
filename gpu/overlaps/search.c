#include "gpu/overlaps/search.h"

#include "gpu/builder/built.h"
#include "gpu/overlaps/edges.h"

#define SUPPORT_TILT 1e-4 /* radians, for the slope of a support function */
#define BEHIND_TIP 0.002  /* of the depth */

enum { RADIAL_AIMS = 2 }; /* each from where the last found the tip */

struct pair_search {
    struct pair *pair;
    struct random random;
    struct penetration deepest;
    bool found;
    double shared; /* the longest interval of the last line that both solids hold */
    /* Where the solids can meet, as seen in each one's frame. */
    struct bounds regions[2];
    /* The line on which they came closest, with `point` in the gap. */
    struct vec3 point, direction;
    double gap;
};

static double thickness(struct bounds box)
{
    struct vec3 size = vec3_sub(box.max, box.min);
    return min_of(size.x, min_of(size.y, size.z));
}

/* The slab of `inner` that is furthest out of `outer`. Its thickness is negative if there is none. */
static struct bounds furthest_out(struct bounds inner, struct bounds outer)
{
    struct bounds slab = inner;
    double *near_faces[] = {&slab.max.x, &slab.max.y, &slab.max.z, &slab.min.x, &slab.min.y, &slab.min.z};
    double most = -INFINITY, wall = 0;
    int face = 0;
    for (int i = 0; i < 6; i++) {
        double at = vec3_axis(i < 3 ? outer.min : outer.max, i % 3);
        double out = i < 3 ? at - vec3_axis(inner.min, i) : vec3_axis(inner.max, i - 3) - at;
        if (out > most) {
            most = out;
            wall = at;
            face = i;
        }
    }
    *near_faces[face] = face < 3 ? min_of(wall, *near_faces[face]) : max_of(wall, *near_faces[face]);
    return slab;
}

/* False if the bounds alone show that the solids at most touch. */
static bool find_regions(struct pair_search *search)
{
    const struct pair *pair = search->pair;
    const struct model *model = scene_model(pair->scene);
    struct bounds first_seen = scene_bounds(pair->scene, pair->volumes[0], &pair->to_second);
    if (pair->protrusion) {
        struct bounds out = furthest_out(first_seen, pair->bounds[1]);
        bool sticks_out = thickness(out) > pair->thinnest;
        search->regions[0] = pair->bounds[0];
        search->regions[1] = sticks_out ? out : BOUNDS_EMPTY;
        return sticks_out ||
               model->shapes.items[model->volumes.items[pair->volumes[1]].shape].kind != SHAPE_BOX;
    }
    search->regions[1] = bounds_intersection(first_seen, pair->bounds[1]);
    if (thickness(search->regions[1]) <= pair->thinnest)
        return false;
    search->regions[0] =
        bounds_intersection(pair->bounds[0], scene_bounds(pair->scene, pair->volumes[1], &pair->from_second));
    return thickness(search->regions[0]) > pair->thinnest;
}

/* Notes the line's longest shared interval, or else its narrowest gap. True if that is the narrowest yet. */
static bool shoot(struct pair_search *search, struct vec3 p, struct vec3 d)
{
    struct pair *pair = search->pair;
    search->shared = 0;
    if (!pair_trace(pair, p, d))
        return false;
    double shared = -INFINITY, middle = 0;
    for (size_t i = 0, k = 0; i < pair->intervals[0].count && k < pair->intervals[1].count;) {
        struct pair_interval a = pair->intervals[0].items[i], b = pair->intervals[1].items[k];
        double from = max_of(a.from, b.from), to = min_of(a.to, b.to);
        if (to - from > shared) {
            shared = to - from;
            middle = (from + to) / 2;
        }
        *(a.to < b.to ? &i : &k) += 1;
    }
    search->shared = shared;
    p = point_along(p, d, middle);
    if (shared > pair->thinnest)
        search->found |= depth_try(pair, p, d, &search->deepest);
    if (-shared >= search->gap)
        return false;
    search->gap = -shared;
    search->point = p;
    search->direction = d;
    return true;
}

/* The line is given in the frame of the solid `side`. */
static void shoot_from(struct pair_search *search, unsigned side, struct vec3 p, struct vec3 d)
{
    const struct affine *back = &search->pair->from_second;
    shoot(search, side ? affine_point(back, p) : p, side ? affine_direction(back, d) : d);
}

static void shoot_through_region(struct pair_search *search, unsigned number)
{
    unsigned side = thickness(search->regions[1]) > 0 ? number % 2 : 0, kind = number / 2 % 6;
    struct vec3 p = random_point(&search->random, search->regions[side]);
    struct vec3 d = kind < 3 ? AFFINE_IDENTITY.row[kind] : random_direction(&search->random);
    /* Along the region's longer sides, a line meets more of it. */
    if (kind == 3) {
        struct vec3 half = bounds_half(search->regions[side]);
        d = vec3_unit((struct vec3){d.x * half.x, d.y * half.y, d.z * half.z});
    }
    shoot_from(search, side, p, d);
}

/* A mother's edges are no use: they point outwards. */
static void shoot_along_edge(struct pair_search *search, unsigned number)
{
    const struct pair *pair = search->pair;
    const struct model *model = scene_model(pair->scene);
    unsigned sides = pair->protrusion ? 1 : 2, side = number % sides;
    struct vec3 ends[2];
    if (edges_line(model, model->volumes.items[pair->volumes[side]].shape, number / sides, &search->random,
                   ends))
        shoot_from(search, side, ends[0], vec3_unit(vec3_sub(ends[1], ends[0])));
    else
        shoot_through_region(search, number);
}

/* The point of a solid that is furthest along the unit vector d: the gradient of its support function. Of a
 * flat side it is the middle. */
static struct vec3 tip_of(const struct csg_node *node, struct vec3 d)
{
    struct vec3 u = direction_across(d), tip = vec3_scale(d, csg_support(node, d));
    for (int i = 0; i < 2; i++, u = vec3_cross(d, u)) {
        double rise = csg_support(node, point_along(d, u, SUPPORT_TILT)) -
                      csg_support(node, point_along(d, u, -SUPPORT_TILT));
        tip = point_along(tip, u, rise / (2 * SUPPORT_TILT));
    }
    return tip;
}

/* Shoots along d through the tip of the solid `side`, and returns the tip. Both are in the other's frame. */
static struct vec3 shoot_at_tip(struct pair_search *search, unsigned side, struct vec3 d)
{
    struct pair *pair = search->pair;
    const struct affine *to_other = side ? &pair->from_second : &pair->to_second;
    struct vec3 own_d = affine_direction(side ? &pair->to_second : &pair->from_second, d);
    struct vec3 own_tip = tip_of(scene_solid(pair->scene, pair->volumes[side])->node, own_d);
    struct vec3 tip = affine_point(to_other, own_tip);
    shoot_from(search, side, own_tip, own_d);
    if (search->shared > search->deepest.depth)
        search->found |= depth_try_at(
            pair, point_along(side ? tip : own_tip, side ? d : own_d, -BEHIND_TIP * search->shared),
            &search->deepest);
    return tip;
}

/* A rim or a ball may poke through a wall in a patch too small to hit by chance. The walls of most solids
 * face along their axes, or away from their z axis or their origin. */
static void shoot_at_tips(struct pair_search *search, unsigned side)
{
    const struct pair *pair = search->pair;
    double outwards = pair->protrusion ? 1 : -1;
    struct vec3 centre =
        affine_point(side ? &pair->from_second : &pair->to_second, bounds_centre(pair->bounds[side]));
    struct vec3 from_other = vec3_sub(centre, bounds_centre(pair->bounds[!side]));
    for (int axis = 0; axis < 3; axis++)
        shoot_at_tip(
            search, side,
            vec3_scale(AFFINE_IDENTITY.row[axis], copysign(1, vec3_axis(from_other, axis)) * outwards));
    if (vec3_length(centre) > 0)
        shoot_at_tip(search, side, vec3_scale(vec3_unit(centre), outwards));
    for (int i = 0; i < RADIAL_AIMS && hypot(centre.x, centre.y) > 0; i++)
        centre =
            shoot_at_tip(search, side, vec3_scale(vec3_unit((struct vec3){centre.x, centre.y, 0}), outwards));
}

/* Curved surfaces may meet in a patch too small to hit by chance, but the gap narrows towards it. */
static void follow_gap(struct pair_search *search, unsigned tries)
{
    double step = vec3_length(bounds_half(search->regions[0])) / 4;
    struct vec3 move = {0};
    bool gained = false;
    double gap_before = search->gap;
    for (unsigned i = 0, misses = 0; i < tries && !search->found && search->gap > search->pair->tolerance;
         i++) {
        /* The tries start afresh whenever the gap has halved, which the tolerance bounds. */
        if (search->gap < gap_before / 2) {
            gap_before = search->gap;
            i = 0;
        }
        /* Keep on while it gains, then try the opposite way, and then another. */
        if (!gained)
            move = misses % 2 ? vec3_scale(move, -1)
                              : vec3_unit(vec3_cross(search->direction, random_direction(&search->random)));
        gained = shoot(search, point_along(search->point, move, step), search->direction);
        misses = gained ? 0 : misses + 1;
        step = max_of(step * (gained ? 1.6 : 0.8), search->gap);
    }
}

bool search_pair(struct pair *pair, unsigned samples, uint64_t seed, struct penetration *deepest)
{
    struct pair_search search = {
        .pair = pair, .random = {seed}, .deepest.depth = pair->tolerance, .gap = INFINITY};
    if (!find_regions(&search))
        return false;
    unsigned along_edges = 3 * samples / 8;
    for (unsigned i = along_edges; i < samples && !pair->stopped; i++)
        shoot_through_region(&search, i);
    for (unsigned i = 0; i < along_edges && !pair->stopped; i++)
        shoot_along_edge(&search, i);
    for (unsigned side = 0; side < (pair->protrusion ? 1 : 2); side++)
        shoot_at_tips(&search, side);
    if (isfinite(search.gap) && !pair->stopped)
        follow_gap(&search, samples / 2);
    if (search.found)
        depth_climb(pair, &search.deepest);
    *deepest = search.deepest;
    return search.found;
}
