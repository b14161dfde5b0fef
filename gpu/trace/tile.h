/* The work of a kernel: the pixels of one tile, in as many packets as that takes. */
#pragma once

#include <string.h>

#include "gpu/trace/measures.h"

struct pixel {
    uint32_t column, row;
};

/* In Z order, so that a packet of any width covers a compact patch. */
TRACE struct pixel tile_pixel(const struct pass *pass, uint32_t tile, uint32_t i)
{
    struct pixel pixel = {tile % pass->tiles_across * TILE_WIDTH + ((i & 1) | (i >> 1 & 2) | (i >> 2 & 4)),
                          tile / pass->tiles_across * TILE_HEIGHT + ((i >> 1 & 1) | (i >> 2 & 2))};
    return pixel;
}

TRACE bool pixel_wanted(const struct pass *pass, struct pixel pixel, uint32_t wanted_bit)
{
    return (wanted_bit & 1) && pixel.column < pass->camera.width && pixel.row < pass->camera.height;
}

TRACE void packet_aim(struct packet *packet, unsigned lane, const struct pass *pass, struct sightline line,
                      bool wanted)
{
    if (TRACE_DOUBLE && pass->measure == MEASURE_POINT)
        line.far = line.near + 2 * pass->nudge;
    if (!wanted)
        line.far = line.near;
    sightline_prepare(&line, pass, TRACE_DOUBLE);
    packet_set(packet, lane, &line);
}

TRACE struct reading measure(const struct pass *pass, const struct packet *packet, struct team team,
                             walk_stack stack)
{
#if TRACE_DOUBLE
    if (pass->measure == MEASURE_STEPS || pass->measure == MEASURE_POINT) {
        real value = pass->measure == MEASURE_STEPS ? measure_steps(pass, packet, stack)
                                                    : measure_point(pass, packet, stack);
        struct reading reading = {value, splat(0), no_lanes(), false};
        return reading;
    }
#endif
    struct reading reading = measure_sum(pass, packet, team, stack);
    if (pass->measure == MEASURE_TRANSMISSION) {
        FOR_LANES (i)
            LANE(reading.value, i) = TRACE_DOUBLE ? (scalar)exp(-(double)LANE(reading.value, i))
                                                  : expf(-(float)LANE(reading.value, i));
    }
    return reading;
}

TRACE void offer_overlap(const struct pass *pass, struct pixel pixel, float length)
{
    uint32_t bits;
    memcpy(&bits, &length, sizeof bits);
    if (length > 0)
        shared_raise(pass->worst_overlap,
                     (uint64_t)bits << 32 | (pixel.row * pass->camera.width + pixel.column));
}

/* What is left to do of a tile. */
struct leftover {
    uint32_t doubtful; /* a bit for each pixel; none in double precision */
    bool scattered;    /* all of it */
};

/* Traces the tile's pixels from `first` whose bits are set in `wanted`. */
TRACE struct leftover image_packet(const struct pass *pass, uint32_t tile, uint32_t first, uint32_t wanted,
                                   struct team team, walk_stack stack)
{
    uint32_t samples = pass->samples * pass->samples;
    real sum = splat(0);
    mask doubtful = no_lanes();
    struct leftover leftover = {0, false};
    ROLLED
    for (uint32_t sample = 0; sample < samples; sample++) {
        struct packet packet;
        FOR_LANES (i) {
            struct pixel pixel = tile_pixel(pass, tile, first + i);
            packet_aim(&packet, i, pass, sightline_of_sample(pass, pixel.column, pixel.row, sample),
                       pixel_wanted(pass, pixel, wanted >> i));
        }
        struct reading reading = measure(pass, &packet, team, stack);
        leftover.scattered = reading.gave_up;
        if (reading.gave_up)
            return leftover;
        sum += reading.value;
        doubtful |= reading.doubtful;
        if (sample == 0 && !pass->subtract) {
            FOR_LANES (i)
                if (!LANE(doubtful, i))
                    offer_overlap(pass, tile_pixel(pass, tile, first + i), (float)LANE(reading.overlap, i));
        }
    }
    FOR_LANES (i) {
        struct pixel pixel = tile_pixel(pass, tile, first + i);
        if (team.rank || LANE(doubtful, i) || !pixel_wanted(pass, pixel, wanted >> i))
            continue;
        float *value =
            pass->values + (size_t)(pixel.row - pass->first_row) * pass->camera.width + pixel.column;
        float mean = (float)(LANE(sum, i) / (scalar)samples);
        *value = pass->subtract ? *value - mean : mean;
    }
    leftover.doubtful = lane_bits(doubtful);
    return leftover;
}

/* `wanted` has a bit for each pixel of the tile. */
TRACE struct leftover image_tile(const struct pass *pass, uint32_t tile, uint32_t wanted, struct team team)
{
    walk_stack stack;
    struct leftover all = {0, false};
    ROLLED
    for (uint32_t first = 0; first < TILE_PIXELS; first += LANES) {
        if (!(wanted >> first << (TILE_PIXELS - LANES)))
            continue;
        struct leftover some = image_packet(pass, tile, first, wanted >> first, team, stack);
        all.doubtful |= some.doubtful << first;
        all.scattered |= some.scattered;
    }
    return all;
}

#if TRACE_DOUBLE
/* Where in its cell a ray of a tally lies. No two rays of a bin share either coordinate, and by the golden
 * ratio every run of rows or columns is spread evenly, so that a wedge of phi has no bias in eta. */
TRACE double stagger(uint32_t index)
{
    return (double)(uint32_t)(0x80000000U + index * 0x9e3779b9U) / 4294967296.0;
}

TRACE void tally_tile(const struct pass *pass, uint32_t tile)
{
    walk_stack stack;
    uint32_t tiles_in_bin = pass->tiles_across * pass->tiles_down, bin = tile / tiles_in_bin;
    ROLLED
    for (uint32_t first = 0; first < TILE_PIXELS; first += LANES) {
        struct packet packet;
        FOR_LANES (i) {
            struct pixel pixel = tile_pixel(pass, tile % tiles_in_bin, first + i);
            double across = (pixel.column + stagger(pixel.row)) / pass->camera.width;
            double down = (pixel.row + stagger(pixel.column)) / pass->camera.height;
            if (pass->bins_along_b)
                down = (pass->bins - 1 - bin + down) / pass->bins;
            else
                across = (bin + across) / pass->bins;
            packet_aim(&packet, i, pass, sightline_of(&pass->camera, across, down),
                       pixel_wanted(pass, pixel, 1));
        }
        measure_tally(pass, &packet, stack, pass->cells + (size_t)bin * pass->parts);
    }
}
#endif
