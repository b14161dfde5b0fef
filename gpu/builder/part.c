#include "gpu/builder/part.h"

#include "gpu/scene.h"

/* A larger part answers with its box, so that placing it many times stays cheap. */
enum { MAX_SUPPORT_WORK = 1024, HULL_WORK = 8 };
enum { PLANES_IN_A_PRIMITIVE = 16 };

#define NO_WALL 1e-8 /* mm: what rounding leaves between faces that are meant to coincide */

static const struct bounds EVERYWHERE = {{-UNBOUNDED, -UNBOUNDED, -UNBOUNDED},
                                         {UNBOUNDED, UNBOUNDED, UNBOUNDED}};

void *workshop_take(struct workshop *shop, size_t count, size_t size)
{
    void *memory = shop->tables->out_of_memory ? NULL : arena_take(shop->arena, count, size);
    shop->tables->out_of_memory = !memory;
    return memory;
}

bool workshop_is_full(const struct workshop *shop)
{
    return shop->tables->out_of_memory || shop->primitives > SCENE_MAX_PRIMITIVES;
}

/* The largest entry of the difference between two linear maps. */
static double linear_distance(const struct affine *a, const struct affine *b)
{
    double distance = 0;
    for (int i = 0; i < 9; i++)
        distance = max_of(distance, fabs(vec3_axis(vec3_sub(a->row[i / 3], b->row[i / 3]), i % 3)));
    return distance;
}

void workshop_move(struct workshop *shop, const struct affine *inner)
{
    if (linear_distance(inner, &AFFINE_IDENTITY) == 0 && vec3_length(inner->shift) == 0)
        return;
    struct stance *stance = workshop_take(shop, 1, sizeof *stance);
    if (!stance)
        return;
    const struct affine *map = &stance->to_solid;
    stance->to_solid = affine_compose(&shop->stance->to_solid, inner);
    stance->frame = tables_add_frame(shop->tables, map);
    struct affine square = {.row = {affine_direction(map, map->row[0]), affine_direction(map, map->row[1]),
                                    affine_direction(map, map->row[2])}};
    stance->rigid = linear_distance(&square, &AFFINE_IDENTITY) < 1e-13;
    shop->stance = stance;
}

void workshop_note_wall(struct workshop *shop, double thickness)
{
    if (thickness > NO_WALL)
        shop->thinnest = min_of(shop->thinnest, thickness);
}

struct part *part_primitive(struct workshop *shop, enum op_code code, uint32_t at, uint32_t count)
{
    struct part *part = workshop_take(shop, 1, sizeof *part);
    if (part)
        *part = (struct part){
            .op = {.code = (uint16_t)code, .at = at, .count = count, .frame = shop->stance->frame},
            .stance = shop->stance,
            .bounds = EVERYWHERE,
            .size = 1};
    /* Planes count too, or a polyhedra of many sides could fill the memory unnoticed. */
    shop->primitives += 1 + (code == OP_SLICE || code == OP_PLANES ? count / PLANES_IN_A_PRIMITIVE : 0);
    return part;
}

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static bool is_open_group(const struct part *part, enum part_kind kind)
{
    return part->kind == kind && !part->hull;
}

/* Adds a part, or all the children of one that is dissolved. */
static void adopt(struct part *group, struct part *part, bool dissolved)
{
    struct part *first = dissolved ? part->first : part;
    *(group->last ? &group->last->next : &group->first) = first;
    group->last = dissolved ? part->last : part;
    if (!part->negative)
        group->bounds =
            (group->kind == PART_UNION ? bounds_union : bounds_intersection)(group->bounds, part->bounds);
    group->size =
        group->size + part->size > MAX_SUPPORT_WORK ? MAX_SUPPORT_WORK + 1 : group->size + part->size;
    group->height = larger(group->height, part->height + !dissolved);
}

/* `a` itself if it can take more operands, else a new group that holds it. */
static struct part *group_from(struct workshop *shop, enum part_kind kind, struct part *a)
{
    if (is_open_group(a, kind))
        return a;
    struct part *group = workshop_take(shop, 1, sizeof *group);
    if (group) {
        *group = (struct part){.kind = kind, .bounds = a->bounds};
        adopt(group, a, false);
    }
    return group;
}

