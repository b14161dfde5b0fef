/* Everything that one launch needs, passed by value: where its rays come from, what they go through, which
 * overlap rule holds, and what comes out. Its pointers lead to the back end's own memory. */
#pragma once

#include "gpu/job.h"
#include "gpu/trace/data.h"

/* A tile is the pixels of one warp. Tiles are numbered row by row. */
enum { TILE_WIDTH = 8, TILE_HEIGHT = 4, TILE_PIXELS = TILE_WIDTH * TILE_HEIGHT };
#define WHOLE_TILE UINT32_MAX

/* Why a job's walks should end early. Its results are then not used. */
enum halt { HALT_NONE, HALT_CANCELLED, HALT_OVERRUN };

enum source_kind {
    SOURCE_PIXELS, /* samples x samples rays through each pixel of the camera */
    SOURCE_BINS,   /* a staggered image of each bin of the window; tiles run through one bin after another */
};

struct ray_source {
    enum source_kind kind;
    struct camera camera;
    uint32_t tiles_across, tiles_down;
    uint32_t samples;
    uint32_t bins; /* 1 for pixels */
    bool bins_along_b;
};

struct image_output {
    enum measure measure;
    bool subtract; /* from the values that are there */
    float *values; /* from row `first_row` */
    uint32_t first_row;
};

/* Each bin has a cell for each part, and then one for the sum of its crossings' stakes (gpu/trace/tally.h).
 */
struct tally_output {
    uint64_t *cells;
    double scale, stake_scale; /* a cell's units in one of the amount, and of the stake */
    uint32_t parts;
    enum tally_split split;
    bool wide; /* a cell has a second word, for the fraction of a unit */
};

#define TALLY_FRACTIONS 18446744073709551616.0 /* in a unit: 2^64 */

enum output_kind { OUTPUT_IMAGE, OUTPUT_TALLY };

/* The rays with most at stake by the estimates of stake.h: for each group of volumes, the greatest stake of a
 * crossing, as a float, above its pass_ray_number(). */
enum { STAKE_GROUP_BITS = 5, STAKE_GROUPS = 1 << STAKE_GROUP_BITS };

struct stake_board {
    uint64_t best[STAKE_GROUPS];
};

struct output {
    enum output_kind kind;
    struct image_output image;
    struct tally_output tally;
    struct stake_board *board;
};

/* A stretch of a ray in which Geant4's rule may differ from the default. */
struct window {
    float lo, hi;
};

enum { MAX_WINDOWS = 14 }; /* with more, those of a million rays would not fit in a workspace */

/* Of one ray: in order, and apart. */
struct windows {
    double found; /* the navigator's sum over them */
    float noise;  /* what rounding may have done to the ray's sum by the default rule */
    uint32_t count;
    struct window items[MAX_WINDOWS + 1];
};

#define PASS_LEAST_OVERLAP 1e-4     /* mm; less is not reported */
#define PASS_FURTHEST_OVERHANG 1e27 /* mm; beyond every volume, and well short of the tracer's FAR */
enum { PASS_MAX_MEANS = 1 << 17 };

struct pass {
    struct ray_source source;
    enum overlap_rule overlap;
    struct output output;

    /* The selection. */
    struct scene_view scene;
    uint32_t top;  /* the record of the volume that is rendered */
    bool filtered; /* some materials weigh nothing, so it pays to look for daughters that change nothing */
    const float *weights32;
    const double *weights64;
    /* For each tag index, the mean weight of a volume with all that it holds: see crossing_stake(). NULL if
     * volumes are to be judged by their own materials. */
    const float *mean_weights;
    const uint16_t *tags; /* NULL if no volume has one */
    uint16_t shown;       /* as in the selection */
    struct vec3 middle;   /* rays start where they come closest to this */
    double radius;        /* the volume lies within this of the middle */
    double within_r, within_z;
    double nudge; /* see world_ray_nudge() */

    /* How it is traced. */
    bool precise; /* single precision is not tried */
    bool splits;  /* a tile whose rays diverge is given up, to be traced ray by ray */
    /* Every member of a team walks the volumes of at least this log_size, the shared top of the tree, and
     * they divide the subtrees below it. Never more than the top volume's. */
    uint32_t shared_log_size;
    uint32_t *halt; /* an enum halt, which the host and the walks both read and write */
};

/* What is shorter is no step of a ray. */
HOST_DEVICE double pass_least_step(const struct pass *pass)
{
    return 10 * pass->nudge;
}

/* Whether a pixel's value is one ray's sum, so that it can be corrected over its windows where it stands. */
HOST_DEVICE bool pass_is_correctable(const struct pass *pass)
{
    return pass->output.image.measure == MEASURE_SUM && pass->source.samples == 1 &&
           !pass->output.image.subtract;
}

HOST_DEVICE size_t pass_tiles(const struct pass *pass)
{
    return (size_t)pass->source.tiles_across * pass->source.tiles_down * pass->source.bins;
}

/* An image has only bin 0. */
HOST_DEVICE uint32_t pass_ray_number(const struct pass *pass, uint32_t bin, uint32_t column, uint32_t row)
{
    return (bin * pass->source.camera.height + row) * pass->source.camera.width + column;
}

/* Where a tally's cell starts, in words. */
HOST_DEVICE size_t pass_cell(const struct pass *pass, uint32_t bin, uint32_t column)
{
    return ((size_t)bin * (pass->output.tally.parts + 1) + column) << pass->output.tally.wide;
}

/* The words of a tally. */
HOST_DEVICE size_t pass_cells(const struct pass *pass)
{
    return pass_cell(pass, pass->source.bins, 0);
}
