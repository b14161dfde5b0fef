/* What a job needs on a GPU, made once: a stream and its buffers. Jobs take slots in the order they ask. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/backend.h"
#include "gpu/cuda/launch.h"

enum {
    SLOT_PIXELS = 1 << 22,   /* larger images of floats are traced in bands */
    CANVAS_PIXELS = 1 << 26, /* one slot is this large, since a picture's limits depend on all of it */
    STAGING_BYTES = 4 << 20,
};

/* Zeroed before an image, and read back after it. */
struct image_summary {
    uint64_t worst_overlap;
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
    struct pass_tables tables[2];
    uint64_t results[]; /* an image's floats and then its quantised pixels, or a tally's cells */
};

_Static_assert(TALLY_MAX_CELLS * sizeof(uint64_t) <= SLOT_PIXELS * sizeof(float), "a tally fits in a slot");

struct pinned_buffers {
    unsigned char staging[STAGING_BYTES];
    struct image_summary summary;
    uint32_t halt; /* the kernels reach it here */
};

struct slot {
    cudaStream_t stream;
    cudaEvent_t start, end;
    struct device_buffers *device;
    struct pinned_buffers *pinned;
    struct slot *next_free;
};

struct slots;

/* On the current device. Close them after a failure too. */
cudaError_t slots_open(unsigned count, size_t pixels, struct slots **opened);
void slots_close(struct slots *slots);

/* NULL if the job was cancelled while it waited. The wait before any work is `done` is its queue time. */
struct slot *slots_take(struct slots *slots, struct job_control *control, double done);
void slots_give_back(struct slots *slots, struct slot *slot);
