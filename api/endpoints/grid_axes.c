/* The axes of a grid: their names, edges and cells. */
#include <stdio.h>
#include <string.h>

#include "api/encode/output.h"
#include "api/endpoints/grid.h"
#include "gpu/batch/extent.h"

enum { MOST_BINS = 1000000, PICTURE_BINS = 600, VOXEL_BINS = 64, PHI_BINS = 360, MOST_PHI = 360 };

#define FINEST_CELL 1e-10 /* of its distance from the origin */

static const char *const axis_names[2][GRID_AXES] = {{"x", "y", "z"}, {"r", "phi", "z"}};

const char *grid_axis_name(const struct grid *grid, size_t i)
{
    return axis_names[grid->job.cylindrical][grid->order[i]];
}

bool grid_axis_is_phi(const struct grid *grid, size_t i)
{
    return grid->job.cylindrical && grid->order[i] == 1;
}

static bool match_axes(struct grid *grid, bool cylindrical)
{
    bool named[GRID_AXES] = {false};
    const char *const *names = axis_names[cylindrical];
    grid->job.cylindrical = cylindrical;
    grid->axis_count = 0;
    for (const char *text = grid->query.axes.text;; text++) {
        size_t length = strcspn(text, ",");
        int axis = 0;
        while (axis < GRID_AXES && (strlen(names[axis]) != length || memcmp(names[axis], text, length) != 0))
            axis++;
        if (axis == GRID_AXES || named[axis])
            return false;
        named[axis] = true;
        grid->order[grid->axis_count++] = axis;
        text += length;
        if (!*text)
            break;
    }
    for (int axis = 0, count = (int)grid->axis_count; axis < GRID_AXES; axis++)
        if (!named[axis])
            grid->order[count++] = axis;
    return true;
}

/* How many numbers a list has depends on the axes, so its rule is made here. */
static bool read_list(const struct query_value *given, struct query_rule rule, double *numbers, size_t count,
                      struct error *err)
{
    size_t commas = 0;
    for (const char *c = given->text; *c; c++)
        commas += *c == ',';
    if (commas + 1 != count)
        return error_set(err, ERROR_PARAMETER, "%s must be %zu number%s, %s, not \"%.100s\"", given->key,
                         count, count == 1 ? "" : "s",
                         rule.kind == VALUE_INTEGER ? "one for each axis"
                         : *given->key == 's'       ? "low and high for each axis"
                                                    : "low and high for each axis that is left out",
                         given->text);
    size_t group = rule.kind == VALUE_INTERVALS ? 2 : 1;
    rule.key = given->key;
    const struct query_rule rules[] = {rule, {0}};
    const char *text = given->text;
    for (size_t i = 0; i < count; i += group) {
        size_t length = strcspn(text, ",");
        length += group == 2 ? 1 + strcspn(text + length + 1, ",") : 0;
        char item[256];
        if (snprintf(item, sizeof item, "%.*s", (int)length, text) >= (int)sizeof item)
            return error_set(err, ERROR_PARAMETER, "a number of %s has too many digits", given->key);
        struct query_value value = {0};
        const struct query_group groups[] = {{rules, &value}, {0}};
        if (!query_parse("grid", &(struct parameter){given->key, item}, 1, groups, err))
            return false;
        memcpy(numbers + i, value.numbers, group * sizeof *numbers);
        text += length + (text[length] == ',');
    }
    return true;
}

/* Of the axes from `first` to `end` in the order. */
static bool read_edges(struct grid *grid, const struct query_value *value, size_t first, size_t end,
                       struct error *err)
{
    double edges[2 * GRID_AXES] = {0};
    if (!value->given)
        return true;
    if (first == end)
        return query_refuse(value, "applies only where an axis is left out", err);
    if (!read_list(value, (struct query_rule){.kind = VALUE_INTERVALS, .form = "low,high"}, edges,
                   2 * (end - first), err))
        return false;
    for (size_t i = first; i < end; i++) {
        int axis = grid->order[i];
        double low = grid->job.low[axis] = edges[2 * (i - first)];
        double high = grid->job.high[axis] = edges[2 * (i - first) + 1];
        if (grid->job.cylindrical && axis == 0 && low < 0)
            return error_set(err, ERROR_PARAMETER, "%s must not have a negative r", value->key);
        if (grid_axis_is_phi(grid, i) && (low < -MOST_PHI || high > MOST_PHI || high - low > 360))
            return error_set(err, ERROR_PARAMETER, "%s must keep phi within ±%d degrees, and within one turn",
                             value->key, MOST_PHI);
    }
    return true;
}

static bool check_cells(const struct grid *grid, size_t max_cells, struct error *err)
{
    double cells = (double)grid->job.bins[0] * grid->job.bins[1] * grid->job.bins[2];
    return cells <= (double)max_cells ||
           error_set(err, ERROR_TOO_LARGE, "%.0f cells are more than the limit of %zu (--max-pixels)", cells,
                     max_cells);
}

