#include "gpu/builder/runs.h"

#include <stdlib.h>

enum {
    MAX_EDGES = 128,  /* of a node without groups */
    GROUP_EDGES = 64, /* two warps' worth */
    GROUP_RUNS = 16,
    MANY_ALIKE = 16, /* so many of a kind get groups of their own */
};

#define BOX_MARGIN 3e-6 /* of its reach; more than the rounding of a footprint and the tolerance of a ray */

struct draw_node runs_node_of(struct bounds box, double reach, double slop)
{
    struct vec3 centre = bounds_centre(box), half = bounds_half(box);
    double margin = BOX_MARGIN * reach + slop;
    return (struct draw_node){
        .centre = {(float)centre.x, (float)centre.y, (float)centre.z},
        .half = {(float)(half.x + margin), (float)(half.y + margin), (float)(half.z + margin)},
        .radius = (float)(hypot(fabs(centre.x) + half.x, fabs(centre.y) + half.y) + 2 * margin),
        .kind = DRAW_NOTHING,
        .reach = (float)reach,
        .slop = (float)slop,
        .record = NO_INDEX};
}

static bool are_alike(const struct draw_child *a, const struct draw_child *b)
{
    return a->node == b->node && a->tag_index == b->tag_index;
}

static int compare(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

static int by_kind(const void *one, const void *other)
{
    const struct draw_child *a = one, *b = other;
    if (are_alike(a, b))
        return compare(a->order, b->order);
    return a->node != b->node ? compare(a->node, b->node) : compare(a->tag_index, b->tag_index);
}

static int by_first_of_kind(const void *one, const void *other)
{
    const struct draw_child *a = one, *b = other;
    if ((a->alike >= MANY_ALIKE) != (b->alike >= MANY_ALIKE))
        return a->alike >= MANY_ALIKE ? 1 : -1;
    return compare(a->order, b->order);
}

/* Each kind comes together, the scarce ones first and where their first stood. Returns how many there are. */
static size_t sort_by_kind(struct draw_child *children, size_t count)
{
    for (size_t i = 0; i < count; i++)
        children[i].order = (uint32_t)i;
    qsort(children, count, sizeof *children, by_kind);
    size_t kinds = 0;
    for (size_t first = 0, end = 0; first < count; first = end, kinds++) {
        while (end < count && are_alike(&children[first], &children[end]))
            end++;
        for (size_t i = first; i < end; i++) {
            children[i].alike = (uint32_t)(end - first);
            children[i].order = end - first < MANY_ALIKE ? children[first].order : (uint32_t)i;
        }
    }
    qsort(children, count, sizeof *children, by_first_of_kind);
    return kinds;
}

void runs_write(struct tables *tables, const struct draw_child *children, size_t count)
{
    for (size_t i = 0; i < count && !tables->out_of_memory; i++) {
        const struct record *record =
            children[i].record == NO_INDEX ? NULL : &tables->records.items[children[i].record];
        struct draw_run run = {children[i].node,
                               (uint32_t)tables->draw_edges.count,
                               0,
                               record ? record->head.material : 0,
                               record ? record->tag_index : NO_INDEX,
                               0};
        tables->out_of_memory =
            !ARRAY_PUSH(tables->draw_edges, children[i].edge) ||
            !((i && are_alike(&children[i - 1], &children[i])) || ARRAY_PUSH(tables->draw_runs, run));
        if (tables->out_of_memory)
            return;
        struct draw_run *last = &tables->draw_runs.items[tables->draw_runs.count - 1];
        last->edge_count++;
        last->slop = fmaxf(last->slop, children[i].slop);
    }
}

struct draw_child runs_add_group(struct tables *tables, const struct draw_child *children, size_t count,
                                 uint32_t frame)
{
    struct draw_child group = {
        (uint32_t)tables->draw_nodes.count, {frame, NO_INDEX}, NO_INDEX, .box = BOUNDS_EMPTY};
    for (size_t i = 0; i < count; i++)
        group.box = bounds_union(group.box, children[i].box);
    struct draw_node node = runs_node_of(group.box, bounds_reach(group.box, (struct vec3){0}), 0);
    node.first_run = node.first_daughter_run = (uint32_t)tables->draw_runs.count;
    runs_write(tables, children, count);
    node.end_run = (uint32_t)tables->draw_runs.count;
    tables->out_of_memory |= !ARRAY_PUSH(tables->draw_nodes, node);
    return group;
}

static size_t group_end(const struct draw_child *children, size_t first, size_t count)
{
    size_t end = first + 1;
    for (size_t runs = 1; end < count && end - first < GROUP_EDGES; end++) {
        if (are_alike(&children[end - 1], &children[end]))
            continue;
        if (++runs > GROUP_RUNS || children[end].alike >= MANY_ALIKE)
            break;
    }
    return end;
}

size_t runs_group(struct tables *tables, struct draw_child *children, size_t count, size_t max_runs,
                  uint32_t *height)
{
    while (!tables->out_of_memory && (sort_by_kind(children, count) > max_runs || count > MAX_EDGES)) {
        size_t groups = 0;
        for (size_t first = 0, end; first < count; first = end) {
            end = group_end(children, first, count);
            children[groups++] = runs_add_group(tables, children + first, end - first, NO_INDEX);
        }
        count = groups;
        ++*height;
    }
    return count;
}
