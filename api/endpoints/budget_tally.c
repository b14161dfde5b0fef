/* Traces a budget's parts, in one geometry or two. */
#include <stdlib.h>

#include "api/endpoints/budget.h"

enum {
    CELL_BYTES = 96, /* a bin of a part: as a mean, as a JSON value and as text */
    PLOTTED_PARTS = 11,
};

struct budget_trace {
    struct budget *budget;
    struct tally_job job;
    bool ranks;           /* the parts are put in the order of `ranking` */
    struct parts ranking; /* the same parts in radiation lengths */
    unsigned passes_done, passes;
};

static bool proceed(void *context, double done)
{
    const struct budget_trace *trace = context;
    const struct progress *whole = &trace->budget->context->progress;
    return !whole->proceed || whole->proceed(whole->context, (trace->passes_done + done) / trace->passes);
}

static bool run_pass(struct budget_trace *trace, double *means, struct error *err)
{
    struct request_context *context = trace->budget->context;
    struct timing timing = {0};
    bool ok = engine_tally(context->engine, &trace->job, means, &timing, err);
    context->response->timing.queue_ms += timing.queue_ms;
    context->response->timing.trace_ms += timing.trace_ms;
    trace->passes_done++;
    return ok;
}

/* Turns a side's means into radiation lengths. Those of materials only need scaling, but those of volumes
 * take another pass. A material that has no radiation length counts 0. */
static bool convert_to_x0(struct budget_trace *trace, const struct filter_side *side, double *means,
                          struct error *err)
{
    size_t materials = side->model->materials.count;
    double *weights = arena_take(&trace->budget->context->filter.arena, materials, sizeof *weights);
    if (!weights)
        return error_no_memory(err);
    for (size_t i = 0; i < materials; i++) {
        double weight = quantity_weight(QUANTITY_X0, &side->model->materials.items[i], 0);
        weights[i] = side->weights[i] > 0 && isfinite(weight) ? weight : 0;
    }
    if (trace->job.split != TALLY_BY_MATERIAL) {
        trace->job.selection.weights = weights;
        trace->job.overlap = NULL;
        trace->job.stakes = NULL;
        return run_pass(trace, means, err);
    }
    for (size_t material = 0; material < materials; material++) {
        double factor = weights[material] > 0 ? weights[material] / side->weights[material] : 0;
        for (size_t bin = 0; bin < trace->job.bins; bin++)
            means[bin * materials + material] *= factor;
    }
    return true;
}

static bool tally_side(struct budget_trace *trace, size_t index, struct error *err)
{
    struct budget *budget = trace->budget;
    const struct filter_side *side = &budget->context->filter.sides[index];
    trace->job.selection = side->selection;
    trace->job.parts = budget->parts.cells[index].count;
    struct budget_stakes *stakes = &budget->stakes[index];
    stakes->means = arena_take(&budget->context->filter.arena, budget->bins, sizeof(double));
    stakes->total = arena_take(&budget->context->filter.arena, budget->bins, sizeof(double));
    trace->job.overlap = &stakes->worst;
    trace->job.stakes = stakes->means;
    size_t cells = (size_t)trace->job.bins * trace->job.parts;
    double *means = stakes->means && stakes->total ? calloc(cells + 1, sizeof *means) : NULL;
    if (!means)
        return error_no_memory(err);
    bool ok = run_pass(trace, means, err) && parts_add(&budget->parts, index, means, err);
    for (size_t cell = 0; cell < cells; cell++)
        stakes->total[cell / trace->job.parts] += means[cell];
    if (ok && trace->ranks)
        ok = convert_to_x0(trace, side, means, err) && parts_add(&trace->ranking, index, means, err);
    free(means);
    return ok;
}

static bool reserve_cells(const struct budget *budget, struct error *err)
{
    const struct part_cells *cells = budget->parts.cells;
    size_t most = (size_t)max_of(max_of(cells[0].count, cells[1].count), (double)budget->parts.listed.count);
    if (most * budget->bins > TALLY_MAX_CELLS)
        return error_set(err, ERROR_TOO_LARGE, "%u bins are too many for %zu parts: ask for at most %zu",
                         budget->bins, most, TALLY_MAX_CELLS / most);
    return endpoint_reserve(budget->context, most * budget->bins * CELL_BYTES, err);
}

static size_t parts_to_keep(const struct parts *parts, bool for_plot)
{
    if (parts->query.top.given)
        return (size_t)parts->query.top.numbers[0];
    bool crowded = for_plot && !parts->query.group.given && parts->list.count > PLOTTED_PARTS + 1;
    return crowded ? PLOTTED_PARTS : SIZE_MAX;
}

bool budget_tally(struct budget *budget, struct tally_job job, bool for_plot, struct error *err)
{
    struct filter *filter = &budget->context->filter;
    struct parts *parts = &budget->parts;
    if (!parts_plan(parts, filter, budget->bins, err) || !reserve_cells(budget, err))
        return false;
    struct budget_trace trace = {.budget = budget, .job = job, .ranking = *parts};
    trace.ranks = for_plot && !parts->query.group.given && parts->split != PARTS_NONE &&
                  (budget->quantity == QUANTITY_LAMBDA || budget->quantity == QUANTITY_DENSITY);
    trace.passes = (unsigned)filter->count * (trace.ranks && parts->split == PARTS_BY_VOLUME ? 2 : 1);
    trace.job.split = parts->tally_split;
    trace.job.progress = (struct progress){proceed, &trace};
    bool ok = true;
    for (size_t side = 0; ok && side < filter->count; side++)
        ok = tally_side(&trace, side, err);
    if (ok)
        parts_gather(parts);
    if (ok && trace.ranks) {
        parts_gather(&trace.ranking);
        parts_order_like(parts, &trace.ranking);
    }
    parts_free(&trace.ranking);
    return ok && parts_keep_top(parts, parts_to_keep(parts, for_plot), err);
}
