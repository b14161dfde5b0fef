#include "api/topics/budget.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/encode/json.h"
#include "api/encode/output.h"
#include "api/encode/table.h"
#include "api/query/view.h"
#include "gpu/trace/pass.h"

enum {
    GPU_RAYS = 1000000,
    CPU_RAYS = 100000,
    LEAST_RAYS_A_BIN = 100, /* by default */
    PLOTTED_PARTS = 11,
};

enum { FORMAT_SVG = TABLE_TEXT + 1 };
static const char *const formats[] = {"json", "csv", "text", "svg", NULL};
static const char *const splits[] = {"material", "volume", "none", NULL};
static const char *const budget_quantities[] = {"x0", "lambda", "density", "length", NULL};
static const char *const axis_names[] = {"eta", "theta", "costheta", "phi", NULL};

static const struct budget_axis axes[] = {
    {"eta", "η", PROJECTION_ETA_PHI, false, false, {-3, 3}, {-180, 180}},
    {"theta", "θ (degrees)", PROJECTION_THETA_PHI, false, true, {0, 180}, {-180, 180}},
    {"costheta", "cos θ", PROJECTION_COS_PHI, false, false, {-1, 1}, {-180, 180}},
    {"phi", "φ (degrees)", PROJECTION_ETA_PHI, true, true, {-180, 180}, {-3, 3}},
};

static const struct rule own_rules[] = {
    {RULE(axis, VALUE_CHOICE), .choices = axis_names},
    {RULE(bins, VALUE_INTEGER), .min = 1, .max = 10000, .fallback = "50"},
    {RULE(span, VALUE_INTERVALS), .form = "low,high"},
    {RULE(over, VALUE_INTERVALS), .form = "low,high"},
    {RULE(quantity, VALUE_CHOICE), .choices = budget_quantities},
    {RULE(by, VALUE_CHOICE), .choices = splits},
    {RULE(mother, VALUE_TEXT)},
    {RULE(parts, VALUE_TEXT)},
    {RULE(top, VALUE_INTEGER), .min = 1, .max = 65535},
    {RULE(rays, VALUE_INTEGER), .min = 1, .max = 1e9},
    {RULE(minus, VALUE_TEXT)},
    {RULE(format, VALUE_CHOICE), .choices = formats},
    {RULE(title, VALUE_TEXT)},
    {0},
};

static const struct rule *const rules[] = {own_rules, origin_rules, range_rules, filter_rules, NULL};

static bool read_split(const struct query *query, enum budget_split *split, struct error *err)
{
    const struct value *volumes = query->parts.given ? &query->parts : &query->mother;
    *split = volumes->given && !query->by.given ? SPLIT_BY_VOLUME : query->by.choice;
    return (*split == SPLIT_BY_VOLUME || value_refuse(volumes, "applies only to by=volume", err)) &&
           (!query->parts.given || value_refuse(&query->mother, "is in place of parts: give only one", err));
}

static bool read_bins(struct budget *budget, struct error *err)
{
    const struct query *query = &budget->inquiry->query;
    const struct budget_axis *axis = budget->axis;
    memcpy(budget->span, query->span.given ? query->span.numbers : axis->span, sizeof budget->span);
    memcpy(budget->over, query->over.given ? query->over.numbers : axis->over, sizeof budget->over);
    if (!view_check_angle("span", axis->name, budget->span, err) ||
        !view_check_angle("over", axis->is_phi ? "eta" : "phi", budget->over, err))
        return false;
    struct arena *arena = &budget->inquiry->filter.arena;
    budget->edges = arena_take(arena, budget->bins + 1, sizeof(double));
    budget->total = arena_take(arena, budget->bins, sizeof(double));
    if (!budget->edges || !budget->total)
        return error_no_memory(err);
    for (uint32_t i = 0; i <= budget->bins; i++)
        budget->edges[i] = (budget->span[0] * (budget->bins - i) + budget->span[1] * i) / budget->bins;
    return true;
}

static double rays_a_bin(const struct budget *budget)
{
    const struct value *rays = &budget->inquiry->query.rays;
    bool on_cpu = strcmp(engine_info(budget->inquiry->question->engine)->backend, "cpu") == 0;
    if (rays->given)
        return ceil(rays->numbers[0] / budget->bins);
    return max_of(ceil((double)(on_cpu ? CPU_RAYS : GPU_RAYS) / budget->bins), LEAST_RAYS_A_BIN);
}

