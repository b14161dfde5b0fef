/* What is left of a ray, two intervals at a time. Most rays then need one pass over a node's solid and cuts,
 * where spans would take one for each interval and each gap. */
#pragma once

#include "gpu/trace/tolerance.h"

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

TRACE void gapped_subtract(struct gapped *from, struct gapped hole)
{
    gapped_remove(from, before_gap(hole.body, hole.gap));
    if (any_lane(hole.gap.lo < hole.gap.hi))
        gapped_remove(from, after_gap(hole.body, hole.gap));
    from->next = pick(hole.next < from->body.hi, hole.next, from->next);
    from->body.hi = vmin(from->body.hi, hole.next);
}
