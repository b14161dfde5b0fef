/* Runs the steps of a flat node: for pairs, and for beams. */
#pragma once

#include "gpu/raster/beam.h"
#include "gpu/raster/chord.h"
#include "gpu/raster/gapped.h"

#define TOUCHING_SLACK 32 /* times the tolerance */

/* Along one ray, a quadric is an interval or, in the lanes that are `outside`, all but one. */
TRACE struct bracket quadric_bracket(const quad *q, struct ray ray, const struct tolerance *tolerance,
                                     mask *outside)
{
    struct quadratic along = quadric_along(q, ray);
    struct quadratic_sign sign = quadratic_sign_of(along.a, along.b, along.c, along.shift);
    real discriminant = along.b * along.b - along.a * along.c, change = vabs(along.a) * tolerance->offset;
    real slack =
        pick(discriminant + 2 * change >= 0,
             tolerance->offset * vinverse(vsqrt(4 * vmax(discriminant, splat(0)) + change) + (scalar)1e-20),
             splat(0));
    *outside = sign.outside;
    return bracket_of(sign.roots, interval_widen(sign.roots, slack), interval_widen(sign.roots, -slack));
}

struct step_body {
    struct bracket bracket;
    mask outside; /* as for a quadric */
    real offset;  /* of its tolerance */
};

/* Moves `at` from past the step's head to the next head. */
TRACE struct step_body step_body_of(struct step step, const quad **at, struct ray ray,
                                    struct tolerance tolerance)
{
    const quad *q = *at;
    tolerance.plate_rate = step.flags & STEP_OF_CUT ? splat(0) : tolerance.plate_rate;
    if (step.flags & STEP_MOVED) {
        quad moved = *q++;
        tolerance = moved_tolerance(tolerance, moved.x, moved.y, moved.z);
        if (step.flags & STEP_TURNED) {
            ray = frame_ray(q, ray);
            q += FRAME_QUADS;
        }
    }
    struct step_body body = {bracket_sharp(splat(-FAR), splat(FAR)), no_lanes(), tolerance.offset};
    if (step.flags & STEP_BOX) {
        quad centre = q[0];
        ray.p = real3_of(ray.p.x - centre.x, ray.p.y - centre.y, ray.p.z - centre.z);
        body.bracket = box_bracket(q[1], ray, &tolerance);
        q += 2;
    } else if (step.flags & STEP_QUADRIC) {
        body.bracket = quadric_bracket(q, ray, &tolerance, &body.outside);
        q += 2;
    } else {
        if (step.flags & (STEP_SLAB | STEP_ROUND)) {
            quad ends = *q++;
            if (step.flags & STEP_ROUND)
                body.bracket = cone_bracket(ends.z, ends.w, ends, ray, &tolerance);
            if (step.flags & STEP_SLAB)
                body.bracket = bracket_intersect(body.bracket,
                                                 slab_bracket(ends.x, ends.y, ray.p.z, ray.d.z, &tolerance));
        }
        ROLLED
        for (uint32_t left = step.planes; left; left--)
            clip_to_plane(&body.bracket, *q++, ray, &tolerance);
    }
    *at = q;
    return body;
}

/* Within a range. A face that only touches what is there so far has nothing on its other side to be in doubt
 * of. */
TRACE real step_error(struct step step, const struct step_body *body, struct interval range)
{
    real grown = interval_length(interval_intersect(body->bracket.grown, range));
    real touching = step.flags & STEP_OPENS ? splat(0) : TOUCHING_SLACK * body->offset;
    return pick(grown < touching, LIKELY_SHARE * grown,
                bracket_error(grown, interval_length(interval_intersect(body->bracket.shrunk, range))));
}

/* What the steps have done so far to one stretch of the rays. */
struct flat_run {
    struct gapped now;
    real error;
    real lost, rate; /* to cuts with a stake, and the greatest of those for each mm */
};

/* What waits outside a group, and the body that is held. In registers, every step would copy them about. */
struct flat_aside {
    volatile real body_lo, body_hi, gap_lo, gap_hi, next;
    volatile real held_lo, held_hi;
};

