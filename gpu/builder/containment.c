#include "gpu/builder/containment.h"

#include "gpu/builder/separation.h"

enum {
    MAX_STEPS = 2000,  /* for one pair; what is unproven by then is left to the tracer */
    MAX_NESTING = 100, /* likewise: each level has kilobytes of hulls on the stack */
    MAX_CORNERS = 16,  /* of a hull that is clipped; a larger one is taken as its box */
    MAX_CLIPPED = MAX_CORNERS + MAX_CORNERS * MAX_CORNERS / 2,
};

struct containment {
    const struct tables *tables;
    double tolerance;
    int steps_left, nesting;
};

/* A node, and the map from its solid to the outer one. */
struct inner_node {
    const struct csg_node *node;
    const struct affine *to_outer;
};

/* A node that is only a hull, with room for what it points to. */
struct hull_node {
    struct csg_node node;
    struct hull hull;
    struct csg_transform transform;
    struct vec3 points[MAX_CLIPPED];
};

static struct inner_node inner_with(struct inner_node inner, const struct csg_node *node)
{
    return (struct inner_node){node, inner.to_outer};
}

static struct affine map_into(const struct csg_node *outer, struct inner_node inner, const struct affine *own)
{
    struct affine map = affine_compose(inner.to_outer, own);
    if (outer->transform->frame == NO_INDEX)
        return map;
    struct affine from_solid = affine_inverse(&outer->transform->to_solid);
    return affine_compose(&from_solid, &map);
}

/* The inner node's hull, in the frame of one of the outer solid's primitives. */
static struct mapped_hull hull_in(const struct csg_node *outer, struct inner_node inner)
{
    const struct csg_transform *own = inner.node->transform;
    return (struct mapped_hull){inner.node->hull, map_into(outer, inner, &own->to_solid),
                                own->rigid && outer->transform->rigid};
}

static double support(const struct mapped_hull *hull, double x, double y, double z)
{
    return hull_support_mapped(hull->hull, &hull->map, (struct vec3){x, y, z});
}

static void set_corners(struct hull_node *box, struct bounds bounds)
{
    for (int i = 0; i < 8; i++)
        box->points[i] =
            (struct vec3){i & 1 ? bounds.max.x : bounds.min.x, i & 2 ? bounds.max.y : bounds.min.y,
                          i & 4 ? bounds.max.z : bounds.min.z};
    box->hull = (struct hull){.points = box->points, .point_count = 8, .is_box = true};
    box->transform = (struct csg_transform){AFFINE_IDENTITY, NO_INDEX, true};
    box->node = (struct csg_node){.transform = &box->transform, .hull = &box->hull, .bounds = bounds};
}

static bool within_planes(const struct containment *proof, const struct quad64 *planes, uint32_t count,
                          const struct mapped_hull *hull)
{
    for (uint32_t i = 0; i < count; i++)
        if (!(support(hull, planes[i].x, planes[i].y, planes[i].z) + planes[i].w <= proof->tolerance))
            return false;
    return true;
}

static bool within_cone(const struct containment *proof, struct op op, const struct mapped_hull *hull)
{
    const struct quad64 *q = &proof->tables->quads.items[op.at];
    struct quad64 slopes = op.code == OP_CONE ? q[1] : (struct quad64){0};
    double z[] = {q->x, q->y}, radii[] = {q->z, q->z + slopes.x * (q->y - q->x)};
    if (!(hull_beyond_cone(hull, z, radii) <= proof->tolerance))
        return false;
    return (q->w == 0 && slopes.y == 0) ||
           hull_avoids_cone(hull, q->w - slopes.y * q->x, slopes.y, proof->tolerance);
}

/* A ball about the origin, or nothing. */
static double ball_radius(const struct tables *tables, struct op op)
{
    const struct quad64 *q = &tables->quads.items[op.at];
    bool is_ball = op.code == OP_QUADRIC && q[0].x > 0 && q[0].x == q[0].y && q[0].z == 0 && q[0].w == 0 &&
                   q[1].x == 0 && q[1].y == 0 && q[1].z == 0 && q[1].w < 0;
    return is_ball ? sqrt(-q[1].w / q[0].x) : NAN;
}

static double furthest_from_origin(const struct mapped_hull *hull)
{
    const struct hull *own = hull->hull;
    double furthest = 0;
    for (uint32_t i = 0; i < own->point_count; i++)
        furthest = max_of(furthest, vec3_length(affine_point(&hull->map, own->points[i])));
    if (own->point_count)
        return furthest;
    furthest = max_of(hypot(own->z[0], own->outer[0]), hypot(own->z[1], own->outer[1])) + own->rounding;
    furthest = own->shell[1] > 0 ? min_of(furthest, own->shell[1]) : furthest;
    return hull->rigid ? furthest + vec3_length(hull->map.shift) : INFINITY;
}

