/* A grid of two axes as a PNG, or as an SVG figure with a colour bar. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/encode/color_bar.h"
#include "api/encode/output.h"
#include "api/encode/picture.h"
#include "api/endpoints/grid.h"
#include "gpu/tone.h"

enum { FIGURE_SIDE = 900, LEAST_SIDE = 300, MOST_HEIGHT = 700 }; /* px */

struct painting {
    struct tone tone;
    enum colormap colormap;
    struct text_buffer png;
};

static bool is_log(const struct grid_query *query)
{
    return query->scale.given && strcmp(query->scale.text, "log") == 0;
}

bool grid_check_picture(const struct grid *grid, struct error *err)
{
    const struct grid_query *query = &grid->query;
    const char *reason = "applies only to format=png or svg";
    if (query->format.choice != GRID_SVG && !query_refuse(&query->title, "applies only to format=svg", err))
        return false;
    if (query->format.choice == GRID_NPY)
        return query_refuse(&query->scale, reason, err) && query_refuse(&query->limits, reason, err) &&
               query_refuse(&query->colormap, reason, err);
    if (grid->axis_count != 2)
        return error_set(err, ERROR_PARAMETER, "format=%s needs two axes, not %zu", query->format.text,
                         grid->axis_count);
    return !is_log(query) || !query->limits.given || query->limits.numbers[0] > 0 ||
           error_set(err, ERROR_PARAMETER, "limits must be above 0 with scale=log");
}

static bool describe_tone(const struct painting *painting, struct response *response, struct error *err)
{
    const struct tone *tone = &painting->tone;
    return output_header(response, "X-Xray-Scale", err, "%s", tone->scale == TONE_LOG ? "log" : "linear") &&
           output_numbers(response, "X-Xray-Limits", (const double[]){tone->low, tone->high}, 2, err) &&
           output_header(response, "X-Xray-Colormap", err, "%s", colormap_names[painting->colormap]);
}

/* The first axis runs rightwards and the second upwards. */
static bool paint(const struct grid *grid, const struct request_context *context, struct painting *painting,
                  struct error *err)
{
    size_t width = grid->job.bins[grid->order[0]], height = grid->job.bins[grid->order[1]];
    float *values = malloc(width * height * (sizeof(float) + 1));
    if (!values)
        return error_no_memory(err);
    for (size_t row = 0; row < height; row++)
        for (size_t column = 0; column < width; column++)
            values[row * width + column] = (float)grid->values[column * height + height - 1 - row];
    tone_apply(&painting->tone, false, values, width * height, values + width * height);
    uint32_t palette[PALETTE_COLORS];
    for (int level = 0; level < PALETTE_COLORS; level++)
        palette[level] = colormap_at(painting->colormap, level / (PALETTE_COLORS - 1.0));
    struct response *response = context->response;
    bool ok = describe_tone(painting, response, err);
    struct picture picture = {.kind = PICTURE_PALETTE,
                              .width = (uint32_t)width,
                              .height = (uint32_t)height,
                              .pixels = values + width * height,
                              .palette = palette,
                              .notes = response->headers.items,
                              .note_count = response->headers.count};
    if (ok)
        picture_write_png(&painting->png, &picture, context->threads);
    free(values);
    return ok;
}

static struct svg_axis axis_of(const struct grid *grid, size_t i, char *label, size_t size)
{
    bool is_phi = grid_axis_is_phi(grid, i);
    snprintf(label, size, "%s (%s)", is_phi ? "φ" : grid_axis_name(grid, i), is_phi ? "degrees" : "mm");
    return (struct svg_axis){.label = label,
                             .low = grid->job.low[grid->order[i]],
                             .high = grid->job.high[grid->order[i]],
                             .in_degrees = is_phi};
}

static bool write_svg(const struct grid *grid, const struct request_context *context,
                      const struct painting *painting, struct error *err)
{
    const struct filter_side *side = &context->filter.sides[0];
    const char *name = side->model->volumes.items[side->selection.volume].name;
    char labels[GRID_AXES][24], title[128], subtitle[200];
    struct svg_axis over = axis_of(grid, 2, labels[2], sizeof labels[2]);
    snprintf(title, sizeof title, "%.*s", (int)names_stem_length(name), name);
    snprintf(subtitle, sizeof subtitle, "The mean in each of %u × %u cells, over %s from %s%g to %s%g",
             grid->job.bins[grid->order[0]], grid->job.bins[grid->order[1]], over.label, svg_sign(over.low),
             fabs(over.low), svg_sign(over.high), fabs(over.high));
    struct figure figure = {.title = grid->query.title.given ? grid->query.title.text : title,
                            .subtitle = subtitle,
                            .x = axis_of(grid, 0, labels[0], sizeof labels[0]),
                            .y = axis_of(grid, 1, labels[1], sizeof labels[1]),
                            .aside = COLOR_BAR_ROOM};
    double aspect = figure.x.in_degrees || figure.y.in_degrees
                        ? 0.6
                        : (figure.y.high - figure.y.low) / (figure.x.high - figure.x.low);
    figure.height = round(max_of(LEAST_SIDE, min_of(MOST_HEIGHT, FIGURE_SIDE * aspect)));
    figure.width = round(max_of(LEAST_SIDE, min_of(FIGURE_SIDE, figure.height / aspect)));
    struct text_buffer svg = {0};
    svg_begin(&svg, &figure);
    svg_add_picture(&svg, &figure, &painting->png);
    color_bar_add(&svg, &figure, &painting->tone, painting->colormap, grid->quantity->label);
    svg_end(&svg, &figure);
    return output_text(context->response, SVG_CONTENT_TYPE, &svg, err);
}

bool grid_output_picture(const struct grid *grid, const struct request_context *context, struct error *err)
{
    const struct grid_query *query = &grid->query;
    struct painting painting = {
        .tone = {.bits = 8,
                 .scale = is_log(query)        ? TONE_LOG
                          : query->scale.given ? TONE_LINEAR
                                               : TONE_AUTOMATIC,
                 .has_limits = query->limits.given,
                 .low = query->limits.numbers[0],
                 .high = query->limits.numbers[1]},
        .colormap = query->colormap.given ? query->colormap.choice : COLORMAP_VIRIDIS,
    };
    bool ok =
        paint(grid, context, &painting, err) &&
        (query->format.choice == GRID_SVG ? write_svg(grid, context, &painting, err)
                                          : output_text(context->response, "image/png", &painting.png, err));
    free(painting.png.bytes.items);
    struct text_buffer colors = {0};
    for (int i = 0; ok && i < COLORMAP_STOPS; i++)
        text_format(&colors, "%s#%06x", i ? "," : "",
                    colormap_at(painting.colormap, i / (COLORMAP_STOPS - 1.0)));
    return ok && output_header_text(context->response, "X-Xray-Colors", &colors, err);
}
