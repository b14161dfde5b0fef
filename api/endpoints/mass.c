/* The mass, by material, volume or element, with its error. */
#include "gpu/batch/mass.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/encode/jsonx.h"
#include "api/encode/output.h"
#include "api/encode/table.h"
#include "api/endpoints/endpoint.h"
#include "api/index/elements.h"
#include "api/query/parts.h"
#include "api/query/quantity.h"

#define KG_PER_WEIGHT_MM3 1e-5 /* a weight is the g/cm2 of a mm */
#define NO_ELEMENT "(no composition)"

enum { PART_BYTES = 1024 }; /* as replicates, as JSON values and as text */
enum { BY_MATERIAL, BY_VOLUME, BY_ELEMENT, BY_NONE };
static const char *const splits[] = {
    [BY_MATERIAL] = "material", [BY_VOLUME] = "volume", [BY_ELEMENT] = "element", [BY_NONE] = "none", NULL};

struct mass_query {
    struct query_value by, precision, seed;
};

struct mass_state {
    struct mass_query query;
    struct query_value format;
    struct parts parts; /* a column for each replicate */
    bool by_element;
    struct mass_result result;
};

static const struct query_rule own_rules[] = {
    {RULE(mass_query, by, VALUE_CHOICE), .choices = splits},
    {RULE(mass_query, precision, VALUE_NUMBERS), .min = 1e-6, .max = 1, .default_text = "0.001"},
    {RULE(mass_query, seed, VALUE_INTEGER), .min = 0, .max = UINT32_MAX},
    {0},
};

static bool parse(const struct request *request, void *state, struct error *err)
{
    struct mass_state *mass = state;
    (void)request;
    if (!parts_parse(&mass->parts, &mass->query.by, err))
        return false;
    mass->by_element = mass->query.by.choice == BY_ELEMENT;
    if (mass->by_element)
        mass->parts.split = PARTS_BY_MATERIAL;
    return true;
}

/* A Z that is not whole, as an averaged material has, is no element's. */
static const char *element_name(struct arena *arena, double z)
{
    char name[32];
    struct element_symbol symbol = element_symbol(z);
    snprintf(name, sizeof name, "Z=%g", z);
    return arena_string(arena, fabs(z - round(z)) < 1e-6 && *symbol.text ? symbol.text : name);
}

/* Adds a share of a material's replicates, which lie `stride` apart, as a cell of its own. */
static bool add_element(struct parts *parts, const char *name, double share, const double *values,
                        size_t stride, struct error *err)
{
    double replicates[MASS_REPLICATES];
    for (size_t i = 0; i < MASS_REPLICATES; i++)
        replicates[i] = share * values[i * stride];
    struct part label = {.name = name};
    struct part_cells materials = parts->cells[0];
    parts->cells[0] = (struct part_cells){&label, 1};
    bool ok = name ? parts_add(parts, 0, replicates, err) : error_no_memory(err);
    parts->cells[0] = materials;
    return ok;
}

static bool add_elements(struct parts *parts, struct filter *filter, const double *values, struct error *err)
{
    const struct model *model = filter->sides[0].model;
    size_t count = parts->cells[0].count;
    for (size_t i = 0; i < count; i++) {
        const struct material *material = &model->materials.items[i];
        double sum = 0;
        for (size_t j = 0; j < material->constituent_count; j++)
            sum += material->constituents[j].mass_fraction;
        if (sum == 0 && !add_element(parts, NO_ELEMENT, 1, values + i, count, err))
            return false;
        for (size_t j = 0; sum > 0 && j < material->constituent_count; j++) {
            const struct constituent *element = &material->constituents[j];
            if (!add_element(parts, element_name(&filter->arena, element->z), element->mass_fraction / sum,
                             values + i, count, err))
                return false;
        }
    }
    return true;
}

