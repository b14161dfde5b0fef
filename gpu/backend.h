/* What the engine asks of the CPU or of a GPU. */
#pragma once

#include <stdatomic.h>

#include "gpu/control.h"
#include "gpu/engine.h"
#include "gpu/raster/data.h"
#include "gpu/selection.h"

struct resident {
    const struct scene *scene;
    struct scene_view view; /* where the back end reads it */
    struct draw_graph graph;
    void *memory; /* the back end's own */
};

/* A pass whose weights and tags are still on the host, and whose outputs are not yet set. */
struct host_pass {
    struct pass pass;
    const struct resident *resident;
    size_t material_count, tag_count;
};

struct image_passes {
    struct host_pass layers[2]; /* the second is subtracted */
    size_t layer_count;
    struct tone tone; /* with bits of 0, `pixels` are float32 */
    void *pixels;
    struct stake_board board;
};

struct tally_pass {
    struct host_pass layer;
    uint64_t *cells; /* pass_cells() of them, zeroed */
    struct stake_board board;
};

struct raster_tally;

/* On a GPU a job of more rays takes a slot anew for each so many. A slot holds their floats. */
enum { ENGINE_BAND_RAYS = 1 << 22 };

/* Tests set the others, to hold each method to the other. */
enum trace_method {
    METHOD_QUICKEST,
    METHOD_WALK,
    METHOD_RASTER, /* wherever it can be used */
    METHOD_PRECISE_WALK,
};

/* Each back end's state starts with this. */
struct engine {
    enum backend kind; /* BACKEND_CUDA or BACKEND_CPU */
    enum trace_method method;
    struct engine_info info;
    atomic_bool dead;
    size_t max_toned_pixels; /* a larger image has no tone */
    char cpu_reason[256];

    void (*close)(struct engine *engine);
    bool (*load)(struct engine *engine, struct resident *resident, struct error *err);
    void (*unload)(struct engine *engine, struct resident *resident);
    bool (*draw)(struct engine *engine, struct image_passes *image, struct job_control *control);
    bool (*raster_tally)(struct engine *engine, struct raster_tally *tally, struct job_control *control);
    bool (*tally)(struct engine *engine, struct tally_pass *tally, struct job_control *control);
};

struct engine *cpu_open(const struct engine_options *options, struct error *err);
struct engine *cuda_open(const struct engine_options *options, struct error *err);
