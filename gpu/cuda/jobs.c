/* Images and tallies on a GPU, in launches of a few milliseconds each. */
#include "gpu/base/clock.h"
#include "gpu/cuda/run.h"

/* The first launch has no time to go by, and gets rays in proportion to the card. */
enum { FIRST_RAYS_PER_MULTIPROCESSOR = 10240, LEAST_TILES_PER_MULTIPROCESSOR = 8, PRECISE_COST = 4 };

struct tile_schedule {
    size_t tiles, launch_tiles, most_tiles;
};

static struct tile_schedule schedule_of(const struct cuda_run *run, const struct pass *pass)
{
    size_t cost = (size_t)TILE_PIXELS * pass->source.samples * pass->source.samples * run->pass_count *
                  (pass->precise ? PRECISE_COST : 1);
    size_t first = (size_t)run->cuda->multiprocessors * FIRST_RAYS_PER_MULTIPROCESSOR / cost;
    /* An empty margin is quick, and says nothing of what comes next. */
    return (struct tile_schedule){pass_tiles(pass), first,
                                  (size_t)min_of(MAX_LAUNCH_TILES, 4 * (double)first)};
}

static void launch(struct cuda_run *run, struct tile_range tiles)
{
    struct slot *slot = run->slot;
    for (size_t i = 0; i < run->pass_count && !run->status; i++) {
        const struct pass *pass = &run->passes[i];
        if (pass->output.kind == OUTPUT_TALLY) {
            launch_tally(pass, tiles, slot->stream);
        } else if (pass->precise) {
            launch_image64(pass, tiles, slot->stream);
        } else {
            struct refine_queue *queue = &slot->device->queue;
            TRY(run, cudaMemsetAsync(&queue->counts, 0, sizeof queue->counts, slot->stream));
            void *scratch = NULL;
            if (pass->overlap == OVERLAP_GEANT4 &&
                TRY(run, cudaMallocAsync(&scratch, LAUNCH_SCRATCH_BYTES, slot->stream)))
                return;
            launch_image32(pass, tiles, queue, scratch, slot->stream);
            if (scratch)
                TRY(run, cudaFreeAsync(scratch, slot->stream));
            launch_scattered(pass, queue, run->cuda->multiprocessors, slot->stream);
            launch_refine(pass, queue, run->cuda->multiprocessors, slot->stream);
        }
        TRY(run, cudaGetLastError());
    }
}

/* Leaves the last launch running. False if the job is no longer wanted. */
static bool run_tiles(struct cuda_run *run, struct tile_schedule *schedule, size_t first, size_t end)
{
    double least = (double)run->cuda->multiprocessors * LEAST_TILES_PER_MULTIPROCESSOR;
    run_start_clock(run);
    while (first < end && !run->status) {
        if (!control_proceed(run->control, (double)first / (double)schedule->tiles))
            return false;
        double count =
            min_of((double)(end - first),
                   max_of(least, min_of((double)schedule->most_tiles, (double)schedule->launch_tiles)));
        double start = clock_ms();
        launch(run, (struct tile_range){(uint32_t)first, (uint32_t)count});
        first += (uint32_t)count;
        if (first == schedule->tiles)
            break;
        if (!run_wait(run, (double)first / (double)schedule->tiles))
            return false;
        /* A launch is never shorter than its slowest tile, so it shrinks only when it is far too long. */
        double took = clock_ms() - start;
        if (took > 2 * LAUNCH_MS)
            schedule->launch_tiles = (size_t)(count * 2 * LAUNCH_MS / took);
        else if (took < LAUNCH_MS && first < end)
            schedule->launch_tiles = (size_t)(count * min_of(2, LAUNCH_MS / took));
    }
    run_stop_clock(run);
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
    TRY(run, cudaMemcpyAsync(&slot->pinned->summary, summary,
                             histogram ? sizeof *summary : sizeof summary->worst_overlap,
                             cudaMemcpyDeviceToHost, slot->stream));
}

static void fetch_quantised(struct cuda_run *run, struct image_passes *image, uint32_t count)
{
    struct slot *slot = run->slot;
    tone_settle(&image->tone, &slot->pinned->summary.histogram, image->layer_count > 1);
    float *values = run->passes[0].output.image.values;
    void *quantised = values + count;
    launch_tone(values, count, tone_curve_of(&image->tone), quantised, slot->stream);
    TRY(run, cudaGetLastError());
    run_stop_clock(run);
    run_copy_out(run, image->pixels, quantised, (size_t)count * image->tone.bits / 8);
}

