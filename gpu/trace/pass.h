/* Everything that one launch needs, passed by value. Its pointers lead to the back end's own memory. */
#pragma once

#include "gpu/job.h"
#include "gpu/trace/data.h"

/* A tile is the pixels of one warp. Tiles are numbered row by row. */
enum { TILE_WIDTH = 8, TILE_HEIGHT = 4, TILE_PIXELS = TILE_WIDTH * TILE_HEIGHT };
#define WHOLE_TILE UINT32_MAX

/* Why a job's walks should end early. Its results are then not used. */
enum halt { HALT_NONE, HALT_CANCELLED, HALT_OVERRUN };

struct pass {
    struct scene_view scene;
    uint32_t top;        /* the record of the volume that is rendered */
    uint32_t trunk_bulk; /* a team shares out the volumes of less bulk; never more than the top's */
    bool filtered; /* some materials weigh nothing, so it pays to look for daughters that change nothing */
    const float *weights32;
    const double *weights64;
    const uint16_t *tags; /* may be NULL */
    uint32_t *halt;       /* an enum halt, which the host and the walks both read and write */

    struct camera camera;
    struct vec3 middle; /* rays start where they come closest to this */
    double radius;      /* the volume lies within this of the middle */
    double within_r, within_z;
    double nudge; /* see sightline_nudge() */
    uint32_t tiles_across, tiles_down;

    /* An image. */
    enum measure measure;
    uint32_t samples;
    bool precise;  /* single precision is not tried */
    bool splits;   /* a tile whose rays scatter is given up, to be traced ray by ray */
    bool subtract; /* from the values that are there */
    float *values; /* from row `first_row` */
    uint32_t first_row;
    uint64_t *worst_overlap; /* its length as a float in the upper half; then the ray's number */

    /* A tally; its tiles run through one bin after another. */
    uint64_t *cells; /* sums in fixed point, which do not depend on the order of the additions */
    double cell_scale;
    uint32_t bins, parts;
    enum tally_split split;
    bool bins_along_b;
};

/* What is shorter is no step of a ray. */
HOST_DEVICE double pass_least_step(const struct pass *pass)
{
    return 10 * pass->nudge;
}

HOST_DEVICE size_t pass_tiles(const struct pass *pass)
{
    return (size_t)pass->tiles_across * pass->tiles_down * (pass->bins ? pass->bins : 1);
}
