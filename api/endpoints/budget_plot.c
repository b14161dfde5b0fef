/* A budget as a stacked histogram. In a difference, gains stack upwards and losses downwards. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/encode/colors.h"
#include "api/encode/output.h"
#include "api/encode/svg.h"
#include "api/endpoints/budget.h"
#include "api/index/names.h"

#define HEADROOM 1.06
#define LEAST_PLOTTED 1e-30

enum { PLOT_WIDTH = 640, PLOT_HEIGHT = 420, COLOR_REST = 0xb8b8b8, COLOR_TOTAL = 0x000000 };

struct plot {
    const struct budget *budget;
    struct figure figure;
    struct text_buffer svg;
    double *below, *above; /* for each bin: the edges of the band that is being drawn */
};

static uint32_t color_of_part(const struct parts *parts, size_t index)
{
    bool is_last = index + 1 == parts->list.count;
    return is_last && (parts->merged || parts->query.group.given) ? COLOR_REST : color_of_series(index);
}

/* The share of a value that goes on the stack of this sign. */
static double on_stack(double value, double sign)
{
    return sign * max_of(sign * value, 0);
}

static struct svg_axis value_axis(const struct budget *budget)
{
    struct svg_axis axis = {.label = quantity_table[budget->quantity].label};
    for (uint32_t bin = 0; bin < budget->bins; bin++) {
        double gains = 0, losses = 0;
        for (size_t i = 0; i < budget->parts.list.count; i++) {
            gains += on_stack(budget->parts.list.items[i].values[bin], 1);
            losses += on_stack(budget->parts.list.items[i].values[bin], -1);
        }
        axis.high = max_of(axis.high, HEADROOM * gains);
        axis.low = min_of(axis.low, HEADROOM * losses);
    }
    if (axis.high - axis.low < LEAST_PLOTTED)
        return (struct svg_axis){axis.label, budget->context->request->filter.minus.given ? -1 : 0, 1, false};
    double step = svg_tick_step(&axis, PLOT_HEIGHT) / 2;
    axis.low = step * floor(axis.low / step);
    axis.high = step * ceil(axis.high / step);
    return axis;
}

/* Continues a path along the tops of the bins. */
static void add_steps(struct plot *plot, const double *heights, bool backwards)
{
    const struct budget *budget = plot->budget;
    for (uint32_t i = 0; i < budget->bins; i++) {
        uint32_t bin = backwards ? budget->bins - 1 - i : i;
        text_format(&plot->svg, "V%.2fH%.2f", svg_y(&plot->figure, heights[bin]),
                    svg_x(&plot->figure, budget->edges[backwards ? bin : bin + 1]));
    }
}

static void add_stack(struct plot *plot, double sign)
{
    const struct budget *budget = plot->budget;
    memset(plot->above, 0, budget->bins * sizeof *plot->above);
    for (size_t i = 0; i < budget->parts.list.count; i++) {
        bool shows = false;
        for (uint32_t bin = 0; bin < budget->bins; bin++) {
            plot->below[bin] = plot->above[bin];
            plot->above[bin] += on_stack(budget->parts.list.items[i].values[bin], sign);
            shows = shows || plot->above[bin] != plot->below[bin];
        }
        if (!shows)
            continue;
        text_format(&plot->svg, "<path fill=\"#%06x\" d=\"M0 %.2f", color_of_part(&budget->parts, i),
                    svg_y(&plot->figure, plot->below[0]));
        add_steps(plot, plot->above, false);
        add_steps(plot, plot->below, true);
        text_add(&plot->svg, "Z\"/>\n");
    }
}

static void add_total(struct plot *plot)
{
    text_format(&plot->svg, "<path d=\"M0 %.2fH%d\" stroke=\"#888\"/>\n", svg_y(&plot->figure, 0),
                PLOT_WIDTH);
    text_format(&plot->svg, "<path fill=\"none\" stroke=\"#%06x\" d=\"M0 %.2f", COLOR_TOTAL,
                svg_y(&plot->figure, plot->budget->parts.total[0]));
    add_steps(plot, plot->budget->parts.total, false);
    text_add(&plot->svg, "\"/>\n");
}

