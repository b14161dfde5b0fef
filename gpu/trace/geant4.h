/* Measures by Geant4's rule, in double precision. Outside a ray's windows the two rules agree. So a sum is
 * the order-free walk's, plus what the navigator finds in each window, less what the order-free walk found
 * there.
 */
#pragma once

#include "gpu/trace/measures.h"
#include "gpu/trace/navigator.h"

/* A corrected sum reads 0 below this share of what was taken away. */
#define CORRECTION_NOISE 1e-9

/* As TRUSTED_ERROR, but held against the worst rounding in a tile, and not each pixel's own. */
#define CORRECTED_ERROR (1.25 * TRUSTED_ERROR)

struct correction {
    real change;
    real gross; /* the sum of the sizes of the terms that were taken away */
};

/* Moves each t that is in a window to its end. */
TRACE real windows_pass(const struct windows *windows, real t)
{
    ROLLED
    for (uint32_t i = 0; i < windows->count; i++)
        t = pick(t >= (scalar)windows->items[i].lo, vmax(t, splat(windows->items[i].hi)), t);
    return t;
}

/* Follows the navigator from the start of `stretch` until the rules agree again: past its end, in no window,
 * and where the whole path holds the ray. Moves the end there. A tally's steps go to `bin`. */
TRACE real window_navigate(const struct pass *pass, struct packet *stretch, real far,
                           const struct windows *windows, navigator_stack stack, uint32_t bin)
{
    struct packet rest = {stretch->ray, stretch->near, far};
    struct navigator navigator = navigator_start(pass, &rest);
    navigator.stop = stretch->far;
    real sum = splat(0);
    for (struct step step; navigator_next(&navigator, stack, pass, &step);) {
        real length = pick(step.lanes, step.to - step.from, splat(0));
        if (pass->output.kind == OUTPUT_TALLY && step.weight > 0)
            tally_add(pass, bin, step.place.part, lane_sum(length) * tally_weight(pass, step.weight));
        sum += step.weight * length;
        mask stops = step.lanes & (step.to >= navigator.stop);
        if (!any_lane(stops))
            continue;
        stops &= navigator_overhangs(&navigator, stack);
        if (any_lane(stops)) {
            real after = windows_pass(windows, step.end + 4 * navigator_tolerance(pass, step.end));
            navigator.stop = pick(stops, vmin(after, far), navigator.stop);
        }
    }
    stretch->far = navigator.stop;
    return sum;
}

/* Takes the order-free sum over a stretch away again. A tally's is taken from `bin`. */
TRACE void window_retract(const struct pass *pass, const struct packet *stretch, walk_stack stack,
                          uint32_t bin, struct correction *correction)
{
    bool tallies = pass->output.kind == OUTPUT_TALLY;
    struct walk walk = walk_start(pass, stretch, !tallies);
    for (struct crossing c; walk_next(&walk, stack, pass, &c);) {
        real term = pick(c.hit, (c.weight - walk.now.level.weight) * (c.hi - c.lo), splat(0));
        correction->change -= term;
        correction->gross += vabs(term);
        walk_enter(&walk, stack, pass, &c, tallies ? tally_crossing(pass, &c, &walk.now.level, bin, -1) : 0);
    }
}

TRACE struct correction windows_correct(const struct pass *pass, const struct packet *packet,
                                        struct window_notes notes, union trace_stack *stack, uint32_t bin)
{
    struct correction correction = {splat(0), splat(0)};
    real done = packet->near;
    lanes_sync();
    ROLLED
    for (uint32_t i = 0; i < notes.windows->count; i++) {
        struct window window = notes.windows->items[i];
        real lo = vmax(splat(window.lo), done), hi = vmin(splat(window.hi), packet->far);
        mask lanes = lanes_of_bits(window.pixels >> notes.first_pixel) & (lo < hi);
        if (!any_lane(lanes))
            continue;
        struct packet stretch = {packet->ray, pick(lanes, lo, splat(1)), pick(lanes, hi, splat(-1))};
        correction.change +=
            window_navigate(pass, &stretch, packet->far, notes.windows, stack->navigator, bin);
        window_retract(pass, &stretch, stack->walk, bin, &correction);
        done = pick(lanes, stretch.far, done);
        if (LANES < TILE_PIXELS && shared_read(pass->halt) != HALT_NONE)
            break;
    }
    return correction;
}

TRACE real correction_apply(struct correction correction, real sum)
{
    sum += correction.change;
    return pick(sum > CORRECTION_NOISE * correction.gross, sum, splat(0));
}

/* The first member of a team gathers the others' windows, which follow its own in memory. All call it. */
TRACE void windows_gather(struct windows *windows, struct team team)
{
    if (team.size == 1)
        return;
    ONE_LANE
    for (uint32_t rank = 1; !team.rank && rank < team.size; rank++)
        for (uint32_t i = 0; i < windows[rank].count; i++)
            windows_insert(windows, windows[rank].items[i]);
    team_sum(team, splat(0)); /* a barrier */
}

/* Only a team's first member has the value. */
TRACE struct measurement geant4_sum(const struct pass *pass, const struct packet *packet, struct team team,
                                    union trace_stack *stack, struct window_notes notes)
{
    windows_clear(notes.windows);
    struct measurement reading = measure_sum(pass, packet, team, stack->walk, notes);
    windows_gather(notes.windows, team);
    if (!team.rank)
        reading.value = correction_apply(windows_correct(pass, packet, notes, stack, 0), reading.value);
    return reading;
}

/* MEASURE_STEPS or MEASURE_POINT. */
TRACE real geant4_steps_or_point(const struct pass *pass, const struct packet *packet, navigator_stack stack)
{
    struct navigator navigator = navigator_start(pass, packet);
    real value = splat(0);
    for (struct step step; navigator_next(&navigator, stack, pass, &step);) {
        if (pass->output.image.measure == MEASURE_POINT)
            value = pick(step.lanes, splat(step.weight), value);
        else if (step.weight > 0)
            value += pick(step.lanes & (step.to - step.from > pass_least_step(pass)), splat(1), splat(0));
    }
    return value;
}