static bool compute(struct request_context *context, void *state, struct error *err)
{
    struct mass_state *mass = state;
    struct parts *parts = &mass->parts;
    struct filter *filter = &context->filter;
    if (!quantity_weigh(filter, QUANTITY_DENSITY, 0, err) ||
        !parts_plan(parts, filter, MASS_REPLICATES, err) ||
        !endpoint_reserve(context, (size_t)parts->cells[0].count * PART_BYTES, err))
        return false;
    struct mass_job job = {filter->sides[0].selection,
                           parts->tally_split,
                           parts->cells[0].count,
                           mass->query.precision.numbers[0],
                           (uint64_t)mass->query.seed.numbers[0],
                           context->progress};
    size_t count = (size_t)job.parts * MASS_REPLICATES;
    double *values = arena_take(&filter->arena, count, sizeof *values);
    if (!values)
        return error_no_memory(err);
    bool ok = mass_trace(context->engine, &job, values, &mass->result, err);
    context->response->timing = mass->result.timing;
    for (size_t i = 0; i < count; i++)
        values[i] *= KG_PER_WEIGHT_MM3;
    return ok &&
           (mass->by_element ? add_elements(parts, filter, values, err) : parts_add(parts, 0, values, err)) &&
           parts_finish(parts, err);
}

static const char *split_name(const struct mass_state *mass)
{
    return splits[mass->by_element                         ? BY_ELEMENT
                  : mass->parts.split == PARTS_BY_MATERIAL ? BY_MATERIAL
                  : mass->parts.split == PARTS_BY_VOLUME   ? BY_VOLUME
                                                           : BY_NONE];
}

static bool write_json(const struct mass_state *mass, struct response *response, struct error *err)
{
    json_t *masses = json_object(), *errors = json_object();
    for (size_t i = 0; i < mass->parts.list.count; i++) {
        const struct part *part = &mass->parts.list.items[i];
        struct mass_estimate estimate = mass_estimate_of(part->values);
        json_t *name = jsonx_text(part->name);
        masses = jsonx_put(masses, json_string_value(name), jsonx_finite(estimate.mean));
        errors = jsonx_put(errors, json_string_value(name), jsonx_finite(estimate.error));
        json_decref(name);
    }
    struct mass_estimate total = mass_estimate_of(mass->parts.total);
    return output_json(response,
                       json_pack("{s:s, s:s, s:o, s:o, s:o, s:o, s:o}", "unit", "kg", "by", split_name(mass),
                                 "total", jsonx_finite(total.mean), "error", jsonx_finite(total.error),
                                 "rays", jsonx_count(mass->result.rays), "parts", masses, "errors", errors),
                       err);
}

static json_t *row_of(json_t *name, const double *replicates)
{
    struct mass_estimate estimate = mass_estimate_of(replicates);
    return json_pack("[o, o, o]", name, jsonx_finite(estimate.mean), jsonx_finite(estimate.error));
}

static bool write_table(const struct mass_state *mass, struct response *response, struct error *err)
{
    static const char *const taken[] = {"total", NULL};
    json_t *cells = json_pack("[[s, s, s]]", "part", "kg", "error");
    for (size_t i = 0; i < mass->parts.list.count; i++)
        cells = jsonx_push(cells,
                           row_of(parts_heading(&mass->parts, i, taken), mass->parts.list.items[i].values));
    cells = jsonx_push(cells, row_of(json_string(taken[0]), mass->parts.total));
    char note[96];
    snprintf(note, sizeof note, "Each error is three standard errors, from %.0f rays.", mass->result.rays);
    return table_output_cells(response, mass->format.choice, cells, note, err);
}

static bool encode(struct request_context *context, void *state, struct error *err)
{
    const struct mass_state *mass = state;
    return output_header(context->response, "X-Xray-Unit", err, "kg") &&
           (mass->format.choice == TABLE_JSON ? write_json : write_table)(mass, context->response, err);
}

static void release(void *state)
{
    struct mass_state *mass = state;
    parts_free(&mass->parts);
}

const struct endpoint endpoint_mass = {
    .name = "mass",
    .summary = "the mass, in parts",
    .example = "volume=Tracker by=element",
    .needs_engine = true,
    .queued = true,
    .state_size = sizeof(struct mass_state),
    .tables = {{own_rules, offsetof(struct mass_state, query)},
               {parts_rules, offsetof(struct mass_state, parts.query)},
               {endpoint_format_rules, offsetof(struct mass_state, format)}},
    .parse = parse,
    .compute = compute,
    .encode = encode,
    .release = release,
};
