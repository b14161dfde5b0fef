/* In each round every region gets a sheet of parallel lines for each replicate. The next round is as large as
 * the error asks for, and gives more lines to the regions that scattered most. */
#include "gpu/batch/mass.h"

#include <stdlib.h>

#include "gpu/base/random.h"
#include "gpu/batch/batch.h"
#include "gpu/batch/regions.h"

enum { GPU_FIRST_RAYS = 1 << 20, CPU_FIRST_RAYS = 1 << 17, LARGEST_ROUND = 1 << 25, MOST_GROWTH = 16 };

#define STANDARD_ERRORS 3
#define LEAST_ERROR 1e-9 /* of a value, for rounding */
#define LEAST_SLOPE 0.4  /* lines are oblique to the axes, along which most thin layers lie */
#define MARGIN 1.3       /* on the rays that an error seems to ask for */

struct estimator {
    const struct mass_job *job;
    struct random random;
    struct regions regions;
    struct batch_sheet sheets[REGIONS_MAX * MASS_REPLICATES];
    double masses[REGIONS_MAX][MASS_REPLICATES]; /* of the last round */
    double scatters[REGIONS_MAX];                /* measured, as a region's spreads are guessed; or 0 */
    ARRAY(struct batch_tile) tiles;
    double heaviest, rays, round_rays;
    double *values;    /* the sums over the rounds, each weighted by its rays */
    uint64_t *pending; /* the parts of the sheet that is being collected, which may lie in several pieces */
};

struct mass_estimate mass_estimate_of(const double replicates[MASS_REPLICATES])
{
    double mean = 0, squares = 0;
    for (int i = 0; i < MASS_REPLICATES; i++)
        mean += replicates[i] / MASS_REPLICATES;
    for (int i = 0; i < MASS_REPLICATES; i++)
        squares += (replicates[i] - mean) * (replicates[i] - mean);
    double error = STANDARD_ERRORS * sqrt(squares / (MASS_REPLICATES * (MASS_REPLICATES - 1)));
    return (struct mass_estimate){mean, max_of(error, LEAST_ERROR * mean)};
}

