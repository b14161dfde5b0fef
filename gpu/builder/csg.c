#include "gpu/builder/csg.h"

#include "gpu/scene.h"

/* A larger node answers with its box, so that placing it many times stays cheap. */
enum { MAX_SUPPORT_WORK = 1024, HULL_WORK = 8 };
enum { PLANES_IN_A_PRIMITIVE = 16 };

#define NO_WALL 1e-8 /* mm: what rounding leaves between faces that are meant to coincide */

void *csg_allocate(struct csg_builder *csg, size_t count, size_t size)
{
    void *memory = csg->tables->out_of_memory ? NULL : arena_take(csg->arena, count, size);
    csg->tables->out_of_memory = !memory;
    return memory;
}

bool csg_is_full(const struct csg_builder *csg)
{
    return csg->tables->out_of_memory || csg->primitives > SCENE_MAX_PRIMITIVES;
}

/* The largest entry of the difference between two linear maps. */
static double linear_distance(const struct affine *a, const struct affine *b)
{
    double distance = 0;
    for (int i = 0; i < 9; i++)
        distance = max_of(distance, fabs(vec3_axis(vec3_sub(a->row[i / 3], b->row[i / 3]), i % 3)));
    return distance;
}

/* How many times a map shortens a length, at most. Exact if it only turns before or after it scales. */
static double squeeze_of(const struct affine *map)
{
    struct affine inverse = affine_inverse(map);
    double most = 0;
    for (int i = 0; i < 3; i++)
        most = max_of(most, max_of(vec3_length(inverse.row[i]),
                                   vec3_length(affine_direction(&inverse, AFFINE_IDENTITY.row[i]))));
    return most;
}

void csg_move(struct csg_builder *csg, const struct affine *inner)
{
    if (linear_distance(inner, &AFFINE_IDENTITY) == 0 && vec3_length(inner->shift) == 0)
        return;
    struct csg_transform *transform = csg_allocate(csg, 1, sizeof *transform);
    if (!transform)
        return;
    const struct affine *map = &transform->to_solid;
    transform->to_solid = affine_compose(&csg->transform->to_solid, inner);
    transform->frame = tables_add_frame(csg->tables, map);
    struct affine square = {.row = {affine_direction(map, map->row[0]), affine_direction(map, map->row[1]),
                                    affine_direction(map, map->row[2])}};
    transform->rigid = linear_distance(&square, &AFFINE_IDENTITY) < 1e-13;
    csg->transform = transform;
    if (!transform->rigid)
        csg_note_gain(csg, squeeze_of(map));
}

void csg_note_gain(struct csg_builder *csg, double gain)
{
    csg->gain = max_of(csg->gain, gain);
}

void csg_note_wall(struct csg_builder *csg, double thickness)
{
    if (thickness > NO_WALL)
        csg->thinnest = min_of(csg->thinnest, thickness);
}

struct csg_node *csg_primitive(struct csg_builder *csg, enum op_code code, uint32_t at, uint32_t count)
{
    struct csg_node *node = csg_allocate(csg, 1, sizeof *node);
    if (node)
        *node = (struct csg_node){
            .op = {.code = (uint16_t)code, .at = at, .count = count, .frame = csg->transform->frame},
            .transform = csg->transform,
            .bounds = EVERYWHERE,
            .size = 1};
    /* Planes count too, or a polyhedra of many sides could fill the memory unnoticed. */
    csg->primitives += 1 + (code == OP_SLICE || code == OP_PLANES ? count / PLANES_IN_A_PRIMITIVE : 0);
    return node;
}

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static bool is_open_group(const struct csg_node *node, enum csg_kind kind)
{
    return node->kind == kind && !node->hull;
}

/* Adds a node, or all the children of one that is dissolved. */
static void adopt(struct csg_node *group, struct csg_node *node, bool dissolved)
{
    struct csg_node *first = dissolved ? node->first : node;
    *(group->last ? &group->last->next : &group->first) = first;
    group->last = dissolved ? node->last : node;
    if (!node->negative)
        group->bounds =
            (group->kind == CSG_UNION ? bounds_union : bounds_intersection)(group->bounds, node->bounds);
    group->size =
        group->size + node->size > MAX_SUPPORT_WORK ? MAX_SUPPORT_WORK + 1 : group->size + node->size;
    group->height = larger(group->height, node->height + !dissolved);
}

/* `a` itself if it can take more operands, else a new group that holds it. */
static struct csg_node *group_from(struct csg_builder *csg, enum csg_kind kind, struct csg_node *a)
{
    if (is_open_group(a, kind))
        return a;
    struct csg_node *group = csg_allocate(csg, 1, sizeof *group);
    if (group) {
        *group = (struct csg_node){.kind = kind, .bounds = a->bounds};
        adopt(group, a, false);
    }
    return group;
}

