/* A program without nesting, answered for two intervals at a time. Most rays then need one pass over a node's
 * solid and cuts, where spans would take one for each interval and each gap. */
#pragma once

#include "gpu/trace/solid.h"

/* A body less a gap, then nothing until `next`, and unknown from there. No gap is (FAR, -FAR). */
struct gapped {
    struct interval body, gap;
    real next;
};

TRACE struct gapped gapped_of(struct interval body)
{
    struct gapped gapped = {body, {splat(FAR), splat(-FAR)}, splat(FAR)};
    return gapped;
}

TRACE struct interval before_gap(struct interval body, struct interval gap)
{
    return interval_of(body.lo, pick(gap.lo < gap.hi, vmin(body.hi, gap.lo), body.hi));
}

TRACE struct interval after_gap(struct interval body, struct interval gap)
{
    return interval_of(pick(gap.lo < gap.hi, vmax(body.lo, gap.hi), body.hi), body.hi);
}

TRACE real gapped_length(struct interval body, struct interval gap)
{
    return interval_length(before_gap(body, gap)) + interval_length(after_gap(body, gap));
}

/* What lies beyond a second gap is put off until the next question. */
TRACE void gapped_remove(struct gapped *from, struct interval hole)
{
    struct interval body = from->body, gap = from->gap;
    hole = interval_intersect(hole, body);
    mask some = hole.lo < hole.hi;
    if (!any_lane(some))
        return;
    hole = interval_of(pick(some, hole.lo, splat(FAR)), pick(some, hole.hi, splat(-FAR)));
    struct interval between = {vmin(hole.hi, gap.hi), vmax(hole.lo, gap.lo)};
    gap = interval_of(vmin(hole.lo, gap.lo), vmax(hole.hi, gap.hi));
    mask apart = (between.lo < between.hi) & (between.hi < FAR);
    mask trims = apart & (gap.lo <= body.lo), splits = unless(apart, trims);
    from->next = pick(splits & (gap.hi < body.hi), gap.hi, from->next);
    body = interval_of(pick(trims, vmax(body.lo, between.lo), body.lo),
                       pick(splits, vmin(body.hi, between.hi), body.hi));
    gap = interval_of(pick(trims, between.hi, gap.lo), pick(splits, between.lo, gap.hi));
    from->body = interval_of(pick(gap.lo <= body.lo, vmax(body.lo, gap.hi), body.lo),
                             pick(gap.hi >= body.hi, vmin(body.hi, gap.lo), body.hi));
    from->gap = gap;
}

TRACE void gapped_subtract(struct gapped *from, const struct gapped *other)
{
    gapped_remove(from, before_gap(other->body, other->gap));
    if (!any_lane(other->gap.lo < other->gap.hi))
        return;
    gapped_remove(from, after_gap(other->body, other->gap));
    from->next = pick(other->next < from->body.hi, other->next, from->next);
    from->body.hi = vmin(from->body.hi, other->next);
}

/* Along one ray, a quadric is a body or all but a bore. */
TRACE struct shell quadric_shell(const quad *q, struct ray ray, const struct tolerance *tolerance)
{
    struct quadratic along = quadric_along(q, ray);
    struct quadratic_sign sign = quadratic_sign_of(along.a, along.b, along.c, along.shift);
    real discriminant = along.b * along.b - along.a * along.c, change = vabs(along.a) * tolerance->offset;
    real slack =
        pick(discriminant + 2 * change >= 0,
             tolerance->offset * vinverse(vsqrt(4 * vmax(discriminant, splat(0)) + change) + (scalar)1e-20),
             splat(0));
    struct interval body = {pick(sign.outside, splat(-FAR), sign.roots.lo),
                            pick(sign.outside, splat(FAR), sign.roots.hi)};
    struct interval bore = {pick(sign.outside, sign.roots.lo, splat(FAR)),
                            pick(sign.outside, sign.roots.hi, splat(-FAR))};
    struct shell shell = {{body, interval_widen(body, slack), interval_widen(body, -slack)},
                          {bore, interval_widen(bore, slack), interval_widen(bore, -slack)},
                          true};
    return shell;
}

