#include "gpu/builder/pieces.h"

#include "gpu/builder/program.h"
#include "gpu/builder/separation.h"

enum { MAX_PIECES = 1024, MAX_OVERLAPS = DRAW_MAX_CUTS / 2, PROOFS_PER_PIECE = 16 };

#define TOUCHING 1e-8 /* of the solid's thinnest wall */
/* A piece is asked with those that overlap it, by the rays that meet its box. This is how much that may add
 * up to, over asking the whole. */
#define MOST_WORK 0.75

struct overlap_search {
    struct tables *tables;
    const struct csg_node *group;
    double tolerance;
    int64_t proofs_left;
};

/* Lists the operands before `own` that are not proved apart from it, and returns their size. That is INFINITY
 * if they are too many, or too hard to find. */
static double list_earlier(struct overlap_search *search, const struct csg_node *own,
                           uint16_t earlier[MAX_OVERLAPS], uint32_t *count)
{
    double size = 0;
    uint16_t number = 0;
    for (const struct csg_node *other = search->group->first; other != own; other = other->next, number++) {
        if (bounds_is_empty(bounds_intersection(own->bounds, other->bounds)))
            continue;
        if (--search->proofs_left < 0)
            return INFINITY;
        if (separation_overlap_bound(search->tables, other, own, &AFFINE_IDENTITY, search->tolerance) <=
            search->tolerance)
            continue;
        if (*count == MAX_OVERLAPS)
            return INFINITY;
        earlier[(*count)++] = number;
        size += other->size;
    }
    return size;
}

/* Sets the pieces' overlaps. False if the union is better left whole. */
static bool find_overlaps(struct overlap_search search, struct arena *arena, struct pieces *pieces)
{
    struct piece_overlaps *overlaps = arena_take(arena, pieces->count, sizeof *overlaps);
    double work = 0, whole_work = 0;
    pieces->overlaps = overlaps;
    bool ok = overlaps;
    for (const struct csg_node *own = search.group->first; own && ok && work < INFINITY;
         own = own->next, overlaps++) {
        uint16_t earlier[MAX_OVERLAPS];
        work +=
            bounds_area(own->bounds) * (own->size + list_earlier(&search, own, earlier, &overlaps->count));
        whole_work += bounds_area(search.group->bounds) * own->size;
        overlaps->earlier = arena_copy(arena, earlier, overlaps->count, sizeof *earlier);
        pieces->overlap_count += overlaps->count;
        ok = overlaps->earlier;
    }
    search.tables->out_of_memory |= !ok;
    return ok && work < (pieces->overlap_count ? MOST_WORK * whole_work : INFINITY);
}

/* A section, cut to the wedge of the whole. */
static struct csg_node *cut_to_wedge(struct arena *arena, const struct csg_node *section,
                                     const struct csg_node *wedge)
{
    struct csg_node *nodes = arena_take(arena, 3, sizeof *nodes);
    if (!nodes)
        return NULL;
    nodes[0] = (struct csg_node){.kind = CSG_INTERSECTION,
                                 .first = &nodes[1],
                                 .last = &nodes[2],
                                 .bounds = section->bounds,
                                 .size = section->size + 1};
    nodes[1] = *section;
    nodes[1].next = &nodes[2];
    nodes[2] = *wedge;
    return nodes;
}

static struct pieces split(struct tables *tables, struct arena *arena, const struct shape *shape,
                           const struct solid *solid)
{
    bool has_sections =
        shape->kind == SHAPE_POLYCONE || shape->kind == SHAPE_OUTLINE || shape->kind == SHAPE_XTRU;
    const struct csg_node *group = solid->node, *wedge = NULL;
    if (has_sections && group->kind == CSG_INTERSECTION && !group->hull &&
        group->first->next == group->last) {
        wedge = group->last;
        group = group->first;
    }
    uint32_t count = 0;
    for (const struct csg_node *child = group->first; child; child = child->next)
        count++;
    struct pieces pieces = {.count = count};
    struct overlap_search search = {tables, group, TOUCHING * solid->thinnest,
                                    (int64_t)PROOFS_PER_PIECE * count};
    if (group->kind != CSG_UNION || count > MAX_PIECES ||
        !(has_sections || find_overlaps(search, arena, &pieces)))
        return (struct pieces){0};
    struct piece *items = arena_take(arena, count, sizeof *items);
    uint32_t made = 0;
    for (struct csg_node *child = group->first; items && child; child = child->next) {
        struct csg_node *node = wedge ? cut_to_wedge(arena, child, wedge) : child;
        if (node)
            items[made++] = (struct piece){node, program_write(tables, node)};
    }
    tables->out_of_memory |= made < count;
    pieces.items = items;
    return made < count ? (struct pieces){0} : pieces;
}

void pieces_split(struct scene *scene, uint32_t volume)
{
    uint32_t shape = scene->model->volumes.items[volume].shape;
    struct solid *solid = &scene->solids[shape];
    if (!solid->split && !scene->tables.out_of_memory)
        solid->pieces = split(&scene->tables, &scene->arena, &scene->model->shapes.items[shape], solid);
    solid->split = true;
}