TRACE void group_begin(struct gapped *now, struct flat_aside *aside)
{
    aside->body_lo = now->body.lo;
    aside->body_hi = now->body.hi;
    aside->gap_lo = now->gap.lo;
    aside->gap_hi = now->gap.hi;
    aside->next = now->next;
    *now = gapped_of(now->body);
}

/* Returns what the group has left. */
TRACE struct gapped group_end(struct gapped *now, const struct flat_aside *aside)
{
    struct gapped left = *now,
                  outer = {{aside->body_lo, aside->body_hi}, {aside->gap_lo, aside->gap_hi}, aside->next};
    *now = outer;
    return left;
}

/* What a step keeps or takes away. */
struct step_operand {
    struct gapped shape;
    mask outside; /* as for a quadric */
};

/* False if there is nothing to apply. Moves `at` from past the step's head to the next head. */
TRACE bool step_meet(struct step step, const quad **at, const struct pair_rays *rays, struct flat_run *run,
                     struct flat_aside *aside, struct step_operand *operand)
{
    struct step_body body = step_body_of(step, at, rays->ray, rays->tolerance);
    struct interval range = run->now.body, near = interval_intersect(body.bracket.grown, range);
    if ((step.flags & STEP_REMOVES) && !any_lane(near.lo < near.hi))
        return false;
    operand->shape = gapped_of(body.bracket.exact);
    operand->outside = body.outside;
    if (step.flags & STEP_AROUND) {
        operand->shape.body = interval_of(aside->held_lo, aside->held_hi);
        operand->shape.gap = body.bracket.exact;
        range = interval_intersect(range, operand->shape.body);
    }
    run->error += step_error(step, &body, range);
    if (!(step.flags & STEP_HOLDS))
        return true;
    aside->held_lo = body.bracket.exact.lo;
    aside->held_hi = body.bracket.exact.hi;
    return false;
}

TRACE void step_apply(struct step step, struct step_operand operand, struct gapped *now)
{
    struct interval body = operand.shape.body;
    if (step.flags & STEP_REMOVES) {
        gapped_remove(now, body);
    } else if (step.flags & (STEP_ENDS | STEP_AROUND)) {
        gapped_subtract(now, operand.shape);
    } else if (step.flags & STEP_QUADRIC) {
        now->body = interval_intersect(now->body, interval_pick(operand.outside, now->body, body));
        gapped_remove(now, interval_of(pick(operand.outside, body.lo, splat(FAR)), body.hi));
    } else {
        now->body = interval_intersect(now->body, body);
    }
}

/* Runs steps until the last, or until nothing is left. */
TRACE void steps_run(const struct pass *pass, const struct draw_state *state, const quad *at,
                     const struct pair_rays *rays, struct flat_run *run)
{
    struct gapped *now = &run->now;
    struct flat_aside aside;
    ROLLED
    for (bool more = true; more;) {
        const quad *head = at++;
        struct step step = step_at(head);
        more = !(step.flags & STEP_LAST);
        if (step.flags & STEP_BEGINS)
            group_begin(now, &aside);
        struct step_operand operand = {*now, no_lanes()};
        if (step.flags & STEP_ENDS)
            operand.shape = group_end(now, &aside);
        else if (!step_meet(step, &at, rays, run, &aside, &operand))
            continue;
        real before = step.flags & STEP_AT_STAKE ? gapped_length(now->body, now->gap) : splat(0),
             known = now->next;
        step_apply(step, operand, now);
        if (step.flags & STEP_AT_STAKE) {
            /* What is put off until the next question is not lost. */
            real taken = pick(now->next < known, splat(0), before - gapped_length(now->body, now->gap));
            run->lost += taken;
            if (any_lane(taken > 0))
                run->rate = vmax(run->rate, pick(taken > 0, splat(step_stake(pass, state, step)), splat(0)));
        }
        if (!any_lane(now->body.lo < now->body.hi)) {
            more = step.to_end;
            at = head + step.to_end;
        }
    }
}

