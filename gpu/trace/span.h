/* The one question that the tracer asks of a solid: after this t, where is the ray next inside you?
 *
 * The answer is a span. It holds one interval, so a solid of any number of intervals needs no list: ask again
 * from `next`, which is always beyond the t that was asked about. */
#pragma once

#include "gpu/trace/lanes.h"

/* Outside until lo, inside until hi, outside until next, and unknown from there. lo may lie before the t that
 * was asked about, but hi does not. With nothing before next, all three are equal. */
struct span {
    real lo, hi, next;
};

TRACE struct span span_of(real lo, real hi, real next)
{
    struct span span = {lo, hi, next};
    return span;
}

TRACE struct span span_none(void)
{
    return span_of(splat(FAR), splat(FAR), splat(FAR));
}

TRACE struct span span_pick(mask which, struct span yes, struct span no)
{
    return span_of(pick(which, yes.lo, no.lo), pick(which, yes.hi, no.hi), pick(which, yes.next, no.next));
}

/* The only interval of a solid, which is none unless lo < hi. */
TRACE struct span span_single(real lo, real hi, real from)
{
    return span_pick(hi > vmax(lo, from), span_of(lo, hi, splat(FAR)), span_none());
}

/* [lo, hi] less a gap. */
TRACE struct span span_split(real lo, real hi, real gap_lo, real gap_hi, real from)
{
    mask has_gap = gap_lo < gap_hi;
    real first_hi = pick(has_gap, vmin(hi, gap_lo), hi);
    struct span second = span_single(pick(has_gap, vmax(lo, gap_hi), hi), hi, from);
    return span_pick(first_hi > vmax(lo, from), span_of(lo, first_hi, second.lo), second);
}

/* The union of two answers to the same question. */
TRACE struct span span_union(struct span a, struct span b)
{
    mask touch = vmax(a.lo, b.lo) <= vmin(a.hi, b.hi);
    real hi = pick(touch, vmax(a.hi, b.hi), vmin(a.hi, b.hi));
    real next = vmin(a.next, b.next);
    return span_of(vmin(a.lo, b.lo), hi, pick(touch, vmax(hi, next), vmin(next, vmax(a.lo, b.lo))));
}

/* The intersection, where b was asked from the start of a's interval and need only be right until its end. */
TRACE struct span span_intersect(struct span a, struct span b)
{
    real lo = vmax(a.lo, b.lo), hi = vmin(a.hi, b.hi);
    real next = pick(b.next < a.hi, b.next, a.next);
    mask some = lo < hi;
    return span_of(pick(some, lo, next), pick(some, hi, next), next);
}

TRACE struct span span_invert(struct span a, real from)
{
    return span_pick(a.lo > from, span_of(from, a.lo, a.hi), span_of(a.hi, a.next, a.next));
}