#define TOUCHING_SLACK 32 /* times the tolerance */

/* Keeps of `now` what a program's operands leave or, with `removes`, takes away each of those that it joins.
 * `opens` says that `now` is only a range. Moves `next_op` past them, and returns the error to expect. */
TRACE real flat_apply(const struct scene_view *scene, uint32_t *next_op, struct ray ray,
                      const struct tolerance *tolerance, bool removes, bool opens, struct gapped *now)
{
    real error = splat(0);
    uint32_t at = *next_op;
    for (struct op op = scene->ops[at]; op.code != OP_STOP && !(removes && combine_cuts(op.combine));
         op = scene->ops[at]) {
        at++;
        if (op.code == OP_GUARD) {
            struct csg_state state = {span_none(), now->body.lo, now->body.hi};
            bool is_few = guard_is_needless(op);
            op.combine = COMBINE_UNION;
            at = is_few ? at : pass_guard(scene, op, ray, &state);
            continue;
        }
        struct tolerance own = *tolerance;
        struct ray turned = ray;
        if (op.frame != NO_INDEX) {
            turned = frame_ray(QUADS(scene) + op.frame, ray);
            own.radial = own.offset;
        }
        struct shell shell = op.code == OP_QUADRIC
                                 ? quadric_shell(QUADS(scene) + op.at, turned, &own)
                                 : primitive_shell(op.code, QUADS(scene) + op.at, op.count, turned, &own);
        real grown = shell_grown_length(&shell, now->body), shrunk = shell_shrunk_length(&shell, now->body);
        /* A face that only touches what is there so far has nothing on its other side to be in doubt of. */
        real touching = opens ? splat(0) : TOUCHING_SLACK * own.offset;
        error += pick(grown < touching, LIKELY_SHARE * grown, bracket_error(grown, shrunk));
        opens &= removes;
        if (removes || op.combine == COMBINE_SUBTRACT) {
            gapped_remove(now,
                          shell.hollow ? before_gap(shell.body.exact, shell.bore.exact) : shell.body.exact);
            if (shell.hollow)
                gapped_remove(now, after_gap(shell.body.exact, shell.bore.exact));
        } else {
            now->body = interval_intersect(now->body, shell.body.exact);
            if (shell.hollow)
                gapped_remove(now, shell.bore.exact);
        }
        if (!removes && !any_lane(now->body.lo < now->body.hi))
            break;
    }
    *next_op = at;
    return error;
}

/* Keeps of `now` what is inside a flat program, or else what is outside it. */
TRACE real flat_cut(const struct scene_view *scene, uint32_t at, enum flatness flatness, bool inside,
                    struct ray ray, const struct tolerance *tolerance, bool opens, struct gapped *now)
{
    bool joins = flatness >= FLAT_UNION,
         subtracts = !inside && (flatness == FLAT_INTERSECTION || flatness == FLAT_CUT_UNION);
    bool keeps = inside || subtracts;
    struct gapped whole = *now;
    if (subtracts)
        *now = gapped_of(now->body);
    real error = splat(0);
    ROLLED
    for (bool removes = joins || !keeps;; removes = opens = false) {
        /* What is in a union is all but what is left when its operands are taken away. */
        struct gapped before = *now;
        if (removes && keeps)
            *now = gapped_of(now->body);
        error += flat_apply(scene, &at, ray, tolerance, removes, opens, now);
        if (removes && keeps) {
            gapped_subtract(&before, now);
            *now = before;
        }
        if (!removes || flatness != FLAT_CUT_UNION || !any_lane(now->body.lo < now->body.hi))
            break;
    }
    if (subtracts) {
        gapped_subtract(&whole, now);
        *now = whole;
    }
    return error;
}
