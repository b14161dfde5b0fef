#include "gpu/batch/batch.h"

#include <stdlib.h>

#include "gpu/base/clock.h"
#include "gpu/builder/built.h"

#define LARGEST_SINGLE 1e12 /* mm, as for images */

/* How long a piece should last, and its first and least size in units of cost 1 and in any units. A GPU's
 * launch lasts at least as long as its slowest warp, so fewer units would be no quicker. */
static const struct pace {
    double ms, first_cost, least_units;
} gpu_pace = {15, 8192, 2048}, cpu_pace = {250, 512, 256};

bool batch_open(struct batch_run *run, struct engine *engine, const struct selection *selection,
                struct progress progress, struct error *err)
{
    const struct scene *scene = selection->resident->scene;
    size_t materials = scene->model->materials.count;
    *run = (struct batch_run){
        .engine = engine,
        .layer = {.pass = selection_pass(scene, selection),
                  .resident = selection->resident,
                  .material_count = materials,
                  .tag_count = scene_tag_count(scene)},
        .control = {.progress = progress, .err = err},
        .until = 1,
        .buffer = malloc(BATCH_BUFFER_BYTES),
        .weights64 = calloc(materials + 1, sizeof(double)),
        .weights32 = calloc(materials + 1, sizeof(float)),
        .table64 = calloc(materials + 1, sizeof(struct quad64)),
        .table32 = calloc(materials + 1, sizeof(struct quad32)),
    };
    struct pass *pass = &run->layer.pass;
    pass->scene = selection->resident->view;
    pass->weights64 = run->weights64;
    pass->weights32 = run->weights32;
    pass->precise = scene->tables.largest > LARGEST_SINGLE || selection->overlap != OVERLAP_PLACED;
    if (!run->buffer || !run->weights64 || !run->weights32 || !run->table64 || !run->table32)
        return error_no_memory(err);
    return scene_can_trace(scene, selection->volume, err);
}

struct timing batch_close(struct batch_run *run)
{
    free(run->buffer);
    free(run->weights64);
    free(run->weights32);
    free(run->table64);
    free(run->table32);
    return run->control.timing;
}

void batch_weigh_sums(struct batch_run *run, const double *const *channels, uint32_t count)
{
    for (size_t i = 0; i < run->layer.material_count; i++) {
        double w[BATCH_CHANNELS] = {0}, sum = 0;
        for (uint32_t channel = 0; channel < count; channel++)
            sum += w[channel] = channels[channel][i];
        run->table64[i + 1] = (struct quad64){w[0], w[1], w[2], w[3]};
        run->table32[i + 1] = (struct quad32){(float)w[0], (float)w[1], (float)w[2], (float)w[3]};
        run->weights64[i] = run->weights32[i] = sum > 0 ? (float)(i + 1) : 0;
    }
}

void batch_weigh_parts(struct batch_run *run, const double *weights, double scale)
{
    for (size_t i = 0; i < run->layer.material_count; i++)
        run->weights64[i] = scale > 0 ? weights[i] * scale : weights[i] > 0;
}

double batch_part_share(uint64_t part)
{
    double share = (double)(int64_t)part / BATCH_RANGE;
    return share > BATCH_NOISE ? share : 0;
}

static size_t result_rows(const struct batch_work *work)
{
    const struct batch_tile *tiles = work->items;
    if (work->source == BATCH_SHEETS && tiles)
        return tiles[work->item_count - 1].sheet - tiles[0].sheet + 1;
    return (size_t)work->item_count * (work->source == BATCH_CELLS ? BATCH_LANES : 1);
}

/* False if it does not fit in the buffer. */
static bool cut_piece(const struct batch_run *run, const struct batch *batch, size_t first_unit, size_t units,
                      struct batch_piece *piece)
{
    *piece = (struct batch_piece){.work = batch->work,
                                  .precise = batch->precise || run->layer.pass.precise,
                                  .table_bytes = batch->table_bytes};
    struct batch_work *work = &piece->work;
    size_t first = first_unit * work->width, left = batch->item_count - first;
    work->first_unit = (uint32_t)first_unit;
    work->units = (uint32_t)units;
    work->item_count = (uint32_t)(units * work->width < left ? units * work->width : left);
    work->items = work->items ? (const char *)work->items + first * batch->item_bytes : NULL;
    work->results = run->buffer;
    piece->item_bytes = work->item_count * batch->item_bytes;
    if (work->output == BATCH_SUMS) {
        work->table = piece->precise ? (const void *)run->table64 : run->table32;
        piece->table_bytes =
            (run->layer.material_count + 1) * (piece->precise ? sizeof *run->table64 : sizeof *run->table32);
    }
    size_t taken = batch_padded(piece->table_bytes) + batch_padded(piece->item_bytes);
    if (work->output == BATCH_BOUNDARIES) {
        work->capacity = (BATCH_BUFFER_BYTES - BATCH_BUFFER_BYTES / 8) / sizeof(struct batch_boundary);
        piece->result_bytes = sizeof(struct batch_boundaries);
        taken += work->capacity * sizeof(struct batch_boundary);
    } else {
        size_t cell = work->output == BATCH_SUMS ? sizeof(float) : sizeof(uint64_t);
        piece->result_bytes = result_rows(work) * work->columns * cell;
    }
    return taken + piece->result_bytes <= BATCH_BUFFER_BYTES;
}

/* How many units to ask for next, after `units` that took `ms` and this share of the room for boundaries. */
static double next_units(const struct pace *pace, double units, double ms, double filled)
{
    double factor = ms > 2 * pace->ms ? 2 * pace->ms / ms : max_of(1, min_of(4, pace->ms / ms));
    return min_of(max_of(units * factor, pace->least_units), filled > 0 ? 0.7 * units / filled : INFINITY);
}

bool batch_trace(struct batch_run *run, const struct batch *batch)
{
    bool on_gpu = run->engine->kind == BACKEND_CUDA;
    const struct pace *pace = on_gpu ? &gpu_pace : &cpu_pace;
    size_t width = batch->work.width, total = (batch->item_count + width - 1) / width;
    double wanted = max_of(pace->first_cost / batch->cost, pace->least_units), share = run->until - run->done;
    for (size_t first = 0; first < total;) {
        size_t units = (size_t)max_of(1, min_of(wanted, (double)(total - first)));
        struct batch_piece piece;
        while (!cut_piece(run, batch, first, units, &piece))
            units -= 1 + units / 16;
        piece.done = run->done + share * (double)first / (double)total;
        piece.until = run->done + share * (double)(first + units) / (double)total;
        double start = clock_ms(), filled = 0;
        if (!control_proceed(&run->control, piece.done) || !(on_gpu ? cuda_batch : cpu_batch)(run, &piece))
            return false;
        double end = clock_ms();
        run->control.timing.trace_ms = end - run->started_ms;
        if (piece.work.output == BATCH_BOUNDARIES)
            filled = (double)((const struct batch_boundaries *)run->buffer)->count / piece.work.capacity;
        wanted = next_units(pace, (double)units, end - start, filled);
        if (filled > 1 && units == 1)
            return error_set(run->control.err, ERROR_TOO_LARGE,
                             "up to %zu neighbouring rays cross more than %u volumes, the limit for segments "
                             "and steps",
                             width, piece.work.capacity / 2);
        if (filled > 1)
            continue;
        if (!batch->collect(batch->context, first * width, piece.work.item_count, run->buffer,
                            run->control.err))
            return false;
        first += units;
    }
    run->done = run->until;
    return true;
}