static bool within_primitive(const struct containment *proof, struct inner_node inner,
                             const struct csg_node *outer)
{
    if (!outer->transform->rigid)
        return false;
    struct op op = outer->op;
    struct mapped_hull hull = hull_in(outer, inner);
    if (op.code == OP_QUADRIC)
        return furthest_from_origin(&hull) <= ball_radius(proof->tables, op) + proof->tolerance;
    if (!op_is_shell(op.code))
        return false;
    const struct quad64 *q = &proof->tables->quads.items[op.at];
    if (op.code == OP_PLANES)
        return within_planes(proof, q, op.count, &hull);
    if (op.code == OP_BOX) {
        struct quad64 faces[] = {{1, 0, 0, -q->x},  {-1, 0, 0, -q->x}, {0, 1, 0, -q->y},
                                 {0, -1, 0, -q->y}, {0, 0, 1, -q->z},  {0, 0, -1, -q->z}};
        return within_planes(proof, faces, COUNT(faces), &hull);
    }
    struct quad64 ends[] = {{0, 0, -1, q->x}, {0, 0, 1, -q->y}};
    return within_planes(proof, ends, COUNT(ends), &hull) &&
           (op.code == OP_SLICE ? within_planes(proof, q + 1, op.count, &hull)
                                : within_cone(proof, op, &hull));
}

/* Whether each plane of the inner node's own hole has its like in the outer one, and no further out. */
static bool hole_holds_hole(const struct containment *proof, struct inner_node hole,
                            const struct csg_node *outer)
{
    if (!hole.node->negative || hole.node->kind != CSG_PRIMITIVE || hole.node->op.code != OP_PLANES ||
        !hole.node->transform->rigid)
        return false;
    const struct quad64 *quads = proof->tables->quads.items;
    struct affine map = map_into(outer, hole, &hole.node->transform->to_solid);
    for (uint32_t i = 0; i < hole.node->op.count; i++) {
        struct quad64 own = quads[hole.node->op.at + i];
        struct vec3 normal = affine_direction(&map, (struct vec3){own.x, own.y, own.z});
        bool found = false;
        for (uint32_t k = 0; k < outer->op.count && !found; k++) {
            struct quad64 other = quads[outer->op.at + k];
            found = vec3_length(vec3_sub(normal, (struct vec3){other.x, other.y, other.z})) < HULL_PARALLEL &&
                    own.w - vec3_dot(normal, map.shift) <= other.w + proof->tolerance;
        }
        if (!found)
            return false;
    }
    return true;
}

/* Of a hole without bounds: a wedge, the bore of a polyhedra, or that of a sphere. */
static bool avoids_primitive(const struct containment *proof, struct inner_node inner,
                             const struct csg_node *outer)
{
    struct mapped_hull hull = hull_in(outer, inner);
    struct op op = outer->op;
    if (op.code == OP_QUADRIC) {
        double radius = ball_radius(proof->tables, op) - proof->tolerance;
        struct vec3 in = vec3_scale(vec3_unit(hull_middle(&hull)), -1);
        return (hull.rigid && hull.hull->shell[0] - vec3_length(hull.map.shift) >= radius) ||
               -support(&hull, in.x, in.y, in.z) >= radius;
    }
    for (uint32_t i = 0; op.code == OP_PLANES && i < op.count; i++) {
        struct quad64 plane = proof->tables->quads.items[op.at + i];
        if (support(&hull, -plane.x, -plane.y, -plane.z) - plane.w <= proof->tolerance)
            return true;
    }
    return false;
}

static bool avoids(struct containment *proof, struct inner_node inner, const struct csg_node *outer)
{
    if (--proof->steps_left < 0)
        return false;
    if (csg_is_bounded(outer))
        return separation_overlap_bound(proof->tables, outer, inner.node, inner.to_outer, proof->tolerance) <=
               proof->tolerance;
    if (outer->kind != CSG_PRIMITIVE || !outer->transform->rigid)
        return false;
    if (inner.node->hull && avoids_primitive(proof, inner, outer))
        return true;
    bool needs_all = inner.node->kind == CSG_UNION;
    for (const struct csg_node *child = inner.node->first; child; child = child->next) {
        struct inner_node operand = inner_with(inner, child);
        bool clear = child->negative ? outer->op.code == OP_PLANES && hole_holds_hole(proof, operand, outer)
                                     : avoids(proof, operand, outer);
        if (clear != needs_all)
            return clear;
    }
    return needs_all;
}

/* The part of a hull between two heights, in the frame in which those are given. */
static void clip_points(struct hull_node *clipped, const struct mapped_hull *hull, const double z[2])
{
    struct vec3 corners[MAX_CORNERS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < hull->hull->point_count; i++) {
        struct vec3 a = corners[i] = affine_point(&hull->map, hull->hull->points[i]);
        if (a.z >= z[0] && a.z <= z[1])
            clipped->points[count++] = a;
        for (uint32_t k = 0; k < 2 * i; k++) {
            struct vec3 b = corners[k / 2];
            double height = z[k % 2];
            if (min_of(a.z, b.z) < height && height < max_of(a.z, b.z))
                clipped->points[count++] =
                    vec3_add(a, vec3_scale(vec3_sub(b, a), (height - a.z) / (b.z - a.z)));
        }
    }
    clipped->hull = (struct hull){.points = clipped->points, .point_count = count};
}

