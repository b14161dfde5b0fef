#include "gpu/builder/tables.h"

#include <stdlib.h>

/* Well above what the tracer allows for rounding, so that a box never hides a face that a ray grazes. */
#define BOX_MARGIN 1.5e-6

/* Indices stay below NODE_LEAF. */
#define ADD(tables, array, item)                                                                             \
    ((tables)->out_of_memory = (tables)->out_of_memory || (tables)->array.count >= INT32_MAX ||              \
                               !ARRAY_PUSH((tables)->array, item),                                           \
     (tables)->out_of_memory ? 0 : (uint32_t)(tables)->array.count - 1)

uint32_t tables_add_quad(struct tables *tables, double x, double y, double z, double w)
{
    struct quad64 quad = {x, y, z, w};
    return ADD(tables, quads, quad);
}

uint32_t tables_add_op(struct tables *tables, struct op op)
{
    return ADD(tables, ops, op);
}

uint32_t tables_add_node(struct tables *tables, struct bounds box, double reach, uint32_t skip, uint32_t item)
{
    struct vec3 centre = bounds_centre(box), half = bounds_half(box);
    double margin = BOX_MARGIN * (reach + bounds_reach(box, (struct vec3){0}));
    struct bvh_node node = {{(float)centre.x, (float)centre.y, (float)centre.z},
                            skip,
                            {(float)(half.x + margin), (float)(half.y + margin), (float)(half.z + margin)},
                            item == NO_INDEX ? (uint32_t)tables->nodes.count + 1 : NODE_LEAF + item};
    return ADD(tables, nodes, node);
}

void tables_frame_set(struct quad64 *frame, const struct affine *to_parent)
{
    struct affine inverse = affine_inverse(to_parent);
    for (int i = 0; i < FRAME_QUADS; i++)
        frame[i] = (struct quad64){inverse.row[i].x, inverse.row[i].y, inverse.row[i].z,
                                   vec3_axis(to_parent->shift, i)};
}

struct affine tables_frame_get(const struct quad64 *frame)
{
    struct affine inverse = {0};
    for (int i = 0; i < FRAME_QUADS; i++)
        inverse.row[i] = (struct vec3){frame[i].x, frame[i].y, frame[i].z};
    struct affine to_parent = affine_inverse(&inverse);
    to_parent.shift = (struct vec3){frame[0].w, frame[1].w, frame[2].w};
    return to_parent;
}

uint32_t tables_add_frame(struct tables *tables, const struct affine *to_parent)
{
    struct quad64 frame[FRAME_QUADS];
    tables_frame_set(frame, to_parent);
    uint32_t first = (uint32_t)tables->quads.count;
    for (int i = 0; i < FRAME_QUADS; i++)
        tables_add_quad(tables, frame[i].x, frame[i].y, frame[i].z, frame[i].w);
    return first;
}

bool tables_finish(struct tables *tables)
{
    if (tables->out_of_memory)
        return false;
    tables->quads32 = malloc((tables->quads.count + 1) * sizeof *tables->quads32);
    for (size_t i = 0; tables->quads32 && i < tables->quads.count; i++) {
        struct quad64 q = tables->quads.items[i];
        tables->largest = max_of(tables->largest, fabs(q.x) + fabs(q.y) + fabs(q.z) + fabs(q.w));
        tables->quads32[i] = (struct quad32){(float)q.x, (float)q.y, (float)q.z, (float)q.w};
    }
    return tables->quads32;
}

struct scene_view tables_view(const struct tables *tables)
{
    return (struct scene_view){tables->records.items,   tables->nodes.items, tables->ops.items,
                               tables->triangles.items, tables->quads32,     tables->quads.items};
}

struct draw_graph tables_graph(const struct tables *tables)
{
    return (struct draw_graph){tables->draw_nodes.items, tables->draw_runs.items, tables->draw_edges.items,
                               tables->draw_cuts.items, tables->draw_steps.items};
}

void tables_list(const struct tables *tables, struct table_bytes list[TABLE_COUNT])
{
    list[0] = (struct table_bytes){tables->records.items, tables->records.count * sizeof(struct record)};
    list[1] = (struct table_bytes){tables->nodes.items, tables->nodes.count * sizeof(struct bvh_node)};
    list[2] = (struct table_bytes){tables->ops.items, tables->ops.count * sizeof(struct op)};
    list[3] =
        (struct table_bytes){tables->triangles.items, tables->triangles.count * sizeof(struct triangle)};
    list[4] = (struct table_bytes){tables->quads32, tables->quads.count * sizeof(struct quad32)};
    list[5] = (struct table_bytes){tables->quads.items, tables->quads.count * sizeof(struct quad64)};
    list[6] =
        (struct table_bytes){tables->draw_nodes.items, tables->draw_nodes.count * sizeof(struct draw_node)};
    list[7] =
        (struct table_bytes){tables->draw_runs.items, tables->draw_runs.count * sizeof(struct draw_run)};
    list[8] =
        (struct table_bytes){tables->draw_edges.items, tables->draw_edges.count * sizeof(struct draw_edge)};
    list[9] =
        (struct table_bytes){tables->draw_cuts.items, tables->draw_cuts.count * sizeof(struct draw_cut)};
    list[10] =
        (struct table_bytes){tables->draw_steps.items, tables->draw_steps.count * sizeof(struct quad32)};
}

void tables_free(struct tables *tables)
{
    free(tables->records.items);
    free(tables->nodes.items);
    free(tables->ops.items);
    free(tables->triangles.items);
    free(tables->quads.items);
    free(tables->quads32);
    free(tables->draw_nodes.items);
    free(tables->draw_runs.items);
    free(tables->draw_edges.items);
    free(tables->draw_cuts.items);
    free(tables->draw_steps.items);
}
