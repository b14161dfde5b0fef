#include "api/endpoints/budget.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/encode/hint.h"
#include "api/encode/jsonx.h"
#include "api/encode/output.h"
#include "api/encode/table.h"
#include "api/query/overlap_rule.h"
#include "api/query/view.h"
#include "gpu/trace/pass.h"

enum {
    GPU_RAYS = 1000000,
    CPU_RAYS = 100000,
    LEAST_RAYS_A_BIN = 100, /* by default */
};

enum { FORMAT_JSON, FORMAT_CSV, FORMAT_TEXT, FORMAT_SVG };
static const char *const formats[] = {
    [FORMAT_JSON] = "json", [FORMAT_CSV] = "csv", [FORMAT_TEXT] = "text", [FORMAT_SVG] = "svg", NULL};
static const char *const splits[] = {
    [PARTS_BY_MATERIAL] = "material", [PARTS_BY_VOLUME] = "volume", [PARTS_NONE] = "none", NULL};
static const char *const budget_quantities[] = {"x0", "lambda", "density", "length", NULL};
static const char *const axis_names[] = {"eta", "theta", "costheta", "phi", NULL};

static const struct budget_axis axes[] = {
    {"eta", "η", PROJECTION_ETA_PHI, false, false, {-3, 3}, {-180, 180}},
    {"theta", "θ (degrees)", PROJECTION_THETA_PHI, false, true, {0, 180}, {-180, 180}},
    {"costheta", "cos θ", PROJECTION_COS_PHI, false, false, {-1, 1}, {-180, 180}},
    {"phi", "φ (degrees)", PROJECTION_ETA_PHI, true, true, {-180, 180}, {-3, 3}},
};

static const struct query_rule own_rules[] = {
    {RULE(budget_query, axis, VALUE_CHOICE), .choices = axis_names},
    {RULE(budget_query, bins, VALUE_INTEGER), .min = 1, .max = 10000, .default_text = "50"},
    {RULE(budget_query, span, VALUE_INTERVALS), .form = "low,high"},
    {RULE(budget_query, over, VALUE_INTERVALS), .form = "low,high"},
    {RULE(budget_query, quantity, VALUE_CHOICE), .choices = budget_quantities},
    {RULE(budget_query, by, VALUE_CHOICE), .choices = splits},
    {RULE(budget_query, rays, VALUE_INTEGER), .min = 1, .max = 1e9},
    {RULE(budget_query, format, VALUE_CHOICE), .choices = formats},
    {RULE(budget_query, title, VALUE_TEXT)},
    {0},
};

static bool read_angles(struct budget *budget, struct error *err)
{
    const struct budget_query *query = &budget->query;
    const struct budget_axis *axis = budget->axis;
    memcpy(budget->span, query->span.given ? query->span.numbers : axis->span, sizeof budget->span);
    memcpy(budget->over, query->over.given ? query->over.numbers : axis->over, sizeof budget->over);
    return view_check_angle("span", axis->name, budget->span, err) &&
           view_check_angle("over", axis->is_phi ? "eta" : "phi", budget->over, err);
}

static bool make_bins(struct budget *budget, struct error *err)
{
    struct arena *arena = &budget->context->filter.arena;
    budget->edges = arena_take(arena, budget->bins + 1, sizeof(double));
    if (!budget->edges)
        return error_no_memory(err);
    for (uint32_t i = 0; i <= budget->bins; i++)
        budget->edges[i] = (budget->span[0] * (budget->bins - i) + budget->span[1] * i) / budget->bins;
    return true;
}

static double rays_a_bin(const struct budget *budget)
{
    const struct query_value *rays = &budget->query.rays;
    bool on_cpu = strcmp(engine_info(budget->context->engine)->backend, "cpu") == 0;
    if (rays->given)
        return ceil(rays->numbers[0] / budget->bins);
    return max_of(ceil((double)(on_cpu ? CPU_RAYS : GPU_RAYS) / budget->bins), LEAST_RAYS_A_BIN);
}

/* A bin's rays are about as far apart in both angles, and fill whole tiles if there are enough of them. */
static struct camera camera_of(const struct budget *budget)
{
    const struct budget_axis *axis = budget->axis;
    struct camera camera = view_outwards(&budget->view, axis->projection);
    double *window = camera.window;
    memcpy(window, axis->is_phi ? budget->over : budget->span, sizeof budget->span);
    memcpy(window + 2, axis->is_phi ? budget->span : budget->over, sizeof budget->span);
    double polar = (window[1] - window[0]) * (axis->projection == PROJECTION_THETA_PHI ? 1 : 180 / PI);
    double ratio = polar / (window[3] - window[2]) * (axis->is_phi ? budget->bins : 1.0 / budget->bins);
    double rays = rays_a_bin(budget);
    bool tiled = rays >= 16 * TILE_PIXELS;
    double across = tiled ? TILE_WIDTH : 1, down = tiled ? TILE_HEIGHT : 1;
    double width = min_of(sqrt(rays * ratio), rays / (tiled ? 2 * down : 1));
    camera.width = (uint32_t)(across * max_of(round(width / across), 1));
    camera.height = (uint32_t)(down * ceil(rays / camera.width / down));
    return camera;
}