struct part *part_join(struct workshop *shop, struct part *a, struct part *b)
{
    if (!a || !b)
        return a ? a : b;
    struct part *group = group_from(shop, PART_UNION, a);
    if (group)
        adopt(group, b, is_open_group(b, PART_UNION));
    return group;
}

struct part *part_meet(struct workshop *shop, struct part *a, struct part *b)
{
    struct part *group = a && b ? group_from(shop, PART_MEET, a) : NULL;
    if (group)
        adopt(group, b, is_open_group(b, PART_MEET));
    return group && !bounds_is_empty(group->bounds) ? group : NULL;
}

struct part *part_subtract(struct workshop *shop, struct part *a, struct part *b)
{
    if (!a || !b || bounds_is_empty(bounds_intersection(a->bounds, b->bounds)))
        return a;
    for (int axis = 0; axis < 3; axis++) {
        workshop_note_wall(shop, vec3_axis(vec3_sub(b->bounds.min, a->bounds.min), axis));
        workshop_note_wall(shop, vec3_axis(vec3_sub(a->bounds.max, b->bounds.max), axis));
    }
    struct part *group = group_from(shop, PART_MEET, a);
    if (!group)
        return NULL;
    bool dissolved = is_open_group(b, PART_UNION);
    b->negative = true;
    for (struct part *child = dissolved ? b->first : NULL; child; child = child->next)
        child->negative = true;
    adopt(group, b, dissolved);
    return group;
}

static struct bounds bounds_from_support(const struct part *part, const struct affine *map,
                                         double (*support)(const struct part *, struct vec3))
{
    double low[3], high[3];
    for (int i = 0; i < 3; i++) {
        low[i] = vec3_axis(map->shift, i) - support(part, vec3_scale(map->row[i], -1));
        high[i] = vec3_axis(map->shift, i) + support(part, map->row[i]);
    }
    return (struct bounds){{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
}

static double own_hull_support(const struct part *part, struct vec3 direction)
{
    return hull_support_mapped(part->hull, &part->stance->to_solid, direction);
}

struct part *part_enclose(struct workshop *shop, struct part *part, const struct hull *hull)
{
    struct hull *copy = part ? workshop_take(shop, 1, sizeof *copy) : NULL;
    if (!copy)
        return NULL;
    *copy = *hull;
    part->hull = copy;
    part->stance = shop->stance;
    part->size = hull->point_count > HULL_WORK ? hull->point_count : HULL_WORK;
    part->bounds = bounds_from_support(part, &AFFINE_IDENTITY, own_hull_support);
    shop->reach = max_of(shop->reach, max_of(bounds_reach(part->bounds, (struct vec3){0}),
                                             vec3_length(shop->stance->to_solid.shift)));
    for (int axis = 0; axis < 3; axis++)
        workshop_note_wall(shop, 2 * vec3_axis(bounds_half(part->bounds), axis));
    return part;
}

bool part_is_bounded(const struct part *part)
{
    return bounds_reach(part->bounds, (struct vec3){0}) < UNBOUNDED;
}

double part_support(const struct part *part, struct vec3 direction)
{
    if (part->size > MAX_SUPPORT_WORK || (!part->hull && part->kind == PART_PRIMITIVE))
        return bounds_support(part->bounds, direction);
    if (part->hull)
        return own_hull_support(part, direction);
    double best = part->kind == PART_UNION ? -INFINITY : bounds_support(part->bounds, direction);
    for (const struct part *child = part->first; child; child = child->next)
        if (!child->negative)
            best = (part->kind == PART_UNION ? max_of : min_of)(best, part_support(child, direction));
    return best;
}

bool part_is_tight(const struct part *part)
{
    if (part->size > MAX_SUPPORT_WORK || part->hull)
        return part->size <= MAX_SUPPORT_WORK && part->hull->tight;
    /* In a meet, what has no bounds is the wedge of the first operand, whose hulls allow for it. */
    for (const struct part *child = part->first; child; child = child->next) {
        bool counts = part->kind == PART_UNION || child == part->first;
        if (counts ? !part_is_tight(child) : part_is_bounded(child))
            return false;
    }
    return part->kind != PART_PRIMITIVE;
}

struct bounds part_bounds(const struct part *part, const struct affine *map)
{
    if (!part)
        return BOUNDS_EMPTY;
    return map ? bounds_from_support(part, map, part_support) : part->bounds;
}
