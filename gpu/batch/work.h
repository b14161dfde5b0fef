/* What a batch kernel is given beside its pass: where the lines come from and what becomes of their
 * crossings. The work is cut into units, each for one warp or one task. Its pointers lead to the back end's
 * own memory. */
#pragma once

#include "gpu/trace/pass.h"

enum {
    BATCH_LANES = 32,        /* the most lines that a unit traces side by side */
    BATCH_CHANNELS = 4,      /* sums that one walk can make */
    BATCH_CELL_SAMPLES = 16, /* lines of each cell in one unit */
};

#define BATCH_RANGE 0x1p61 /* a part, in fixed point, that has all of its lines' length */
#define BATCH_NOISE 1e-13  /* of that range: what rounding leaves of a mother that its daughters fill */

enum batch_source {
    BATCH_LINES,   /* a unit is `width` items, each a struct batch_line with a row of results */
    BATCH_HELICES, /* a unit is a struct batch_helix, whose chords fill the lanes; it has one row */
    BATCH_CELLS,   /* a unit is a tile of the grid and a run of samples; each lane is a cell and has a row */
    BATCH_SHEETS,  /* a unit is a struct batch_tile; the tiles of one sheet share a row */
};

enum batch_output {
    BATCH_SUMS,  /* `columns` floats in a row; the first is NAN if the row needs double precision */
    BATCH_PARTS, /* `columns` sums in fixed point, split as the pass's tally says. Double precision only */
    BATCH_BOUNDARIES, /* a struct batch_boundaries. Double precision only */
};

struct batch_line {
    struct vec3 p, d;
    double length;
};

/* The arc from `from` to `from + chords * step` of the helix that leaves p along d. */
struct batch_helix {
    struct vec3 p, d;
    double turn; /* radians about z for a mm of arc */
    double from, step;
    uint32_t chords; /* a multiple of BATCH_LANES */
};

/* Along x, y and z, or r, phi (in radians) and z. */
struct batch_grid {
    bool cylindrical;
    double low[3], size[3]; /* the first edge, and a cell's size */
    uint32_t cells[3];
    uint32_t tile_bits[3], tiles[3]; /* a tile has 2^bits cells along each axis, BATCH_LANES in all */
    uint32_t samples;                /* lines in each cell: a multiple of 2 if cylindrical, else of 4 */
};

/* Parallel lines that fill a box evenly. They start on a jittered grid in its low face along `axis`, and one
 * that leaves by a side comes back by the opposite side. */
struct batch_sheet {
    struct bounds box;
    double slopes[2]; /* along the next two axes, in shares of the box; at most 1 in size */
    uint64_t seed;
    uint32_t axis, tiles_across, tiles_down;
};

struct batch_tile {
    uint32_t sheet, tile;
};

/* Where a row enters or leaves a volume. */
struct batch_boundary {
    double t;
    uint32_t row;
    uint32_t code; /* as below */
};

/* The record stands in the upper bits of a boundary's code. */
enum { BOUNDARY_DEPTH = 63, BOUNDARY_ENTERS = 64, BOUNDARY_COUNTS = 128, BOUNDARY_RECORD_SHIFT = 8 };

/* The boundaries follow it, in no order. */
struct batch_boundaries {
    uint64_t count; /* more than the work's capacity if some were lost */
    uint64_t unused;
};

struct batch_work {
    enum batch_source source;
    enum batch_output output;
    uint32_t width, columns;
    struct batch_grid grid;

    /* Of one launch. */
    uint32_t units, item_count;
    uint32_t first_unit; /* a grid's units need no items, which are then their numbers as uint32_t */
    uint32_t capacity;   /* for boundaries */
    const void *items;
    /* For sums, a quad of the kernel's precision for each material, after one of zeros: the pass's weight of
     * a material is its place here. For sheets, the sheets. */
    const void *table;
    void *results; /* zeroed */
};

HOST_DEVICE uint32_t batch_grid_runs(const struct batch_grid *grid)
{
    return (grid->samples + BATCH_CELL_SAMPLES - 1) / BATCH_CELL_SAMPLES;
}

struct batch_cell {
    uint32_t at[3];
    bool exists;
};

HOST_DEVICE struct batch_cell batch_grid_cell(const struct batch_grid *grid, uint32_t tile, uint32_t lane)
{
    struct batch_cell cell = {{0, 0, 0}, true};
    for (int axis = 0; axis < 3; axis++) {
        uint32_t bits = grid->tile_bits[axis];
        cell.at[axis] = (tile % grid->tiles[axis]) << bits | (lane & ((1U << bits) - 1));
        cell.exists = cell.exists && cell.at[axis] < grid->cells[axis];
        tile /= grid->tiles[axis];
        lane >>= bits;
    }
    return cell;
}

/* The length that BATCH_RANGE stands for in a line's parts. */
HOST_DEVICE double batch_line_range(const struct batch_line *line, const struct pass *pass)
{
    return max_of(min_of(line->length, 2 * pass->radius), 1e-100);
}

/* A point of a helix, `arc` mm from p. */
HOST_DEVICE struct vec3 batch_helix_point(const struct batch_helix *helix, double arc)
{
    double half = helix->turn * arc / 2, sine = sin(half), cosine = cos(half);
    double chord = half != 0 ? arc * (sine / half) : arc;
    struct vec3 way = {chord * (helix->d.x * cosine - helix->d.y * sine),
                       chord * (helix->d.x * sine + helix->d.y * cosine), arc * helix->d.z};
    return vec3_add(helix->p, way);
}
