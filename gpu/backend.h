/* What the engine asks of the CPU or of a GPU. */
#pragma once

#include <stdatomic.h>

#include "gpu/engine.h"
#include "gpu/selection.h"

struct resident {
    const struct scene *scene;
    struct scene_view view; /* where the back end reads it */
    void *memory;           /* the back end's own */
};

/* A pass whose weights and tags are still on the host, and whose outputs are not yet set. */
struct layer {
    struct pass pass;
    size_t material_count, role_count;
};

struct drawing {
    struct layer layers[2]; /* the second is subtracted */
    size_t layer_count;
    struct tone tone; /* with bits of 0, `pixels` are float32 */
    void *pixels;
    uint64_t worst_overlap;
};

/* How a job goes, for the one who waits on it. */
struct errand {
    struct progress progress;
    struct timing timing;
    struct error *err;
    uint32_t *halt; /* of the passes under way, or NULL */
};

enum { PROGRESS_INTERVAL_MS = 20 };

/* False, with the error set and the passes told to halt, if the job is no longer wanted or has overrun. */
bool errand_proceed(struct errand *errand, double done);

/* Each back end's state starts with this. */
struct engine {
    struct engine_info info;
    atomic_bool dead;
    size_t max_toned_pixels; /* a larger drawing has no tone */
    char fallback[256];

    void (*close)(struct engine *engine);
    bool (*load)(struct engine *engine, struct resident *resident, struct error *err);
    void (*unload)(struct engine *engine, struct resident *resident);
    bool (*draw)(struct engine *engine, struct drawing *drawing, struct errand *errand);
    /* `cells` starts zeroed. */
    bool (*tally)(struct engine *engine, const struct layer *layer, uint64_t *cells, struct errand *errand);
};

struct engine *cpu_open(const struct engine_options *options, struct error *err);
struct engine *cuda_open(const struct engine_options *options, struct error *err);
