/* The work of a kernel: the pixels of one tile, in as many packets as that takes. A kernel for Geant4's rule
 * passes room for the tile's windows. One for the default rule passes NULL, and so has none of that code. */
#pragma once

#include "gpu/trace/measures.h"
#if TRACE_DOUBLE
#include "gpu/trace/geant4.h"
#else
union trace_stack {
    walk_stack walk;
};
#endif

#define FLOAT_ROUNDING 6e-8 /* of a value in an image */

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

TRACE void packet_aim(struct packet *packet, walk_stack stack, unsigned lane, const struct pass *pass,
                      struct world_ray line, bool wanted)
{
    if (TRACE_DOUBLE && pass->output.image.measure == MEASURE_POINT)
        line.far = line.near + 2 * pass->nudge;
    if (!wanted)
        line.far = line.near;
    world_ray_prepare(&line, pass, TRACE_DOUBLE);
    packet_set(packet, lane, &line);
    walk_aim(stack, lane, &line);
}

TRACE struct measurement measure(const struct pass *pass, const struct packet *packet, struct team team,
                                 union trace_stack *stack, struct window_notes notes)
{
#if TRACE_DOUBLE
    if (pass->output.image.measure == MEASURE_STEPS || pass->output.image.measure == MEASURE_POINT) {
        real value = notes.windows ? geant4_steps_or_point(pass, packet, stack->navigator)
                     : pass->output.image.measure == MEASURE_STEPS ? measure_steps(pass, packet, stack->walk)
                                                                   : measure_point(pass, packet, stack->walk);
        struct measurement reading = {value, splat(0), splat(0), no_lanes(), false};
        return reading;
    }
#endif
    if (notes.windows)
        windows_clear(notes.windows);
    struct measurement reading = measure_sum(pass, packet, team, stack->walk, notes);
    if (notes.windows && notes.defers) {
        FOR_LANES (i)
            OWN_ITEM(notes.windows, i).noise =
                (float)LANE(reading.noise + (scalar)FLOAT_ROUNDING * reading.value, i);
    } else if (notes.windows) {
#if TRACE_DOUBLE
        reading.value = windows_correct(pass, packet, notes.windows, stack, 0, reading.value);
#else
        reading.needs_double |= windows_counts(notes.windows) > 0;
#endif
    }
    if (pass->output.image.measure == MEASURE_TRANSMISSION) {
        FOR_LANES (i)
            LANE(reading.value, i) = TRACE_DOUBLE ? (scalar)exp(-(double)LANE(reading.value, i))
                                                  : expf(-(float)LANE(reading.value, i));
    }
    return reading;
}

TRACE float *pixel_value(const struct pass *pass, struct pixel pixel)
{
    return pass->output.image.values +
           (size_t)(pixel.row - pass->output.image.first_row) * pass->source.camera.width + pixel.column;
}

TRACE void pixel_write(const struct pass *pass, struct pixel pixel, float mean)
{
    float *value = pixel_value(pass, pixel);
    *value = pass->output.image.subtract ? *value - mean : mean;
}

/* What is left to do of a tile. */
struct tile_result {
    uint32_t needs_double; /* a bit for each pixel; none in double precision */
    bool scattered;        /* all of it */
};

/* Traces the tile's pixels from `first` whose bits are set in `wanted`. */
TRACE struct tile_result image_packet(const struct pass *pass, uint32_t tile, uint32_t first, uint32_t wanted,
                                      struct team team, union trace_stack *stack, struct window_notes notes)
{
    uint32_t samples = pass->source.samples * pass->source.samples;
    real sum = splat(0);
    mask needs_double = no_lanes();
    struct tile_result leftover = {0, false};
    ROLLED
    for (uint32_t sample = 0; sample < samples; sample++) {
        /* Not by returning: the members of a team may see the halt at different times. */
        if ((sample || LANES < TILE_PIXELS) && shared_read(pass->halt) != HALT_NONE)
            wanted = 0;
        struct packet packet;
        FOR_LANES (i) {
            struct pixel pixel = tile_pixel(pass, tile, first + i);
            packet_aim(&packet, stack->walk, i, pass,
                       camera_sample_ray(pass, pixel.column, pixel.row, sample),
                       pixel_wanted(pass, pixel, wanted >> i));
        }
        struct measurement reading = measure(pass, &packet, team, stack, notes);
        leftover.scattered = reading.gave_up;
        if (reading.gave_up)
            return leftover;
        sum += reading.value;
        needs_double |= reading.needs_double;
        if (!TRACE_DOUBLE && notes.windows)
            wanted &= ~lane_bits(needs_double);
        if (sample == 0 && !pass->output.image.subtract) {
            FOR_LANES (i) {
                struct pixel pixel = tile_pixel(pass, tile, first + i);
                if (!LANE(needs_double, i))
                    stake_offer(pass, pass_ray_number(pass, 0, pixel.column, pixel.row),
                                (float)LANE(reading.stake, i));
            }
        }
    }
    FOR_LANES (i) {
        struct pixel pixel = tile_pixel(pass, tile, first + i);
        if (team.rank || LANE(needs_double, i) || !pixel_wanted(pass, pixel, wanted >> i))
            continue;
        pixel_write(pass, pixel, (float)(LANE(sum, i) / (scalar)samples));
    }
    leftover.needs_double = lane_bits(needs_double);
    return leftover;
}