struct csg_node *csg_union(struct csg_builder *csg, struct csg_node *a, struct csg_node *b)
{
    if (!a || !b)
        return a ? a : b;
    struct csg_node *group = group_from(csg, CSG_UNION, a);
    if (group)
        adopt(group, b, is_open_group(b, CSG_UNION));
    return group;
}

struct csg_node *csg_intersect(struct csg_builder *csg, struct csg_node *a, struct csg_node *b)
{
    struct csg_node *group = a && b ? group_from(csg, CSG_INTERSECTION, a) : NULL;
    if (group)
        adopt(group, b, is_open_group(b, CSG_INTERSECTION));
    return group && !bounds_is_empty(group->bounds) ? group : NULL;
}

struct csg_node *csg_subtract(struct csg_builder *csg, struct csg_node *a, struct csg_node *b)
{
    if (!a || !b || bounds_is_empty(bounds_intersection(a->bounds, b->bounds)))
        return a;
    for (int axis = 0; axis < 3; axis++) {
        csg_note_wall(csg, vec3_axis(vec3_sub(b->bounds.min, a->bounds.min), axis));
        csg_note_wall(csg, vec3_axis(vec3_sub(a->bounds.max, b->bounds.max), axis));
    }
    struct csg_node *group = group_from(csg, CSG_INTERSECTION, a);
    if (!group)
        return NULL;
    bool dissolved = is_open_group(b, CSG_UNION);
    b->negative = true;
    for (struct csg_node *child = dissolved ? b->first : NULL; child; child = child->next)
        child->negative = true;
    adopt(group, b, dissolved);
    return group;
}

static struct bounds bounds_from_support(const struct csg_node *node, const struct affine *map,
                                         double (*support)(const struct csg_node *, struct vec3))
{
    double low[3], high[3];
    for (int i = 0; i < 3; i++) {
        low[i] = vec3_axis(map->shift, i) - support(node, vec3_scale(map->row[i], -1));
        high[i] = vec3_axis(map->shift, i) + support(node, map->row[i]);
    }
    return (struct bounds){{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
}

static double own_hull_support(const struct csg_node *node, struct vec3 direction)
{
    return hull_support_mapped(node->hull, &node->transform->to_solid, direction);
}

struct csg_node *csg_enclose(struct csg_builder *csg, struct csg_node *node, const struct hull *hull)
{
    struct hull *copy = node ? csg_allocate(csg, 1, sizeof *copy) : NULL;
    if (!copy)
        return NULL;
    *copy = *hull;
    node->hull = copy;
    node->transform = csg->transform;
    node->size = hull->point_count > HULL_WORK ? hull->point_count : HULL_WORK;
    node->bounds = bounds_from_support(node, &AFFINE_IDENTITY, own_hull_support);
    csg->reach = max_of(csg->reach, max_of(bounds_reach(node->bounds, (struct vec3){0}),
                                           vec3_length(csg->transform->to_solid.shift)));
    for (int axis = 0; axis < 3; axis++)
        csg_note_wall(csg, 2 * vec3_axis(bounds_half(node->bounds), axis));
    return node;
}

bool csg_is_bounded(const struct csg_node *node)
{
    return bounds_reach(node->bounds, (struct vec3){0}) < UNBOUNDED;
}

double csg_support(const struct csg_node *node, struct vec3 direction)
{
    if (node->size > MAX_SUPPORT_WORK || (!node->hull && node->kind == CSG_PRIMITIVE))
        return bounds_support(node->bounds, direction);
    if (node->hull)
        return own_hull_support(node, direction);
    double best = node->kind == CSG_UNION ? -INFINITY : bounds_support(node->bounds, direction);
    for (const struct csg_node *child = node->first; child; child = child->next)
        if (!child->negative)
            best = (node->kind == CSG_UNION ? max_of : min_of)(best, csg_support(child, direction));
    return best;
}

bool csg_is_tight(const struct csg_node *node)
{
    if (node->size > MAX_SUPPORT_WORK || node->hull)
        return node->size <= MAX_SUPPORT_WORK && node->hull->tight;
    /* In an intersection, what has no bounds is the wedge of the first operand, whose hulls allow for it. */
    for (const struct csg_node *child = node->first; child; child = child->next) {
        bool counts = node->kind == CSG_UNION || child == node->first;
        if (counts ? !csg_is_tight(child) : csg_is_bounded(child))
            return false;
    }
    return node->kind != CSG_PRIMITIVE;
}

struct bounds csg_bounds(const struct csg_node *node, const struct affine *map)
{
    if (!node)
        return BOUNDS_EMPTY;
    return map ? bounds_from_support(node, map, csg_support) : node->bounds;
}
