/* Images and tallies on a GPU, in bands that each take a slot, and launches of a few milliseconds. */
#include "gpu/base/clock.h"
#include "gpu/cuda/raster.h"
#include "gpu/hint.h"

/* The first launch of a walk has no time to go by, and gets rays in proportion to the card. */
enum { FIRST_RAYS_PER_MULTIPROCESSOR = 10240, LEAST_TILES_PER_MULTIPROCESSOR = 8, PRECISE_COST = 4 };

/* How one pass is traced. */
struct schedule {
    bool is_raster;
    struct raster_plan plan;
    size_t launch_tiles, most_tiles; /* of a walk */
};

/* Some tiles of a pass, and the job's share that is done before them and after. */
struct band {
    size_t first, end;
    double done[2];
};

static struct schedule walk_schedule(const struct cuda *cuda, const struct pass *pass)
{
    size_t cost = (size_t)TILE_PIXELS * pass->source.samples * pass->source.samples *
                  (pass->precise ? PRECISE_COST : 1);
    size_t first = (size_t)cuda->multiprocessors * FIRST_RAYS_PER_MULTIPROCESSOR / cost;
    /* An empty margin is quick, and says nothing of what comes next. */
    return (struct schedule){.launch_tiles = first,
                             .most_tiles = (size_t)min_of(MAX_LAUNCH_TILES, 4 * (double)first)};
}

static void launch_walk(struct cuda_run *run, const struct pass *pass, struct tile_range tiles,
                        struct scratch scratch)
{
    struct slot *slot = run->slot;
    struct refine_queue *queue = &slot->device->queue;
    if (pass->output.kind == OUTPUT_TALLY) {
        launch_tally(pass, tiles, slot->stream);
    } else if (pass->precise) {
        launch_image64(pass, tiles, slot->stream);
    } else {
        launch_image32(pass, tiles, queue, scratch, run->cuda->multiprocessors, slot->stream);
    }
    TRY(run, cudaGetLastError());
}

/* Geant4's rule lists the places where it differs, for which it borrows a workspace. */
static bool launch_with_workspace(struct cuda_run *run, const struct pass *pass, struct tile_range tiles,
                                  double done)
{
    int turn = turns_take(run->cuda->workspace_turns, &run->claim, run->control, done);
    if (turn < 0)
        return false;
    const struct workspace *workspace = &run->cuda->workspaces[turn];
    launch_walk(run, pass, tiles, (struct scratch){workspace->sums, workspace->bytes});
    bool wanted = run_wait(run, done);
    cudaStreamSynchronize(run->slot->stream);
    turns_give_back(run->cuda->workspace_turns, &run->claim, turn);
    return wanted;
}

/* Leaves the last launch running. False if the job is no longer wanted. */
static bool walk_band(struct cuda_run *run, const struct pass *pass, struct schedule *schedule,
                      struct band band)
{
    double least = (double)run->cuda->multiprocessors * LEAST_TILES_PER_MULTIPROCESSOR;
    for (size_t first = band.first; first < band.end && !run->status;) {
        double done = band.done[0] + (band.done[1] - band.done[0]) * (double)(first - band.first) /
                                         (double)(band.end - band.first);
        if (!control_proceed(run->control, done))
            return false;
        double count =
            min_of((double)(band.end - first),
                   max_of(least, min_of((double)schedule->most_tiles, (double)schedule->launch_tiles)));
        double start = clock_ms();
        struct tile_range tiles = {(uint32_t)first, (uint32_t)count};
        if (pass->overlap == OVERLAP_PLACED)
            launch_walk(run, pass, tiles, (struct scratch){0});
        else if (!launch_with_workspace(run, pass, tiles, done))
            return false;
        first += tiles.count;
        if (first == pass_tiles(pass))
            break;
        if (!run_wait(run, done))
            return false;
        /* A launch is never shorter than its slowest tile, so it shrinks only when it is far too long. */
        double took = clock_ms() - start;
        if (took > 2 * LAUNCH_MS)
            schedule->launch_tiles = (size_t)(count * 2 * LAUNCH_MS / took);
        else if (took < LAUNCH_MS && first < band.end)
            schedule->launch_tiles = (size_t)(count * min_of(2, LAUNCH_MS / took));
    }
    return true;
}

/* The histogram is taken only if the tone needs it. */
static void fetch_summary(struct cuda_run *run, const struct tone *tone, uint32_t count)
{
    struct slot *slot = run->slot;
    struct image_summary *summary = &slot->device->summary;
    bool histogram = tone->bits && !tone->has_limits;
    if (histogram)
        launch_histogram(run->passes[0].output.image.values, count, &summary->histogram, slot->stream);
    TRY(run,
        cudaMemcpyAsync(&slot->pinned->summary, summary, histogram ? sizeof *summary : sizeof summary->board,
                        cudaMemcpyDeviceToHost, slot->stream));
}

static void fetch_quantised(struct cuda_run *run, struct image_passes *image, uint32_t count)
{
    struct slot *slot = run->slot;
    tone_settle(&image->tone, &slot->pinned->summary.histogram, image->layer_count > 1);
    uint32_t size = image->tone.bits / 8, most = STAGING_BYTES / size;
    for (uint32_t first = 0; first < count && !run->status; first += most) {
        uint32_t pixels = count - first < most ? count - first : most;
        launch_tone(run->passes[0].output.image.values + first, pixels, tone_curve_of(&image->tone),
                    slot->device->quantised, slot->stream);
        TRY(run, cudaGetLastError());
        run_stop_clock(run);
        run_copy_out(run, (char *)image->pixels + (size_t)first * size, slot->device->quantised,
                     (size_t)pixels * size);
    }
}