/* Whether the packet from `first` has any of a tile's `wanted` pixels. */
TRACE bool packet_wanted(uint32_t wanted, uint32_t first)
{
    return wanted >> first << (TILE_PIXELS - LANES) != 0;
}

TRACE struct window_notes no_notes(void)
{
    struct window_notes notes = {NULL, false};
    return notes;
}

/* `wanted` has a bit for each pixel of the tile. In single precision, a pixel with windows needs double
 * precision unless the notes defer it. */
TRACE struct tile_result image_tile(const struct pass *pass, uint32_t tile, uint32_t wanted, struct team team,
                                    struct window_notes notes)
{
    union trace_stack stack;
    struct tile_result all = {0, false};
    ROLLED
    for (uint32_t first = 0; first < TILE_PIXELS; first += LANES) {
        if (!packet_wanted(wanted, first))
            continue;
        struct window_notes own = {notes.windows ? notes.windows + first : NULL, notes.defers};
        struct tile_result some = image_packet(pass, tile, first, wanted >> first, team, &stack, own);
        all.needs_double |= some.needs_double << first;
        all.scattered |= some.scattered;
    }
    return all;
}

#if TRACE_DOUBLE
TRACE struct packet packet_of_pixels(const struct pass *pass, uint32_t tile, uint32_t first, uint32_t wanted)
{
    struct packet packet;
    FOR_LANES (i) {
        struct pixel pixel = tile_pixel(pass, tile, first + i);
        packet_aim(&packet, NULL, i, pass, camera_sample_ray(pass, pixel.column, pixel.row, 0),
                   pixel_wanted(pass, pixel, wanted >> (first + i)));
    }
    return packet;
}

/* The first half of a deferred correction. The `wanted` pixels have windows. */
TRACE void navigate_tile(const struct pass *pass, uint32_t tile, uint32_t wanted, struct windows *windows)
{
    navigator_stack stack;
    ROLLED
    for (uint32_t first = 0; first < TILE_PIXELS; first += LANES) {
        if (!packet_wanted(wanted, first))
            continue;
        struct packet packet = packet_of_pixels(pass, tile, first, wanted);
        real found = windows_navigate(pass, &packet, windows + first, stack, 0);
        FOR_LANES (i)
            OWN_ITEM(windows + first, i).found = LANE(found, i);
    }
}

/* The second half. Returns the pixels of which so little is left that the rounding of the sum now matters. */
TRACE uint32_t retract_tile(const struct pass *pass, uint32_t tile, uint32_t wanted,
                            const struct windows *windows)
{
    walk_stack stack;
    uint32_t needs_double = 0;
    ROLLED
    for (uint32_t first = 0; first < TILE_PIXELS; first += LANES) {
        if (!packet_wanted(wanted, first))
            continue;
        struct packet packet = packet_of_pixels(pass, tile, first, wanted);
        mask lanes = packet.near < packet.far;
        real sum = splat(0), noise = splat(0);
        FOR_SET_LANES (i, lanes) {
            const struct windows *own = &OWN_ITEM(windows + first, i);
            LANE(sum, i) = *pixel_value(pass, tile_pixel(pass, tile, first + i)) + own->found;
            LANE(noise, i) = own->noise;
        }
        sum = windows_retract(pass, &packet, windows + first, stack, 0, sum);
        FOR_SET_LANES (i, lanes)
            *pixel_value(pass, tile_pixel(pass, tile, first + i)) = (float)LANE(sum, i);
        needs_double |= lane_bits(noise > CORRECTED_ERROR * sum) << first;
    }
    return needs_double;
}

TRACE void tally_tile(const struct pass *pass, uint32_t tile, struct windows *windows)
{
    union trace_stack stack;
    uint32_t tiles_in_bin = pass->source.tiles_across * pass->source.tiles_down, bin = tile / tiles_in_bin;
    ROLLED
    for (uint32_t first = 0; first < TILE_PIXELS; first += LANES) {
        if (LANES < TILE_PIXELS && shared_read(pass->halt) != HALT_NONE)
            return;
        struct packet packet;
        FOR_LANES (i) {
            struct pixel pixel = tile_pixel(pass, tile % tiles_in_bin, first + i);
            packet_aim(&packet, stack.walk, i, pass, camera_bin_ray(pass, bin, pixel.column, pixel.row),
                       pixel_wanted(pass, pixel, 1));
        }
        struct window_notes notes = {windows, false};
        if (windows)
            windows_clear(windows);
        real stake = measure_tally(pass, &packet, stack.walk, bin, notes);
        FOR_LANES (i) {
            struct pixel pixel = tile_pixel(pass, tile % tiles_in_bin, first + i);
            stake_offer(pass, pass_ray_number(pass, bin, pixel.column, pixel.row), (float)LANE(stake, i));
        }
        if (windows)
            windows_correct(pass, &packet, windows, &stack, bin, splat(0));
    }
}
#endif
