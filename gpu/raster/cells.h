/* A footprint, cut into the cells that lanes take: rows, or rectangles that are first asked about as beams.
 */
#pragma once

#include "gpu/raster/footprint.h"

/* The direction in which an instance's chords are likely to stay the same. */
enum grain { GRAIN_NONE, GRAIN_ROWS, GRAIN_COLUMNS };

/* A row of parallel rays is narrowed to the outline of the box, which is where three strips meet: one along
 * each of its edges. */
struct ALIGNED outline {
    struct ray_range columns, rows, gap; /* the gap is in rows or in blocks */
    int32_t cells;
    int32_t across; /* blocks or patches */
    union {
        struct {
            float x, y; /* the box's centre */
            float slopes[3], widths[3];
        } strips;
        struct {
            int32_t width, height;
            enum grain grain;
        } patch;
    };
};

/* The node's axis that one of the camera's runs along, or -1. */
TRACE int aligned_axis(const float *axis)
{
    const float none = 1e-7F;
    bool x = fabsf(axis[0]) > none, y = fabsf(axis[1]) > none, z = fabsf(axis[2]) > none;
    return x + y + z == 1 ? y + 2 * z : -1;
}

/* Most solids are prisms along their z axis, and many along another too. */
TRACE enum grain grain_of(const struct seen_box *box)
{
    int row = aligned_axis(box->axes[0]), column = aligned_axis(box->axes[1]);
    return row == 2 || (row >= 0 && column < 0)      ? GRAIN_ROWS
           : column == 2 || (column >= 0 && row < 0) ? GRAIN_COLUMNS
                                                     : GRAIN_NONE;
}

/* Whether an edge of the box lies along the rows or the columns. */
TRACE bool is_aligned(const struct seen_box *box)
{
    return aligned_axis(box->axes[0]) >= 0 || aligned_axis(box->axes[1]) >= 0;
}

/* Exact for the cells of a region, and quicker than a division of integers. */
TRACE int32_t quotient(int32_t number, int32_t by)
{
    return (int32_t)(((float)number + 0.5F) / (float)by);
}

