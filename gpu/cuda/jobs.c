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

struct run {
    struct cuda *cuda;
    struct errand *errand;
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

static struct run run_of(struct engine *engine, const struct pass *pass, size_t pass_count,
                         struct errand *errand)
{
    struct run run = {(struct cuda *)engine, errand, .pass_count = pass_count, .tiles = pass_tiles(pass)};
    size_t cost = (size_t)TILE_PIXELS * pass->samples * pass->samples * pass_count *
                  (pass->precise || pass->bins ? PRECISE_COST : 1);
    run.launch_tiles = (size_t)run.cuda->multiprocessors * FIRST_RAYS_PER_MULTIPROCESSOR / cost;
    /* An empty margin is quick, and says nothing of what comes next. */
    run.most_tiles = (size_t)min_of(MAX_LAUNCH_TILES, 4 * (double)run.launch_tiles);
    run.slots = run.cuda->slots;
    return run;
}

static const void *copy_in(struct run *run, void *device, const void *host, size_t bytes)
{
    if (host)
        TRY(run, cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, run->slot->stream));
    return host ? device : NULL;
}

static bool run_take_slot(struct run *run, const struct layer *layers, size_t first_tile)
{
    run->slot = slots_take(run->slots, run->errand, (double)first_tile / (double)run->tiles);
    if (!run->slot)
        return false;
    TRY(run, cudaSetDevice(run->cuda->device));
    run->errand->halt = &run->slot->pinned->halt;
    *run->errand->halt = HALT_NONE;
    for (size_t i = 0; i < run->pass_count; i++) {
        struct layer_tables *tables = &run->slot->device->tables[i];
        struct pass *pass = &run->passes[i];
        *pass = layers[i].pass;
        pass->halt = run->errand->halt;
        pass->weights64 =
            copy_in(run, tables->weights64, pass->weights64, layers[i].material_count * sizeof(double));
        pass->weights32 =
            copy_in(run, tables->weights32, pass->weights32, layers[i].material_count * sizeof(float));
        pass->tags = copy_in(run, tables->tags, pass->tags, layers[i].role_count * sizeof(uint16_t));
    }
    return true;
}

/* Returns whether all went well, given whether the job was still wanted. */
static bool run_give_back(struct run *run, bool wanted)
{
    float slot_ms = 0;
    if (wanted)
        TRY(run, cudaEventElapsedTime(&slot_ms, run->slot->start, run->slot->end));
    if (!wanted || run->status)
        cudaStreamSynchronize(run->slot->stream);
    run->errand->timing.trace_ms = run->slot_lead_ms + slot_ms;
    run->errand->halt = NULL;
    slots_give_back(run->slots, run->slot);
    return cuda_check(run->cuda, run->status, "tracing", run->errand->err) && wanted;
}

static void launch(struct run *run, struct tile_range tiles)
{
    struct slot *slot = run->slot;
    for (size_t i = 0; i < run->pass_count && !run->status; i++) {
        const struct pass *pass = &run->passes[i];
        if (pass->cells) {
            launch_tally(pass, tiles, slot->stream);
        } else if (pass->precise) {
            launch_image64(pass, tiles, slot->stream);
        } else {
            struct doubts *doubts = &slot->device->doubts;
            TRY(run, cudaMemsetAsync(&doubts->counts, 0, sizeof doubts->counts, slot->stream));
            launch_image32(pass, tiles, doubts, slot->stream);
            launch_scattered(pass, doubts, run->cuda->multiprocessors, slot->stream);
            launch_refine(pass, doubts, run->cuda->multiprocessors, slot->stream);
        }
        TRY(run, cudaGetLastError());
    }
}

