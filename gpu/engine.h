/* The tracer on a GPU or on the CPU's threads. Safe from any thread: jobs beyond the slots wait their turn.
 */
#pragma once

#include "gpu/job.h"
#include "gpu/scene.h"

enum backend { BACKEND_AUTO, BACKEND_CUDA, BACKEND_CPU };

struct engine_options {
    enum backend backend;
    int device;           /* the CUDA device's index */
    unsigned threads;     /* of the CPU back end; 0 for all cores */
    unsigned slots;       /* jobs under way at once on a GPU; 0 for the default */
    unsigned vector_bits; /* the widest vectors that the CPU back end may use; 0 for no limit */
};

struct engine_info {
    const char *backend;    /* "cuda" or "cpu" */
    const char *device;     /* the card, or the threads and their vector instructions */
    const char *cpu_reason; /* why BACKEND_AUTO is not on a GPU, or NULL */
    size_t free_bytes;      /* device memory left for scenes at the start; 0 on the CPU */
};

struct engine;
struct resident;

struct engine *engine_open(const struct engine_options *options, struct error *err);
/* After every job has returned and every resident is unloaded. Accepts NULL. */
void engine_close(struct engine *engine);
const struct engine_info *engine_info(const struct engine *engine);
/* False for good once a call has failed with ERROR_DEVICE. */
bool engine_alive(const struct engine *engine);

/* Copies a scene to the device. The scene must outlive the result. ERROR_NO_MEMORY is recoverable. */
struct resident *engine_load(struct engine *engine, const struct scene *scene, struct error *err);
/* When no job uses it. Accepts NULL. */
void engine_unload(struct engine *engine, struct resident *resident);

/* Fills height x width pixels: float32, or uint8_t or uint16_t quantised values, as the job's tone says. */
bool engine_image(struct engine *engine, const struct image_job *job, void *pixels,
                  struct image_result *result, struct error *err);
/* Fills means[bin * parts + part]. */
bool engine_tally(struct engine *engine, const struct tally_job *job, double *means, struct timing *timing,
                  struct error *err);
