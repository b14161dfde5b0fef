/* Splits a budget into parts, traces them, and matches those of two versions by name. */
#include <stdlib.h>
#include <string.h>

#include "api/endpoints/budget.h"
#include "api/index/scene_index.h"

enum { CELL_BYTES = 96 }; /* a bin of a part: as a mean, as a JSON value and as text */

/* The parts of one side's tally. */
struct part_names {
    const char **names;
    uint32_t count;
    const struct sorted_names
        *index; /* where they are from, for finding their counterparts; NULL if the request gave them */
};

/* The progress of one of the sides. */
struct progress_share {
    struct progress whole;
    double start, share;
};

static bool start_legend(struct filter *filter, struct part_names *legend, size_t count, struct error *err)
{
    legend->names = arena_take(&filter->arena, count, sizeof *legend->names);
    return legend->names || error_no_memory(err);
}

static bool split_by_material(struct filter *filter, struct part_names legends[2], struct error *err)
{
    for (size_t s = 0; s < filter->count; s++) {
        const struct filter_side *side = &filter->sides[s];
        if (!start_legend(filter, &legends[s], side->model->materials.count, err))
            return false;
        legends[s].index = &side->geometry->index->materials;
        for (size_t i = 0; i < side->model->materials.count; i++)
            legends[s].names[legends[s].count++] = side->model->materials.items[i].name;
    }
    return true;
}

/* Part 0 is what lies in no tagged volume. It has the leading side's name on both. */
static bool start_with_rest(struct filter *filter, struct part_names *legend, size_t others,
                            struct error *err)
{
    if (!start_legend(filter, legend, 1 + others, err))
        return false;
    legend->names[legend->count++] =
        filter->leading->model->volumes.items[filter->leading->selection.volume].name;
    return true;
}

static bool split_by_names(struct filter *filter, const struct name_list *list, struct part_names legends[2],
                           struct error *err)
{
    if (!start_with_rest(filter, &legends[0], list->count, err))
        return false;
    for (size_t i = 0; i < list->count; i++)
        legends[0].names[legends[0].count++] = list->items[i];
    legends[1] = legends[0];
    return true;
}

static bool tag_daughters(struct filter *filter, struct filter_side *side, uint32_t index,
                          struct part_names *legend, struct error *err)
{
    static const struct volume absent = {0};
    const struct volume *volumes = side->model->volumes.items;
    const struct volume *mother = index == NAME_ABSENT ? &absent : &volumes[index];
    if (!start_with_rest(filter, legend, mother->daughter_count, err))
        return false;
    legend->index = &side->geometry->index->volumes;
    for (uint32_t at = 0; at < mother->daughter_count;) {
        uint32_t daughter = volumes[model_next_daughter(side->model, index, &at)->volume].principal;
        if (side->tags[daughter] != TAG_NONE)
            continue;
        if (legend->count == TAG_HIDDEN)
            return error_set(err, ERROR_TOO_LARGE,
                             "\"%.200s\" has more than %d different daughters: name the parts", mother->name,
                             TAG_HIDDEN - 1);
        side->tags[daughter] = (uint16_t)legend->count;
        legend->names[legend->count++] = volumes[daughter].name;
    }
    return true;
}

static bool split_by_daughters(struct filter *filter, const struct query_value *mother,
                               struct part_names legends[2], struct error *err)
{
    uint32_t mothers[2] = {filter->sides[0].selection.volume, filter->sides[1].selection.volume};
    if (!filter_make_tags(filter, err) ||
        (mother->given && !filter_find_volume(filter, mother, mothers, err)))
        return false;
    for (size_t s = 0; s < filter->count; s++)
        if (!tag_daughters(filter, &filter->sides[s], s ? mothers[1] : mothers[0], &legends[s], err))
            return false;
    filter_spread_tags(filter, true);
    return true;
}

static bool make_legends(const struct budget *budget, struct part_names legends[2], struct error *err)
{
    struct filter *filter = &budget->context->filter;
    const struct budget_query *query = &budget->query;
    if (budget->split == SPLIT_BY_MATERIAL)
        return split_by_material(filter, legends, err);
    if (budget->split == SPLIT_BY_VOLUME && !query->parts.given)
        return split_by_daughters(filter, &query->mother, legends, err);
    struct name_list list = {0};
    return (!query->parts.given || filter_tag_volumes(filter, &query->parts, 1, 1, &list, err)) &&
           split_by_names(filter, &list, legends, err);
}

/* What the first side calls a part of the second. */
static const char *first_name(const struct budget *budget, const struct part_names legends[2], uint32_t part)
{
    const char *name = legends[1].names[part];
    uint32_t counterpart =
        legends[1].index ? names_counterpart(legends[1].index, name, legends[0].index) : NAME_ABSENT;
    const struct filter_side *first = &budget->context->filter.sides[0];
    if (counterpart == NAME_ABSENT)
        return name;
    bool of_volumes = legends[0].index == &first->geometry->index->volumes;
    return of_volumes ? first->model->volumes.items[counterpart].name
                      : first->model->materials.items[counterpart].name;
}

