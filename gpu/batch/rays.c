#include "gpu/batch/rays.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/batch/batch.h"
#include "gpu/batch/helix.h"
#include "gpu/batch/order.h"
#include "gpu/batch/segments.h"
#include "gpu/builder/built.h"

/* A GPU that has warps to spare gives each fewer lines, since a warp meets every volume of each of them. */
enum { WARPS_TO_FILL = 4096, WIDTH_FOR_BOUNDARIES = 4 };

#define HELIX_COST 0.5

/* The rows of one source, in the order in which they are traced. */
struct row_set {
    enum batch_source source;
    size_t count, item_bytes;
    char *items;
    uint32_t *indices; /* each one's place in the request */
};

struct rays {
    struct batch_run run;
    const struct rays_job *job;
    struct row_set sets[2]; /* the lines and the helices */
};

/* Where the results of a set go. */
struct destination {
    struct batch_run *run;
    size_t rows; /* that the run traces in all */
    const struct row_set *set;
    uint32_t columns;
    float *values;
    size_t stride;
    float *sums; /* in the set's order */
    const double *weights;
    struct ray_segments *segments;
};

static bool set_allocate(struct row_set *set, enum batch_source source, size_t count)
{
    size_t item_bytes = source == BATCH_LINES ? sizeof(struct batch_line) : sizeof(struct batch_helix);
    *set = (struct row_set){source, 0, item_bytes, malloc(count * item_bytes + 1),
                            malloc((count + 1) * sizeof(uint32_t))};
    if (set->items)
        memory_prefer_huge_pages(set->items, count * item_bytes);
    return set->items && set->indices;
}

static void set_free(struct row_set *set)
{
    free(set->items);
    free(set->indices);
}

static bool is_straight(const struct ray_row *row)
{
    return fabs(row->turn) < 1e-100 || (row->d.x == 0 && row->d.y == 0);
}

static bool prepare_lines(struct rays *rays, const struct scene *scene, size_t count)
{
    const struct rays_job *job = rays->job;
    const struct volume_info *info = &scene->info[job->selection.volume];
    struct row_set *set = &rays->sets[0];
    if (!set_allocate(set, BATCH_LINES, count))
        return false;
    for (size_t i = 0; i < job->count; i++)
        if (is_straight(&job->rows[i]))
            set->indices[set->count++] = (uint32_t)i;
    double radius = min_of(info->content_radius, hypot(job->selection.within_r, job->selection.within_z));
    if (!order_rows(job->rows, set->indices, set->count, info->middle, radius))
        return false;
    for (size_t i = 0; i < set->count; i++) {
        const struct ray_row *row = &job->rows[set->indices[i]];
        ((struct batch_line *)set->items)[i] = (struct batch_line){row->p, row->d, row->length};
    }
    return true;
}

/* A helix fills its lanes with its own chords, so these need no order. */
static bool prepare_helices(struct rays *rays, const struct scene *scene, size_t count, struct error *err)
{
    const struct rays_job *job = rays->job;
    struct row_set *set = &rays->sets[1];
    if (!set_allocate(set, BATCH_HELICES, count))
        return error_no_memory(err);
    struct extent limits = count ? extent_of(scene, &job->selection) : (struct extent){0};
    for (size_t i = 0; i < job->count && set->count < count; i++) {
        if (is_straight(&job->rows[i]))
            continue;
        if (!helix_plan(&job->rows[i], i, &limits, job->sagitta,
                        (struct batch_helix *)set->items + set->count, err))
            return false;
        set->indices[set->count++] = (uint32_t)i;
    }
    return true;
}

struct rays *rays_open(struct engine *engine, const struct rays_job *job, struct error *err)
{
    struct rays *rays = calloc(1, sizeof *rays);
    if (!rays) {
        error_no_memory(err);
        return NULL;
    }
    rays->job = job;
    const struct scene *scene = job->selection.resident->scene;
    size_t lines = 0;
    for (size_t i = 0; i < job->count; i++)
        lines += is_straight(&job->rows[i]);
    if (batch_open(&rays->run, engine, &job->selection, job->progress, err) &&
        prepare_helices(rays, scene, job->count - lines, err) &&
        (prepare_lines(rays, scene, lines) || error_no_memory(err)))
        return rays;
    rays_close(rays);
    return NULL;
}

