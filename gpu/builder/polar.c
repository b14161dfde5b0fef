#include "gpu/builder/polar.h"

#define NO_TILT 1e-15     /* the rounding of a half turn */
enum { MAX_NODES = 256 }; /* looked at in one solid */

static bool is_coaxial(const struct affine *map)
{
    return map->shift.x == 0 && map->shift.y == 0 && fabs(map->row[0].z) + fabs(map->row[1].z) < NO_TILT;
}

struct affine polar_seen_from(const struct affine *frame, const struct affine *to_mother)
{
    /* The shifts are subtracted first, so that equal ones leave no rounding. */
    struct affine turn = *frame, moved = *to_mother;
    turn.shift = (struct vec3){0};
    moved.shift = vec3_sub(to_mother->shift, frame->shift);
    struct affine unturn = affine_inverse(&turn);
    return affine_compose(&unturn, &moved);
}

bool polar_shares_axis(const struct affine *frame, const struct affine *to_mother)
{
    struct affine map = polar_seen_from(frame, to_mother);
    return is_coaxial(&map);
}

static struct bounds of_box(struct bounds box, double arm)
{
    struct vec3 near = {max_of(0, max_of(box.min.x, -box.max.x)), max_of(0, max_of(box.min.y, -box.max.y)),
                        max_of(0, max_of(box.min.z, -box.max.z))};
    struct vec3 far = {max_of(-box.min.x, box.max.x), max_of(-box.min.y, box.max.y),
                       max_of(-box.min.z, box.max.z)};
    return (struct bounds){{hypot(near.x, near.y), vec3_length(near), -PI * arm},
                           {hypot(far.x, far.y), vec3_length(far), PI * arm}};
}

static double azimuth(const struct affine *map, struct point2 direction)
{
    struct vec3 mapped = affine_direction(map, (struct vec3){direction.x, direction.y, 0});
    return atan2(mapped.y, mapped.x);
}

/* A wedge across the azimuth of half a turn keeps the whole range. */
static struct bounds of_hull(const struct hull *hull, const struct affine *map, struct bounds whole,
                             double arm)
{
    struct bounds own = whole;
    if (hull->shell[1] > 0 && vec3_length(map->shift) == 0) {
        own.min.y = hull->shell[0];
        own.max.y = hull->shell[1];
    }
    if (!is_coaxial(map) || hull->outer[0] + hull->outer[1] == 0)
        return own;
    own.min.x = min_of(hull->inner[0], hull->inner[1]);
    own.max.x = max_of(hull->outer[0], hull->outer[1]);
    bool reversed = map->row[0].x * map->row[1].y < map->row[0].y * map->row[1].x;
    double start = azimuth(map, reversed ? hull->end : hull->start);
    double end = azimuth(map, reversed ? hull->start : hull->end);
    /* Sides that all but meet could be those of a sliver or of nearly a full turn. */
    if (hull->has_wedge && start + 1e-9 < end) {
        own.min.z = start * arm;
        own.max.z = end * arm;
    }
    return own;
}

static struct bounds narrowed(const struct csg_node *node, const struct affine *to_mother,
                              struct bounds whole, double arm, int *nodes_left)
{
    if (--*nodes_left < 0)
        return whole;
    if (node->hull) {
        struct affine map = affine_compose(to_mother, &node->transform->to_solid);
        return node->transform->rigid ? of_hull(node->hull, &map, whole, arm) : whole;
    }
    struct bounds result = node->kind == CSG_UNION ? BOUNDS_EMPTY : whole;
    for (const struct csg_node *child = node->first; child && *nodes_left >= 0; child = child->next) {
        struct bounds own = child->negative ? whole : narrowed(child, to_mother, whole, arm, nodes_left);
        result = (node->kind == CSG_UNION ? bounds_union : bounds_intersection)(result, own);
    }
    return *nodes_left < 0 ? whole : result;
}

struct bounds polar_bounds(const struct csg_node *node, const struct affine *to_mother, double arm)
{
    if (!node)
        return BOUNDS_EMPTY;
    int nodes_left = MAX_NODES;
    return narrowed(node, to_mother, of_box(csg_bounds(node, to_mother), arm), arm, &nodes_left);
}