TRACE int32_t fewer(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

TRACE void outline_in_blocks(struct outline *outline)
{
    int32_t gap_first = beams_in(outline->gap.first), gap_end = outline->gap.end / BEAM_SIDE;
    outline->gap.first = gap_first;
    outline->gap.end = gap_end > gap_first ? gap_end : gap_first;
    outline->across = beams_in(outline->columns.end) - outline->columns.first / BEAM_SIDE;
    outline->cells = outline->across * (beams_in(outline->rows.end) - outline->rows.first / BEAM_SIDE -
                                        (outline->gap.end - outline->gap.first));
}

/* The largest patch is a square of this side, or has as many rays. One warp may have to trace them all. */
TRACE int32_t patch_side(const struct draw_node *node)
{
    return MAX_PATCH_SIDE >> (node->cost > 255  ? 4
                              : node->cost > 64 ? 3
                              : node->cost > 8  ? 2
                              : node->cost > 1  ? 1
                                                : 0);
}

TRACE void outline_in_patches(struct outline *outline, enum grain grain, int32_t side)
{
    int32_t columns = outline->columns.end - outline->columns.first,
            rows = outline->rows.end - outline->rows.first;
    int32_t area = side * side;
    int32_t height = fewer(rows, grain == GRAIN_ROWS ? 1 : grain == GRAIN_COLUMNS ? area : side);
    outline->patch.width = fewer(columns, quotient(area, height));
    outline->patch.height = fewer(rows, quotient(area, outline->patch.width));
    outline->patch.grain = grain;
    outline->across = quotient(columns - 1, outline->patch.width) + 1;
    outline->cells = outline->across * (quotient(rows - 1, outline->patch.height) + 1);
}

TRACE void outline_in_rows(struct outline *outline, const struct region *region, const struct seen_box *box)
{
    outline->cells = outline->rows.end - outline->rows.first - (outline->gap.end - outline->gap.first);
    if (!region->parallel || outline->columns.end - outline->columns.first < 2)
        return;
    outline->strips.x = (float)((box->centre.x - region->a) * region->per_a);
    outline->strips.y = (float)((box->centre.y - region->b) * region->per_b);
    float per_a = (float)region->per_a, aspect = per_a * (float)region->step_b;
    const float *x = box->edges[0], *y = box->edges[1];
    UNROLLED
    for (int k = 0; k < 3; k++) {
        if (!(fabsf(y[k]) > 1e-3F * fabsf(x[k]) + 1e-20F))
            continue;
        float slope = x[k] / y[k];
        outline->strips.slopes[k] = slope * aspect;
        outline->strips.widths[k] =
            seen_extent(box, 1, -slope, 0) * per_a +
            4e-7F * (fabsf(outline->strips.x) + fabsf(slope * aspect * outline->strips.y));
    }
}

TRACE struct outline outline_of(const struct region *region, const struct draw_node *node,
                                const struct seen_box *box, const struct footprint *footprint,
                                enum cell_kind cells)
{
    struct outline outline = {footprint->columns,
                              footprint->rows,
                              footprint->gap,
                              0,
                              0,
                              {{0, 0, {0, 0, 0}, {INFINITY, INFINITY, INFINITY}}}};
    if (!(footprint->rays > 0))
        return outline;
    if (cells == CELL_ROW)
        outline_in_rows(&outline, region, box);
    else if (cells == CELL_BLOCK)
        outline_in_blocks(&outline);
    else
        outline_in_patches(&outline, grain_of(box), patch_side(node));
    return outline;
}

struct cell {
    struct ray_range columns, rows;
};

TRACE int32_t cell_rays(struct cell cell)
{
    int32_t width = cell.columns.end - cell.columns.first;
    return width > 0 ? width * (cell.rows.end - cell.rows.first) : 0;
}

TRACE struct cell outline_row(const struct outline *outline, int32_t number)
{
    int32_t row = outline->rows.first + number;
    row += row >= outline->gap.first ? outline->gap.end - outline->gap.first : 0;
    float low = (float)outline->columns.first, high = (float)outline->columns.end,
          rise = (float)row - outline->strips.y;
    UNROLLED
    for (int k = 0; k < 3; k++) {
        float middle = outline->strips.x + outline->strips.slopes[k] * rise;
        low = most(middle - outline->strips.widths[k], low);
        high = least(middle + outline->strips.widths[k], high);
    }
    struct cell cell = {ray_range_of(low, high, outline->columns.end), {row, row + 1}};
    return cell;
}

TRACE struct ray_range range_within(int32_t first, int32_t size, struct ray_range within)
{
    struct ray_range range = {first > within.first ? first : within.first, fewer(first + size, within.end)};
    return range;
}

TRACE struct cell outline_block(const struct outline *outline, int32_t number)
{
    int32_t down = quotient(number, outline->across), row = outline->rows.first / BEAM_SIDE + down;
    int32_t column = outline->columns.first / BEAM_SIDE + number - down * outline->across;
    row += row >= outline->gap.first ? outline->gap.end - outline->gap.first : 0;
    struct cell cell = {range_within(column * BEAM_SIDE, BEAM_SIDE, outline->columns),
                        range_within(row * BEAM_SIDE, BEAM_SIDE, outline->rows)};
    return cell;
}

TRACE struct cell outline_patch(const struct outline *outline, int32_t number)
{
    int32_t width = outline->patch.width, height = outline->patch.height,
            down = quotient(number, outline->across);
    struct cell cell = {range_within(outline->columns.first + (number - down * outline->across) * width,
                                     width, outline->columns),
                        range_within(outline->rows.first + down * height, height, outline->rows)};
    return cell;
}

TRACE struct cell outline_cell(const struct outline *outline, enum cell_kind kind, int32_t number)
{
    return kind == CELL_ROW     ? outline_row(outline, number)
           : kind == CELL_BLOCK ? outline_block(outline, number)
                                : outline_patch(outline, number);
}

/* A patch whose rays differ is cut into quarters, unless it has few. Each cut halves the rays at least, which
 * limits the cuts. Patches wait on a stack, and their quarters take their places in the same order, so the
 * stack holds at most a packet for each cut. */
enum { QUARTERS = 4, FEW_RAYS = 24, MAX_PATCH_CUTS = 8 };

/* Part `number` of 2 to the `log` parts. */
TRACE struct ray_range range_part(struct ray_range range, int32_t number, int32_t log)
{
    int32_t size = range.end - range.first;
    struct ray_range part = {range.first + (size * number >> log),
                             range.first + (size * (number + 1) >> log)};
    return part;
}

/* It may be empty. */
TRACE struct cell patch_quarter(struct cell patch, enum grain grain, int32_t number)
{
    int32_t width = patch.columns.end - patch.columns.first, height = patch.rows.end - patch.rows.first;
    bool rows = grain == GRAIN_ROWS && height > 1, columns = grain == GRAIN_COLUMNS && width > 1;
    int32_t across = rows ? 0 : columns || width > 2 * height ? 2 : height > 2 * width ? 0 : 1;
    struct cell quarter = {range_part(patch.columns, number & ((1 << across) - 1), across),
                           range_part(patch.rows, number >> across, 2 - across)};
    return quarter;
}