struct timing rays_close(struct rays *rays)
{
    if (!rays)
        return (struct timing){0};
    struct timing timing = batch_close(&rays->run);
    set_free(&rays->sets[0]);
    set_free(&rays->sets[1]);
    free(rays);
    return timing;
}

static uint32_t width_of(const struct destination *to, enum batch_output output)
{
    if (to->set->source == BATCH_HELICES)
        return 1;
    bool on_gpu = to->run->engine->kind == BACKEND_CUDA;
    uint32_t width = output == BATCH_BOUNDARIES ? WIDTH_FOR_BOUNDARIES : BATCH_LANES;
    while (width > 1 && ((on_gpu && to->set->count / width < WARPS_TO_FILL) ||
                         (size_t)width * to->columns * sizeof(uint64_t) > BATCH_BUFFER_BYTES / 256))
        width /= 2;
    return width;
}

static bool trace_set(struct destination *to, enum batch_output output, bool precise,
                      bool (*collect)(void *, size_t, size_t, const void *, struct error *))
{
    const struct row_set *set = to->set;
    struct batch_run *run = to->run;
    struct batch batch = {
        .work = {.source = set->source,
                 .output = output,
                 .width = width_of(to, output),
                 .columns = to->columns,
                 .items = set->items},
        .precise = precise,
        .item_count = set->count,
        .item_bytes = set->item_bytes,
        .cost = set->source == BATCH_HELICES ? HELIX_COST : 1,
        .collect = collect,
        .context = to,
    };
    /* How many batches there will be is not known, so each takes most of the progress that is left. */
    run->until = run->done + (1 - run->done) * 0.9 * (double)set->count / (double)(to->rows + 1);
    return batch_trace(run, &batch);
}

static bool collect_sums(void *context, size_t first, size_t count, const void *results, struct error *err)
{
    const struct destination *to = context;
    (void)err;
    memcpy(to->sums + first * to->columns, results, count * to->columns * sizeof(float));
    return true;
}

/* Traces a set's sums into to->sums, which the caller frees. */
static bool trace_sums(struct destination *to, bool precise)
{
    to->sums = calloc(to->set->count * to->columns + 1, sizeof(float));
    return to->sums ? trace_set(to, BATCH_SUMS, precise, collect_sums)
                    : error_no_memory(to->run->control.err);
}

static void scatter_sums(const struct destination *to)
{
    for (size_t i = 0; i < to->set->count; i++)
        for (uint32_t column = 0; column < to->columns; column++)
            to->values[to->set->indices[i] * to->stride + column] = to->sums[i * to->columns + column];
}

static bool gather_doubtful(const struct destination *to, struct row_set *doubtful)
{
    const struct row_set *set = to->set;
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++)
        count += isnan(to->sums[i * to->columns]) != 0;
    if (!set_allocate(doubtful, set->source, count))
        return error_no_memory(to->run->control.err);
    for (size_t i = 0; i < set->count; i++)
        if (isnan(to->sums[i * to->columns])) {
            memcpy(doubtful->items + doubtful->count * set->item_bytes, set->items + i * set->item_bytes,
                   set->item_bytes);
            doubtful->indices[doubtful->count++] = set->indices[i];
        }
    return true;
}

/* In single precision, and then in double the rows that ask for it. */
static bool sum_set(struct destination to)
{
    struct row_set doubtful = {0};
    struct destination again = to;
    again.set = &doubtful;
    bool ok = trace_sums(&to, false) && gather_doubtful(&to, &doubtful) && trace_sums(&again, true);
    if (ok) {
        scatter_sums(&to);
        scatter_sums(&again);
    }
    free(to.sums);
    free(again.sums);
    set_free(&doubtful);
    return ok;
}

