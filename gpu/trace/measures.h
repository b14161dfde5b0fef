/* What a walk adds up. A daughter's interval is first counted as its mother's, so each crossing adds the
 * difference between the two, and the order of the crossings does not matter. */
#pragma once

#include "gpu/trace/rounding.h"
#include "gpu/trace/stake.h"
#include "gpu/trace/tally.h"
#include "gpu/trace/windows.h"

struct measurement {
    real value;
    real stake; /* the greatest of a crossing */
    real noise; /* what rounding may have done to the value */
    mask needs_double;
    bool gave_up;
};

/* A sum over crossings, with the errors to expect of them. */
struct running_sum {
    real sum, lost;
    real squares, errors;
};

TRACE void running_sum_add(struct running_sum *running, real term, real error)
{
    term -= running->lost;
    real total = running->sum + term;
    running->lost = (total - running->sum) - term; /* Kahan's compensation */
    running->sum = total;
    running->squares += error * error;
    running->errors += error;
}

/* The stack has been through walk_aim(). With windows to note, it meets every volume: one that changes
 * nothing here may hide another from Geant4. */
TRACE struct measurement measure_sum(const struct pass *pass, const struct packet *packet, struct team team,
                                     walk_stack stack, struct window_notes notes)
{
    struct walk walk = walk_start(pass, packet, pass->filtered && !notes.windows);
    walk.is_aimed = true;
    walk.team = team;
    walk.rays = !TRACE_DOUBLE && pass->splits ? count_lanes(packet->near < packet->far) : 0;
    walk.opens_hidden = notes.windows;
    struct running_sum running = {splat(0), splat(0), splat(0), splat(0)};
    real stake = splat(0);
    for (struct crossing c; walk_next(&walk, stack, pass, &c); walk_enter(&walk, stack, pass, &c, 0)) {
        const struct level *level = &walk.now.level;
        if (!walk_counts(&walk, pass, &c))
            continue;
        scalar gain = c.weight - level->weight;
        real error = gain != 0 ? vabs(splat(gain)) * crossing_error(&c, level, splat(0)) : splat(0);
        if (notes.windows && windows_may_note(&c, level)) {
            real unnoted =
                windows_note(notes, pass, &c, level, packet, vmax(level->blur.lo, level->blur.hi) + c.slack);
            scalar other = c.candidate == NO_INDEX ? c.weight : record_mean_weight(pass, c.candidate);
            if (!TRACE_DOUBLE)
                error = vmax(error, unnoted * vmax(splat(c.weight), splat(other)) / 2);
        }
        running_sum_add(&running, pick(c.hit, gain * (c.hi - c.lo), splat(0)), error);
        if (any_lane(c.clipped) && (c.shown || c.opens))
            stake_note(&stake, pass, &c, crossing_stake(pass, &c, level, packet));
    }
    real sum = team_sum(team, running.sum);
    real noise = rounding_noise(team_sum(team, running.squares), team_sum(team, running.errors));
    struct measurement reading = {above_noise(sum, noise), stake, noise, no_lanes(), walk.gave_up};
    if (!TRACE_DOUBLE) {
        mask grazes = team_sum(team, pick(walk.grazes, splat(1), splat(0))) > 0;
        reading.needs_double = grazes | unless(packet->near < packet->far, noise <= TRUSTED_ERROR * sum);
    }
    return reading;
}

#if TRACE_DOUBLE
/* The weight at the start of the range, which the caller has cut short. */
TRACE real measure_point(const struct pass *pass, const struct packet *packet, walk_stack stack)
{
    struct walk walk = walk_start(pass, packet, true);
    real weight = splat(0), point = (packet->near + packet->far) / 2;
    for (struct crossing c; walk_next(&walk, stack, pass, &c); walk_enter(&walk, stack, pass, &c, 0)) {
        real t = point - (walk.now.level.offset + c.shift);
        weight = pick(c.hit & (c.lo <= t) & (t < c.hi), splat(c.weight), weight);
    }
    return weight;
}

