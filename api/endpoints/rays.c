/* What many tracks cross: totals, a split by material, or segments. */
#include "api/endpoints/rays.h"

#include <stdlib.h>
#include <string.h>

#include "api/encode/npy.h"
#include "api/encode/output.h"
#include "api/query/overlap_rule.h"
#include "api/query/quantity.h"

enum { BY_NONE, BY_MATERIAL };
static const char *const splits[] = {[BY_NONE] = "none", [BY_MATERIAL] = "material", NULL};
static const char *const truths[] = {"false", "true", NULL};
static const char *const formats[] = {"npy", "npz", NULL}; /* in the order of the truths */

struct rays_query {
    struct query_value quantity, by, segments, field, sagitta, format;
};

struct rays_state {
    struct rays_query query;
    struct query_value energy, overlap;
    enum quantity columns[QUANTITY_COUNT];
    uint32_t column_count;
    const double *weights[QUANTITY_COUNT]; /* of each column, in the filter's arena */
    struct ray_rows rows;
};

static const struct query_rule own_rules[] = {
    {RULE(rays_query, quantity, VALUE_TEXT)},
    {RULE(rays_query, by, VALUE_CHOICE), .choices = splits},
    {RULE(rays_query, segments, VALUE_CHOICE), .choices = truths},
    {RULE(rays_query, field, VALUE_NUMBERS), .min = -1000, .max = 1000, .unit = " T"},
    {RULE(rays_query, sagitta, VALUE_NUMBERS), .min = 1e-6, .max = 1000, .unit = " mm",
     .default_text = "0.01"},
    {RULE(rays_query, format, VALUE_CHOICE), .choices = formats},
    {0},
};

static bool has_column(const struct rays_state *rays, enum quantity quantity)
{
    for (uint32_t i = 0; i < rays->column_count; i++)
        if (rays->columns[i] == quantity)
            return true;
    return false;
}

static bool read_columns(struct rays_state *rays, const char *list, struct error *err)
{
    for (bool more = true; more; list++) {
        size_t length = strcspn(list, ",");
        enum quantity quantity = 0;
        while (quantity < QUANTITY_COUNT && (strlen(quantity_names[quantity]) != length ||
                                             memcmp(quantity_names[quantity], list, length) != 0))
            quantity++;
        if (quantity == QUANTITY_COUNT)
            return error_set(
                err, ERROR_PARAMETER,
                "quantity must list some of density, x0, lambda, length, steps and transmission, "
                "not \"%.*s\"",
                (int)min_of((double)length, 100), list);
        if (has_column(rays, quantity))
            return error_set(err, ERROR_PARAMETER, "quantity has %s twice", quantity_names[quantity]);
        rays->columns[rays->column_count++] = quantity;
        list += length;
        more = *list == ',';
    }
    return true;
}

static bool check_columns(const struct rays_state *rays, struct error *err)
{
    if (rays->query.by.choice == BY_MATERIAL &&
        (rays->column_count > 1 || quantity_table[rays->columns[0]].measure != MEASURE_SUM))
        return error_set(err, ERROR_PARAMETER,
                         "by=material takes one quantity: density, x0, lambda or length");
    if (!has_column(rays, QUANTITY_TRANSMISSION))
        return query_refuse(&rays->energy, "applies only to quantity=transmission", err);
    return rays->energy.given ||
           error_set(err, ERROR_PARAMETER, "quantity=transmission needs the photons' energy, in keV");
}

static bool parse(const struct request *request, void *state, struct error *err)
{
    struct rays_state *rays = state;
    const struct rays_query *query = &rays->query;
    (void)request;
    if (query->format.given && query->format.choice != query->segments.choice)
        return error_set(err, ERROR_PARAMETER, "format must be npz with segments=true, and otherwise npy");
    if (!query->field.given && !query_refuse(&query->sagitta, "applies only with field", err))
        return false;
    if (query->segments.choice) {
        const char *reason = "does not apply to segments=true";
        return query_refuse(&query->quantity, reason, err) && query_refuse(&rays->energy, reason, err) &&
               (query->by.choice == BY_NONE || query_refuse(&query->by, reason, err));
    }
    const char *usual = query->by.choice == BY_MATERIAL ? "length" : "density,x0,lambda";
    return read_columns(rays, query->quantity.given ? query->quantity.text : usual, err) &&
           check_columns(rays, err);
}

/* Leaves the filter's weights as they were: 1 for a material that counts. */
static bool weigh_columns(struct rays_state *rays, struct filter *filter, struct error *err)
{
    struct filter_side *side = &filter->sides[0];
    size_t count = side->model->materials.count;
    const double *counted = arena_copy(&filter->arena, side->weights, count, sizeof *counted);
    for (uint32_t i = 0; counted && i < rays->column_count; i++) {
        if (!quantity_weigh(filter, rays->columns[i], rays->energy.numbers[0], err))
            return false;
        rays->weights[i] = arena_copy(&filter->arena, side->weights, count, sizeof *counted);
        if (!rays->weights[i])
            return error_no_memory(err);
        memcpy(side->weights, counted, count * sizeof *counted);
    }
    return counted || error_no_memory(err);
}

