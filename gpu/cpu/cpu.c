/* The CPU back end: a pool of threads, each tracing packets with the widest vectors that the processor has.
 */
#include <stdio.h>
#include <stdlib.h>

#include "gpu/base/cores.h"
#include "gpu/cpu/cpu.h"
#include "gpu/cpu/kernels.h"
#include "gpu/cpu/raster.h"

enum { TASK_RAYS = 256 };

struct tiling {
    enum vector_set vectors;
    struct pass pass;
    size_t tiles, tiles_in_task;
    uint32_t halt;
};

static image_kernel *const IMAGE32[] = KERNEL_TABLE(image32), *const IMAGE64[] = KERNEL_TABLE(image64);
static tally_kernel *const TALLY[] = KERNEL_TABLE(tally);
static const char *const VECTOR_NAMES[] = {"128-bit vectors", "AVX2", "AVX-512"};

static enum vector_set choose_vectors(unsigned max_bits)
{
#ifdef __x86_64__
    bool fused = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (max_bits >= 512 && fused && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return VECTORS_AVX512;
    if (max_bits >= 256 && fused)
        return VECTORS_AVX2;
#else
    (void)max_bits;
#endif
    return VECTORS_BASELINE;
}

static void trace_tile(enum vector_set vectors, const struct pass *pass, uint32_t tile)
{
    if (pass->output.kind == OUTPUT_TALLY) {
        TALLY[vectors](pass, tile);
        return;
    }
    uint32_t needs_double = pass->precise ? WHOLE_TILE : IMAGE32[vectors](pass, tile, WHOLE_TILE);
    if (needs_double)
        IMAGE64[vectors](pass, tile, needs_double);
}

static void trace_task(const void *context, size_t task)
{
    const struct tiling *tiling = context;
    for (size_t tile = task * tiling->tiles_in_task;
         tile < (task + 1) * tiling->tiles_in_task && tile < tiling->tiles; tile++)
        trace_tile(tiling->vectors, &tiling->pass, (uint32_t)tile);
}

static bool trace_tiles(struct cpu *cpu, struct tiling *tiling, struct job_control *control)
{
    const struct pass *pass = &tiling->pass;
    size_t tile_rays = (size_t)TILE_PIXELS * pass->source.samples * pass->source.samples;
    tiling->vectors = cpu->vectors;
    tiling->tiles = pass_tiles(pass);
    tiling->tiles_in_task = 1 + TASK_RAYS / (tile_rays + 1);
    control->halt = tiling->pass.halt = &tiling->halt;
    size_t tasks = (tiling->tiles + tiling->tiles_in_task - 1) / tiling->tiles_in_task;
    struct timing before = control->timing;
    bool ok = pool_run(cpu->pool, trace_task, tiling, tasks, control) &&
              control_check_halt(&tiling->halt, control->err);
    control->halt = NULL;
    control->timing.queue_ms += before.queue_ms;
    control->timing.trace_ms += before.trace_ms;
    return ok;
}

static bool cpu_draw(struct engine *engine, struct image_passes *image, struct job_control *control)
{
    for (size_t i = 0; i < image->layer_count; i++) {
        struct tiling tiling = {.pass = image->layers[i].pass};
        tiling.pass.output.image.values = image->pixels;
        tiling.pass.output.board = &image->board;
        struct raster_plan plan;
        if (!(raster_plan(engine, &image->layers[i], &plan)
                  ? cpu_raster_image((struct cpu *)engine, &plan, tiling.pass, control)
                  : trace_tiles((struct cpu *)engine, &tiling, control)))
            return false;
    }
    return true;
}

static bool cpu_tally(struct engine *engine, struct tally_pass *tally, struct job_control *control)
{
    struct tiling tiling = {.pass = tally->layer.pass};
    tiling.pass.output.tally.cells = tally->cells;
    tiling.pass.output.board = &tally->board;
    return trace_tiles((struct cpu *)engine, &tiling, control);
}

static void cpu_close(struct engine *engine)
{
    pool_close(((struct cpu *)engine)->pool);
    free(engine);
}

struct engine *cpu_open(const struct engine_options *options, struct error *err)
{
    struct cpu *cpu = calloc(1, sizeof *cpu);
    if (!cpu) {
        error_no_memory(err);
        return NULL;
    }
    unsigned threads = options->threads ? options->threads : cores_available();
    cpu->vectors = choose_vectors(options->vector_bits ? options->vector_bits : UINT32_MAX);
    snprintf(cpu->name, sizeof cpu->name, "%u thread%s with %s", threads, threads == 1 ? "" : "s",
             VECTOR_NAMES[cpu->vectors]);
    cpu->engine.kind = BACKEND_CPU;
    cpu->engine.info = (struct engine_info){.backend = "cpu", .device = cpu->name};
    cpu->engine.close = cpu_close;
    cpu->engine.draw = cpu_draw;
    cpu->engine.raster_tally = cpu_raster_tally;
    cpu->engine.tally = cpu_tally;
    cpu->pool = pool_open(threads, err);
    if (cpu->pool)
        return &cpu->engine;
    free(cpu);
    return NULL;
}
