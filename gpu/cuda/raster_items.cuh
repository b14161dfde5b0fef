/* How a warp finds its item, and each lane its instance. */
#pragma once

#include "gpu/cuda/raster_launch.h"
#include "gpu/cuda/warp.cuh"
#include "gpu/raster/instance.h"

/* The entry that holds an item, by a search with a lane for each branch. Entries are `stride` words long, and
 * start with their first item. */
TRACE uint32_t entry_of(const uint32_t *list, uint32_t stride, uint32_t count, uint32_t item)
{
    uint32_t first = 0;
    while (count > 1) {
        uint32_t step = (count + LANES - 1) / LANES, offset = own_lane() * step;
        uint32_t branch = count_lanes(offset < count && list[(first + offset) * stride] <= item) - 1;
        first += branch * step;
        count = min(step, count - branch * step);
    }
    return first;
}

/* Up to 32 instances of one node. */
struct chunk {
    const struct draw_node *node;
    struct draw_state state;
    struct draw_frame frame;  /* this lane's, as are the rest */
    struct frame_lanes lanes; /* the same */
    struct seen_box box;
    struct footprint footprint;
};

TRACE void chunk_load(struct chunk *chunk, const struct pass *pass, const struct region *region,
                      const double *pool, uint32_t batch_at, uint32_t run_number, uint32_t number)
{
    const struct instance_batch *batch = (const struct instance_batch *)(pool + batch_at);
    struct draw_run run = region->graph.runs[run_number];
    uint32_t count = batch->count, instance = number * LANES + own_lane();
    bool exists = instance < count * run.edge_count;
    uint32_t parent = exists ? instance / run.edge_count : 0,
             edge = exists ? instance - parent * run.edge_count : 0;
    double words[FRAME_WORDS];
    UNROLLED
    for (uint32_t i = 0; i < FRAME_WORDS; i++)
        words[i] = pool[batch_at + BATCH_HEAD_WORDS + i * count + parent];
    memcpy(&chunk->frame, words, sizeof words);
    chunk->node = &region->graph.nodes[run.node];
    chunk->state = state_within(pass, batch->state, run);
    chunk->frame = frame_follow(&pass->scene, chunk->frame, region->graph.edges[run.first_edge + edge].frame);
    chunk->lanes = frame_in_all_lanes(&chunk->frame);
    chunk->box = seen_box_of(&chunk->lanes, chunk->node, region->parallel);
    chunk->footprint = footprint_of(region, &chunk->box, chunk->node);
    chunk->footprint.rays = exists ? chunk->footprint.rays : 0;
    __syncwarp();
}
