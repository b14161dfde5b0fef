#include "gpu/builder/pieces.h"

#include "gpu/builder/program.h"
#include "gpu/builder/separation.h"

enum { MAX_PIECES = 1024, MAX_PROVED_PIECES = 32 };

#define TOUCHING 1e-8 /* of the solid's thinnest wall */

static bool are_apart(const struct tables *tables, const struct csg_node *group, double tolerance)
{
    for (const struct csg_node *a = group->first; a; a = a->next)
        for (const struct csg_node *b = a->next; b; b = b->next)
            if (!(separation_overlap_bound(tables, a, b, &AFFINE_IDENTITY, tolerance) <= tolerance))
                return false;
    return true;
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
    if (group->kind != CSG_UNION || count > (has_sections ? MAX_PIECES : MAX_PROVED_PIECES) ||
        !(has_sections || are_apart(tables, group, TOUCHING * solid->thinnest)))
        return (struct pieces){0};
    struct piece *items = arena_take(arena, count, sizeof *items);
    uint32_t made = 0;
    for (struct csg_node *child = group->first; items && child; child = child->next) {
        struct csg_node *node = wedge ? cut_to_wedge(arena, child, wedge) : child;
        if (node)
            items[made++] = (struct piece){node, program_write(tables, node)};
    }
    tables->out_of_memory |= made < count;
    return (struct pieces){items, made < count ? 0 : count};
}

void pieces_split(struct scene *scene, uint32_t volume)
{
    uint32_t shape = scene->model->volumes.items[volume].shape;
    struct solid *solid = &scene->solids[shape];
    if (!solid->split && !scene->tables.out_of_memory)
        solid->pieces = split(&scene->tables, &scene->arena, &scene->model->shapes.items[shape], solid);
    solid->split = true;
}