TRACE struct chord flat_chord(const struct pass *pass, const struct region *region,
                              const struct draw_node *node, const struct draw_state *state,
                              const struct pair_rays *rays)
{
    real length = splat(0), ends = splat(0), stake = splat(0), error = splat(0), from = rays->range.lo;
    do {
        struct flat_run run = {gapped_of(interval_of(from, rays->range.hi)), error, splat(0), splat(0)};
        steps_run(pass, state, region->graph.steps + node->first_step, rays, &run);
        struct gapped now = run.now;
        real left = gapped_length(now.body, now.gap);
        length += left;
        error = run.error + corner_error(node, rays, now.body, left);
        real both = vabs(now.body.lo) + vabs(now.body.hi) + program_ends(node, rays);
        ends += pick(left > 0, pick(now.gap.lo < now.gap.hi, 1.5F * both, both), splat(0));
        stake += stake_of(run.lost, run.rate, error, rays);
        from = now.next;
    } while (any_lane(from < FAR));
    struct chord chord = chord_of(node, rays, length, ends, error, state->slop);
    chord.stake = stake;
    return chord;
}

/* Moves `at` from past the step's head to the next head. */
TRACE struct coverage step_coverage(struct step step, const quad **at, struct beam beam)
{
    const quad *q = *at;
    *at += step_size(step) - 1;
    if (step.flags & STEP_QUADRIC)
        return unknown_coverage();
    if (step.flags & STEP_MOVED)
        beam.offset += RAY_ROUNDINGS * (q++)->x;
    if (step.flags & STEP_TURNED) {
        beam = beam_in_frame(q, beam);
        q += FRAME_QUADS;
    }
    if (step.flags & STEP_BOX)
        return box_coverage(q[0], q[1], &beam);
    struct coverage coverage = whole_coverage();
    if (step.flags & (STEP_SLAB | STEP_ROUND)) {
        quad ends = *q++;
        if (step.flags & STEP_ROUND)
            coverage = cone_coverage(ends.z, ends.w, ends, &beam);
        if (step.flags & STEP_SLAB)
            coverage = coverage_intersect(coverage, ends_coverage(ends, &beam));
    }
    return planes_coverage(coverage, q, step.planes, &beam);
}

/* Of a node's own solid, and perhaps of its cuts too. */
TRACE struct survey steps_survey(const quad *at, bool with_cuts, const struct beam *beam,
                                 struct interval range)
{
    struct survey survey = {range, no_lanes()};
    struct interval none = {splat(FAR), splat(-FAR)}, joined = none, within = range;
    ROLLED
    for (bool more = true; more && any_lane(survey.hull.lo < survey.hull.hi);) {
        struct step step = step_at(at++);
        if ((step.flags & STEP_OF_CUT) && !with_cuts)
            break;
        more = !(step.flags & STEP_LAST);
        if (step.flags & STEP_ENDS) {
            survey.hull = step.flags & STEP_JOINS ? joined : survey.hull;
            joined = none;
            continue;
        }
        /* A bore matters only within its body, and an operand of an intersection within those before it. */
        bool narrows =
            (step.flags & STEP_AROUND) || (step.to_end && !(step.flags & (STEP_BEGINS | STEP_JOINS)));
        struct interval asked = narrows ? within : survey.hull;
        struct coverage coverage = step_coverage(step, &at, *beam);
        survey.varies |= coverage_varies(coverage, asked);
        bool removes = step.flags & (STEP_REMOVES | STEP_AROUND);
        struct interval some = interval_intersect(asked, coverage.some),
                        rest = hull_less(asked, coverage.all);
        if (step.flags & STEP_JOINS) {
            within = some;
            joined =
                step.flags & STEP_HOLDS ? joined : hull_with(joined, step.flags & STEP_AROUND ? rest : some);
        } else if (step.to_end) {
            within = step.flags & (STEP_HOLDS | STEP_AROUND) ? asked : removes ? rest : some;
        } else if (step.flags & (STEP_HOLDS | STEP_AROUND)) {
            within = some;
        } else if (!removes || !(step.flags & STEP_OF_CUT) || step.tag_index == NO_INDEX) {
            survey.hull = removes ? rest : some;
        }
    }
    return survey;
}
