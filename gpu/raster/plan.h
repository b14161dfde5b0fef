/* Decides whether the rasteriser or the walk traces a pass, and cuts the pass into regions. */
#pragma once

#include "gpu/backend.h"
#include "gpu/raster/region.h"

/* More words of a tally than this are left to the walk. */
enum { RASTER_MAX_TALLY_WORDS = 1 << 21 };
enum { RASTER_MAX_HEIGHT = 256 }; /* of a draw graph */
/* A region that meets more instances than this for each of its rays is left to the walk, which has a limit.
 */
enum { RASTER_MAX_INSTANCES_PER_RAY = 4096, RASTER_SPARE_INSTANCES = 1 << 25 };

struct raster_plan {
    struct region grid; /* all the rays, without buffers */
    uint32_t columns, rows;
    uint32_t column_unit, row_unit; /* a region is whole tiles of an image */
    bool b_is_angle;
    uint32_t height;     /* of the draw graph */
    double heaviest_ray; /* a power of two that no ray's sum exceeds */
};

/* False if the walk must trace the pass, or would be quicker on this back end. */
bool raster_plan(const struct engine *engine, const struct host_pass *layer, struct raster_plan *plan);

/* The regions of a plan, row by row. */
struct region_layout {
    uint32_t width, height; /* of all but the last in each direction */
    uint32_t across, down;
};

/* Of rows `first_row` to before `end_row` of the grid, in nearly square regions of about `rays` at most. A
 * region is never less than one tile. */
struct region_layout raster_layout(const struct raster_plan *plan, uint32_t first_row, uint32_t end_row,
                                   size_t rays);
struct region raster_region(const struct raster_plan *plan, const struct region_layout *layout,
                            uint32_t first_row, uint32_t end_row, size_t number);

/* A tally for a back end to draw. */
struct raster_tally {
    const struct raster_plan *plan;
    const struct host_pass *layer;
    uint64_t *words; /* tally_bin_words() for each bin, zeroed */
    struct stake_board board;
    bool gave_up;
};

/* Turns a tally's sums into means, and the mean stake of each bin. False if rounding may have moved a bin by
 * more than its share, so that the walk must trace it in double precision. */
bool raster_tally_finish(const struct raster_plan *plan, const struct pass *pass, const uint64_t *words,
                         double *means, double *stakes);