static size_t share_count(const struct destination *to)
{
    bool on_gpu = to->run->engine->kind == BACKEND_CUDA;
    return on_gpu && to->set->count >= (size_t)BATCH_MAX_SHARES * WARPS_TO_FILL * BATCH_LANES
               ? BATCH_MAX_SHARES
               : 1;
}

static bool sum_share(struct batch_run *run, void *context, size_t share)
{
    struct destination to = *(const struct destination *)context;
    const struct row_set *set = to.set;
    size_t shares = share_count(&to), first = set->count * share / shares,
           end = set->count * (share + 1) / shares;
    to.set = &(struct row_set){set->source, end - first, set->item_bytes,
                               set->items + first * set->item_bytes, set->indices + first};
    to.run = run;
    to.rows /= shares;
    return sum_set(to);
}

bool rays_sum(struct rays *rays, const double *const *channels, uint32_t count, float *values)
{
    for (uint32_t first = 0; first < count; first += BATCH_CHANNELS) {
        uint32_t columns = count - first < BATCH_CHANNELS ? count - first : BATCH_CHANNELS;
        batch_weigh_sums(&rays->run, channels + first, columns);
        struct destination to = {.run = &rays->run,
                                 .rows = rays->job->count,
                                 .columns = columns,
                                 .values = values + first,
                                 .stride = count};
        for (to.set = rays->sets; to.set < rays->sets + COUNT(rays->sets); to.set++)
            if (!batch_fork(&rays->run, share_count(&to), sum_share, &to))
                return false;
    }
    return true;
}

static bool collect_parts(void *context, size_t first, size_t count, const void *results, struct error *err)
{
    const struct destination *to = context;
    const struct row_set *set = to->set;
    (void)err;
    for (size_t i = 0; i < count; i++) {
        const void *item = set->items + (first + i) * set->item_bytes;
        const struct batch_helix *helix = item;
        double range = set->source == BATCH_LINES ? batch_line_range(item, &to->run->layer.pass)
                                                  : helix->chords * helix->step;
        const uint64_t *parts = (const uint64_t *)results + i * to->columns;
        float *row = to->values + set->indices[first + i] * to->stride;
        for (size_t material = 0; material < to->stride; material++)
            row[material] = (float)(batch_part_share(parts[material]) * range * to->weights[material]);
    }
    return true;
}

bool rays_split(struct rays *rays, const double *weights, uint32_t count, float *values)
{
    struct batch_run *run = &rays->run;
    batch_weigh_parts(run, weights, 0);
    run->layer.pass.output.tally.split = TALLY_BY_MATERIAL;
    struct destination to = {.run = &rays->run,
                             .rows = rays->job->count,
                             .columns = (uint32_t)run->layer.material_count,
                             .values = values,
                             .stride = count,
                             .weights = weights};
    for (to.set = rays->sets; to.set < rays->sets + COUNT(rays->sets); to.set++)
        if (!trace_set(&to, BATCH_PARTS, true, collect_parts))
            return false;
    return true;
}

static bool collect_boundaries(void *context, size_t first, size_t count, const void *results,
                               struct error *err)
{
    const struct destination *to = context;
    const struct host_pass *layer = &to->run->layer;
    const struct row_set *set = to->set;
    struct segment_rows rows = {layer->resident->scene, count, set->indices + first,
                                set->source == BATCH_HELICES ? (const struct batch_helix *)set->items + first
                                                             : NULL,
                                pass_least_step(&layer->pass)};
    return segments_collect(&rows, results, to->segments, err);
}

bool rays_list(struct rays *rays, struct ray_segments *segments)
{
    batch_weigh_parts(&rays->run, rays->job->selection.weights, 0);
    struct destination to = {.run = &rays->run, .rows = rays->job->count, .segments = segments};
    for (to.set = rays->sets; to.set < rays->sets + COUNT(rays->sets); to.set++)
        if (!trace_set(&to, BATCH_BOUNDARIES, true, collect_boundaries))
            return false;
    return true;
}
