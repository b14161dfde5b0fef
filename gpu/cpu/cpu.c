/* The CPU back end: a pool of threads, each tracing packets with the widest vectors that the processor has.
 */
#include <stdio.h>
#include <stdlib.h>

#include "gpu/backend.h"
#include "gpu/base/cores.h"
#include "gpu/cpu/kernels.h"
#include "gpu/cpu/pool.h"

enum { TASK_RAYS = 256 };

struct kernels {
    const char *name;
    image_kernel *image32, *image64;
    tally_kernel *tally;
};

struct cpu {
    struct engine engine;
    struct pool *pool;
    struct kernels kernels;
    char name[64];
};

struct tiling {
    const struct kernels *kernels;
    struct pass passes[2];
    size_t pass_count, tiles, tiles_in_task;
    uint32_t halt;
};

static struct kernels choose_kernels(unsigned max_bits)
{
#ifdef __x86_64__
    bool fused = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (max_bits >= 512 && fused && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return (struct kernels){"AVX-512", kernel_avx512_image32, kernel_avx512_image64, kernel_avx512_tally};
    if (max_bits >= 256 && fused)
        return (struct kernels){"AVX2", kernel_avx2_image32, kernel_avx2_image64, kernel_avx2_tally};
#else
    (void)max_bits;
#endif
    return (struct kernels){"128-bit vectors", kernel_baseline_image32, kernel_baseline_image64,
                            kernel_baseline_tally};
}

static void trace_tile(const struct kernels *kernels, const struct pass *pass, uint32_t tile)
{
    if (pass->output.kind == OUTPUT_TALLY) {
        kernels->tally(pass, tile);
        return;
    }
    uint32_t needs_double = pass->precise ? WHOLE_TILE : kernels->image32(pass, tile, WHOLE_TILE);
    if (needs_double)
        kernels->image64(pass, tile, needs_double);
}

static void trace_task(const void *context, size_t task)
{
    const struct tiling *tiling = context;
    for (size_t tile = task * tiling->tiles_in_task;
         tile < (task + 1) * tiling->tiles_in_task && tile < tiling->tiles; tile++)
        for (size_t i = 0; i < tiling->pass_count; i++)
            trace_tile(tiling->kernels, &tiling->passes[i], (uint32_t)tile);
}

static bool trace_tiles(struct cpu *cpu, struct tiling *tiling, struct job_control *control)
{
    const struct pass *pass = &tiling->passes[0];
    size_t tile_rays = (size_t)TILE_PIXELS * pass->source.samples * pass->source.samples;
    tiling->kernels = &cpu->kernels;
    tiling->tiles = pass_tiles(pass);
    tiling->tiles_in_task = 1 + TASK_RAYS / (tile_rays + 1);
    control->halt = tiling->passes[0].halt = tiling->passes[1].halt = &tiling->halt;
    size_t tasks = (tiling->tiles + tiling->tiles_in_task - 1) / tiling->tiles_in_task;
    bool ok = pool_run(cpu->pool, trace_task, tiling, tasks, control) &&
              control_check_halt(&tiling->halt, control->err);
    control->halt = NULL;
    return ok;
}

static bool cpu_draw(struct engine *engine, struct image_passes *image, struct job_control *control)
{
    struct tiling tiling = {.pass_count = image->layer_count};
    for (size_t i = 0; i < image->layer_count; i++) {
        tiling.passes[i] = image->layers[i].pass;
        tiling.passes[i].output.image.values = image->pixels;
        tiling.passes[i].output.worst_overlap = &image->worst_overlap;
    }
    return trace_tiles((struct cpu *)engine, &tiling, control);
}

static bool cpu_tally(struct engine *engine, const struct host_pass *layer, uint64_t *cells,
                      struct job_control *control)
{
    struct tiling tiling = {.passes = {layer->pass}, .pass_count = 1};
    tiling.passes[0].output.tally.cells = cells;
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
    cpu->kernels = choose_kernels(options->vector_bits ? options->vector_bits : UINT32_MAX);
    snprintf(cpu->name, sizeof cpu->name, "%u thread%s with %s", threads, threads == 1 ? "" : "s",
             cpu->kernels.name);
    cpu->engine.info = (struct engine_info){.backend = "cpu", .device = cpu->name};
    cpu->engine.close = cpu_close;
    cpu->engine.draw = cpu_draw;
    cpu->engine.tally = cpu_tally;
    cpu->pool = pool_open(threads, err);
    if (cpu->pool)
        return &cpu->engine;
    free(cpu);
    return NULL;
}
