/* A batch by Geant4's rule, in double precision. The rule depends on the way that a track has come, so a
 * helix takes its chords one after another, each from the volumes in which the last one ended. */
#pragma once

#include "gpu/batch/unit.h"
#include "gpu/trace/navigator.h"

/* The records from the top volume down. */
struct route {
    uint32_t depth;
    uint32_t items[SCENE_MAX_DEPTH];
};

TRACE void route_keep(struct route *route, const struct navigator *navigator, const navigator_stack stack,
                      const struct step *step)
{
    route->depth = step->depth;
    ROLLED
    for (uint32_t depth = 1; depth < step->depth; depth++)
        route->items[depth - 1] = navigator_place(navigator, stack, depth).item;
    route->items[step->depth - 1] = step->item;
}

/* Enters a volume of the route. If that does not hold the chord's start, a daughter overhangs it, and it ends
 * behind the track. True if that is a step. */
TRACE bool route_enter(struct navigator *navigator, navigator_stack stack, const struct pass *pass,
                       uint32_t item, struct step *step)
{
    real t = navigator->t, tie = navigator_tolerance(pass, t);
    mask lanes = t < navigator->stop;
    struct span found = navigator_ask(navigator, pass, item, lanes, t + tie);
    navigator->stay.state = pick(lanes, splat((scalar)item), navigator->stay.state);
    navigator->stay.ahead = pick(found.lo <= t + tie, found.hi, t - 4 * tie);
    return navigator_enter(navigator, stack, pass, item, step);
}

TRACE void unit_navigate(const struct pass *pass, const struct batch_work *work, const struct unit *unit,
                         const struct packet *packet, const struct lane_weights *lanes, navigator_stack stack,
                         struct route *route, struct sums *sums)
{
    struct navigator navigator = navigator_start(pass, packet);
    uint32_t entered = 0, depth = route->depth;
    route->depth = 0;
    for (struct step step;;) {
        if (entered < depth) {
            if (!route_enter(&navigator, stack, pass, route->items[entered++], &step))
                continue;
        } else if (!navigator_next(&navigator, stack, pass, &step)) {
            return;
        }
        if (work->source == BATCH_HELICES && any_lane(step.lanes & (step.to >= packet->far)))
            route_keep(route, &navigator, stack, &step);
        uint32_t material = pass->scene.records[step.item].head.material;
        struct transfer transfer = {step.lanes, step.from, step.to - step.from, step.weight, 0, material,
                                    0,          step.item};
        if (work->output == BATCH_BOUNDARIES)
            transfer.hit &= transfer.length > pass_least_step(pass);
        if (work->output == BATCH_SUMS)
            sums_add(sums, work, &transfer, lanes, splat(0));
        else
            unit_record(pass, work, unit, &transfer, lanes);
    }
}

/* Of lines or of a helix. */
TRACE void batch_navigate_unit(const struct pass *pass, const struct batch_work *work, uint32_t index)
{
    navigator_stack stack;
    struct route route;
    struct unit unit = unit_of(work, index, 1);
    route.depth = 0;
    ROLLED
    for (uint32_t first = 0; first < unit.lanes; first += LANES) {
        struct sums sums = sums_start();
        struct lane_weights lanes = unit_weights(work, &unit, first);
        ROLLED
        for (uint32_t step = 0; step < unit.steps; step++) {
            if (unit_is_halted(pass, step))
                return;
            struct packet packet;
            unit_aim(pass, work, &unit, first, step, &packet, NULL, &lanes);
            unit_navigate(pass, work, &unit, &packet, &lanes, stack, &route, &sums);
        }
        if (work->output == BATCH_SUMS)
            sums_store(&sums, work, &lanes, unit.lanes - first);
    }
}
