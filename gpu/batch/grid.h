/* The mean weight in each cell of a Cartesian or cylindrical grid, from oblique lines through the cell. */
#pragma once

#include "gpu/engine.h"

#define GRID_MAX_LINES 1e11 /* cells times samples */

/* The axes are x, y and z, or r, phi (in degrees) and z. */
struct grid_job {
    struct selection selection;
    bool cylindrical;
    double low[3], high[3]; /* the outer edges */
    uint32_t bins[3];
    size_t strides[3]; /* of the values */
    double samples;    /* the least lines in each cell; 0 for as many as suit the back end */
    struct progress progress;
};

struct grid_result {
    double samples; /* that were used */
    struct timing timing;
};

/* `values` starts zeroed. */
bool grid_trace(struct engine *engine, const struct grid_job *job, double *values, struct grid_result *result,
                struct error *err);
