#include "api/endpoints/grid.h"

#include <stdlib.h>

#include "api/encode/colors.h"
#include "api/encode/npy.h"
#include "api/encode/output.h"
#include "api/query/quantity.h"

#define MAX_LIMIT 1e38 /* a float holds it */

enum { CELL_BYTES = 16 }; /* as a sum, as a float, and in a picture */

static const char *const formats[] = {[GRID_NPY] = "npy", [GRID_PNG] = "png", [GRID_SVG] = "svg", NULL};
static const char *const scales[] = {"linear", "log", NULL};
static const char *const grid_quantity_names[] = {"density", "x0", "lambda", NULL};
static const struct grid_quantity grid_quantities[] = {
    {"g/cm3", "Density (g/cm³)", 10},
    {"X0/mm", "1 / X₀ (1/mm)", 1},
    {"lambda/mm", "1 / λ (1/mm)", 1},
};

static const struct query_rule own_rules[] = {
    {RULE(grid_query, axes, VALUE_TEXT), .default_text = "z,r"},
    {RULE(grid_query, bins, VALUE_TEXT)},
    {RULE(grid_query, span, VALUE_TEXT)},
    {RULE(grid_query, over, VALUE_TEXT)},
    {RULE(grid_query, quantity, VALUE_CHOICE), .choices = grid_quantity_names},
    {RULE(grid_query, samples, VALUE_INTEGER), .min = 1, .max = 1e9},
    {RULE(grid_query, format, VALUE_CHOICE), .choices = formats},
    {RULE(grid_query, scale, VALUE_CHOICE), .choices = scales},
    {RULE(grid_query, limits, VALUE_INTERVALS), .form = "low,high", .min = -MAX_LIMIT, .max = MAX_LIMIT},
    {RULE(grid_query, colormap, VALUE_CHOICE), .choices = colormap_names},
    {RULE(grid_query, title, VALUE_TEXT)},
    {0},
};

static size_t cell_count(const struct grid *grid)
{
    return (size_t)grid->job.bins[0] * grid->job.bins[1] * grid->job.bins[2];
}

static bool parse(const struct request *request, void *state, struct error *err)
{
    struct grid *grid = state;
    grid->quantity = &grid_quantities[grid->query.quantity.choice];
    grid->job.samples = grid->query.samples.numbers[0];
    return grid_parse_axes(grid, request->max_pixels, err) && grid_check_picture(grid, err);
}

static bool compute(struct request_context *context, void *state, struct error *err)
{
    struct grid *grid = state;
    if (!grid_fit_axes(grid, context, err) ||
        !quantity_weigh(&context->filter, quantity_named(grid->query.quantity.text), 0, err) ||
        !endpoint_reserve(context, cell_count(grid) * CELL_BYTES, err))
        return false;
    grid->values = calloc(cell_count(grid), sizeof *grid->values);
    if (!grid->values)
        return error_no_memory(err);
    grid->job.selection = context->filter.sides[0].selection;
    grid->job.progress = context->progress;
    bool ok = grid_trace(context->engine, &grid->job, grid->values, &grid->result, err);
    context->response->timing = grid->result.timing;
    for (size_t i = 0; ok && i < cell_count(grid); i++)
        grid->values[i] *= grid->quantity->factor;
    return ok;
}

static bool write_npy(const struct grid *grid, struct response *response, struct error *err)
{
    struct npy_shape shape = {"<f4", sizeof(float), grid->axis_count, {0}};
    for (size_t i = 0; i < grid->axis_count; i++)
        shape.sizes[i] = grid->job.bins[grid->order[i]];
    float *values = npy_output(response, &shape, err);
    for (size_t i = 0; values && i < cell_count(grid); i++)
        values[i] = (float)grid->values[i];
    return values != NULL;
}

static bool encode(struct request_context *context, void *state, struct error *err)
{
    const struct grid *grid = state;
    struct response *response = context->response;
    return grid_describe_axes(grid, response, err) &&
           output_header(response, "X-Xray-Unit", err, "%s", grid->quantity->unit) &&
           output_header(response, "X-Xray-Samples", err, "%.0f", grid->result.samples) &&
           (grid->query.format.choice == GRID_NPY ? write_npy(grid, response, err)
                                                  : grid_output_picture(grid, context, err));
}

static void release(void *state)
{
    struct grid *grid = state;
    free(grid->values);
}

const struct endpoint endpoint_grid = {
    .name = "grid",
    .summary = "an r-z map, or voxels",
    .example = "axes=z,r bins=600,240 quantity=x0",
    .needs_engine = true,
    .queued = true,
    .makes_images = true,
    .state_size = sizeof(struct grid),
    .tables = {{own_rules, offsetof(struct grid, query)}},
    .parse = parse,
    .compute = compute,
    .encode = encode,
    .release = release,
};