bool grid_parse_axes(struct grid *grid, size_t max_cells, struct error *err)
{
    const struct grid_query *query = &grid->query;
    if (!match_axes(grid, false) && !match_axes(grid, true))
        return error_set(err, ERROR_PARAMETER,
                         "axes must be some of x, y and z, or of r, phi and z, each once, not \"%.100s\"",
                         query->axes.text);
    double bins[GRID_AXES] = {1, 1, 1};
    struct query_rule rule = {.kind = VALUE_INTEGER, .min = 1, .max = MOST_BINS, .is_size = true};
    if (query->bins.given && !read_list(&query->bins, rule, bins, grid->axis_count, err))
        return false;
    for (size_t i = 0; i < GRID_AXES; i++)
        grid->job.bins[grid->order[i]] = (uint32_t)bins[i];
    return read_edges(grid, &query->span, 0, grid->axis_count, err) &&
           read_edges(grid, &query->over, grid->axis_count, GRID_AXES, err) &&
           check_cells(grid, max_cells, err);
}

static void fit_edges(struct grid_job *job, int axis, struct bounds box, double radius)
{
    bool is_round = job->cylindrical && axis < 2;
    job->low[axis] = !is_round ? vec3_axis(box.min, axis) : axis == 0 ? 0 : -180;
    job->high[axis] = !is_round ? vec3_axis(box.max, axis) : axis == 0 ? radius : 180;
}

/* Square cells where two axes are lengths. */
static void choose_bins(struct grid *grid, size_t max_cells)
{
    struct grid_job *job = &grid->job;
    double longest = 0,
           most = min_of(PICTURE_BINS, floor(pow((double)max_cells, 1.0 / (double)grid->axis_count)));
    for (size_t i = 0; i < grid->axis_count; i++)
        if (!grid_axis_is_phi(grid, i))
            longest = max_of(longest, job->high[grid->order[i]] - job->low[grid->order[i]]);
    for (size_t i = 0; i < grid->axis_count; i++) {
        int axis = grid->order[i];
        double bins = grid->axis_count == GRID_AXES ? VOXEL_BINS
                      : grid_axis_is_phi(grid, i)
                          ? PHI_BINS
                          : round(most * (job->high[axis] - job->low[axis]) / longest);
        job->bins[axis] = (uint32_t)max_of(1, min_of(bins, most));
    }
}

bool grid_fit_axes(struct grid *grid, const struct request_context *context, struct error *err)
{
    const struct filter_side *side = &context->filter.sides[0];
    struct grid_job *job = &grid->job;
    struct extent extent = extent_of(side->geometry->scene, &side->selection);
    struct bounds content = {0}, whole = extent.box;
    bool is_empty = !(whole.min.x < whole.max.x && whole.min.y < whole.max.y && whole.min.z < whole.max.z);
    if ((!grid->query.span.given || is_empty) && !filter_content_bounds(&context->filter, &content, err))
        return false;
    for (size_t i = 0; i < GRID_AXES; i++) {
        bool asked = i < grid->axis_count;
        struct bounds box = asked || is_empty ? content : whole;
        double corner = hypot(max_of(-box.min.x, box.max.x), max_of(-box.min.y, box.max.y));
        if (!(asked ? grid->query.span.given : grid->query.over.given))
            fit_edges(job, grid->order[i], box, min_of(corner, extent.radius));
    }
    if (!grid->query.bins.given)
        choose_bins(grid, context->request->max_pixels);
    size_t stride = 1;
    for (size_t i = GRID_AXES; i-- > 0;) {
        int axis = grid->order[i];
        job->strides[axis] = stride;
        stride *= job->bins[axis];
        double size = (job->high[axis] - job->low[axis]) / job->bins[axis];
        if (!(size > FINEST_CELL * max_of(1, max_of(fabs(job->low[axis]), fabs(job->high[axis])))))
            return error_set(err, ERROR_PARAMETER,
                             "cells of %g along %s are too small to tell their edges apart", size,
                             grid_axis_name(grid, i));
    }
    return true;
}

bool grid_describe_axes(const struct grid *grid, struct response *response, struct error *err)
{
    double bins[GRID_AXES], edges[2 * GRID_AXES];
    for (size_t i = 0; i < GRID_AXES; i++) {
        bins[i] = grid->job.bins[grid->order[i]];
        edges[2 * i] = grid->job.low[grid->order[i]];
        edges[2 * i + 1] = grid->job.high[grid->order[i]];
    }
    size_t count = grid->axis_count;
    return output_header(response, "X-Xray-Axes", err, "%s", grid->query.axes.text) &&
           output_numbers(response, "X-Xray-Bins", bins, count, err) &&
           output_numbers(response, "X-Xray-Span", edges, 2 * count, err) &&
           (count == GRID_AXES ||
            output_numbers(response, "X-Xray-Over", edges + 2 * count, 2 * (GRID_AXES - count), err)) &&
           (count != 2 || (output_numbers(response, "X-Xray-Width", bins, 1, err) &&
                           output_numbers(response, "X-Xray-Height", bins + 1, 1, err) &&
                           output_numbers(response, "X-Xray-Window", edges, 4, err)));
}