static bool count_steps(struct rays *tracer, size_t rows, float *column, size_t stride, struct error *err)
{
    struct ray_segments segments = {.counts = calloc(rows + 1, sizeof *segments.counts)};
    if (!segments.counts)
        return error_no_memory(err);
    bool ok = rays_list(tracer, &segments);
    for (size_t row = 0; ok && row < rows; row++)
        column[row * stride] = (float)segments.counts[row];
    free(segments.counts);
    return ok;
}

static bool trace_totals(const struct rays_state *rays, struct rays *tracer, float *values, struct error *err)
{
    size_t rows = rays->rows.list.count, stride = rays->column_count;
    bool steps_alone = stride == 1 && rays->columns[0] == QUANTITY_STEPS;
    if (!steps_alone && !rays_sum(tracer, rays->weights, rays->column_count, values))
        return false;
    for (size_t i = 0; i < stride; i++) {
        if (rays->columns[i] == QUANTITY_STEPS && !count_steps(tracer, rows, values + i, stride, err))
            return false;
        for (size_t row = 0; rays->columns[i] == QUANTITY_TRANSMISSION && row < rows; row++)
            values[row * stride + i] = expf(-values[row * stride + i]);
    }
    return true;
}

static bool output_values(struct request_context *context, const struct rays_state *rays, struct rays *tracer,
                          struct error *err)
{
    bool by_material = rays->query.by.choice == BY_MATERIAL;
    size_t columns = by_material ? model_named_materials(context->filter.sides[0].model) : rays->column_count;
    struct npy_shape shape = {"<f4", sizeof(float), 2, {rays->rows.list.count, columns}};
    if (npy_data_bytes(&shape) > RAYS_MAX_REPLY_BYTES)
        return error_set(
            err, ERROR_TOO_LARGE,
            "%zu rows of %zu numbers are more than %d bytes, the limit; send at most %zu at a time",
            shape.sizes[0], columns, RAYS_MAX_REPLY_BYTES, RAYS_MAX_REPLY_BYTES / sizeof(float) / columns);
    float *values = endpoint_reserve(context, npy_data_bytes(&shape), err)
                        ? npy_output(context->response, &shape, err)
                        : NULL;
    return values && (by_material ? rays_split(tracer, rays->weights[0], (uint32_t)columns, values)
                                  : trace_totals(rays, tracer, values, err));
}

static bool compute(struct request_context *context, void *state, struct error *err)
{
    struct rays_state *rays = state;
    overlap_rule_apply(&context->filter, &rays->overlap);
    if (!rays_read_body(context, rays->query.field.numbers[0], &rays->rows, err) ||
        !weigh_columns(rays, &context->filter, err))
        return false;
    struct rays_job job = {context->filter.sides[0].selection, rays->rows.list.items, rays->rows.list.count,
                           rays->query.sagitta.numbers[0], context->progress};
    struct rays *tracer = rays_open(context->engine, &job, err);
    bool ok = tracer && (rays->query.segments.choice ? rays_output_segments(context, tracer, job.count, err)
                                                     : output_values(context, rays, tracer, err));
    context->response->timing = rays_close(tracer);
    return ok;
}

static bool encode(struct request_context *context, void *state, struct error *err)
{
    const struct rays_state *rays = state;
    if (rays->query.segments.choice)
        return output_header(context->response, "X-Xray-Unit", err, "mm");
    struct text_buffer names = {0}, units = {0};
    for (uint32_t i = 0; i < rays->column_count; i++) {
        text_format(&names, "%s%s", i ? "," : "", quantity_names[rays->columns[i]]);
        text_format(&units, "%s%s", i ? "," : "", quantity_table[rays->columns[i]].unit);
    }
    bool named = output_header_text(context->response, "X-Xray-Columns", &names, err);
    return output_header_text(context->response, "X-Xray-Unit", &units, err) && named;
}

static void release(void *state)
{
    struct rays_state *rays = state;
    free(rays->rows.list.items);
}

const struct endpoint endpoint_rays = {
    .name = "rays",
    .summary = "what many tracks cross",
    .example = "field=3.8 --body tracks.npy",
    .has_body = true,
    .needs_engine = true,
    .queued = true,
    .makes_images = true,
    .state_size = sizeof(struct rays_state),
    .tables = {{own_rules, offsetof(struct rays_state, query)},
               {quantity_energy_rules, offsetof(struct rays_state, energy)},
               {overlap_rule_rules, offsetof(struct rays_state, overlap)}},
    .parse = parse,
    .compute = compute,
    .encode = encode,
    .release = release,
};
