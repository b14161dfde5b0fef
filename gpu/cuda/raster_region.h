/* Draws one region on a GPU. The host goes through the draw graph a level at a time, within a workspace. */
#pragma once

#include "gpu/cuda/run.h"
#include "gpu/raster/plan.h"

enum {
    /* What each level of the graph leaves to each one below it, so that one block can always go on. */
    LEVEL_WORDS = RASTER_BLOCK_WARPS * MAX_BATCH_WORDS,
    LEVEL_ENTRIES = RASTER_BLOCK_WARPS * DRAW_MAX_RUNS,
};

struct region_outcome {
    struct region region; /* with its buffers */
    bool wanted, gave_up;
};

/* Adds the region to the sums of a workspace that the caller holds. The last launch may still be running. */
struct region_outcome cuda_draw_region(struct cuda_run *run, const struct raster_plan *plan,
                                       const struct pass *pass, struct region region,
                                       const struct workspace *workspace, double done);
