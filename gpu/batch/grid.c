#include "gpu/batch/grid.h"

#include <stdlib.h>

#include "gpu/batch/batch.h"

enum {
    GPU_LINES = 24 << 20, /* in all, by default */
    CPU_LINES = 4 << 20,
    FINE_CELLS = 1 << 16, /* a coarser grid is traced on a finer one, which fills the lanes */
    FINE_SAMPLES = 64,    /* if that leaves each cell this many lines */
    TILE_BITS = 5,
};

#define UNIT_COST 1.0
#define FINEST_SINGLE 1e-4 /* of its distance from the middle: a smaller cell needs double precision */

_Static_assert(1 << TILE_BITS == BATCH_LANES, "a tile fills the lanes");

struct sampling {
    const struct grid_job *job;
    struct batch_grid grid; /* each of the job's cells is 2^splits of these along an axis */
    uint32_t splits[3];
    double *values;
    const uint32_t *units; /* being traced again, or NULL */
    ARRAY(uint32_t) doubtful;
    uint32_t tile; /* the last that was added: where each of its cells goes, and with what share */
    size_t places[BATCH_LANES];
    double shares[BATCH_LANES];
};

static double cell_count(const struct batch_grid *grid)
{
    return (double)grid->cells[0] * grid->cells[1] * grid->cells[2];
}

/* In mm; at the outer radius, for phi. */
static double cell_length(const struct batch_grid *grid, int axis)
{
    bool is_phi = grid->cylindrical && axis == 1;
    return grid->size[axis] * (is_phi ? grid->low[0] + grid->cells[0] * grid->size[0] : 1);
}

/* Halves the longest side, but never phi, which the samples divide. Returns the lines left for each cell. */
static double refine(struct sampling *sampling, double samples)
{
    struct batch_grid *grid = &sampling->grid;
    while (cell_count(grid) < FINE_CELLS && samples >= 2 * FINE_SAMPLES) {
        int axis = grid->size[2] > grid->size[0] ? 2 : 0;
        axis = !grid->cylindrical && grid->size[1] > grid->size[axis] ? 1 : axis;
        sampling->splits[axis]++;
        grid->cells[axis] *= 2;
        grid->size[axis] /= 2;
        samples /= 2;
    }
    return samples;
}

/* As near to a cube as the cells allow. */
static void shape_tiles(struct batch_grid *grid)
{
    for (int bit = 0; bit < TILE_BITS; bit++) {
        int best = 0;
        double shortest = INFINITY;
        for (int axis = 0; axis < 3; axis++) {
            double length = ldexp(cell_length(grid, axis), (int)grid->tile_bits[axis]);
            if (1U << grid->tile_bits[axis] < grid->cells[axis] && length < shortest) {
                best = axis;
                shortest = length;
            }
        }
        grid->tile_bits[best]++;
    }
    for (int axis = 0; axis < 3; axis++)
        grid->tiles[axis] = ((grid->cells[axis] - 1) >> grid->tile_bits[axis]) + 1;
}

static uint32_t odd_prime_from(uint32_t least)
{
    uint32_t candidate = least < 3 ? 3 : least | 1;
    for (uint32_t factor = 3; factor * factor <= candidate; factor += 2)
        if (candidate % factor == 0) {
            candidate += 2;
            factor = 1;
        }
    return candidate;
}

static void plan(struct sampling *sampling, bool on_gpu)
{
    const struct grid_job *job = sampling->job;
    struct batch_grid *grid = &sampling->grid;
    grid->cylindrical = job->cylindrical;
    for (int axis = 0; axis < 3; axis++) {
        double unit = job->cylindrical && axis == 1 ? PI / 180 : 1;
        grid->low[axis] = job->low[axis] * unit;
        grid->size[axis] = (job->high[axis] - job->low[axis]) * unit / job->bins[axis];
        grid->cells[axis] = job->bins[axis];
    }
    double samples = job->samples > 0 ? job->samples : (on_gpu ? GPU_LINES : CPU_LINES) / cell_count(grid);
    samples = refine(sampling, samples);
    /* A prime, so that the samples do not fall in step with the staves of a barrel. */
    grid->samples =
        job->cylindrical ? 2 * odd_prime_from((uint32_t)ceil(samples / 2)) : 4 * (uint32_t)ceil(samples / 4);
    shape_tiles(grid);
}

