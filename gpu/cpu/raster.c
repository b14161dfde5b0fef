#include "gpu/cpu/raster.h"

#include <stdlib.h>

#include "gpu/builder/built.h"
#include "gpu/cpu/kernels.h"

/* Small regions share out better, and large ones set up fewer instances twice. The layout depends only on the
 * picture, so the sums do not depend on the threads. */
enum { LEAST_REGION_RAYS = 1024, MOST_REGION_RAYS = 16384, REGIONS_WANTED = 64 };

_Static_assert(MOST_REGION_RAYS / TILE_HEIGHT <= RASTER_CPU_REGION_SIDE,
               "the flattest region is one tile high");

static region_kernel *const REGION[] = KERNEL_TABLE(region);
static resolve_kernel *const RESOLVE[] = KERNEL_TABLE(resolve);
static image_kernel *const IMAGE64[] = KERNEL_TABLE(image64);

struct raster_job {
    enum vector_set vectors;
    const struct raster_plan *plan;
    struct region_layout layout;
    struct pass pass;
    uint64_t *tally_words;
    uint32_t halt;
    atomic_bool out_of_memory, gave_up;
};

static void resolve_region(const struct raster_job *job, const struct region *region, bool drawn)
{
    for (uint32_t i = 0; i < region_tiles(&job->pass, region); i++) {
        if (__atomic_load_n(&job->halt, __ATOMIC_RELAXED) != HALT_NONE)
            return;
        uint32_t tile = region_tile(&job->pass, region, i);
        uint32_t left = drawn ? RESOLVE[job->vectors](&job->pass, region, tile) : WHOLE_TILE;
        if (left)
            IMAGE64[job->vectors](&job->pass, tile, left);
    }
}

/* The bins that a region of a tally has rays of. */
static void bins_of_region(const struct pass *pass, const struct region *region, uint32_t *first,
                           uint32_t *count)
{
    uint32_t one = region_place(pass, region, 0, 0).bin;
    uint32_t other =
        region_place(pass, region, (uint32_t)region->width - 1, (uint32_t)region->height - 1).bin;
    *first = one < other ? one : other;
    *count = (one < other ? other : one) - *first + 1;
}

static void run_region(const void *context, size_t number)
{
    struct raster_job *job = (struct raster_job *)context;
    const struct pass *pass = &job->pass;
    struct region region = raster_region(job->plan, &job->layout, 0, job->plan->rows, number);
    size_t rays = (size_t)region.width * region.height,
           beams = (size_t)beams_in(region.width) * beams_in(region.height);
    size_t words = RAY_WORDS * rays * (region_has_patches(&region) ? 2 : 1);
    uint32_t bins = 0;
    if (pass->output.kind == OUTPUT_TALLY) {
        bins_of_region(pass, &region, &region.first_bin, &bins);
        words = bins * tally_bin_words(pass);
    }
    region.sums = calloc(words, sizeof *region.sums);
    region.directions = malloc((rays + beams) * sizeof *region.directions + rays * sizeof *region.limits);
    if (region.sums && region.directions) {
        if (pass->output.kind == OUTPUT_IMAGE)
            region_set_sums(&region, region.sums);
        region.corners = region_has_patches(&region) ? region.sums + RAY_WORDS * rays : NULL;
        region.beams = region.directions + rays;
        region.limits = (struct ray_limits *)(region.beams + beams);
        bool drawn = !job->gave_up && REGION[job->vectors](pass, &region);
        if (pass->output.kind == OUTPUT_IMAGE)
            resolve_region(job, &region, drawn);
        else if (!drawn)
            job->gave_up = true;
        for (size_t i = 0; bins && i < words; i++)
            if (region.sums[i])
                __atomic_fetch_add(job->tally_words + region.first_bin * tally_bin_words(pass) + i,
                                   region.sums[i], __ATOMIC_RELAXED);
    } else {
        job->out_of_memory = true;
    }
    free(region.sums);
    free(region.directions);
}

static bool run_regions(struct cpu *cpu, struct raster_job *job, struct job_control *control)
{
    const struct raster_plan *plan = job->plan;
    double rays = (double)plan->columns * plan->rows / REGIONS_WANTED;
    job->vectors = cpu->vectors;
    job->layout =
        raster_layout(plan, 0, plan->rows, (size_t)max_of(LEAST_REGION_RAYS, min_of(MOST_REGION_RAYS, rays)));
    control->halt = job->pass.halt = &job->halt;
    struct timing before = control->timing;
    bool ok = pool_run(cpu->pool, run_region, job, (size_t)job->layout.across * job->layout.down, control) &&
              control_check_halt(&job->halt, control->err) &&
              (!job->out_of_memory || error_no_memory(control->err));
    control->halt = NULL;
    control->timing.queue_ms += before.queue_ms;
    control->timing.trace_ms += before.trace_ms;
    return ok;
}

bool cpu_raster_image(struct cpu *cpu, const struct raster_plan *plan, struct pass pass,
                      struct job_control *control)
{
    struct raster_job job = {.plan = plan, .pass = pass};
    return run_regions(cpu, &job, control);
}

bool cpu_raster_tally(struct engine *engine, struct raster_tally *tally, struct job_control *control)
{
    struct raster_job job = {.plan = tally->plan, .pass = tally->layer->pass, .tally_words = tally->words};
    job.pass.output.board = &tally->board;
    bool ok = run_regions((struct cpu *)engine, &job, control);
    tally->gave_up = job.gave_up;
    return ok;
}
