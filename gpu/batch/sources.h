/* The lines of a batch, one lane at a time and in double precision. */
#pragma once

#include "gpu/batch/work.h"
#include "gpu/trace/camera.h"

#define GOLDEN_SHARE 0.6180339887498949

enum { WRAPPED_PIECES = 3 }; /* of a line that wraps around two axes */

/* A mm of the ray at t counts factor + slope * t. Its t of 0 is `start` mm along its row. */
struct weighted_line {
    struct world_ray ray;
    double factor, slope, start;
};

HOST_DEVICE struct weighted_line line_none(void)
{
    struct weighted_line line = {{{0, 0, 0}, {0, 0, 1}, 0, 0}, 0, 0, 0};
    return line;
}

HOST_DEVICE struct weighted_line line_of_row(const struct batch_line *row)
{
    struct weighted_line line = {{row->p, row->d, 0, row->length}, 1, 0, 0};
    return line;
}

/* It counts as long as its arc. */
HOST_DEVICE struct weighted_line line_of_chord(const struct batch_helix *helix, uint32_t chord)
{
    double start = helix->from + chord * helix->step;
    struct vec3 p = batch_helix_point(helix, start);
    struct vec3 way = vec3_sub(batch_helix_point(helix, start + helix->step), p);
    double length = vec3_length(way);
    if (length == 0)
        return line_none();
    struct weighted_line line = {{p, vec3_scale(way, 1 / length), 0, length}, helix->step / length, 0, start};
    return line;
}

/* Two independent numbers between 0 and 1 for each key, by SplitMix64's finaliser. */
struct jitter {
    double u, v;
};