/* Says what the plot is a mean of, and what it leaves out. */
static void write_subtitle(const struct budget *budget, struct text_buffer *subtitle)
{
    const struct view_query *view = &budget->view;
    const struct filter_query *filter = &budget->context->request->filter;
    const double *over = budget->over;
    text_format(subtitle, budget->axis->is_phi ? "Mean over %s%g < η < %s%g" : "Mean over %s%g° < φ < %s%g°",
                svg_sign(over[0]), fabs(over[0]), svg_sign(over[1]), fabs(over[1]));
    const double *origin = view->origin.numbers, *range = view->range.numbers,
                 *within = filter->within.numbers;
    if (view->origin.given)
        text_format(subtitle, "; from (%s%g, %s%g, %s%g) mm", svg_sign(origin[0]), fabs(origin[0]),
                    svg_sign(origin[1]), fabs(origin[1]), svg_sign(origin[2]), fabs(origin[2]));
    if (view->range.given)
        text_format(subtitle, "; %s%g to %g mm along each ray", svg_sign(range[0]), fabs(range[0]), range[1]);
    if (filter->within.given && isfinite(within[0]))
        text_format(subtitle, "; r < %g mm", within[0]);
    if (filter->within.given && isfinite(within[1]))
        text_format(subtitle, "; |z| < %g mm", within[1]);
    const struct query_value *notable[] = {&filter->minus, &filter->exclude, &filter->only,
                                           &filter->hide,  &filter->show,    &budget->overlap};
    for (size_t i = 0; i < COUNT(notable); i++)
        if (notable[i]->given)
            text_format(subtitle, "; %s %s", notable[i]->key, notable[i]->text);
}

static bool is_empty(const struct parts *parts, size_t index)
{
    for (size_t bin = 0; bin < parts->columns; bin++)
        if (parts->list.items[index].values[bin] != 0)
            return false;
    return true;
}

/* A rest is called by what it holds. NULL when out of memory. */
static const char *legend_name(const struct parts *parts, size_t index)
{
    const struct part *part = &parts->list.items[index];
    bool of_materials = parts->split == PARTS_BY_MATERIAL;
    char name[256];
    if (!part->is_rest)
        return part->name;
    if (parts->merged && index + 1 == parts->list.count)
        snprintf(name, sizeof name, "%zu other %s%s", parts->merged, of_materials ? "material" : "volume",
                 parts->merged == 1 ? "" : "s");
    else if (parts->query.group.given)
        return of_materials ? "Other materials" : "Other volumes";
    else
        snprintf(name, sizeof name, "Rest of %.*s", (int)names_stem_length(part->name), part->name);
    return arena_string(&parts->filter->arena, name);
}

/* From the top of the stack down. An empty rest is left out, and so is a part that did not change. */
static bool fill_legend(const struct budget *budget, struct legend_entry *legend, size_t *count)
{
    const struct parts *parts = &budget->parts;
    bool is_difference = budget->context->request->filter.minus.given;
    if (is_difference)
        legend[(*count)++] = (struct legend_entry){"Net change", COLOR_TOTAL, .is_line = true};
    for (size_t i = parts->list.count; i-- > 0;) {
        if ((is_difference || parts->list.items[i].is_rest) && is_empty(parts, i))
            continue;
        const char *name = legend_name(parts, i);
        if (!name)
            return false;
        legend[(*count)++] = (struct legend_entry){.name = name, .color = color_of_part(parts, i)};
    }
    return true;
}

bool budget_plot(const struct budget *budget, struct error *err)
{
    struct request_context *context = budget->context;
    struct arena *arena = &context->filter.arena;
    struct legend_entry *legend = arena_take(arena, budget->parts.list.count + 1, sizeof *legend);
    double *edges = arena_take(arena, budget->bins, 2 * sizeof *edges);
    struct text_buffer subtitle = {0};
    write_subtitle(budget, &subtitle);
    size_t legend_count = 0;
    if (!legend || !edges || subtitle.failed || !fill_legend(budget, legend, &legend_count)) {
        free(subtitle.bytes.items);
        return error_no_memory(err);
    }
    const struct filter_side *side = context->filter.leading;
    const char *name = side->model->volumes.items[side->selection.volume].name;
    char title[160];
    snprintf(title, sizeof title, "%s of %.*s",
             context->request->filter.minus.given ? "Change in the budget" : "Material budget",
             (int)names_stem_length(name), name);
    struct plot plot = {.budget = budget, .below = edges, .above = edges + budget->bins};
    plot.figure = (struct figure){
        .title = budget->query.title.given ? budget->query.title.text : title,
        .subtitle = subtitle.bytes.items,
        .width = PLOT_WIDTH,
        .height = PLOT_HEIGHT,
        .x = {budget->axis->label, budget->span[0], budget->span[1], budget->axis->in_degrees},
        .y = value_axis(budget),
        .legend = legend,
        .warnings = context->response->warnings.items,
        .warning_count = context->response->warnings.count,
        .legend_count = legend_count,
    };
    svg_begin(&plot.svg, &plot.figure);
    add_stack(&plot, 1);
    add_stack(&plot, -1);
    add_total(&plot);
    svg_end(&plot.svg, &plot.figure);
    free(subtitle.bytes.items);
    return output_text(context->response, SVG_CONTENT_TYPE, &plot.svg, err);
}