/* Waits for the stream. False if the job is no longer wanted, which a long launch learns while it runs. */
static bool run_wait(struct run *run, double done)
{
    double start = clock_ms(), asked = start;
    cudaError_t status = cudaSuccess;
    while (!run->status && (status = cudaStreamQuery(run->slot->stream)) == cudaErrorNotReady) {
        double now = clock_ms();
        if (now - asked > PROGRESS_INTERVAL_MS) {
            if (!errand_proceed(run->errand, done))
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
    return halt_check(run->errand->halt, run->errand->err);
}

/* Leaves the last launch running. False if the job is no longer wanted. */
static bool run_tiles(struct run *run, size_t first, size_t end)
{
    double least = (double)run->cuda->multiprocessors * LEAST_TILES_PER_MULTIPROCESSOR, now = clock_ms();
    run->first_launch_ms = first ? run->first_launch_ms : now;
    run->slot_lead_ms = now - run->first_launch_ms;
    TRY(run, cudaEventRecord(run->slot->start, run->slot->stream));
    while (first < end && !run->status) {
        if (!errand_proceed(run->errand, (double)first / (double)run->tiles))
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
static void copy_out(struct run *run, void *host, const void *device, size_t bytes)
{
    for (size_t done = 0; done < bytes && !run->status; done += STAGING_BYTES) {
        size_t size = bytes - done < STAGING_BYTES ? bytes - done : STAGING_BYTES;
        TRY(run, cudaMemcpyAsync(run->slot->pinned->staging, (const char *)device + done, size,
                                 cudaMemcpyDeviceToHost, run->slot->stream));
        TRY(run, cudaStreamSynchronize(run->slot->stream));
        memcpy((char *)host + done, run->slot->pinned->staging, size);
    }
}

/* The census is taken only if the tone needs it. */
static void fetch_findings(struct run *run, const struct tone *tone, uint32_t count)
{
    struct slot *slot = run->slot;
    struct findings *findings = &slot->device->findings;
    bool census = tone->bits && !tone->has_limits;
    if (census)
        launch_census(run->passes[0].values, count, &findings->census, slot->stream);
    TRY(run, cudaMemcpyAsync(&slot->pinned->findings, findings,
                             census ? sizeof *findings : sizeof findings->worst_overlap,
                             cudaMemcpyDeviceToHost, slot->stream));
}

static void fetch_levels(struct run *run, struct drawing *drawing, uint32_t count)
{
    struct slot *slot = run->slot;
    tone_settle(&drawing->tone, &slot->pinned->findings.census, drawing->layer_count > 1);
    float *values = run->passes[0].values;
    void *levels = values + count;
    launch_tone(values, count, tone_curve_of(&drawing->tone), levels, slot->stream);
    TRY(run, cudaGetLastError());
    TRY(run, cudaEventRecord(slot->end, slot->stream));
    copy_out(run, drawing->pixels, levels, (size_t)count * drawing->tone.bits / 8);
}

/* Each band takes a slot anew, so that a huge image does not keep one from the others. */
static bool draw_band(struct run *run, struct drawing *drawing, uint32_t first_row, uint32_t rows)
{
    const struct pass *shape = &drawing->layers[0].pass;
    size_t first_tile = (size_t)first_row / TILE_HEIGHT * shape->tiles_across,
           count = (size_t)rows * shape->camera.width;
    if (!run_take_slot(run, drawing->layers, first_tile))
        return false;
    struct device_buffers *device = run->slot->device;
    for (size_t i = 0; i < run->pass_count; i++) {
        run->passes[i].values = (float *)device->results;
        run->passes[i].first_row = first_row;
        run->passes[i].worst_overlap = &device->findings.worst_overlap;
    }
    TRY(run, cudaMemsetAsync(&device->findings, 0, sizeof device->findings, run->slot->stream));
    size_t end_tile = first_tile + (size_t)(rows + TILE_HEIGHT - 1) / TILE_HEIGHT * shape->tiles_across;
    if (!run_tiles(run, first_tile, end_tile))
        return run_give_back(run, false);
    fetch_findings(run, &drawing->tone, (uint32_t)count);
    if (!run_wait(run, (double)end_tile / (double)run->tiles) || run->status)
        return run_give_back(run, false);
    if (drawing->tone.bits)
        fetch_levels(run, drawing, (uint32_t)count);
    else
        copy_out(run, (float *)drawing->pixels + (size_t)first_row * shape->camera.width, device->results,
                 count * sizeof(float));
    if (run->slot->pinned->findings.worst_overlap > drawing->worst_overlap)
        drawing->worst_overlap = run->slot->pinned->findings.worst_overlap;
    return run_give_back(run, true);
}

bool cuda_draw(struct engine *engine, struct drawing *drawing, struct errand *errand)
{
    const struct pass *pass = &drawing->layers[0].pass;
    uint32_t width = pass->camera.width, height = pass->camera.height;
    bool large = (size_t)width * height > SLOT_PIXELS;
    uint32_t band = !large || drawing->tone.bits ? height : SLOT_PIXELS / width / TILE_HEIGHT * TILE_HEIGHT;
    if (!band)
        return error_set(errand->err, ERROR_TOO_LARGE, "an image may be %d pixels wide at most",
                         SLOT_PIXELS / TILE_HEIGHT);
    struct run run = run_of(engine, pass, drawing->layer_count, errand);
    if (large && drawing->tone.bits)
        run.slots = run.cuda->canvas;
    for (uint32_t row = 0; row < height; row += band)
        if (!draw_band(&run, drawing, row, height - row < band ? height - row : band))
            return false;
    return true;
}

bool cuda_tally(struct engine *engine, const struct layer *layer, uint64_t *cells, struct errand *errand)
{
    struct run run = run_of(engine, &layer->pass, 1, errand);
    size_t bytes = (size_t)layer->pass.bins * layer->pass.parts * sizeof *cells;
    if (!run_take_slot(&run, layer, 0))
        return false;
    run.passes[0].cells = run.slot->device->results;
    TRY(&run, cudaMemsetAsync(run.passes[0].cells, 0, bytes, run.slot->stream));
    bool wanted = run_tiles(&run, 0, run.tiles) && run_wait(&run, 1);
    if (wanted)
        copy_out(&run, cells, run.passes[0].cells, bytes);
    return run_give_back(&run, wanted);
}
