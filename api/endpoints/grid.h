/* The mean material in the cells of a grid: r-z maps, voxel phantoms and look-up tables. */
#pragma once

#include "api/endpoints/endpoint.h"
#include "gpu/batch/grid.h"

enum { GRID_AXES = 3 };
enum grid_format { GRID_NPY, GRID_PNG, GRID_SVG };

struct grid_query {
    struct query_value axes, bins, span, over, quantity, samples, format, scale, limits, colormap, title;
};

struct grid_quantity {
    const char *unit, *label;
    double factor; /* from a weight to the unit */
};

struct grid {
    struct grid_query query;
    const struct grid_quantity *quantity;
    size_t axis_count;
    int order[GRID_AXES]; /* the job's axes: those that were asked for, and then those left out */
    struct grid_job job;
    struct grid_result result;
    double *values; /* in the order of the .npy */
};

/* The i-th in `order`. */
const char *grid_axis_name(const struct grid *grid, size_t i);
bool grid_axis_is_phi(const struct grid *grid, size_t i);

/* Reads `axes`, `bins`, `span` and `over` into the job. */
bool grid_parse_axes(struct grid *grid, size_t max_cells, struct error *err);
/* Fills in what those left open, from the geometry. */
bool grid_fit_axes(struct grid *grid, const struct request_context *context, struct error *err);
bool grid_describe_axes(const struct grid *grid, struct response *response, struct error *err);

bool grid_check_picture(const struct grid *grid, struct error *err);
/* Encodes the PNG or the SVG. */
bool grid_output_picture(const struct grid *grid, const struct request_context *context, struct error *err);
