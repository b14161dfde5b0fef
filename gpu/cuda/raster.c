#include "gpu/cuda/raster.h"

#include <assert.h>

#include "gpu/cuda/raster_region.h"

enum { SHARED_ENTRIES = 1 << 19, FIRST_POOL_WORDS = 1 << 23, SECOND_POOL_WORDS = 3 << 19 };
/* A small and shallow picture does not fill the card. It has a workspace in its own slot, behind its pixels.
 */
enum { OWN_RAYS = 1 << 17, OWN_HEIGHT = 32, OWN_ENTRIES = 1 << 16, OWN_POOL_WORDS = 1 << 19 };

_Static_assert(RASTER_MAX_HEIGHT *LEVEL_WORDS < SECOND_POOL_WORDS / 2 &&
                   OWN_HEIGHT * LEVEL_WORDS < OWN_POOL_WORDS / 2,
               "every level has room for batches");
_Static_assert(RASTER_MAX_HEIGHT *LEVEL_ENTRIES < SHARED_ENTRIES / 2 &&
                   OWN_HEIGHT * LEVEL_ENTRIES < OWN_ENTRIES / 2,
               "every level has room for entries");
_Static_assert(RASTER_MAX_TALLY_WORDS <= RAY_WORDS * REGION_RAYS, "a tally fits in the sums");

/* Draws a region of an image and writes its pixels, but for those that it leaves to the slot's queue. False
 * if the job is no longer wanted. */
static bool image_region(struct cuda_run *run, const struct raster_plan *plan, const struct pass *pass,
                         struct region region, const struct workspace *workspace, double done)
{
    struct refine_queue *queue = &run->slot->device->queue;
    struct region_outcome job = cuda_draw_region(run, plan, pass, region, workspace, done);
    if (!job.wanted)
        return false;
    TRY(run, cudaMemsetAsync(&queue->counts, 0, sizeof queue->counts, run->slot->stream));
    if (region_has_patches(&job.region))
        launch_raster_spread(&job.region, run->slot->stream);
    launch_raster_resolve(pass, &job.region, !job.gave_up, queue, run->slot->stream);
    return true;
}

static bool image_in_shared_workspace(struct cuda_run *run, const struct raster_plan *plan,
                                      const struct pass *pass, struct region region, double done)
{
    int turn = turns_take(run->cuda->workspace_turns, &run->claim, run->control, done);
    if (turn < 0)
        return false;
    const struct workspace *workspace = &run->cuda->workspaces[turn];
    bool wanted = image_region(run, plan, pass, region, workspace, done);
    if (wanted)
        launch_raster_refine(pass, &run->slot->device->queue, plan->heaviest_ray, workspace,
                             run->cuda->multiprocessors, run->slot->stream);
    TRY(run, cudaGetLastError());
    wanted = wanted && run_wait(run, done);
    if (!wanted || run->status)
        cudaStreamSynchronize(run->slot->stream);
    turns_give_back(run->cuda->workspace_turns, &run->claim, turn);
    return wanted;
}

/* Its rays are short, so teams serve for the second pass. */
static bool image_in_own_workspace(struct cuda_run *run, const struct raster_plan *plan,
                                   const struct pass *pass, struct region region, double done)
{
    struct workspace_size size = {(uint32_t)(region.width * region.height),
                                  (uint32_t)(beams_in(region.width) * beams_in(region.height)), OWN_ENTRIES,
                                  OWN_ENTRIES / 4, OWN_POOL_WORDS};
    struct workspace workspace = workspace_in((float *)run->slot->device->results + OWN_RAYS, size);
    assert(workspace.bytes <= (ENGINE_BAND_RAYS - OWN_RAYS) * sizeof(float));
    if (!image_region(run, plan, pass, region, &workspace, done))
        return false;
    launch_refine(pass, &run->slot->device->queue, run->cuda->multiprocessors, run->slot->stream);
    TRY(run, cudaGetLastError());
    return true;
}

