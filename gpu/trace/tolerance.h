/* How far rounding may have moved a ray, and what that can do to its length in a solid.
 *
 * In single precision each face is also moved out and in by the tolerance. The lengths in the grown and in
 * the shrunk solid bracket the true one at any angle of incidence, at a tangent and for a ray that lies in a
 * face. With the radius of a beam for the tolerance, the grown solid tells whether any ray of the beam can
 * hit. */
#pragma once

#include "gpu/trace/span.h"

struct tolerance {
    real size;   /* the solid lies within this of the ray's p */
    real offset; /* how far p may be from where it should be */
    real radial; /* and across the z axis, which may be less */
    /* Moving the ray moves both faces of a plate alike, which leaves its length as it is. This is how fast
     * the crossings of those faces move, and only what differs from it counts for flat faces. */
    real plate_rate;
    real slack; /* the sum, over the primitives that were asked, of the errors to expect */
};

#define MAX_PLATE_RATE ((scalar)32) /* a ray that is nearer to the plate's plane enters by its edge */

/* `across` is the direction's component along the axis in which the solid is thinnest. */
TRACE real plate_rate_of(real across)
{
    real rate = vabs(reciprocal(across));
    return pick(rate < MAX_PLATE_RATE, rate, splat(1));
}

/* For a solid that may be entered and left by any two faces. A move across the ray shifts a crossing by the
 * tangent of its angle of incidence, and the secant less this is never much under that. */
#define NO_PLATE_RATE ((scalar)0.5)

TRACE struct tolerance tolerance_of(real size, real offset, real plate_rate)
{
    struct tolerance tolerance = {size, offset, offset, plate_rate, splat(0)};
    return tolerance;
}

/* Whether a chord leaves a plate by another face than the two that move alike. `height` is twice that of its
 * middle over the plate's middle plane, and `rise` how far it runs across that. */
TRACE mask cuts_a_corner(real height, real rise, bool may_taper, real offset)
{
    return vabs(height) > (may_taper ? vabs(rise) / 16 : vmin(vabs(rise) / 16, 2 * offset));
}

/* Of a bracket's width, the error to expect. The bracket is the worst case of many roundings that seldom
 * agree. */
#define LIKELY_SHARE ((scalar)0.125)

/* From a ray's lengths in a solid grown and shrunk. Where they are far apart, it may be on either side of a
 * face, and all of the difference is in doubt. */
TRACE real bracket_error(real grown, real shrunk)
{
    real width = vabs(grown - shrunk);
    return pick(4 * width > grown, width, LIKELY_SHARE * width);
}

struct interval {
    real lo, hi; /* none unless lo < hi */
};

TRACE struct interval interval_of(real lo, real hi)
{
    struct interval interval = {lo, hi};
    return interval;
}

TRACE struct interval interval_intersect(struct interval a, struct interval b)
{
    return interval_of(vmax(a.lo, b.lo), vmin(a.hi, b.hi));
}

TRACE struct interval interval_pick(mask which, struct interval yes, struct interval no)
{
    return interval_of(pick(which, yes.lo, no.lo), pick(which, yes.hi, no.hi));
}

TRACE struct interval interval_widen(struct interval a, real by)
{
    return interval_of(a.lo - by, a.hi + by);
}

TRACE real interval_length(struct interval a)
{
    return vmax(a.hi - a.lo, splat(0));
}

/* A ray's interval in a convex body, and in that body grown and shrunk. */
struct bracket {
    struct interval exact, grown, shrunk;
};

TRACE struct bracket bracket_of(struct interval exact, struct interval grown, struct interval shrunk)
{
    struct bracket bracket = {exact, grown, shrunk};
    return bracket;
}

TRACE struct bracket bracket_sharp(real lo, real hi)
{
    return bracket_of(interval_of(lo, hi), interval_of(lo, hi), interval_of(lo, hi));
}

TRACE struct bracket bracket_intersect(struct bracket a, struct bracket b)
{
    return bracket_of(interval_intersect(a.exact, b.exact), interval_intersect(a.grown, b.grown),
                      interval_intersect(a.shrunk, b.shrunk));
}

/* How far the crossing of a flat face may be off; `inverse` is 1 over the cosine of the angle of incidence.
 */
TRACE real face_slack(const struct tolerance *tolerance, real inverse)
{
    return tolerance->offset * vabs(vabs(inverse) - tolerance->plate_rate);
}

/* A convex body less a convex bore: what each of the common primitives is to a ray. */
struct shell {
    struct bracket body, bore;
    bool hollow;
};

TRACE struct shell shell_solid(struct bracket body)
{
    struct shell shell = {body, body, false};
    return shell;
}

TRACE real length_outside(struct interval body, struct interval bore, bool hollow, struct interval range)
{
    body = interval_intersect(body, range);
    return hollow ? interval_length(body) - interval_length(interval_intersect(body, bore))
                  : interval_length(body);
}

TRACE real shell_grown_length(const struct shell *shell, struct interval range)
{
    return length_outside(shell->body.grown, shell->bore.shrunk, shell->hollow, range);
}

TRACE real shell_shrunk_length(const struct shell *shell, struct interval range)
{
    return length_outside(shell->body.shrunk, shell->bore.grown, shell->hollow, range);
}

TRACE real shell_slack(const struct shell *shell, struct interval range)
{
    if (TRACE_DOUBLE)
        return splat(0);
    real error = bracket_error(shell_grown_length(shell, range), shell_shrunk_length(shell, range));
    if (!shell->hollow)
        return error;
    /* At a tangent to the bore, the chord in it is in doubt however long the rest is. */
    range = interval_intersect(range, shell->body.exact);
    return vmax(error, bracket_error(interval_length(interval_intersect(shell->bore.grown, range)),
                                     interval_length(interval_intersect(shell->bore.shrunk, range))) /
                           2);
}

TRACE struct span shell_span(const struct shell *shell, real from)
{
    struct interval body = shell->body.exact, bore = shell->bore.exact;
    return shell->hollow ? span_split(body.lo, body.hi, bore.lo, bore.hi, from)
                         : span_single(body.lo, body.hi, from);
}

/* The wall on each side of the bore is taken on its own, which keeps the digits of a thin one. */
TRACE real shell_length(const struct shell *shell, struct interval range)
{
    struct interval body = interval_intersect(shell->body.exact, range), bore = shell->bore.exact;
    if (!shell->hollow)
        return interval_length(body);
    return pick(bore.lo < bore.hi,
                interval_length(interval_of(body.lo, vmin(body.hi, bore.lo))) +
                    interval_length(interval_of(vmax(body.lo, bore.hi), body.hi)),
                interval_length(body));
}