/* A bin's rays are about as far apart in both angles, and fill whole tiles if there are enough of them. */
static struct camera camera_of(const struct budget *budget)
{
    const struct budget_axis *axis = budget->axis;
    struct camera camera = view_outwards(&budget->inquiry->query, axis->projection);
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

static bool answer_json(const struct budget *budget, enum budget_split split, struct error *err)
{
    json_t *parts = json_object();
    for (size_t i = 0; i < budget->parts.count; i++) {
        const struct part *part = &budget->parts.items[i];
        json_t *name = json_text(part->name);
        parts = json_put(parts, json_string_value(name), json_numbers(part->values, budget->bins));
        json_decref(name);
    }
    json_t *document = json_pack("{s:s, s:s, s:s, s:s}", "axis", budget->axis->name, "quantity",
                                 quantity_names[budget->quantity], "unit", quantities[budget->quantity].unit,
                                 "by", splits[split]);
    document = json_put(document, "over", json_numbers(budget->over, 2));
    document = json_put(document, "rays", json_count(budget->rays));
    document = json_put(document, "edges", json_numbers(budget->edges, budget->bins + 1));
    document = json_put(document, "total", json_numbers(budget->total, budget->bins));
    return output_json(budget->inquiry->answer, json_put(document, "parts", parts), err);
}

static bool answer_table(const struct budget *budget, enum table_format format, struct error *err)
{
    const char *axis = budget->axis->name;
    json_t *headings = json_pack("[s+, s+, s]", axis, "_low", axis, "_high", "total");
    for (size_t i = 0; i < budget->parts.count; i++)
        headings = json_push(headings, json_text(budget->parts.items[i].name));
    json_t *cells = json_push(json_array(), headings);
    for (uint32_t bin = 0; cells && bin < budget->bins; bin++) {
        json_t *row = json_push(json_numbers(&budget->edges[bin], 2), json_finite(budget->total[bin]));
        for (size_t i = 0; i < budget->parts.count; i++)
            row = json_push(row, json_finite(budget->parts.items[i].values[bin]));
        cells = json_push(cells, row);
    }
    char note[160];
    snprintf(note, sizeof note,
             "In %s: the mean over each bin and over %s from %g to %g, of %.0f rays in all.",
             quantities[budget->quantity].unit, budget->axis->is_phi ? "eta" : "phi", budget->over[0],
             budget->over[1], budget->rays);
    return table_output_cells(budget->inquiry->answer, format, cells, note, err);
}

static bool draw_up(struct budget *budget, struct error *err)
{
    struct inquiry *inquiry = budget->inquiry;
    const struct query *query = &inquiry->query;
    unsigned format = query->format.choice;
    enum budget_split split;
    if ((format != FORMAT_SVG && !value_refuse(&query->title, "applies only to format=svg", err)) ||
        !read_split(query, &split, err) || !read_bins(budget, err) ||
        !quantity_weigh(&inquiry->filter, budget->quantity, 0, err))
        return false;
    struct tally_job job = {
        .camera = camera_of(budget), .bins_along_b = budget->axis->is_phi, .bins = budget->bins};
    budget->rays = (double)job.camera.width * job.camera.height * job.bins;
    if (!budget_tally(budget, split, job, err) ||
        !output_header(inquiry->answer, "X-Xray-Unit", err, "%s", quantities[budget->quantity].unit) ||
        !inquiry_name_backend(inquiry, err))
        return false;
    if (query->top.given)
        budget_keep_top(budget, (size_t)query->top.numbers[0]);
    else if (format == FORMAT_SVG && budget->parts.count > PLOTTED_PARTS + 1)
        budget_keep_top(budget, PLOTTED_PARTS);
    if (format == FORMAT_SVG)
        return budget_plot(budget, err);
    return format == TABLE_JSON ? answer_json(budget, split, err) : answer_table(budget, format, err);
}

static bool scan(struct inquiry *inquiry, struct error *err)
{
    struct budget budget = {
        .inquiry = inquiry,
        .axis = &axes[inquiry->query.axis.choice],
        .quantity = quantity_named(inquiry->query.quantity.text),
        .bins = (uint32_t)inquiry->query.bins.numbers[0],
    };
    bool ok = draw_up(&budget, err);
    free(budget.parts.items);
    return ok;
}

const struct topic budget_topic = {
    .name = "budget", .needs_engine = true, .heavy = true, .compares = true, .rules = rules, .work = scan};
