/* Interval constraint propagation: each plane of a box that is an operand narrows the bounds in turn. */
#include "gpu/trimmed_bounds.h"

#include "gpu/builder/built.h"

enum { ROUNDS = 3, MAX_NODE_SIZE = 1000 /* a larger tree keeps its plain bounds */ };

#define SLACK 1e-9 /* of a plane's distance, for rounding */

/* Where normal.p <= limit. */
struct half_space {
    struct vec3 normal;
    double limit;
};

static struct bounds clip(struct bounds box, struct half_space kept)
{
    double room = kept.limit + bounds_support(box, vec3_scale(kept.normal, -1));
    if (bounds_is_empty(box) || room < 0)
        return BOUNDS_EMPTY;
    double *low[] = {&box.min.x, &box.min.y, &box.min.z}, *high[] = {&box.max.x, &box.max.y, &box.max.z};
    for (int axis = 0; axis < 3; axis++) {
        double slope = vec3_axis(kept.normal, axis);
        if (slope > 0)
            *high[axis] = min_of(*high[axis], *low[axis] + room / slope);
        if (slope < 0)
            *low[axis] = max_of(*low[axis], *high[axis] + room / slope);
    }
    return box;
}

/* A box that is taken away acts as a half-space if only one of its faces passes through the bounds. */
static struct bounds cut_by_box(const struct scene *scene, const struct csg_node *node,
                                const struct affine *map, struct bounds box)
{
    struct affine pose = affine_compose(map, &node->transform->to_solid), to_own = affine_inverse(&pose);
    struct quad64 half = scene->tables.quads.items[node->op.at];
    struct half_space beyond = {0};
    int crossing = 0;
    for (int face = 0; face < 6 && !bounds_is_empty(box); face++) {
        double sign = face < 3 ? 1 : -1;
        struct half_space inside = {vec3_scale(to_own.row[face % 3], sign),
                                    vec3_axis((struct vec3){half.x, half.y, half.z}, face % 3) -
                                        sign * vec3_axis(to_own.shift, face % 3)};
        if (!node->negative) {
            box = clip(box, inside);
        } else if (bounds_support(box, inside.normal) > inside.limit + SLACK * fabs(inside.limit)) {
            beyond = (struct half_space){vec3_scale(inside.normal, -1), -inside.limit};
            crossing++;
        }
    }
    return crossing == 1 ? clip(box, beyond) : box;
}

/* Recurses no deeper than MAX_NODE_SIZE. */
static struct bounds trim(const struct scene *scene, const struct csg_node *node, const struct affine *map,
                          struct bounds box)
{
    if (csg_is_bounded(node))
        box = bounds_intersection(box, csg_bounds(node, map));
    if (node->kind == CSG_PRIMITIVE || node->hull || node->size > MAX_NODE_SIZE || bounds_is_empty(box))
        return box;
    struct bounds parts = BOUNDS_EMPTY;
    for (const struct csg_node *child = node->first; child; child = child->next) {
        struct bounds part = child->negative ? box : trim(scene, child, map, box);
        if (node->kind == CSG_INTERSECTION)
            box = part;
        else if (!bounds_is_empty(part))
            parts = bounds_union(parts, part);
    }
    if (node->kind == CSG_UNION)
        return parts;
    for (int round = 0; round < ROUNDS; round++)
        for (const struct csg_node *child = node->first; child; child = child->next)
            if (child->kind == CSG_PRIMITIVE && child->op.code == OP_BOX)
                box = cut_by_box(scene, child, map, box);
    return box;
}

struct bounds trimmed_bounds(const struct scene *scene, uint32_t volume, const struct affine *map,
                             struct bounds within)
{
    const struct csg_node *node = scene_solid(scene, volume)->node;
    return node ? trim(scene, node, map, within) : BOUNDS_EMPTY;
}
