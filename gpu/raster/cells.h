/* A footprint, cut into the cells that lanes take: rows, or rectangles that are first asked about as beams.
 */
#pragma once

#include <assert.h>

#include "gpu/raster/footprint.h"

/* The direction in which an instance's chords are likely to stay the same. */
enum grain { GRAIN_NONE, GRAIN_ROWS, GRAIN_COLUMNS };

/* A row of rays is narrowed to the outline of the box, which is where three strips meet: one along
 * each of its edges. */
struct ALIGNED outline {
    struct ray_range columns, rows, gap; /* the gap is in rows or in blocks */
    integer cells;
    integer across; /* blocks or patches */
    union {
        struct {
            real x,
                y; /* the box's centre; for outward rays, its cotangent and its phi from the first row's */
            real slopes[3], widths[3];
        } strips;
        struct {
            integer width, height;
            integer grain; /* an enum grain */
        } patch;
    };
};

/* Whether one of the camera's axes runs along one of the node's, and along its z axis. */
struct alignment {
    mask any, z;
};

TRACE struct alignment alignment_of(const real *axis)
{
    const float none = 1e-7F;
    mask x = vabs(axis[0]) > none, y = vabs(axis[1]) > none, z = vabs(axis[2]) > none;
    struct alignment alignment = {((x & y) | (z & (x | y))) == 0, (x | y) == 0};
    return alignment;
}

/* Most solids are prisms along their z axis, and many along another too. */
TRACE integer grain_of(const struct seen_box *box)
{
    struct alignment row = alignment_of(box->axes[0]), column = alignment_of(box->axes[1]);
    return ipick(row.z | unless(row.any, column.any), whole(GRAIN_ROWS),
                 ipick(column.z | unless(column.any, row.any), whole(GRAIN_COLUMNS), whole(GRAIN_NONE)));
}

/* Whether an edge of the box lies along the rows or the columns. */
TRACE mask is_aligned(const struct seen_box *box)
{
    return alignment_of(box->axes[0]).any | alignment_of(box->axes[1]).any;
}

/* Exact for the cells of a region, and quicker than a division of integers. */
TRACE integer quotient(integer number, integer by)
{
    return truncated((real_of(number) + 0.5F) / real_of(by));
}

TRACE integer blocks_to(integer end)
{
    return (end + (BEAM_SIDE - 1)) / BEAM_SIDE;
}

