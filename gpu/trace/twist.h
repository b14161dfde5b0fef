/* The span of one side of a twisted box, trd or trap. Along a ray the side's equation mixes polynomials with
 * sines of less than half a turn. It is cut into panels short enough to hold one extremum, then at those
 * extrema, and each monotonic piece is bisected. */
#pragma once

#include "gpu/trace/primitives.h"

enum { TWIST_PANELS = 12 };

struct twist {
    struct ray ray;
    quad normal, offset;
};

struct twist_value {
    real height, slope; /* inside is height <= 0; slope is its derivative by t */
};

/* Taylor's series, for angles up to a quarter turn. */
TRACE void sine_and_cosine(real angle, real *sine, real *cosine)
{
    real square = angle * angle, s = splat(1), c = splat(1);
    UNROLLED
    for (int n = TRACE_DOUBLE ? 22 : 12; n > 0; n -= 2) {
        s = 1 - s * square * (1 / (scalar)(n * (n + 1)));
        c = 1 - c * square * (1 / (scalar)(n * (n - 1)));
    }
    *sine = s * angle;
    *cosine = c;
}

TRACE struct twist_value twist_at(const struct twist *twist, real t)
{
    struct real3 at = advance(twist->ray.p, twist->ray.d, t), d = twist->ray.d;
    quad n = twist->normal, o = twist->offset;
    real sine, cosine, spin = o.w * d.z;
    sine_and_cosine(o.w * at.z, &sine, &cosine);
    real x = cosine * at.x + sine * at.y, y = cosine * at.y - sine * at.x;
    real dx = cosine * d.x + sine * d.y + spin * y, dy = cosine * d.y - sine * d.x - spin * x;
    real a = n.x + n.y * at.z, b = n.z + n.w * at.z;
    struct twist_value value = {a * x + b * y + o.x + (o.y + o.z * at.z) * at.z,
                                a * dx + b * dy + (n.y * x + n.w * y + o.y + 2 * o.z * at.z) * d.z};
    return value;
}

/* Where the height, or the slope, stops having the sign that it has at `lo`. */
TRACE real twist_bisect(const struct twist *twist, bool slope, mask positive_at_lo, real lo, real hi)
{
    ROLLED
    for (int i = 0; i < DIGITS - 2; i++) {
        real t = (lo + hi) / 2;
        struct twist_value value = twist_at(twist, t);
        mask changed = ((slope ? value.slope : value.height) > 0) ^ positive_at_lo;
        lo = pick(changed, lo, t);
        hi = pick(changed, t, hi);
    }
    return (lo + hi) / 2;
}

/* Adds the next crossing along the ray to a span under construction. */
TRACE void span_cross(struct span *span, mask enters, mask leaves, real t, real from)
{
    mask open = span->hi == FAR, past = t <= from;
    span->next = pick(unless(enters, open), vmin(span->next, t), span->next);
    span->lo = pick(enters & open, t, pick(leaves & open & past, splat(FAR), span->lo));
    span->hi = pick(unless(leaves & open, past), t, span->hi);
}

/* Right inside the solid's bounding cylinder, which the caller has already met. */
TRACE struct span twist_span(const quad *q, struct ray ray, real from, struct tolerance *tolerance)
{
    struct twist twist = {ray, q[0], q[1]};
    struct interval in = interval_intersect(slab_bracket(-q[2].x, q[2].x, ray.p.z, ray.d.z, tolerance).exact,
                                            cylinder_bracket(q[2].y, ray, tolerance).exact);
    mask live = in.hi > vmax(in.lo, from);
    real start = pick(live, in.lo, splat(0)),
         step = pick(live, in.hi - in.lo, splat(0)) / (scalar)TWIST_PANELS;
    real t = start;
    struct twist_value here = twist_at(&twist, t);
    real slack = splat(0);
    struct span span = span_of(pick(here.height > 0, splat(FAR), splat(-FAR)), splat(FAR), splat(FAR));
    ROLLED
    for (int piece = 0; piece < 2 * TWIST_PANELS; piece++) {
        real end = start + step * (scalar)(1 + (piece >> 1));
        struct twist_value there = twist_at(&twist, end);
        mask turns = live & ((here.slope > 0) ^ (there.slope > 0)), outside = here.height > 0;
        if (piece % 2 == 0 && any_lane(turns)) {
            end = pick(turns, twist_bisect(&twist, true, here.slope > 0, t, end), end);
            there = twist_at(&twist, end);
        }
        mask crosses = live & (outside ^ (there.height > 0));
        if (any_lane(crosses)) {
            real root = twist_bisect(&twist, false, outside, t, end);
            span_cross(&span, crosses & outside, unless(crosses, outside), root, from);
            real slope = vmax(vabs(twist_at(&twist, root).slope), splat(ROUNDING));
            slack += pick(crosses, 2 * LIKELY_SHARE * tolerance->offset / slope, splat(0));
        }
        /* At a tangent, or along the side, the height stays within rounding of 0. */
        mask touches = (vabs(there.height) < tolerance->offset) &
                       ((turns & (splat(piece % 2) == 0)) | (vabs(here.height) < tolerance->offset));
        slack += pick(live & touches & (t < end), tolerance->size, splat(0));
        t = end;
        here = there;
    }
    if (!TRACE_DOUBLE)
        tolerance->slack += slack;
    return span_pick(live, span, span_none());
}
