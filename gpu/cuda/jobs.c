/* Runs a job on a slot: tables in, launches, results out. Nothing here allocates. */
#include <sched.h>
#include <unistd.h>

#include "gpu/base/clock.h"
#include "gpu/cuda/device.h"
#include "gpu/cuda/launch.h"

/* Another request waits for one launch at most, so a long job is cut into launches of about this length. The
 * first has no time to go by, and gets rays in proportion to the card. */
#define LAUNCH_MS 15.0
#define QUERY_INTERVAL_MS 0.02 /* asking the driver more often would hold up the threads that launch */
enum { FIRST_RAYS_PER_MULTIPROCESSOR = 10240, LEAST_TILES_PER_MULTIPROCESSOR = 8, PRECISE_COST = 4 };

struct cuda_run {
    struct cuda *cuda;
    struct job_control *control;
    struct slots *slots;
    struct slot *slot;
    struct pass passes[2]; /* with device pointers */
    size_t pass_count;
    size_t tiles, launch_tiles, most_tiles;
    double first_launch_ms; /* on the host's clock, or 0 */
    double slot_lead_ms;    /* from then until the first launch on this slot */
    cudaError_t status;     /* the first failure; nothing is queued after it */
};

#define TRY(run, call) ((run)->status = (run)->status ? (run)->status : (call))

static struct cuda_run run_of(struct engine *engine, const struct pass *pass, size_t pass_count,
                              struct job_control *control)
{
    struct cuda_run run = {(struct cuda *)engine, control, .pass_count = pass_count,
                           .tiles = pass_tiles(pass)};
    size_t cost = (size_t)TILE_PIXELS * pass->source.samples * pass->source.samples * pass_count *
                  (pass->precise ? PRECISE_COST : 1);
    run.launch_tiles = (size_t)run.cuda->multiprocessors * FIRST_RAYS_PER_MULTIPROCESSOR / cost;
    /* An empty margin is quick, and says nothing of what comes next. */
    run.most_tiles = (size_t)min_of(MAX_LAUNCH_TILES, 4 * (double)run.launch_tiles);
    run.slots = run.cuda->slots;
    return run;
}

static const void *copy_in(struct cuda_run *run, void *device, const void *host, size_t bytes)
{
    if (host)
        TRY(run, cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, run->slot->stream));
    return host ? device : NULL;
}

static bool run_take_slot(struct cuda_run *run, const struct host_pass *layers, size_t first_tile)
{
    run->slot = slots_take(run->slots, run->control, (double)first_tile / (double)run->tiles);
    if (!run->slot)
        return false;
    TRY(run, cudaSetDevice(run->cuda->device));
    run->control->halt = &run->slot->pinned->halt;
    *run->control->halt = HALT_NONE;
    for (size_t i = 0; i < run->pass_count; i++) {
        struct pass_tables *tables = &run->slot->device->tables[i];
        struct pass *pass = &run->passes[i];
        *pass = layers[i].pass;
        pass->halt = run->control->halt;
        pass->weights64 =
            copy_in(run, tables->weights64, pass->weights64, layers[i].material_count * sizeof(double));
        pass->weights32 =
            copy_in(run, tables->weights32, pass->weights32, layers[i].material_count * sizeof(float));
        pass->tags = copy_in(run, tables->tags, pass->tags, layers[i].tag_count * sizeof(uint16_t));
    }
    return true;
}

/* Returns whether all went well, given whether the job was still wanted. */
static bool run_give_back(struct cuda_run *run, bool wanted)
{
    float slot_ms = 0;
    if (wanted)
        TRY(run, cudaEventElapsedTime(&slot_ms, run->slot->start, run->slot->end));
    if (!wanted || run->status)
        cudaStreamSynchronize(run->slot->stream);
    run->control->timing.trace_ms = run->slot_lead_ms + slot_ms;
    run->control->halt = NULL;
    slots_give_back(run->slots, run->slot);
    return cuda_check(run->cuda, run->status, "tracing", run->control->err) && wanted;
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
            launch_image32(pass, tiles, queue, slot->stream);
            launch_scattered(pass, queue, run->cuda->multiprocessors, slot->stream);
            launch_refine(pass, queue, run->cuda->multiprocessors, slot->stream);
        }
        TRY(run, cudaGetLastError());
    }
}

/* Waits for the stream. False if the job is no longer wanted, which a long launch learns while it runs. */
static bool run_wait(struct cuda_run *run, double done)
{
    double start = clock_ms(), asked = start;
    cudaError_t status = cudaSuccess;
    while (!run->status && (status = cudaStreamQuery(run->slot->stream)) == cudaErrorNotReady) {
        double now = clock_ms();
        if (now - asked > PROGRESS_INTERVAL_MS) {
            if (!control_proceed(run->control, done))
                return false;
            asked = now;
        }
        /* Spinning answers soonest, and yielding lets an encoder have the core. */
        if (now - start > 4 * LAUNCH_MS)
            usleep(1000);
        while (clock_ms() - now < QUERY_INTERVAL_MS)
            sched_yield();
    }
    TRY(run, status);
    return control_check_halt(run->control->halt, run->control->err);
}