TRACE void outline_in_blocks(struct outline *outline)
{
    outline->gap.first = blocks_to(outline->gap.first);
    outline->gap.end = more(outline->gap.end / BEAM_SIDE, outline->gap.first);
    outline->across = blocks_to(outline->columns.end) - outline->columns.first / BEAM_SIDE;
    outline->cells = outline->across * (blocks_to(outline->rows.end) - outline->rows.first / BEAM_SIDE -
                                        ray_range_size(outline->gap));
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

TRACE void outline_in_patches(struct outline *outline, integer grain, int32_t side)
{
    integer columns = more(ray_range_size(outline->columns), whole(1)),
            rows = more(ray_range_size(outline->rows), whole(1)), area = whole(side * side);
    integer height =
        fewer(rows, ipick(grain == GRAIN_ROWS, whole(1), ipick(grain == GRAIN_COLUMNS, area, whole(side))));
    outline->patch.width = fewer(columns, quotient(area, height));
    outline->patch.height = fewer(rows, quotient(area, outline->patch.width));
    outline->patch.grain = grain;
    outline->across = quotient(columns - 1, outline->patch.width) + 1;
    outline->cells = outline->across * (quotient(rows - 1, outline->patch.height) + 1);
}

/* `x` and `y` are the halves of the box's edges, along a row and across it. */
TRACE void outline_set_strips(struct outline *outline, const real *x, const real *y, real scale,
                              mask is_endless)
{
    UNROLLED
    for (int k = 0; k < 3; k++) {
        mask crosses_rows = unless(vabs(y[k]) > 1e-3F * vabs(x[k]) + 1e-20F, is_endless);
        real slope = pick(crosses_rows, x[k] / y[k], splat(0));
        real beside[3] = {x[0] - slope * y[0], x[1] - slope * y[1], x[2] - slope * y[2]};
        real margin = 4e-7F * (vabs(outline->strips.x) + vabs(slope * outline->strips.y));
        outline->strips.slopes[k] = slope;
        outline->strips.widths[k] =
            pick(crosses_rows, scale * sum_of_sizes(beside) + margin, splat(INFINITY));
    }
}

TRACE void outline_in_rows(struct outline *outline, const struct region *region, const struct seen_box *box)
{
    outline->cells = ray_range_size(outline->rows) - ray_range_size(outline->gap);
    mask is_narrow = ray_range_size(outline->columns) <= (region_is_planar(region) ? 1 : FEW_COLUMNS);
    if (!in_some_lane(is_narrow == 0))
        return;
    if (region_is_planar(region)) {
        struct shadow shadow = shadow_of(region, box);
        outline->strips.x = pick(shadow.is_endless, splat(0), shadow.column);
        outline->strips.y = pick(shadow.is_endless, splat(0), shadow.row);
        outline_set_strips(outline, shadow.across, shadow.down, splat(1), shadow.is_endless);
        return;
    }
    struct polar_box polar = polar_box_of(box);
    real clearance = polar_box_clearance(&polar);
    mask is_endless = is_narrow | (clearance == 0);
    outline->strips.x = pick(is_endless, splat(0), polar.cotangent);
    outline->strips.y = pick(is_endless, splat(0), vatan2(box->middle[1], box->middle[0]) - (float)region->b);
    outline_set_strips(outline, polar.up, polar.round, 1.001F / clearance, is_endless);
}

TRACE struct outline outline_of(const struct region *region, const struct draw_node *node,
                                const struct seen_box *box, const struct footprint *footprint,
                                enum cell_kind cells)
{
    real none = splat(0), all = splat(INFINITY);
    struct outline outline = {footprint->columns, footprint->rows,
                              footprint->gap,     whole(0),
                              whole(0),           {{none, none, {none, none, none}, {all, all, all}}}};
    if (cells == CELL_ROW)
        outline_in_rows(&outline, region, box);
    else if (cells == CELL_BLOCK)
        outline_in_blocks(&outline);
    else
        outline_in_patches(&outline, grain_of(box), patch_side(node));
    outline.cells = ipick(footprint->rays > 0, outline.cells, whole(0));
    return outline;
}

struct cell {
    struct ray_range columns, rows;
};

TRACE integer cell_rays(struct cell cell)
{
    return more(ray_range_size(cell.columns), whole(0)) * ray_range_size(cell.rows);
}

TRACE integer past_gap(const struct outline *outline, integer row)
{
    return ipick(row >= outline->gap.first, row + ray_range_size(outline->gap), row);
}

TRACE struct ray_range range_within(integer first, integer size, struct ray_range within)
{
    struct ray_range range = {more(first, within.first), fewer(first + size, within.end)};
    return range;
}

TRACE struct ray_range planar_row_columns(const struct outline *outline, integer row)
{
    real low = real_of(outline->columns.first), high = real_of(outline->columns.end),
         rise = real_of(row) - outline->strips.y;
    UNROLLED
    for (int k = 0; k < 3; k++) {
        real middle = outline->strips.x + outline->strips.slopes[k] * rise;
        low = vmax(middle - outline->strips.widths[k], low);
        high = vmin(middle + outline->strips.widths[k], high);
    }
    return ray_range_of(low, high, outline->columns.end);
}

/* A plane through the origin has a cotangent of theta that goes with phi as a sine does. */
TRACE struct ray_range outward_row_columns(const struct region *region, const struct outline *outline,
                                           integer row)
{
    const real *widths = outline->strips.widths;
    if (!in_some_lane(vmin(widths[0], vmin(widths[1], widths[2])) < FAR))
        return outline->columns;
    struct turn turn = turn_of(real_of(row) * (float)region->step_b - outline->strips.y);
    float play = ANGLE_MARGIN - region->stagger * (float)region->step_b; /* of a ray's phi */
    real low = splat(-FAR), high = splat(FAR), centre = outline->strips.x;
    UNROLLED
    for (int k = 0; k < 3; k++) {
        real slope = outline->strips.slopes[k], middle = centre * turn.cosine + slope * turn.sine;
        real width = widths[k] + play * vabs(slope * turn.cosine - centre * turn.sine) +
                     (play * play + ANGLE_MARGIN) * (vabs(slope) + vabs(centre));
        low = vmax(middle - width, low);
        high = vmin(middle + width, high);
    }
    struct ray_range columns = polar_columns(region, low, high);
    return range_within(columns.first, ipick(low <= high, ray_range_size(columns), whole(0)),
                        outline->columns);
}

TRACE struct cell outline_row(const struct region *region, const struct outline *outline, integer number)
{
    bool planar = region_is_planar(region);
    integer row = planar ? outline->rows.first + number : past_gap(outline, outline->rows.first + number);
    struct cell cell = {planar ? planar_row_columns(outline, row) : outward_row_columns(region, outline, row),
                        {row, row + 1}};
    return cell;
}

TRACE struct cell outline_block(const struct outline *outline, integer number)
{
    integer down = quotient(number, outline->across);
    integer column = outline->columns.first / BEAM_SIDE + number - down * outline->across;
    integer row = past_gap(outline, outline->rows.first / BEAM_SIDE + down);
    struct cell cell = {range_within(column * BEAM_SIDE, whole(BEAM_SIDE), outline->columns),
                        range_within(row * BEAM_SIDE, whole(BEAM_SIDE), outline->rows)};
    return cell;
}

TRACE struct cell outline_patch(const struct outline *outline, integer number)
{
    integer width = outline->patch.width, height = outline->patch.height,
            down = quotient(number, outline->across);
    struct cell cell = {range_within(outline->columns.first + (number - down * outline->across) * width,
                                     width, outline->columns),
                        range_within(outline->rows.first + down * height, height, outline->rows)};
    return cell;
}

TRACE struct cell outline_cell(const struct region *region, const struct outline *outline,
                               enum cell_kind kind, integer number)
{
    return kind == CELL_ROW     ? outline_row(region, outline, number)
           : kind == CELL_BLOCK ? outline_block(outline, number)
                                : outline_patch(outline, number);
}

/* A patch whose rays differ is cut into quarters, unless it has few. Each cut halves the rays at least, which
 * limits the cuts. Patches wait on a stack, and their quarters take their places in the same order, so the
 * stack holds at most a packet for each cut. */
enum { QUARTERS = 4, FEW_RAYS = 24, MAX_PATCH_CUTS = 8 };
enum { LEAST_PATCH_RAYS = 3 }; /* fewer take fewer additions on their own */

/* Part `number` of 2 to the `log` parts. */
TRACE struct ray_range range_part(struct ray_range range, integer number, integer log)
{
    integer size = ray_range_size(range);
    struct ray_range part = {range.first + (size * number >> log),
                             range.first + (size * (number + 1) >> log)};
    return part;
}

/* It may be empty. */
TRACE struct cell patch_quarter(struct cell patch, integer grain, integer number)
{
    integer width = ray_range_size(patch.columns), height = ray_range_size(patch.rows);
    mask rows = (grain == GRAIN_ROWS) & (height > 1), columns = (grain == GRAIN_COLUMNS) & (width > 1);
    integer across =
        ipick(rows, whole(0),
              ipick(columns | (width > 2 * height), whole(2), ipick(height > 2 * width, whole(0), whole(1))));
    struct cell quarter = {range_part(patch.columns, number & ((1 << across) - 1), across),
                           range_part(patch.rows, number >> across, 2 - across)};
    return quarter;
}

/* A cell of the instance in lane `owner`. */
struct owned_cell {
    struct cell cell;
    integer owner;
};

/* The same, of a patch on the stack. */
struct __attribute__((aligned(8))) packed_cell {
    integer corner, size;
};

enum { OWNER_BITS = 5, SIZE_BITS = 13, SIZE_MASK = (1 << SIZE_BITS) - 1 };

static_assert(MAX_PATCH_SIDE * MAX_PATCH_SIDE <= SIZE_MASK, "a patch's width and height fit");

TRACE struct packed_cell cell_packed(struct owned_cell own)
{
    struct ray_range columns = own.cell.columns, rows = own.cell.rows;
    struct packed_cell packed = {
        rows.first * 65536 + columns.first,
        own.owner + (ray_range_size(columns) + ray_range_size(rows) * (1 << SIZE_BITS)) * (1 << OWNER_BITS)};
    return packed;
}

TRACE struct owned_cell cell_unpacked(struct packed_cell packed)
{
    integer column = packed.corner & 0xffff, row = packed.corner >> 16;
    integer width = packed.size >> OWNER_BITS & SIZE_MASK, height = packed.size >> (OWNER_BITS + SIZE_BITS);
    struct owned_cell own = {{{column, column + width}, {row, row + height}},
                             packed.size & (int32_t)(LANES - 1)};
    return own;
}