static bool add_part(struct budget *budget, const char *name, bool named, const double *means, size_t stride,
                     double sign, struct error *err)
{
    bool met = named;
    for (size_t bin = 0; !met && bin < budget->bins; bin++)
        met = means[bin * stride] != 0;
    if (!met)
        return true;
    double *values = arena_take(&budget->context->filter.arena, budget->bins, sizeof *values);
    if (!values || !ARRAY_PUSH(budget->parts, (struct budget_part){.name = name, .values = values}))
        return error_no_memory(err);
    for (size_t bin = 0; bin < budget->bins; bin++)
        values[bin] = sign * means[bin * stride];
    return true;
}

static bool proceed(void *context, double done)
{
    const struct progress_share *part = context;
    return !part->whole.proceed || part->whole.proceed(part->whole.context, part->start + part->share * done);
}

static bool tally_side(struct budget *budget, const struct part_names legends[2], size_t side,
                       struct tally_job job, struct error *err)
{
    struct request_context *context = budget->context;
    double share = 1.0 / (double)context->filter.count;
    struct progress_share part = {context->progress, (double)side * share, share};
    job.selection = context->filter.sides[side].selection;
    job.parts = legends[side].count;
    job.progress = (struct progress){proceed, &part};
    double *means = calloc((size_t)job.bins * job.parts + 1, sizeof *means);
    if (!means)
        return error_no_memory(err);
    struct timing timing = {0};
    bool ok = engine_tally(context->engine, &job, means, &timing, err);
    context->response->timing.queue_ms += timing.queue_ms;
    context->response->timing.trace_ms += timing.trace_ms;
    for (uint32_t i = 0; ok && i < job.parts; i++)
        ok = add_part(budget, side ? first_name(budget, legends, i) : legends[0].names[i],
                      i > 0 && budget->query.parts.given, means + i, job.parts, side ? -1 : 1, err);
    free(means);
    return ok;
}

static void absorb(struct budget_part *part, const struct budget_part *other, uint32_t bins)
{
    for (uint32_t bin = 0; bin < bins; bin++)
        part->values[bin] += other->values[bin];
}

static int compare_by_name(const void *a, const void *b)
{
    return strcmp(((const struct budget_part *)a)->name, ((const struct budget_part *)b)->name);
}

static int compare_by_size(const void *a, const void *b)
{
    double excess = ((const struct budget_part *)a)->size - ((const struct budget_part *)b)->size;
    return excess > 0 ? -1 : excess < 0 ? 1 : compare_by_name(a, b);
}

/* Joins the parts of one name, adds them all up, and puts the largest first. */
static void gather(struct budget *budget)
{
    struct budget_part *parts = budget->parts.items;
    if (budget->parts.count == 0)
        return;
    qsort(parts, budget->parts.count, sizeof *parts, compare_by_name);
    size_t count = 1;
    for (size_t i = 1; i < budget->parts.count; i++)
        if (compare_by_name(&parts[count - 1], &parts[i]) == 0)
            absorb(&parts[count - 1], &parts[i], budget->bins);
        else
            parts[count++] = parts[i];
    budget->parts.count = count;
    for (size_t i = 0; i < count; i++)
        for (uint32_t bin = 0; bin < budget->bins; bin++) {
            budget->total[bin] += parts[i].values[bin];
            parts[i].size += fabs(parts[i].values[bin]);
        }
    qsort(parts, count, sizeof *parts, compare_by_size);
}

bool budget_tally(struct budget *budget, struct tally_job job, struct error *err)
{
    struct request_context *context = budget->context;
    struct part_names *legends =
        arena_take(&context->filter.arena, COUNT(context->filter.sides), sizeof *legends);
    if (!legends)
        return error_no_memory(err);
    if (!make_legends(budget, legends, err))
        return false;
    size_t most = legends[0].count > legends[1].count ? legends[0].count : legends[1].count;
    if (most * job.bins > TALLY_MAX_CELLS)
        return error_set(err, ERROR_TOO_LARGE, "%u bins are too many for %zu parts: ask for at most %zu",
                         job.bins, most, TALLY_MAX_CELLS / most);
    if (!endpoint_reserve(context, most * job.bins * CELL_BYTES, err))
        return false;
    job.split = budget->split == SPLIT_BY_MATERIAL ? TALLY_BY_MATERIAL
                : budget->query.parts.given        ? TALLY_BY_INNERMOST_TAG
                                                   : TALLY_BY_OUTERMOST_TAG;
    for (size_t side = 0; side < context->filter.count; side++)
        if (!tally_side(budget, legends, side, job, err))
            return false;
    gather(budget);
    return true;
}

void budget_keep_top(struct budget *budget, size_t count)
{
    if (budget->parts.count <= count)
        return;
    struct budget_part *rest = &budget->parts.items[count];
    for (size_t i = count + 1; i < budget->parts.count; i++)
        absorb(rest, &budget->parts.items[i], budget->bins);
    rest->name = BUDGET_REST;
    budget->merged = budget->parts.count - count;
    budget->parts.count = count + 1;
}