bool cuda_raster_rows(struct cuda_run *run, const struct raster_plan *plan, const struct pass *pass,
                      uint32_t first_row, uint32_t end_row, const double done[2])
{
    bool is_small = (double)plan->columns * plan->rows <= OWN_RAYS && plan->height <= OWN_HEIGHT &&
                    plan->grid.ray_work < REGION_MUCH_WORK;
    struct region_layout layout = raster_layout(plan, first_row, end_row, REGION_RAYS);
    size_t count = (size_t)layout.across * layout.down;
    for (size_t i = 0; i < count && !run->status; i++) {
        double share = done[0] + (done[1] - done[0]) * (double)i / (double)count;
        if ((i && !control_proceed(run->control, share)) ||
            !(is_small ? image_in_own_workspace : image_in_shared_workspace)(
                run, plan, pass, raster_region(plan, &layout, first_row, end_row, i), share))
            return false;
    }
    return true;
}

/* Adds one region to the tally's words. */
static bool tally_region(struct cuda_run *run, struct raster_tally *tally, struct region region, double done)
{
    if (!run_take_slot(run, tally->layer, done))
        return false;
    int turn = turns_take(run->cuda->workspace_turns, &run->claim, run->control, done);
    if (turn < 0)
        return run_give_back(run, false);
    struct pass *pass = &run->passes[0];
    const struct workspace *workspace = &run->cuda->workspaces[turn];
    run_start_clock(run);
    struct region_outcome job = cuda_draw_region(run, tally->plan, pass, region, workspace, done);
    run_stop_clock(run);
    bool wanted = job.wanted && run_wait(run, done);
    tally->gave_up = job.gave_up;
    if (wanted) {
        run_add_out(run, tally->words, workspace->sums, pass->source.bins * tally_bin_words(pass));
        run_merge_board(run, &tally->board);
    }
    cudaStreamSynchronize(run->slot->stream);
    turns_give_back(run->cuda->workspace_turns, &run->claim, turn);
    return run_give_back(run, wanted);
}

bool cuda_raster_tally(struct engine *engine, struct raster_tally *tally, struct job_control *control)
{
    const struct raster_plan *plan = tally->plan;
    struct cuda_run run = run_open(engine, 1, control);
    run.claim.is_long = (double)plan->columns * plan->rows > ENGINE_BAND_RAYS;
    struct region_layout layout = raster_layout(plan, 0, plan->rows, REGION_RAYS);
    size_t count = (size_t)layout.across * layout.down;
    for (size_t i = 0; i < count && !tally->gave_up; i++)
        if (!control_proceed(control, (double)i / (double)count) ||
            !tally_region(&run, tally, raster_region(plan, &layout, 0, plan->rows, i),
                          (double)i / (double)count))
            return false;
    return true;
}

cudaError_t cuda_raster_open(struct cuda *cuda)
{
    for (int i = 0; i < WORKSPACES; i++) {
        struct workspace_size size = {REGION_RAYS, REGION_RAYS / 12, SHARED_ENTRIES, SHARED_ENTRIES / 4,
                                      i ? SECOND_POOL_WORDS : FIRST_POOL_WORDS};
        void *memory;
        cudaError_t status = cudaMalloc(&memory, workspace_bytes(size));
        if (status)
            return status;
        cuda->workspaces[i] = workspace_in(memory, size);
    }
    return cudaSuccess;
}

void cuda_raster_warm_up(struct cuda *cuda, struct slot *slot)
{
    struct pass pass = {.source.samples = 1};
    struct region region = {0};
    const struct workspace *workspace = cuda->workspaces;
    launch_raster_start(&pass, &region, workspace, slot->stream);
    launch_raster_expand(&pass, &region, workspace,
                         &(struct expansion){.handful = 1, .report = &slot->pinned->report}, 1, slot->stream);
    const struct pass tally = {.output.kind = OUTPUT_TALLY};
    const struct region parallel = {.parallel = true};
    for (int kind = 0; kind < DRAW_KINDS; kind++) {
        launch_raster_draw(&pass, &region, workspace, kind, (struct item_range){0}, 1, slot->stream);
        launch_raster_draw(&pass, &parallel, workspace, kind, (struct item_range){0}, 1, slot->stream);
        launch_raster_draw(&tally, &region, workspace, kind, (struct item_range){0}, 1, slot->stream);
    }
    launch_raster_spread(&region, slot->stream);
    launch_raster_resolve(&pass, &region, true, &slot->device->queue, slot->stream);
    launch_raster_refine(&pass, &slot->device->queue, 1, workspace, 1, slot->stream);
}
