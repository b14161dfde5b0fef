/* The device memory through which the rasteriser's kernels hand work on. Less of it makes for more launches,
 * and for the same sums. */
#pragma once

#include "gpu/raster/region.h"

enum { REGION_RAYS = 9 << 17 }; /* at most; a budget's grid has a few more rays than were asked for */

struct workspace_size {
    uint32_t rays, beams;
    uint32_t entries, draw_entries; /* of each list of runs, and of each kind of draws */
    uint32_t pool_words;
};

struct workspace {
    struct workspace_size size;
    size_t bytes; /* from `sums` on */
    uint64_t *sums;
    uint64_t *corners; /* or else, in the same place, the next three */
    struct direction *directions, *beams;
    struct ray_limits *limits;
    struct run_entry *inner; /* nodes that have children; a stack, as is the pool */
    struct run_entry *leaves;
    struct draw_entry *draws;
    struct raster_counters *counters;
    double *pool; /* of batches */
};

#ifndef __CUDACC__
size_t workspace_bytes(struct workspace_size size);
struct workspace workspace_in(void *memory, struct workspace_size size);
#endif