/* Each band takes a slot anew, so that a huge image does not keep one from the others. */
static bool draw_band(struct cuda_run *run, struct tile_schedule *schedule, struct image_passes *image,
                      uint32_t first_row, uint32_t rows)
{
    const struct pass *shape = &image->layers[0].pass;
    size_t first_tile = (size_t)first_row / TILE_HEIGHT * shape->source.tiles_across,
           count = (size_t)rows * shape->source.camera.width;
    if (!run_take_slot(run, image->layers, (double)first_tile / (double)schedule->tiles))
        return false;
    struct device_buffers *device = run->slot->device;
    for (size_t i = 0; i < run->pass_count; i++) {
        run->passes[i].output.image.values = (float *)device->results;
        run->passes[i].output.image.first_row = first_row;
        run->passes[i].output.worst_overlap = &device->summary.worst_overlap;
    }
    TRY(run, cudaMemsetAsync(&device->summary, 0, sizeof device->summary, run->slot->stream));
    size_t end_tile =
        first_tile + (size_t)(rows + TILE_HEIGHT - 1) / TILE_HEIGHT * shape->source.tiles_across;
    if (!run_tiles(run, schedule, first_tile, end_tile))
        return run_give_back(run, false);
    fetch_summary(run, &image->tone, (uint32_t)count);
    if (!run_wait(run, (double)end_tile / (double)schedule->tiles) || run->status)
        return run_give_back(run, false);
    if (image->tone.bits)
        fetch_quantised(run, image, (uint32_t)count);
    else
        run_copy_out(run, (float *)image->pixels + (size_t)first_row * shape->source.camera.width,
                     device->results, count * sizeof(float));
    if (run->slot->pinned->summary.worst_overlap > image->worst_overlap)
        image->worst_overlap = run->slot->pinned->summary.worst_overlap;
    return run_give_back(run, true);
}

bool cuda_draw(struct engine *engine, struct image_passes *image, struct job_control *control)
{
    const struct pass *pass = &image->layers[0].pass;
    uint32_t width = pass->source.camera.width, height = pass->source.camera.height;
    bool large = (size_t)width * height > SLOT_PIXELS;
    uint32_t band = !large || image->tone.bits ? height : SLOT_PIXELS / width / TILE_HEIGHT * TILE_HEIGHT;
    if (!band)
        return error_set(control->err, ERROR_TOO_LARGE, "an image may be %d pixels wide at most",
                         SLOT_PIXELS / TILE_HEIGHT);
    struct cuda_run run = run_open(engine, image->layer_count, control);
    struct tile_schedule schedule = schedule_of(&run, pass);
    if (large && image->tone.bits)
        run.slots = run.cuda->canvas;
    for (uint32_t row = 0; row < height; row += band)
        if (!draw_band(&run, &schedule, image, row, height - row < band ? height - row : band))
            return false;
    return true;
}

bool cuda_tally(struct engine *engine, struct tally_pass *tally, struct job_control *control)
{
    struct cuda_run run = run_open(engine, 1, control);
    struct tile_schedule schedule = schedule_of(&run, &tally->layer.pass);
    size_t bytes = pass_cells(&tally->layer.pass) * sizeof *tally->cells;
    if (!run_take_slot(&run, &tally->layer, 0))
        return false;
    struct device_buffers *device = run.slot->device;
    run.passes[0].output.tally.cells = device->results;
    run.passes[0].output.worst_overlap = &device->summary.worst_overlap;
    TRY(&run, cudaMemsetAsync(device->results, 0, bytes, run.slot->stream));
    TRY(&run, cudaMemsetAsync(&device->summary.worst_overlap, 0, sizeof(uint64_t), run.slot->stream));
    bool wanted = run_tiles(&run, &schedule, 0, schedule.tiles) && run_wait(&run, 1);
    if (wanted) {
        run_copy_out(&run, tally->cells, device->results, bytes);
        run_copy_out(&run, &tally->worst_overlap, &device->summary.worst_overlap, sizeof(uint64_t));
    }
    return run_give_back(&run, wanted);
}