static bool needs_double(const struct batch_grid *grid, struct vec3 middle)
{
    double reach = vec3_length(middle), least = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        least = min_of(least, cell_length(grid, axis));
        if (!grid->cylindrical || axis != 1)
            reach +=
                max_of(fabs(grid->low[axis]), fabs(grid->low[axis] + grid->cells[axis] * grid->size[axis]));
    }
    return least < FINEST_SINGLE * reach;
}

/* A fine cell's share of the volume of the job's cell. */
static double volume_share(const struct sampling *sampling, uint32_t first_axis)
{
    const struct batch_grid *grid = &sampling->grid;
    const uint32_t *splits = sampling->splits;
    double share = 1.0 / (1U << (splits[0] + splits[1] + splits[2]));
    if (!grid->cylindrical)
        return share;
    double coarse = ((first_axis >> splits[0]) + 0.5) * (1U << splits[0]);
    return share * (grid->low[0] + (first_axis + 0.5) * grid->size[0]) /
           (grid->low[0] + coarse * grid->size[0]);
}

static void add_unit(struct sampling *sampling, uint32_t tile, const float sums[BATCH_LANES])
{
    for (uint32_t lane = 0; tile != sampling->tile && lane < BATCH_LANES; lane++) {
        struct batch_cell cell = batch_grid_cell(&sampling->grid, tile, lane);
        size_t place = 0;
        for (int axis = 0; axis < 3; axis++)
            place += (cell.at[axis] >> sampling->splits[axis]) * sampling->job->strides[axis];
        sampling->places[lane] = cell.exists ? place : 0;
        sampling->shares[lane] =
            cell.exists ? volume_share(sampling, cell.at[0]) / sampling->grid.samples : 0;
    }
    sampling->tile = tile;
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        sampling->values[sampling->places[lane]] += sums[lane] * sampling->shares[lane];
}

static bool collect(void *context, size_t first, size_t count, const void *results, struct error *err)
{
    struct sampling *sampling = context;
    uint32_t runs = batch_grid_runs(&sampling->grid);
    for (size_t i = 0; i < count; i++) {
        const float *sums = (const float *)results + i * BATCH_LANES;
        uint32_t unit = sampling->units ? sampling->units[first + i] : (uint32_t)(first + i);
        bool doubtful = false;
        for (uint32_t lane = 0; !sampling->units && lane < BATCH_LANES; lane++)
            doubtful |= isnan(sums[lane]) != 0;
        if (doubtful && !ARRAY_PUSH(sampling->doubtful, unit))
            return error_no_memory(err);
        if (!doubtful)
            add_unit(sampling, unit / runs, sums);
    }
    return true;
}

static bool trace(struct batch_run *run, struct sampling *sampling)
{
    const struct batch_grid *grid = &sampling->grid;
    batch_weigh_sums(run, &sampling->job->selection.weights, 1);
    struct batch batch = {
        .work = {.source = BATCH_CELLS, .output = BATCH_SUMS, .width = 1, .columns = 1, .grid = *grid},
        .precise = needs_double(grid, run->layer.pass.middle),
        .item_count = (size_t)grid->tiles[0] * grid->tiles[1] * grid->tiles[2] * batch_grid_runs(grid),
        .cost = UNIT_COST,
        .collect = collect,
        .context = sampling,
    };
    run->until = 0.8;
    if (!batch_trace(run, &batch))
        return false;
    batch.work.items = sampling->units = sampling->doubtful.items;
    batch.item_count = sampling->doubtful.count;
    batch.item_bytes = sizeof *sampling->units;
    batch.precise = true;
    run->until = 1;
    return batch_trace(run, &batch);
}

bool grid_trace(struct engine *engine, const struct grid_job *job, double *values, struct grid_result *result,
                struct error *err)
{
    double cells = (double)job->bins[0] * job->bins[1] * job->bins[2];
    if (cells * job->samples > GRID_MAX_LINES)
        return error_set(err, ERROR_TOO_LARGE,
                         "%.0f cells of %.0f samples are more than the limit of %g lines", cells,
                         job->samples, GRID_MAX_LINES);
    struct sampling sampling = {.job = job, .values = values, .tile = NO_INDEX};
    plan(&sampling, engine->kind == BACKEND_CUDA);
    struct batch_run run;
    bool ok = batch_open(&run, engine, &job->selection, job->progress, err) && trace(&run, &sampling);
    *result =
        (struct grid_result){sampling.grid.samples * cell_count(&sampling.grid) / cells, batch_close(&run)};
    free(sampling.doubtful.items);
    return ok;
}