static bool write_json(const struct budget *budget, struct error *err)
{
    json_t *document = json_pack("{s:s, s:s, s:s, s:s}", "axis", budget->axis->name, "quantity",
                                 quantity_names[budget->quantity], "unit",
                                 quantity_table[budget->quantity].unit, "by", splits[budget->parts.split]);
    document = jsonx_put(document, "over", jsonx_numbers(budget->over, 2));
    document = jsonx_put(document, "rays", jsonx_count(budget->rays));
    document = jsonx_put(document, "edges", jsonx_numbers(budget->edges, budget->bins + 1));
    document = jsonx_put(document, "total", jsonx_numbers(budget->parts.total, budget->bins));
    document = jsonx_put(document, "parts", parts_json(&budget->parts));
    struct response *response = budget->context->response;
    return output_json(response, jsonx_put(document, "warnings", jsonx_warnings(response)), err);
}

static bool write_table(const struct budget *budget, enum table_format format, struct error *err)
{
    char low[32], high[32];
    snprintf(low, sizeof low, "%s_low", budget->axis->name);
    snprintf(high, sizeof high, "%s_high", budget->axis->name);
    const char *const own[] = {low, high, "total", NULL};
    json_t *headings = json_pack("[s, s, s]", own[0], own[1], own[2]);
    for (size_t i = 0; i < budget->parts.list.count; i++)
        headings = jsonx_push(headings, parts_heading(&budget->parts, i, own));
    json_t *cells = jsonx_push(json_array(), headings);
    for (uint32_t bin = 0; cells && bin < budget->bins; bin++) {
        json_t *row =
            jsonx_push(jsonx_numbers(&budget->edges[bin], 2), jsonx_finite(budget->parts.total[bin]));
        for (size_t i = 0; i < budget->parts.list.count; i++)
            row = jsonx_push(row, jsonx_finite(budget->parts.list.items[i].values[bin]));
        cells = jsonx_push(cells, row);
    }
    char note[160];
    snprintf(note, sizeof note,
             "In %s: the mean over each bin and over %s from %g to %g, of %.0f rays in all.",
             quantity_table[budget->quantity].unit, budget->axis->is_phi ? "eta" : "phi", budget->over[0],
             budget->over[1], budget->rays);
    return table_output_cells(budget->context->response, format, cells, note, err);
}

static bool parse(const struct request *request, void *state, struct error *err)
{
    struct budget *budget = state;
    (void)request;
    const struct budget_query *query = &budget->query;
    budget->axis = &axes[query->axis.choice];
    budget->quantity = quantity_named(query->quantity.text);
    budget->bins = (uint32_t)query->bins.numbers[0];
    return (query->format.choice == FORMAT_SVG ||
            query_refuse(&query->title, "applies only to format=svg", err)) &&
           parts_parse(&budget->parts, &query->by, err) && read_angles(budget, err);
}

static bool compute(struct request_context *context, void *state, struct error *err)
{
    struct budget *budget = state;
    budget->context = context;
    overlap_rule_apply(&context->filter, &budget->overlap);
    if (!make_bins(budget, err) || !quantity_weigh(&context->filter, budget->quantity, 0, err))
        return false;
    struct tally_job job = {
        .camera = camera_of(budget), .bins_along_b = budget->axis->is_phi, .bins = budget->bins};
    budget->rays = (double)job.camera.width * job.camera.height * job.bins;
    return budget_tally(budget, job, budget->query.format.choice == FORMAT_SVG, err) &&
           budget_warn(budget, &job.camera, err);
}

static bool encode(struct request_context *context, void *state, struct error *err)
{
    const struct budget *budget = state;
    if (!output_header(context->response, "X-Xray-Unit", err, "%s", quantity_table[budget->quantity].unit) ||
        !hint_header(context->response, context->filter.sides[0].model, &budget->stakes[0].worst, false, err))
        return false;
    switch (budget->query.format.choice) {
    case FORMAT_SVG:
        return budget_plot(budget, err);
    case FORMAT_CSV:
        return write_table(budget, TABLE_CSV, err);
    case FORMAT_TEXT:
        return write_table(budget, TABLE_TEXT, err);
    default:
        return write_json(budget, err);
    }
}

static void release(void *state)
{
    struct budget *budget = state;
    parts_free(&budget->parts);
}

const struct endpoint endpoint_budget = {
    .name = "budget",
    .summary = "material against an angle",
    .example = "volume=Tracker bins=100 by=volume",
    .needs_engine = true,
    .queued = true,
    .compares = true,
    .state_size = sizeof(struct budget),
    .tables = {{own_rules, offsetof(struct budget, query)},
               {parts_rules, offsetof(struct budget, parts.query)},
               {overlap_rule_rules, offsetof(struct budget, overlap)},
               {view_origin_rules, offsetof(struct budget, view)},
               {view_range_rules, offsetof(struct budget, view)}},
    .parse = parse,
    .compute = compute,
    .encode = encode,
    .release = release,
};