static double share_of(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

/* Shares of the rays, which add up to 1 unless nothing weighs. */
static void allocate(const struct estimator *estimator, double shares[REGIONS_MAX])
{
    const struct regions *regions = &estimator->regions;
    double total = 0, volumes = 0, scatter = 0, sum = 0;
    for (size_t i = 0; i < regions->count; i++) {
        total += regions->items[i].spreads[AIM_TOTAL];
        volumes += regions->items[i].spreads[AIM_VOLUMES];
        scatter += estimator->scatters[i];
    }
    for (size_t i = 0; i < regions->count; i++)
        sum += shares[i] = share_of(regions->items[i].spreads[AIM_TOTAL], total) +
                           share_of(regions->items[i].spreads[AIM_VOLUMES], volumes) / 2 +
                           3 * share_of(estimator->scatters[i], scatter);
    for (size_t i = 0; i < regions->count; i++)
        shares[i] = sum > 0 ? shares[i] / sum : 1.0 / (double)regions->count;
}

static struct batch_sheet draw_sheet(struct random *random, struct bounds box, double tiles)
{
    struct batch_sheet sheet = {.box = box, .seed = random_bits(random)};
    sheet.axis = random_below(random, 3);
    for (int i = 0; i < 2; i++) {
        sheet.slopes[i] = random_between(random, LEAST_SLOPE, 1);
        sheet.slopes[i] *= random_below(random, 2) ? 1 : -1;
    }
    struct vec3 size = vec3_sub(box.max, box.min);
    double aspect = vec3_axis(size, (int)(sheet.axis + 1) % 3) / vec3_axis(size, (int)(sheet.axis + 2) % 3);
    double across = sqrt(tiles * max_of(0.25, min_of(4, aspect)) * TILE_HEIGHT / TILE_WIDTH);
    sheet.tiles_across = (uint32_t)max_of(1, round(across));
    sheet.tiles_down = (uint32_t)max_of(1, round(tiles / sheet.tiles_across));
    return sheet;
}

static bool plan_round(struct estimator *estimator, double rays)
{
    double shares[REGIONS_MAX];
    allocate(estimator, shares);
    estimator->tiles.count = 0;
    for (uint32_t i = 0; i < estimator->regions.count * MASS_REPLICATES; i++) {
        uint32_t region = i / MASS_REPLICATES;
        struct batch_sheet *sheet = &estimator->sheets[i];
        *sheet = draw_sheet(&estimator->random, estimator->regions.items[region].box,
                            rays * shares[region] / (MASS_REPLICATES * BATCH_LANES));
        for (uint32_t tile = 0; tile < sheet->tiles_across * sheet->tiles_down; tile++)
            if (!ARRAY_PUSH(estimator->tiles, (struct batch_tile){i, tile}))
                return false;
    }
    estimator->round_rays = (double)estimator->tiles.count * BATCH_LANES;
    return true;
}

static void finish_sheet(struct estimator *estimator, uint32_t sheet)
{
    const struct mass_job *job = estimator->job;
    double volume = region_volume(estimator->sheets[sheet].box), total = 0;
    double *values = estimator->values + (size_t)(sheet % MASS_REPLICATES) * job->parts;
    for (uint32_t part = 0; part < job->parts; part++) {
        if (!estimator->pending[part])
            continue;
        double weight = job->split == TALLY_BY_MATERIAL ? job->selection.weights[part] : estimator->heaviest;
        double mass = batch_part_share(estimator->pending[part]) * volume * weight;
        values[part] += mass * estimator->round_rays;
        total += mass;
        estimator->pending[part] = 0;
    }
    estimator->masses[sheet / MASS_REPLICATES][sheet % MASS_REPLICATES] = total;
}

static bool collect(void *context, size_t first, size_t count, const void *results, struct error *err)
{
    struct estimator *estimator = context;
    const struct batch_tile *tiles = estimator->tiles.items;
    const uint64_t *row = results;
    (void)err;
    uint32_t last = tiles[first + count - 1].sheet;
    bool goes_on = first + count < estimator->tiles.count && tiles[first + count].sheet == last;
    for (uint32_t sheet = tiles[first].sheet; sheet <= last; sheet++) {
        for (uint32_t part = 0; part < estimator->job->parts; part++)
            estimator->pending[part] += *row++;
        if (sheet < last || !goes_on)
            finish_sheet(estimator, sheet);
    }
    return true;
}

static bool trace_round(struct batch_run *run, struct estimator *estimator, double rays)
{
    if (!plan_round(estimator, rays))
        return error_no_memory(run->control.err);
    struct batch batch = {
        .work = {.source = BATCH_SHEETS,
                 .output = BATCH_PARTS,
                 .width = 1,
                 .columns = estimator->job->parts,
                 .items = estimator->tiles.items,
                 .table = estimator->sheets},
        .precise = true,
        .item_count = estimator->tiles.count,
        .item_bytes = sizeof(struct batch_tile),
        .table_bytes = estimator->regions.count * MASS_REPLICATES * sizeof(struct batch_sheet),
        .cost = 1,
        .collect = collect,
        .context = estimator,
    };
    run->until = (1 + run->done) / 2;
    if (!batch_trace(run, &batch))
        return false;
    estimator->rays += estimator->round_rays;
    for (size_t i = 0; i < estimator->regions.count; i++) {
        const struct batch_sheet *sheet = &estimator->sheets[i * MASS_REPLICATES];
        estimator->scatters[i] = mass_estimate_of(estimator->masses[i]).error *
                                 sqrt((double)sheet->tiles_across * sheet->tiles_down);
    }
    return true;
}

static double relative_error(const struct estimator *estimator)
{
    double totals[MASS_REPLICATES] = {0};
    uint32_t parts = estimator->job->parts;
    for (size_t i = 0; i < (size_t)MASS_REPLICATES * parts; i++)
        totals[i / parts] += estimator->values[i];
    struct mass_estimate total = mass_estimate_of(totals);
    return share_of(total.error, total.mean);
}

/* With jittered lines the error falls as rays^-1/2 at worst, and as rays^-3/4 once the lines resolve the
 * geometry. */
static bool converge(struct batch_run *run, struct estimator *estimator)
{
    double precision = estimator->job->precision;
    double rays = run->engine->kind == BACKEND_CUDA ? GPU_FIRST_RAYS : CPU_FIRST_RAYS;
    for (bool first = true;; first = false) {
        if (!trace_round(run, estimator, rays))
            return false;
        double error = relative_error(estimator), needed = estimator->rays * pow(error / precision, 4.0 / 3);
        if (error <= precision)
            return true;
        if (!first && needed > MASS_MAX_RAYS)
            return error_set(run->control.err, ERROR_TOO_LARGE,
                             "a precision of %g would take more than %g rays, the limit: %.0f gave %.2g",
                             precision, MASS_MAX_RAYS, estimator->rays, error);
        rays = max_of(estimator->rays, MARGIN * needed - estimator->rays);
        rays = min_of(rays, min_of(MOST_GROWTH * estimator->rays, LARGEST_ROUND));
    }
}

static bool estimate(struct batch_run *run, struct estimator *estimator)
{
    const struct mass_job *job = estimator->job;
    for (size_t i = 0; i < run->layer.material_count; i++)
        estimator->heaviest = max_of(estimator->heaviest, job->selection.weights[i]);
    if (!regions_find(job->selection.resident->scene, &job->selection, &estimator->regions))
        return error_no_memory(run->control.err);
    if (estimator->heaviest == 0 || estimator->regions.count == 0)
        return true;
    /* By material it adds bare lengths, so that the thinnest gas keeps its digits beside lead. */
    batch_weigh_parts(run, job->selection.weights,
                      job->split == TALLY_BY_MATERIAL ? 0 : 1 / estimator->heaviest);
    run->layer.pass.output.tally.split = job->split;
    run->layer.pass.output.tally.parts = job->parts;
    if (!converge(run, estimator))
        return false;
    for (size_t i = 0; i < (size_t)MASS_REPLICATES * job->parts; i++)
        estimator->values[i] /= estimator->rays;
    return true;
}

bool mass_trace(struct engine *engine, const struct mass_job *job, double *values, struct mass_result *result,
                struct error *err)
{
    struct estimator *estimator = calloc(1, sizeof *estimator);
    if (!estimator)
        return error_no_memory(err);
    estimator->job = job;
    estimator->random.state = job->seed;
    estimator->values = values;
    estimator->pending = calloc(job->parts + 1, sizeof *estimator->pending);
    struct batch_run run;
    bool ok = batch_open(&run, engine, &job->selection, job->progress, err) &&
              (estimator->pending || error_no_memory(err)) && estimate(&run, estimator);
    *result = (struct mass_result){estimator->rays, batch_close(&run)};
    free(estimator->tiles.items);
    free(estimator->pending);
    free(estimator);
    return ok;
}