/* Of the lanes that ask, those whose point at t is in no daughter of a record. */
TRACE mask in_no_daughter(const struct scene_view *scene, uint32_t mother, struct ray ray, real t, mask asks,
                          scalar step)
{
    uint32_t node = scene->records[mother].first_node, end = scene->records[mother].end_node;
    struct inverse_ray inverse = inverse_ray_of(ray);
    while (any_lane(asks)) {
        mask met = no_lanes();
        uint32_t item = next_leaf(scene, &node, end, &inverse, pick(asks, t, splat(FAR)), t, &met);
        if (item == NO_INDEX)
            break;
        real shift;
        struct tolerance tolerance;
        struct ray own = record_ray(scene, item, scene->records[item].head, ray, &shift, &tolerance);
        struct lookahead lookahead = lookahead_start();
        real point = t - shift, from = pick(met & asks, point - step / 2, splat(FAR));
        do {
            struct solid_query query = {item, own, from, point + step, tolerance};
            struct span span = solid_span(scene, query, &lookahead).span;
            asks = unless(asks, (from < FAR) & (span.lo <= point) & (point < span.hi));
            from = pick((span.next > from) & (span.next <= point), span.next, splat(FAR));
        } while (any_lane(from < FAR));
    }
    return asks;
}

/* A step begins where a ray enters a volume, or comes back into its mother, and is in no daughter. */
TRACE real measure_steps(const struct pass *pass, const struct packet *packet, walk_stack stack)
{
    const struct scene_view *scene = &pass->scene;
    struct walk walk = walk_start(pass, packet, false);
    scalar step = pass_least_step(pass);
    real steps = splat(0);
    for (struct crossing c; walk_next(&walk, stack, pass, &c); walk_enter(&walk, stack, pass, &c, c.item)) {
        const struct level *level = &walk.now.level;
        c.hit &= c.hi - c.lo > step;
        if (c.weight > 0) {
            mask begins = in_no_daughter(scene, c.item, daughters_ray(scene, &c), c.lo + step, c.hit, step);
            steps += pick(begins, splat(1), splat(0));
        }
        if (level->weight > 0) {
            real after = c.hi + c.shift + step;
            mask begins =
                in_no_daughter(scene, level->label, level->ray, after, c.hit & (after < level->hi), step);
            steps += pick(begins, splat(1), splat(0));
        }
    }
    return steps;
}

/* Moves lengths from the part of a crossing's mother to its own, which it returns. */
TRACE uint32_t tally_crossing(const struct pass *pass, const struct crossing *c, const struct level *level,
                              uint32_t bin, real lengths)
{
    uint32_t part = tally_part(pass, &pass->scene.records[c->item], level->label);
    scalar own = tally_weight(pass, c->weight), mothers = tally_weight(pass, level->weight);
    if (part == level->label && own == mothers)
        return part;
    double length = lane_sum(lengths);
    if (own > 0)
        tally_add(pass, bin, part, length * own);
    if (mothers > 0)
        tally_add(pass, bin, level->label, -length * mothers);
    return part;
}

/* Adds the packet's rays to one bin's cells. Returns each ray's greatest stake. */
TRACE real measure_tally(const struct pass *pass, const struct packet *packet, walk_stack stack, uint32_t bin,
                         struct window_notes notes)
{
    struct walk walk = walk_start(pass, packet, false);
    walk.opens_hidden = notes.windows;
    real greatest = splat(0), total = splat(0);
    for (struct crossing c; walk_next(&walk, stack, pass, &c);) {
        const struct level *level = &walk.now.level;
        if (notes.windows && windows_may_note(&c, level))
            windows_note(notes, pass, &c, level, packet, splat(0));
        if (any_lane(c.clipped) && (c.shown || c.opens)) {
            real stake = crossing_stake(pass, &c, level, packet);
            stake_note(&greatest, pass, &c, stake);
            total += stake;
        }
        walk_enter(&walk, stack, pass, &c,
                   tally_crossing(pass, &c, level, bin, pick(c.hit, c.hi - c.lo, splat(0))));
    }
    tally_add_stake(pass, bin, lane_sum(total));
    return greatest;
}
#endif
