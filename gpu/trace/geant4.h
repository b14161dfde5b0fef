/* Measures by Geant4's rule, in double precision. Outside a ray's windows the two rules agree. So a sum is
 * the order-free walk's, plus what the navigator finds in each window, less what the order-free walk found
 * there.
 */
#pragma once

#include <float.h>

#include "gpu/trace/measures.h"
#include "gpu/trace/navigator.h"

/* A corrected sum reads 0 below this share of what was taken away. */
#define CORRECTION_NOISE 1e-9

/* As TRUSTED_ERROR, for a corrected sum. Were they the same, any loss would send some pixels round again. */
#define CORRECTED_ERROR (1.4 * TRUSTED_ERROR)

enum { WINDOW_SEARCH_STEP = 8 }; /* the greatest power of two in MAX_WINDOWS */

/* Takes some lanes on to their next windows, and returns those that had one. `taken` counts each lane's. */
TRACE mask next_windows(struct navigator *navigator, const struct packet *packet,
                        const struct windows *windows, mask lanes, real *taken)
{
    struct interval next = {splat(0), splat(0)};
    lanes &= *taken < windows_counts(windows);
    FOR_SET_LANES (i, lanes) {
        struct window window = OWN_ITEM(windows, i).items[(uint32_t)LANE(*taken, i)];
        LANE(next.lo, i) = window.lo;
        LANE(next.hi, i) = window.hi;
    }
    *taken += pick(lanes, splat(1), splat(0));
    navigator_jump(navigator, lanes, vmax(next.lo, packet->near), vmin(next.hi, packet->far));
    return lanes;
}

/* The rules agree again only where the whole path holds the ray. So a window that ends in an overhang is made
 * to go on beyond the volume that the ray is in. */
TRACE void follow_overhangs(struct navigator *navigator, const struct pass *pass, const struct packet *packet,
                            struct windows *windows, mask lanes, real taken, real end)
{
    real after = end + 4 * navigator_tolerance(pass, end) + FLT_EPSILON * vabs(end), stop = navigator->stop;
    FOR_SET_LANES (i, lanes) {
        uint32_t at = (uint32_t)LANE(taken, i) - 1;
        windows_extend(&OWN_ITEM(windows, i), at, (float)LANE(after, i));
        LANE(stop, i) = OWN_ITEM(windows, i).items[at].hi;
    }
    navigator->stop = vmin(stop, packet->far);
}

/* The navigator's sum over the windows, which it may widen. A tally's steps go to `bin`. */
TRACE real windows_navigate(const struct pass *pass, const struct packet *packet, struct windows *windows,
                            navigator_stack stack, uint32_t bin)
{
    struct navigator navigator = navigator_start(pass, packet);
    navigator.stop = navigator.t;
    real sum = splat(0), taken = splat(0);
    /* A lane whose window ends outside the top volume waits here for the others. */
    while (!navigator.depth &&
           any_lane(next_windows(&navigator, packet, windows, packet->near < packet->far, &taken))) {
        for (struct step step; navigator_next(&navigator, stack, pass, &step);) {
            real length = pick(step.lanes, step.to - step.from, splat(0));
            if (pass->output.kind == OUTPUT_TALLY && step.weight > 0)
                tally_add(pass, bin, step.place.part, lane_sum(length) * tally_weight(pass, step.weight));
            sum += step.weight * length;
            mask stops = step.lanes & (step.to >= navigator.stop);
            if (!any_lane(stops))
                continue;
            follow_overhangs(&navigator, pass, packet, windows,
                             stops & navigator_overhangs(&navigator, stack), taken, step.end);
            next_windows(&navigator, packet, windows, stops & (step.to >= navigator.stop), &taken);
        }
    }
    return sum;
}

/* Narrows a crossing to the first and the last of the windows in it. Returns its length in them all. */
TRACE real crossing_in_windows(struct crossing *c, const struct level *level, const struct windows *windows)
{
    real origin = level->offset + c->shift, length = splat(0);
    struct interval own = {origin + c->lo, origin + c->hi}, hull = {splat(FAR), splat(-FAR)};
    FOR_SET_LANES (i, c->hit) {
        const struct windows *list = &OWN_ITEM(windows, i);
        scalar from = LANE(own.lo, i), to = LANE(own.hi, i);
        uint32_t at = 0;
        ROLLED
        for (uint32_t step = WINDOW_SEARCH_STEP; step; step /= 2)
            at += at + step <= list->count && list->items[at + step - 1].hi <= from ? step : 0;
        ROLLED
        for (uint32_t first = at; at < list->count && list->items[at].lo < to; at++) {
            scalar lo = list->items[at].lo > from ? list->items[at].lo : from;
            LANE(hull.lo, i) = at == first ? lo : LANE(hull.lo, i);
            LANE(hull.hi, i) = list->items[at].hi < to ? list->items[at].hi : to;
            LANE(length, i) += LANE(hull.hi, i) - lo;
        }
    }
    c->hit = length > 0;
    c->opens = c->opens && any_lane(c->hit);
    c->lo = pick(hull.lo > own.lo, hull.lo - origin, c->lo);
    c->hi = pick(hull.hi < own.hi, hull.hi - origin, c->hi);
    return length;
}

/* A sum less what the order-free walk finds in the windows. A tally's is taken from `bin`. */
TRACE real windows_retract(const struct pass *pass, const struct packet *packet,
                           const struct windows *windows, walk_stack stack, uint32_t bin, real sum)
{
    bool tallies = pass->output.kind == OUTPUT_TALLY;
    struct packet noted = *packet;
    noted.far = pick(windows_counts(windows) > 0, packet->far, packet->near);
    struct walk walk = walk_start(pass, &noted, !tallies);
    real gross = splat(0);
    for (struct crossing c; walk_next(&walk, stack, pass, &c);) {
        const struct level *level = &walk.now.level;
        real length = crossing_in_windows(&c, level, windows), term = (c.weight - level->weight) * length;
        sum -= term;
        gross += vabs(term);
        walk_enter(&walk, stack, pass, &c, tallies ? tally_crossing(pass, &c, level, bin, -length) : 0);
    }
    return pick(sum > CORRECTION_NOISE * gross, sum, splat(0));
}

/* From a sum by the default rule to one by Geant4's. */
TRACE real windows_correct(const struct pass *pass, const struct packet *packet, struct windows *windows,
                           union trace_stack *stack, uint32_t bin, real sum)
{
    if (!any_lane(windows_counts(windows) > 0))
        return sum;
    sum += windows_navigate(pass, packet, windows, stack->navigator, bin);
    return windows_retract(pass, packet, windows, stack->walk, bin, sum);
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
