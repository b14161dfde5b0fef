/* What a walk adds up. A daughter's interval is first counted as its mother's, so each crossing adds the
 * difference between the two, and the order of the crossings does not matter. */
#pragma once

#include "gpu/trace/rounding.h"
#include "gpu/trace/walk.h"

struct measurement {
    real value;
    real overlap; /* the longest interval that the overlap rule decided */
    mask needs_double;
    bool gave_up;
};

TRACE struct measurement measure_sum(const struct pass *pass, const struct packet *packet, struct team team,
                                     walk_stack stack)
{
    struct walk walk = walk_start(pass, packet, pass->filtered);
    walk.team = team;
    walk.rays = !TRACE_DOUBLE && pass->splits ? count_lanes(packet->near < packet->far) : 0;
    real sum = splat(0), lost = splat(0), variance = splat(0), errors = splat(0), overlap = splat(0);
    real aside = vsqrt(dot(packet->ray.p, packet->ray.p));
    for (struct crossing c; walk_next(&walk, stack, pass, &c); walk_enter(&walk, stack, pass, &c, 0)) {
        const struct level *level = &walk.now.level;
        if (!walk_counts(&walk, pass, &c))
            continue;
        scalar gain = c.weight - level->weight;
        real term = pick(c.hit, gain * (c.hi - c.lo), splat(0)) - lost, total = sum + term;
        lost = (total - sum) - term; /* Kahan's compensation */
        sum = total;
        real error = vabs(splat(gain)) * crossing_error(&c, level, aside);
        variance += error * error;
        errors += error;
        if (any_lane(c.clipped)) {
            struct interval out = crossing_protrusion(&c, level, packet);
            real length = vmax(c.shared, vmax(out.lo, out.hi));
            overlap = vmax(overlap, pick(length > (scalar)1e-5 * c.record.reach, length, splat(0)));
        }
    }
    sum = team_sum(team, sum);
    real noise = rounding_noise(team_sum(team, variance), team_sum(team, errors));
    struct measurement reading = {pick(sum > 64 * noise, sum, splat(0)), overlap, no_lanes(), walk.gave_up};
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

TRACE uint32_t tally_part(const struct pass *pass, const struct record *record, uint32_t mothers_part)
{
    if (pass->output.tally.split == TALLY_BY_MATERIAL)
        return record->head.material;
    uint32_t tag = pass->tags ? pass->tags[record->tag_index] : (uint32_t)TAG_NONE;
    bool inherits = tag == TAG_NONE || tag >= pass->output.tally.parts ||
                    (pass->output.tally.split == TALLY_BY_OUTERMOST_TAG && mothers_part);
    return inherits ? mothers_part : tag;
}

/* Adds the packet's rays to one bin's cells. By material it adds bare lengths, so that the thinnest gas keeps
 * its digits beside lead. */
TRACE void measure_tally(const struct pass *pass, const struct packet *packet, walk_stack stack,
                         uint64_t *cells)
{
    struct walk walk = walk_start(pass, packet, false);
    for (struct crossing c; walk_next(&walk, stack, pass, &c);) {
        const struct level *level = &walk.now.level;
        uint32_t part = tally_part(pass, &pass->scene.records[c.item], level->label);
        if (pass->output.tally.split == TALLY_BY_MATERIAL)
            c.weight = c.weight > 0;
        if (part != level->label || c.weight != level->weight) {
            double length = lane_sum(pick(c.hit, c.hi - c.lo, splat(0))) * pass->output.tally.scale;
            if (c.weight > 0)
                shared_add(cells + part, (uint64_t)(length * c.weight));
            if (level->weight > 0)
                shared_add(cells + level->label, 0 - (uint64_t)(length * level->weight));
        }
        walk_enter(&walk, stack, pass, &c, part);
    }
}
#endif
