/* Gathers the pairs of one node into packets. Many instances meet only a few rays, so a packet's lanes may be
 * of several. */
#pragma once

#include "gpu/raster/draw.h"

enum { PACKETS_BETWEEN_POLLS = 1024 };

struct region_work {
    const struct pass *pass;
    const struct region *region;
    uint32_t steps;
    bool stopped;
};

struct pair_writer {
    struct region_work *work;
    const struct draw_node *node;
    const struct draw_state *state;
    struct pairs pairs;
    struct pair_rays rays;
    unsigned filled; /* lanes of those two */

    /* The pairs of one instance are listed in the lanes that are left. */
    struct instance_rays instance;
    unsigned count;
    float column[2 * LANES], row[2 * LANES]; /* with room for a whole vector at any lane */
    int32_t columns[LANES], rows[LANES];     /* 0 but for a patch */
};

static void poll_halt(struct region_work *work)
{
    if (++work->steps % PACKETS_BETWEEN_POLLS == 0)
        work->stopped |= shared_read(work->pass->halt) != HALT_NONE;
}

#define DRAW_AS(name, kind)                                                                                  \
    static void draw_##name(const struct pair_writer *writer)                                                \
    {                                                                                                        \
        draw_pairs(writer->work->pass, writer->work->region, writer->node, kind, writer->state,              \
                   &writer->rays, &writer->pairs);                                                           \
    }

DRAW_AS(simple, DRAW_SIMPLE)
DRAW_AS(flat, DRAW_FLAT)
DRAW_AS(composite, DRAW_COMPOSITE)
DRAW_AS(walk, DRAW_WALK)

TRACE void writer_start(struct pair_writer *writer)
{
    writer->filled = writer->count = 0;
    memset(writer->columns, 0, sizeof writer->columns);
    memset(writer->rows, 0, sizeof writer->rows);
}

TRACE void writer_draw(struct pair_writer *writer)
{
    static void (*const as[])(const struct pair_writer *) = {[DRAW_SIMPLE] = draw_simple,
                                                             [DRAW_FLAT] = draw_flat,
                                                             [DRAW_COMPOSITE] = draw_composite,
                                                             [DRAW_WALK] = draw_walk};
    poll_halt(writer->work);
    if (!writer->work->stopped)
        as[writer->node->kind](writer);
    writer_start(writer);
}

/* Copies some lanes of a struct that has nothing but vectors. */
TRACE void copy_lanes(void *to, const void *from, size_t size, mask lanes)
{
    UNROLLED
    for (size_t at = 0; at < size; at += sizeof(real)) {
        real old, new;
        memcpy(&old, (char *)to + at, sizeof old);
        memcpy(&new, (const char *)from + at, sizeof new);
        new = pick(lanes, new, old);
        memcpy((char *)to + at, &new, sizeof new);
    }
}

/* Moves the listed pairs to the packet, and draws that if it is full. */
static void writer_flush(struct pair_writer *writer)
{
    const struct region *region = writer->work->region;
    mask own = lane_numbers() >= (float)writer->filled;
    struct pairs pairs = {.wanted = own & (lane_numbers() < (float)writer->count)};
    memcpy(&pairs.column, writer->column, sizeof pairs.column);
    memcpy(&pairs.row, writer->row, sizeof pairs.row);
    memcpy(&pairs.columns, writer->columns, sizeof pairs.columns);
    memcpy(&pairs.rows, writer->rows, sizeof pairs.rows);
    pairs.column = pick(pairs.wanted, pairs.column, splat(0));
    pairs.row = pick(pairs.wanted, pairs.row, splat(0));
    pairs.index = truncated(pairs.row * (float)region->width + pairs.column);
    struct pair_rays rays = pair_rays_of(region, writer->node, &writer->instance, &pairs);
    if (writer->filled) {
        copy_lanes(&writer->pairs, &pairs, sizeof pairs, own);
        copy_lanes(&writer->rays, &rays, sizeof rays, own);
    } else {
        writer->pairs = pairs;
        writer->rays = rays;
    }
    writer->filled = writer->count;
    if (writer->count == LANES)
        writer_draw(writer);
}

/* Lists as many of `count` pairs as there are lanes left for, and returns how many. */
TRACE int32_t write_some(struct pair_writer *writer, real columns, real rows, int32_t count)
{
    int32_t taken = fewer(count, (int32_t)(LANES - writer->count));
    memcpy(writer->column + writer->count, &columns, sizeof columns);
    memcpy(writer->row + writer->count, &rows, sizeof rows);
    writer->count += (unsigned)taken;
    if (writer->count == LANES)
        writer_flush(writer);
    return taken;
}

TRACE void write_row(struct pair_writer *writer, struct ray_range columns, int32_t row)
{
    while (columns.first < columns.end)
        columns.first += write_some(writer, lane_numbers() + (float)columns.first, splat((float)row),
                                    columns.end - columns.first);
}

/* Of a cell that is not empty. */
TRACE void write_rays(struct pair_writer *writer, struct cell cell)
{
    float width = (float)(cell.columns.end - cell.columns.first), per_width = 1 / width;
    for (int32_t done = 0, count = cell_rays(cell); done < count;) {
        real number = lane_numbers() + (float)done, down = real_of(truncated((number + 0.5F) * per_width));
        done += write_some(writer, number - down * width + (float)cell.columns.first,
                           down + (float)cell.rows.first, count - done);
    }
}

/* One pair for all its rays. */
TRACE void write_patch(struct pair_writer *writer, struct cell cell)
{
    writer->column[writer->count] = (float)cell.columns.first;
    writer->row[writer->count] = (float)cell.rows.first;
    writer->columns[writer->count] = cell.columns.end - cell.columns.first;
    writer->rows[writer->count] = cell.rows.end - cell.rows.first;
    if (++writer->count == LANES)
        writer_flush(writer);
}
