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
    struct pixel pixel = {tile % pass->source.tiles_across * TILE_WIDTH +
                              ((i & 1) | (i >> 1 & 2) | (i >> 2 & 4)),
                          tile / pass->source.tiles_across * TILE_HEIGHT + ((i >> 1 & 1) | (i >> 2 & 2))};
    return pixel;
}

TRACE bool pixel_wanted(const struct pass *pass, struct pixel pixel, uint32_t wanted_bit)
{
    return (wanted_bit & 1) && pixel.column < pass->source.camera.width &&
           pixel.row < pass->source.camera.height;
}

TRACE void packet_aim(struct packet *packet, unsigned lane, const struct pass *pass, struct world_ray line,
                      bool wanted)
{
    if (TRACE_DOUBLE && pass->output.image.measure == MEASURE_POINT)
        line.far = line.near + 2 * pass->nudge;
    if (!wanted)
        line.far = line.near;
    world_ray_prepare(&line, pass, TRACE_DOUBLE);
    packet_set(packet, lane, &line);
}

TRACE struct measurement measure(const struct pass *pass, const struct packet *packet, struct team team,
                                 walk_stack stack)
{
#if TRACE_DOUBLE
    if (pass->output.image.measure == MEASURE_STEPS || pass->output.image.measure == MEASURE_POINT) {
        real value = pass->output.image.measure == MEASURE_STEPS ? measure_steps(pass, packet, stack)
                                                                 : measure_point(pass, packet, stack);
        struct measurement reading = {value, splat(0), no_lanes(), false};
        return reading;
    }
#endif
    struct measurement reading = measure_sum(pass, packet, team, stack);
    if (pass->output.image.measure == MEASURE_TRANSMISSION) {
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
        shared_raise(pass->output.worst_overlap,
                     (uint64_t)bits << 32 | (pixel.row * pass->source.camera.width + pixel.column));
}

/* What is left to do of a tile. */
struct tile_result {
    uint32_t needs_double; /* a bit for each pixel; none in double precision */
    bool scattered;        /* all of it */
};

/* Traces the tile's pixels from `first` whose bits are set in `wanted`. */
TRACE struct tile_result image_packet(const struct pass *pass, uint32_t tile, uint32_t first, uint32_t wanted,
                                      struct team team, walk_stack stack)
{
    uint32_t samples = pass->source.samples * pass->source.samples;
    real sum = splat(0);
    mask needs_double = no_lanes();
    struct tile_result leftover = {0, false};
    ROLLED
    for (uint32_t sample = 0; sample < samples; sample++) {
        struct packet packet;
        FOR_LANES (i) {
            struct pixel pixel = tile_pixel(pass, tile, first + i);
            packet_aim(&packet, i, pass, camera_sample_ray(pass, pixel.column, pixel.row, sample),
                       pixel_wanted(pass, pixel, wanted >> i));
        }
        struct measurement reading = measure(pass, &packet, team, stack);
        leftover.scattered = reading.gave_up;
        if (reading.gave_up)
            return leftover;
        sum += reading.value;
        needs_double |= reading.needs_double;
        if (sample == 0 && !pass->output.image.subtract) {
            FOR_LANES (i)
                if (!LANE(needs_double, i))
                    offer_overlap(pass, tile_pixel(pass, tile, first + i), (float)LANE(reading.overlap, i));
        }
    }
    FOR_LANES (i) {
        struct pixel pixel = tile_pixel(pass, tile, first + i);
        if (team.rank || LANE(needs_double, i) || !pixel_wanted(pass, pixel, wanted >> i))
            continue;
        float *value = pass->output.image.values +
                       (size_t)(pixel.row - pass->output.image.first_row) * pass->source.camera.width +
                       pixel.column;
        float mean = (float)(LANE(sum, i) / (scalar)samples);
        *value = pass->output.image.subtract ? *value - mean : mean;
    }
    leftover.needs_double = lane_bits(needs_double);
    return leftover;
}

/* `wanted` has a bit for each pixel of the tile. */
TRACE struct tile_result image_tile(const struct pass *pass, uint32_t tile, uint32_t wanted, struct team team)
{
    walk_stack stack;
    struct tile_result all = {0, false};
    ROLLED
    for (uint32_t first = 0; first < TILE_PIXELS; first += LANES) {
        if (!(wanted >> first << (TILE_PIXELS - LANES)))
            continue;
        struct tile_result some = image_packet(pass, tile, first, wanted >> first, team, stack);
        all.needs_double |= some.needs_double << first;
        all.scattered |= some.scattered;
    }
    return all;
}

#if TRACE_DOUBLE
TRACE void tally_tile(const struct pass *pass, uint32_t tile)
{
    walk_stack stack;
    uint32_t tiles_in_bin = pass->source.tiles_across * pass->source.tiles_down, bin = tile / tiles_in_bin;
    ROLLED
    for (uint32_t first = 0; first < TILE_PIXELS; first += LANES) {
        struct packet packet;
        FOR_LANES (i) {
            struct pixel pixel = tile_pixel(pass, tile % tiles_in_bin, first + i);
            packet_aim(&packet, i, pass, camera_bin_ray(pass, bin, pixel.column, pixel.row),
                       pixel_wanted(pass, pixel, 1));
        }
        measure_tally(pass, &packet, stack,
                      pass->output.tally.cells + (size_t)bin * pass->output.tally.parts);
    }
}
#endif