/* Leaves the last launch running. False if the job is no longer wanted. */
static bool run_tiles(struct cuda_run *run, size_t first, size_t end)
{
    double least = (double)run->cuda->multiprocessors * LEAST_TILES_PER_MULTIPROCESSOR, now = clock_ms();
    run->first_launch_ms = first ? run->first_launch_ms : now;
    run->slot_lead_ms = now - run->first_launch_ms;
    TRY(run, cudaEventRecord(run->slot->start, run->slot->stream));
    while (first < end && !run->status) {
        if (!control_proceed(run->control, (double)first / (double)run->tiles))
            return false;
        double count = min_of((double)(end - first),
                              max_of(least, min_of((double)run->most_tiles, (double)run->launch_tiles)));
        double start = clock_ms();
        launch(run, (struct tile_range){(uint32_t)first, (uint32_t)count});
        first += (uint32_t)count;
        if (first == run->tiles)
            break;
        if (!run_wait(run, (double)first / (double)run->tiles))
            return false;
        /* A launch is never shorter than its slowest tile, so it shrinks only when it is far too long. */
        double took = clock_ms() - start;
        if (took > 2 * LAUNCH_MS)
            run->launch_tiles = (size_t)(count * 2 * LAUNCH_MS / took);
        else if (took < LAUNCH_MS && first < end)
            run->launch_tiles = (size_t)(count * min_of(2, LAUNCH_MS / took));
    }
    TRY(run, cudaEventRecord(run->slot->end, run->slot->stream));
    return true;
}

/* Through the pinned buffer, so that the slot is free again however slowly the client reads. */
static void copy_out(struct cuda_run *run, void *host, const void *device, size_t bytes)
{
    for (size_t done = 0; done < bytes && !run->status; done += STAGING_BYTES) {
        size_t size = bytes - done < STAGING_BYTES ? bytes - done : STAGING_BYTES;
        TRY(run, cudaMemcpyAsync(run->slot->pinned->staging, (const char *)device + done, size,
                                 cudaMemcpyDeviceToHost, run->slot->stream));
        TRY(run, cudaStreamSynchronize(run->slot->stream));
        memcpy((char *)host + done, run->slot->pinned->staging, size);
    }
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
    TRY(run, cudaEventRecord(slot->end, slot->stream));
    copy_out(run, image->pixels, quantised, (size_t)count * image->tone.bits / 8);
}

/* Each band takes a slot anew, so that a huge image does not keep one from the others. */
static bool draw_band(struct cuda_run *run, struct image_passes *image, uint32_t first_row, uint32_t rows)
{
    const struct pass *shape = &image->layers[0].pass;
    size_t first_tile = (size_t)first_row / TILE_HEIGHT * shape->source.tiles_across,
           count = (size_t)rows * shape->source.camera.width;
    if (!run_take_slot(run, image->layers, first_tile))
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
    if (!run_tiles(run, first_tile, end_tile))
        return run_give_back(run, false);
    fetch_summary(run, &image->tone, (uint32_t)count);
    if (!run_wait(run, (double)end_tile / (double)run->tiles) || run->status)
        return run_give_back(run, false);
    if (image->tone.bits)
        fetch_quantised(run, image, (uint32_t)count);
    else
        copy_out(run, (float *)image->pixels + (size_t)first_row * shape->source.camera.width,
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
    struct cuda_run run = run_of(engine, pass, image->layer_count, control);
    if (large && image->tone.bits)
        run.slots = run.cuda->canvas;
    for (uint32_t row = 0; row < height; row += band)
        if (!draw_band(&run, image, row, height - row < band ? height - row : band))
            return false;
    return true;
}

bool cuda_tally(struct engine *engine, const struct host_pass *layer, uint64_t *cells,
                struct job_control *control)
{
    struct cuda_run run = run_of(engine, &layer->pass, 1, control);
    size_t bytes = (size_t)layer->pass.source.bins * layer->pass.output.tally.parts * sizeof *cells;
    if (!run_take_slot(&run, layer, 0))
        return false;
    run.passes[0].output.tally.cells = run.slot->device->results;
    TRY(&run, cudaMemsetAsync(run.passes[0].output.tally.cells, 0, bytes, run.slot->stream));
    bool wanted = run_tiles(&run, 0, run.tiles) && run_wait(&run, 1);
    if (wanted)
        copy_out(&run, cells, run.passes[0].output.tally.cells, bytes);
    return run_give_back(&run, wanted);
}