static bool draw_band(struct cuda_run *run, struct schedule *schedules, struct image_passes *image,
                      uint32_t first_row, uint32_t end_row)
{
    const struct ray_source *source = &image->layers[0].pass.source;
    double before = (double)first_row / source->camera.height,
           after = (double)end_row / source->camera.height;
    size_t count = (size_t)(end_row - first_row) * source->camera.width;
    if (!run_take_slot(run, image->layers, before))
        return false;
    run_start_clock(run);
    for (size_t i = 0; i < run->pass_count; i++) {
        struct pass *pass = &run->passes[i];
        double share = (after - before) / (double)run->pass_count;
        struct band band = {(size_t)first_row / TILE_HEIGHT * source->tiles_across,
                            (size_t)(end_row + TILE_HEIGHT - 1) / TILE_HEIGHT * source->tiles_across,
                            {before + share * (double)i, before + share * (double)(i + 1)}};
        pass->output.image.values = (float *)run->slot->device->results;
        pass->output.image.first_row = first_row;
        if (!(schedules[i].is_raster
                  ? cuda_raster_rows(run, &schedules[i].plan, pass, first_row * source->samples,
                                     end_row * source->samples, band.done)
                  : walk_band(run, pass, &schedules[i], band)))
            return run_give_back(run, false);
    }
    run_stop_clock(run);
    fetch_summary(run, &image->tone, (uint32_t)count);
    if (!run_wait(run, after) || run->status)
        return run_give_back(run, false);
    if (image->tone.bits)
        fetch_quantised(run, image, (uint32_t)count);
    else
        run_copy_out(run, (float *)image->pixels + (size_t)first_row * source->camera.width,
                     run->slot->device->results, count * sizeof(float));
    hint_merge(&image->board, &run->slot->pinned->summary.board, 0);
    return run_give_back(run, true);
}

bool cuda_draw(struct engine *engine, struct image_passes *image, struct job_control *control)
{
    const struct ray_source *source = &image->layers[0].pass.source;
    uint32_t width = source->camera.width, height = source->camera.height;
    double row_rays = (double)width * source->samples * source->samples;
    if (!image->tone.bits && width > ENGINE_BAND_RAYS / TILE_HEIGHT &&
        (size_t)width * height > ENGINE_BAND_RAYS)
        return error_set(control->err, ERROR_TOO_LARGE, "an image may be %d pixels wide at most",
                         ENGINE_BAND_RAYS / TILE_HEIGHT);
    struct cuda_run run = run_open(engine, image->layer_count, control);
    run.claim.is_long = row_rays * height > ENGINE_BAND_RAYS;
    uint32_t band = !run.claim.is_long || image->tone.bits
                        ? height
                        : TILE_HEIGHT * (uint32_t)max_of(1, ENGINE_BAND_RAYS / row_rays / TILE_HEIGHT);
    if (image->tone.bits && (size_t)width * height > ENGINE_BAND_RAYS)
        run.slots = run.cuda->canvas;
    struct schedule schedules[COUNT(image->layers)] = {0};
    for (size_t i = 0; i < image->layer_count; i++) {
        schedules[i] = walk_schedule(run.cuda, &image->layers[i].pass);
        schedules[i].is_raster = raster_plan(engine, &image->layers[i], &schedules[i].plan);
    }
    for (uint32_t row = 0; row < height; row += band)
        if (!draw_band(&run, schedules, image, row, height - row < band ? height : row + band))
            return false;
    return true;
}

/* The cells wait on the host while the job has no slot. */
static bool tally_band(struct cuda_run *run, struct schedule *schedule, struct tally_pass *tally,
                       struct band band)
{
    size_t bytes = pass_cells(&tally->layer.pass) * sizeof *tally->cells;
    if (!run_take_slot(run, &tally->layer, band.done[0]))
        return false;
    uint64_t *cells = run->passes[0].output.tally.cells = run->slot->device->results;
    if (band.first)
        TRY(run, cudaMemcpyAsync(cells, tally->cells, bytes, cudaMemcpyHostToDevice, run->slot->stream));
    else
        TRY(run, cudaMemsetAsync(cells, 0, bytes, run->slot->stream));
    run_start_clock(run);
    bool wanted = walk_band(run, &run->passes[0], schedule, band);
    run_stop_clock(run);
    wanted = wanted && run_wait(run, band.done[1]);
    if (wanted) {
        run_copy_out(run, tally->cells, cells, bytes);
        run_merge_board(run, &tally->board);
    }
    return run_give_back(run, wanted);
}

bool cuda_tally(struct engine *engine, struct tally_pass *tally, struct job_control *control)
{
    struct cuda_run run = run_open(engine, 1, control);
    struct schedule schedule = walk_schedule(run.cuda, &tally->layer.pass);
    size_t tiles = pass_tiles(&tally->layer.pass), most = ENGINE_BAND_RAYS / TILE_PIXELS;
    run.claim.is_long = tiles > most;
    for (size_t first = 0; first < tiles; first += most) {
        size_t end = tiles - first < most ? tiles : first + most;
        if (!tally_band(
                &run, &schedule, tally,
                (struct band){first, end, {(double)first / (double)tiles, (double)end / (double)tiles}}))
            return false;
    }
    return true;
}
