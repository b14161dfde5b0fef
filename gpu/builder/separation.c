#include "gpu/builder/separation.h"

enum { MAX_STEPS = 1500 }; /* for one pair; what is unproven by then is left to the tracer */

#define HOPELESS 1e6 /* times `enough`: a bound this large is of no more use than none */

static const struct vec3 AXES[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

struct separation {
    const struct tables *tables;
    double enough;
    int steps_left;
};

/* A node, and the map to the frame of the other solid. */
struct placed_node {
    const struct csg_node *node;
    const struct affine *to_other;
};

static struct placed_node side_with(struct placed_node side, const struct csg_node *node)
{
    return (struct placed_node){node, side.to_other};
}

static struct vec3 plane_normal(const struct tables *tables, uint32_t quad)
{
    struct quad64 plane = tables->quads.items[quad];
    return (struct vec3){plane.x, plane.y, plane.z};
}

/* b's hull in the frame of a's own primitive or hull. */
static struct mapped_hull hull_seen_from(const struct csg_node *a, struct placed_node b)
{
    struct mapped_hull seen = {b.node->hull, affine_compose(b.to_other, &b.node->transform->to_solid),
                               b.node->transform->rigid};
    if (a->transform->frame != NO_INDEX) {
        struct affine from_solid = affine_inverse(&a->transform->to_solid);
        seen.map = affine_compose(&from_solid, &seen.map);
    }
    return seen;
}

static double support(const struct mapped_hull *b, struct vec3 direction)
{
    return hull_support_mapped(b->hull, &b->map, direction);
}

static double overlap_along_unit(const struct hull *a, const struct mapped_hull *b, struct vec3 direction)
{
    return hull_support(a, direction) + support(b, vec3_scale(direction, -1));
}

static double overlap_along(const struct hull *a, const struct mapped_hull *b, struct vec3 direction)
{
    double length = vec3_length(direction);
    return length > 1e-9 ? overlap_along_unit(a, b, direction) / length : INFINITY;
}

/* The cross products of their axes are then among those axes. */
static bool share_an_axis(const struct affine *map)
{
    for (int i = 0; i < 3; i++) {
        struct vec3 row = map->row[i];
        if ((fabs(row.x) > 1e-15) + (fabs(row.y) > 1e-15) + (fabs(row.z) > 1e-15) == 1)
            return true;
    }
    return false;
}

/* Tries a's bore, and the plane that touches its side where b is. */
static double overlap_by_round_faces(const struct hull *a, const struct mapped_hull *b)
{
    struct vec3 outwards = hull_middle(b);
    if (a->rounding > 0)
        return overlap_along(a, b, outwards);
    outwards.z = -hypot(outwards.x, outwards.y) * (a->outer[1] - a->outer[0]) / (a->z[1] - a->z[0]);
    struct hull clipped = hull_clipped_to_heights(b, a->z);
    struct mapped_hull level = {&clipped, b->map, b->rigid};
    return min_of(hull_beyond_cone(&level, a->z, a->inner), overlap_along(a, b, outwards));
}

static double overlap_by_faces(const struct separation *search, const struct hull *a,
                               const struct mapped_hull *b)
{
    double best = INFINITY;
    for (uint32_t i = 0; i < a->plane_count && best > search->enough; i++)
        best = min_of(best, overlap_along_unit(a, b, plane_normal(search->tables, a->first_plane + i)));
    for (int i = 0; i < 6 && best > search->enough; i++)
        best = min_of(best, overlap_along_unit(a, b, vec3_scale(AXES[i / 2], i % 2 ? 1 : -1)));
    if (a->has_wedge && best > search->enough)
        best = min_of(best, min_of(overlap_along(a, b, (struct vec3){a->start.y, -a->start.x, 0}),
                                   overlap_along(a, b, (struct vec3){-a->end.y, a->end.x, 0})));
    if (!a->point_count && best > search->enough)
        best = min_of(best, overlap_by_round_faces(a, b));
    return best;
}

static double overlap_of_hulls(const struct separation *search, struct placed_node a, struct placed_node b)
{
    if (!a.node->transform->rigid && !b.node->transform->rigid)
        return INFINITY;
    double best = INFINITY;
    struct placed_node pair[] = {a, b, a};
    for (int i = 0; i < 2 && best > search->enough; i++) {
        if (!pair[i].node->transform->rigid)
            continue;
        const struct hull *own = pair[i].node->hull;
        struct mapped_hull other = hull_seen_from(pair[i].node, pair[i + 1]);
        best = min_of(best, overlap_by_faces(search, own, &other));
        bool is_skew = i == 1 && best > search->enough && !(other.rigid && share_an_axis(&other.map));
        for (int edges = 0; is_skew && edges < 9 && best > search->enough; edges++) {
            struct vec3 across = vec3_cross(AXES[edges / 3], affine_direction(&other.map, AXES[edges % 3]));
            best = min_of(best,
                          overlap_along(own, &other,
                                        vec3_scale(across, vec3_dot(across, other.map.shift) < 0 ? -1 : 1)));
        }
    }
    return best;
}

static double overlap_of_boxes(struct placed_node a, struct placed_node b)
{
    double best = INFINITY;
    for (int i = 0; i < 3; i++) {
        struct vec3 row = b.to_other->row[i];
        double shift = vec3_axis(b.to_other->shift, i);
        double high = shift + bounds_support(b.node->bounds, row),
               low = shift - bounds_support(b.node->bounds, vec3_scale(row, -1));
        best = min_of(
            best, min_of(vec3_axis(a.node->bounds.max, i) - low, high - vec3_axis(a.node->bounds.min, i)));
    }
    return best;
}

static double beyond_planes(const struct tables *tables, uint32_t first, uint32_t count,
                            const struct mapped_hull *b, double enough)
{
    double worst = -INFINITY;
    for (uint32_t i = first; i < first + count && worst <= enough; i++)
        worst = max_of(worst, support(b, plane_normal(tables, i)) + tables->quads.items[i].w);
    return worst <= enough || count == 1 ? worst : INFINITY;
}

/* How far a hull reaches out of a primitive, if that is convex and of a common kind. */
static double beyond_primitive(const struct separation *search, struct op op, const struct mapped_hull *b)
{
    if (!op_is_simple(op.code) && op.code != OP_PLANES && op.code != OP_CONE)
        return INFINITY;
    const struct quad64 *q = &search->tables->quads.items[op.at];
    if (op.code == OP_PLANES)
        return beyond_planes(search->tables, op.at, op.count, b, HOPELESS * search->enough);
    double worst = -INFINITY;
    if (op.code == OP_BOX) {
        for (int i = 0; i < 6; i++)
            worst = max_of(worst, support(b, vec3_scale(AXES[i / 2], i % 2 ? 1 : -1)) -
                                      vec3_axis((struct vec3){q->x, q->y, q->z}, i / 2));
        return worst;
    }
    worst = max_of(support(b, AXES[2]) - q->y, support(b, vec3_scale(AXES[2], -1)) + q->x);
    if (op.code == OP_SLICE)
        return max_of(worst,
                      beyond_planes(search->tables, op.at + 1, op.count, b, HOPELESS * search->enough));
    if (op.code == OP_TUBE ? q->w > 0 : op.count)
        return INFINITY;
    double z[] = {q->x, q->y}, radii[] = {q->z, q->z + (op.code == OP_CONE ? q[1].x * (q->y - q->x) : 0)};
    return max_of(worst, hull_beyond_cone(b, z, radii));
}

static double overlap_of(struct separation *search, struct placed_node a, struct placed_node b);

/* How far b, which has a hull, reaches out of a hole. */
static double beyond_hole(struct separation *search, struct placed_node hole, struct placed_node b)
{
    if (--search->steps_left < 0)
        return INFINITY;
    if (hole.node->kind == CSG_PRIMITIVE) {
        struct mapped_hull seen = hull_seen_from(hole.node, b);
        return hole.node->transform->rigid ? beyond_primitive(search, hole.node->op, &seen) : INFINITY;
    }
    bool any_will_do = hole.node->kind == CSG_UNION;
    double result = any_will_do ? INFINITY : -INFINITY;
    for (const struct csg_node *child = hole.node->first;
         child && result != (any_will_do ? -INFINITY : INFINITY); child = child->next) {
        double own = (child->negative ? overlap_of : beyond_hole)(search, side_with(hole, child), b);
        result = any_will_do ? min_of(result, own) : max_of(result, own);
    }
    return result;
}

/* By a's operands: b must be clear of all of a union's, but of only one of an intersection's, or inside a
 * hole. */
static double overlap_by_operands(struct separation *search, struct placed_node a, struct placed_node b)
{
    bool is_union = a.node->kind == CSG_UNION;
    double result = is_union ? -INFINITY : INFINITY;
    for (const struct csg_node *child = a.node->first; child; child = child->next) {
        if (is_union && result >= HOPELESS * search->enough)
            return INFINITY;
        if (!is_union && result <= search->enough)
            break;
        double own = INFINITY;
        if (child->negative && b.node->hull)
            own = beyond_hole(search, side_with(a, child), b);
        else if (!child->negative)
            own = overlap_of(search, side_with(a, child), b);
        result = is_union ? max_of(result, own) : min_of(result, own);
    }
    return result;
}

static double overlap_of(struct separation *search, struct placed_node a, struct placed_node b)
{
    if (--search->steps_left < 0 || !csg_is_bounded(a.node) || !csg_is_bounded(b.node))
        return INFINITY;
    double best = min_of(overlap_of_boxes(a, b), overlap_of_boxes(b, a));
    if (best <= search->enough)
        return best;
    if (a.node->hull && b.node->hull)
        best = min_of(best, overlap_of_hulls(search, a, b));
    /* A hole is tried against a hull, so the side without one is taken apart first. */
    if (best > search->enough && a.node->first && (b.node->hull || !a.node->hull))
        best = min_of(best, overlap_by_operands(search, a, b));
    if (best > search->enough && b.node->first &&
        (a.node->hull ||
         (!b.node->hull && b.node->kind == CSG_INTERSECTION && a.node->kind == CSG_INTERSECTION)))
        best = min_of(best, overlap_by_operands(search, b, a));
    return best;
}

double separation_overlap_bound(const struct tables *tables, const struct csg_node *a,
                                const struct csg_node *b, const struct affine *b_to_a, double enough)
{
    struct separation search = {tables, enough, MAX_STEPS};
    struct affine a_to_b = affine_inverse(b_to_a);
    return overlap_of(&search, (struct placed_node){a, &a_to_b}, (struct placed_node){b, b_to_a});
}

/* A daughter whose extent is only bounded is known to reach no less far than its near side. */
static double protrusion_along(const struct csg_node *daughter, bool tight, const struct affine *to_mother,
                               const struct csg_node *mother, struct vec3 direction)
{
    struct vec3 own = affine_transposed(to_mother, direction);
    double reach = tight ? csg_support(daughter, own) : -csg_support(daughter, vec3_scale(own, -1));
    return reach + vec3_dot(to_mother->shift, direction) - csg_support(mother, direction);
}

double separation_protrusion_bound(const struct tables *tables, const struct csg_node *daughter,
                                   const struct affine *to_mother, const struct csg_node *mother)
{
    bool tight = csg_is_tight(daughter);
    struct vec3 outwards = affine_point(to_mother, bounds_centre(daughter->bounds));
    outwards.z = 0;
    double worst = protrusion_along(daughter, tight, to_mother, mother, vec3_unit(outwards));
    for (int i = 0; i < 6; i++)
        worst = max_of(worst, protrusion_along(daughter, tight, to_mother, mother,
                                               vec3_scale(AXES[i / 2], i % 2 ? 1 : -1)));
    for (uint32_t i = 0; mother->hull && i < mother->hull->plane_count; i++)
        worst = max_of(worst, protrusion_along(daughter, tight, to_mother, mother,
                                               plane_normal(tables, mother->hull->first_plane + i)));
    return worst;
}
