/* The arrays of gpu/trace/data.h and gpu/raster/data.h while they are being filled. */
#pragma once

#include "gpu/base/bvh.h"
#include "gpu/base/error.h"
#include "gpu/raster/data.h"

struct tables {
    ARRAY(struct record) records;
    ARRAY(struct bvh_node) nodes;
    ARRAY(struct op) ops;
    ARRAY(struct triangle) triangles;
    ARRAY(struct quad64) quads;
    ARRAY(struct draw_node) draw_nodes;
    ARRAY(struct draw_run) draw_runs;
    ARRAY(struct draw_edge) draw_edges;
    ARRAY(struct draw_cut) draw_cuts;
    ARRAY(struct quad32) draw_steps;
    struct quad32 *quads32;
    double largest;     /* of the quads' numbers, once finished */
    bool out_of_memory; /* it stays set, and what is added from then on is dropped */
};

/* Each returns the index of what it added. */
uint32_t tables_add_quad(struct tables *tables, double x, double y, double z, double w);
uint32_t tables_add_op(struct tables *tables, struct op op);
/* Widens the box for the rounding of rays that pass within `reach` of the origin. Only a leaf has an item. */
uint32_t tables_add_node(struct tables *tables, struct bounds box, double reach, uint32_t skip,
                         uint32_t item);
/* The frame that undoes `to_parent`. */
uint32_t tables_add_frame(struct tables *tables, const struct affine *to_parent);
void tables_frame_set(struct quad64 *frame, const struct affine *to_parent);
struct affine tables_frame_get(const struct quad64 *frame);

/* Makes the single-precision copy of the quads. False if memory ran out, now or before. */
bool tables_finish(struct tables *tables);
struct scene_view tables_view(const struct tables *tables);
struct draw_graph tables_graph(const struct tables *tables);
void tables_free(struct tables *tables);

enum { TABLE_COUNT = 11 };

/* The arrays in the order of a scene_view's members, and then of a draw_graph's. */
struct table_bytes {
    const void *data;
    size_t size;
};

void tables_list(const struct tables *tables, struct table_bytes list[TABLE_COUNT]);

/* What an array takes of one block that holds them all. */
static inline size_t table_padded_size(struct table_bytes table)
{
    return (table.size / 256 + 1) * 256;
}