HOST_DEVICE struct jitter jitter_of(uint64_t key)
{
    uint64_t bits = (key + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    bits ^= bits >> 31;
    struct jitter jitter = {((uint32_t)bits + 0.5) * 0x1p-32, ((uint32_t)(bits >> 32) + 0.5) * 0x1p-32};
    return jitter;
}

HOST_DEVICE double fraction_of(double x)
{
    return x - floor(x);
}

/* A stretch of a line, in shares of its length. */
struct piece {
    double middle, half;
};

/* The share of a line after which a coordinate that starts at `offset` leaves the range from 0 to 1. */
HOST_DEVICE double wrap_at(double offset, double slope)
{
    return min_of(1, (slope > 0 ? 1 - offset : -offset) / slope);
}

HOST_DEVICE struct piece piece_between(double cut, double other_cut, uint32_t index)
{
    double first = min_of(cut, other_cut), second = max_of(cut, other_cut);
    double from = index == 0 ? 0 : index == 1 ? first : second;
    double to = index == 0 ? first : index == 1 ? second : 1;
    struct piece piece = {(from + to) / 2, (to - from) / 2};
    return piece;
}

/* The whole line is `way`, and counts 1. */
HOST_DEVICE struct weighted_line line_of_piece(struct vec3 middle, struct vec3 way, struct piece piece)
{
    double length = vec3_length(way), inverse = 1 / length;
    struct weighted_line line = {
        {middle, vec3_scale(way, inverse), -piece.half * length, piece.half * length}, inverse, 0, 0};
    return line;
}

/* From the order `axis`, next, last, and from shares of the box's size. */
HOST_DEVICE struct vec3 box_vector(struct vec3 size, uint32_t axis, double a, double b, double c)
{
    struct vec3 v = {size.x * (axis == 0   ? a
                               : axis == 1 ? c
                                           : b),
                     size.y * (axis == 0   ? b
                               : axis == 1 ? a
                                           : c),
                     size.z * (axis == 0   ? c
                               : axis == 1 ? b
                                           : a)};
    return v;
}

/* A piece of a line that runs through a box along `axis`, and wraps around the other two. Over all offsets
 * such lines fill the box evenly. With slopes of 1 each one does so along every axis, and so measures a layer
 * that lies across an axis exactly, however thin it is. */
HOST_DEVICE struct weighted_line line_through_box(struct vec3 low, struct vec3 size, uint32_t axis,
                                                  struct jitter offset, struct jitter slope, uint32_t index)
{
    struct piece piece = piece_between(wrap_at(offset.u, slope.u), wrap_at(offset.v, slope.v), index);
    struct vec3 middle = box_vector(size, axis, piece.middle, fraction_of(offset.u + slope.u * piece.middle),
                                    fraction_of(offset.v + slope.v * piece.middle));
    return line_of_piece(vec3_add(low, middle), box_vector(size, axis, 1, slope.u, slope.v), piece);
}

HOST_DEVICE struct weighted_line line_of_sheet(const struct batch_sheet *sheet, uint32_t tile, uint32_t lane,
                                               uint32_t piece)
{
    uint32_t column =
        tile % sheet->tiles_across * TILE_WIDTH + (lane & 1) + (lane >> 1 & 2) + (lane >> 2 & 4);
    uint32_t row = tile / sheet->tiles_across * TILE_HEIGHT + (lane >> 1 & 1) + (lane >> 2 & 2);
    struct jitter jitter = jitter_of(sheet->seed + (uint64_t)tile * BATCH_LANES + lane);
    struct jitter offset = {(column + jitter.u) / (sheet->tiles_across * TILE_WIDTH),
                            (row + jitter.v) / (sheet->tiles_down * TILE_HEIGHT)};
    struct jitter slope = {sheet->slopes[0], sheet->slopes[1]};
    struct weighted_line line = line_through_box(sheet->box.min, vec3_sub(sheet->box.max, sheet->box.min),
                                                 sheet->axis, offset, slope, piece);
    line.factor /= (double)sheet->tiles_across * sheet->tiles_down * BATCH_LANES;
    return line;
}

/* The samples take the four diagonals in turn. Their offsets are a Fibonacci lattice, shifted in each tile.
 */
HOST_DEVICE struct weighted_line line_of_box_cell(const struct batch_grid *grid, struct vec3 low,
                                                  uint32_t tile, uint32_t sample, uint32_t piece)
{
    uint32_t round = sample / 4, rounds = grid->samples / 4;
    struct jitter shift = jitter_of(4 * (uint64_t)tile + sample % 4);
    struct jitter offset = {(round + shift.u) / rounds, fraction_of(shift.v + round * GOLDEN_SHARE)};
    struct jitter slope = {sample & 1 ? -1.0 : 1.0, sample & 2 ? -1.0 : 1.0};
    struct vec3 size = {grid->size[0], grid->size[1], grid->size[2]};
    return line_through_box(low, size, 0, offset, slope, piece);
}

/* Where in their steps of phi a tile's samples lie. By Roberts's sequence, neighbours along any axis fill the
 * gaps that each other leave. */
HOST_DEVICE double ring_tile_phase(const struct batch_grid *grid, uint32_t tile)
{
    uint32_t r = tile % grid->tiles[0], phi = tile / grid->tiles[0] % grid->tiles[1];
    uint32_t z = tile / grid->tiles[0] / grid->tiles[1];
    return fraction_of(0.37 + r * 0.8191725133961645 + phi * 0.6710436067037893 + z * 0.5497004779019703);
}

/* A line from the inner to the outer radius that wraps around z and phi; `low` is r, phi and z. Turned about
 * the axis and moved along it, it fills the cell with the density s ds, where s is the way in the xy plane
 * from its closest approach, since s ds = r dr. So it measures a thin barrel exactly, and with its mirror
 * image in z a thin disc. It sweeps the angle to the next sample if it can, so that a thin fin is met too. */
HOST_DEVICE struct weighted_line line_of_ring_cell(const struct batch_grid *grid, struct vec3 low,
                                                   uint32_t tile, uint32_t sample, uint32_t index)
{
    uint32_t pair = sample / 2;
    double inner = low.x, outer = inner + grid->size[0], pitch = grid->size[1] / grid->samples;
    double sweep = inner > 0 ? min_of(pitch, 0.7 * sqrt(grid->size[0] * (inner + outer)) / outer) : 0;
    double phi = (sample + ring_tile_phase(grid, tile)) * pitch, room = grid->size[1] - phi, phi_cut = 1;
    if (room < sweep)
        phi_cut = inner * sin(room) / (outer * sin(sweep - room) + inner * sin(room));
    double offset = fraction_of(jitter_of(tile).u + pair * GOLDEN_SHARE), rise = sample & 1 ? -1 : 1;
    struct piece piece = piece_between(wrap_at(offset, rise), phi_cut, index);
    if (piece.half == 0)
        return line_none();
    phi += low.y - (piece.middle > phi_cut ? grid->size[1] : 0);
    double out = outer * cos(sweep) - inner, aside = outer * sin(sweep), c = cos(phi), s = sin(phi);
    struct vec3 way = {c * out - s * aside, s * out + c * aside, rise * grid->size[2]};
    struct vec3 middle = {c * inner + piece.middle * way.x, s * inner + piece.middle * way.y,
                          low.z + grid->size[2] * fraction_of(offset + rise * piece.middle)};
    struct weighted_line line = line_of_piece(middle, way, piece);
    double growth = out * out + aside * aside, mean = inner * out + growth / 2;
    line.slope = line.factor * line.factor * growth / mean;
    line.factor *= (inner * out + growth * piece.middle) / mean;
    return line;
}

HOST_DEVICE struct weighted_line line_of_cell(const struct batch_grid *grid, uint32_t tile, uint32_t lane,
                                              uint32_t sample, uint32_t piece)
{
    struct batch_cell cell = batch_grid_cell(grid, tile, lane);
    if (!cell.exists)
        return line_none();
    struct vec3 low = {grid->low[0] + cell.at[0] * grid->size[0], grid->low[1] + cell.at[1] * grid->size[1],
                       grid->low[2] + cell.at[2] * grid->size[2]};
    return grid->cylindrical ? line_of_ring_cell(grid, low, tile, sample, piece)
                             : line_of_box_cell(grid, low, tile, sample, piece);
}
