/* What a job needs on a GPU, made once: a stream and its buffers. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/backend.h"
#include "gpu/cuda/raster_launch.h"
#include "gpu/turns.h"

enum {
    /* One slot is this large, since a picture's limits depend on all of it. The host tones larger ones. */
    CANVAS_PIXELS = 1 << 24,
    STAGING_BYTES = 4 << 20,
};

/* Zeroed before a job's launches, and read back after them. */
struct image_summary {
    struct stake_board board;
    struct tone_histogram histogram;
};

struct pass_tables {
    double weights64[MODEL_MAX_MATERIALS + 1];
    float weights32[MODEL_MAX_MATERIALS + 1];
    float mean_weights[PASS_MAX_MEANS];
    uint16_t tags[MODEL_MAX_VOLUMES];
};

struct device_buffers {
    struct refine_queue queue;
    struct image_summary summary;
    union {
        struct pass_tables tables[2];
        uint64_t quantised[STAGING_BYTES / sizeof(uint64_t)]; /* then a piece of a picture on its way out */
    };
    _Alignas(128) uint64_t results[]; /* an image's floats and perhaps its workspace, or a tally's cells */
};

_Static_assert(TALLY_MAX_CELLS * sizeof(uint64_t) <= ENGINE_BAND_RAYS * sizeof(float),
               "a tally fits in a slot");

struct pinned_buffers {
    uint64_t staging[STAGING_BYTES / sizeof(uint64_t)];
    struct image_summary summary;
    struct raster_report report;
    uint32_t halt; /* the kernels reach it here */
};

struct slot {
    cudaStream_t stream, side_streams[DRAW_KINDS - 1];
    cudaEvent_t start, end, fork, joins[DRAW_KINDS - 1];
    struct device_buffers *device;
    struct pinned_buffers *pinned;
};

struct slots {
    struct turns *turns;
    unsigned count;
    struct slot all[];
};

/* On the current device. Close them after a failure too. */
cudaError_t slots_open(unsigned count, size_t pixels, struct slots **opened);
void slots_close(struct slots *slots);