static bool within(struct containment *proof, struct inner_node inner, const struct csg_node *outer);

/* Whether the part of the inner node between a section's ends is in that section. */
static bool slab_within(struct containment *proof, struct inner_node inner, const struct csg_node *section)
{
    struct mapped_hull hull = hull_in(section, inner);
    struct hull_node clipped;
    clipped.transform = *section->transform;
    if (hull_is_upright(&hull) && !hull.hull->point_count && hull.hull->rounding == 0) {
        clipped.hull = hull_clipped_to_heights(&hull, section->hull->z);
        clipped.transform.to_solid = affine_compose(&section->transform->to_solid, &hull.map);
        clipped.transform.frame = 0;
    } else if (hull.hull->point_count && hull.hull->point_count <= MAX_CORNERS) {
        clip_points(&clipped, &hull, section->hull->z);
        if (!clipped.hull.point_count)
            return false;
    } else {
        return false;
    }
    clipped.node = (struct csg_node){.transform = &clipped.transform, .hull = &clipped.hull};
    clipped.node.bounds = csg_bounds(&clipped.node, &AFFINE_IDENTITY);
    return within(proof, (struct inner_node){&clipped.node, &AFFINE_IDENTITY}, section);
}

/* Of a union: one operand holds it all, or the sections of a polycone, which rise, hold a slab each. */
static bool within_union(struct containment *proof, struct inner_node inner, const struct csg_node *outer)
{
    struct bounds box = csg_bounds(inner.node, inner.to_outer);
    const struct csg_transform *stack = NULL;
    double covered = 0, top = 0;
    for (const struct csg_node *child = outer->first; child && --proof->steps_left >= 0;
         child = child->next) {
        if (bounds_is_empty(bounds_intersection(box, child->bounds)))
            continue;
        if (child->hull && child->hull->z[0] < child->hull->z[1] && child->transform->rigid) {
            if (child->transform != stack) {
                struct mapped_hull hull = hull_in(child, inner);
                stack = child->transform;
                covered = -support(&hull, 0, 0, -1);
                top = support(&hull, 0, 0, 1);
            }
            const double *z = child->hull->z;
            if (z[0] > covered + proof->tolerance || z[1] <= covered + proof->tolerance)
                continue;
            bool is_last = z[1] >= top - proof->tolerance;
            if (is_last && within(proof, inner, child))
                return true;
            if (slab_within(proof, inner, child)) {
                covered = z[1];
                if (is_last)
                    return true;
            }
        } else if (within(proof, inner, child)) {
            return true;
        }
    }
    return false;
}

static bool hull_within(struct containment *proof, struct inner_node inner, const struct csg_node *outer)
{
    return (outer->kind == CSG_UNION ? within_union(proof, inner, outer)
                                     : within_primitive(proof, inner, outer));
}

static bool parts_within(struct containment *proof, struct inner_node inner, const struct csg_node *outer)
{
    if (outer->kind == CSG_INTERSECTION) {
        for (const struct csg_node *child = outer->first; child; child = child->next)
            if (!(child->negative ? avoids : within)(proof, inner, child))
                return false;
        return true;
    }
    if (inner.node->hull && hull_within(proof, inner, outer))
        return true;
    /* A round hull is loose where it is tilted or far off the axis, and a union's box saves its operands. */
    if (!inner.node->hull || inner.node->hull->point_count > MAX_CORNERS || !inner.node->hull->point_count) {
        struct hull_node box;
        set_corners(&box, inner.node->bounds);
        if (hull_within(proof, inner_with(inner, &box.node), outer))
            return true;
    }
    if (inner.node->hull)
        return false;
    bool needs_all = inner.node->kind == CSG_UNION;
    for (const struct csg_node *child = inner.node->first; child; child = child->next)
        if (!child->negative && within(proof, inner_with(inner, child), outer) != needs_all)
            return !needs_all;
    return needs_all;
}

static bool within(struct containment *proof, struct inner_node inner, const struct csg_node *outer)
{
    if (--proof->steps_left < 0 || proof->nesting == MAX_NESTING || !csg_is_bounded(inner.node))
        return false;
    proof->nesting++;
    bool is_within = parts_within(proof, inner, outer);
    proof->nesting--;
    return is_within;
}

bool containment_prove(const struct tables *tables, const struct csg_node *inner,
                       const struct csg_node *outer, const struct affine *to_outer, double tolerance)
{
    if (inner == outer) {
        double moved = vec3_length(to_outer->shift), reach = bounds_reach(inner->bounds, (struct vec3){0});
        for (int i = 0; i < 3; i++)
            moved += reach * vec3_length(vec3_sub(to_outer->row[i], AFFINE_IDENTITY.row[i]));
        if (moved <= tolerance)
            return true;
    }
    struct containment proof = {tables, tolerance, MAX_STEPS, 0};
    return within(&proof, (struct inner_node){inner, to_outer}, outer);
}
