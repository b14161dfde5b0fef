/* The span of a solid torus. The quartic's own roots lose most of their digits when the tube is thin, so it
 * only tells where the ray turns towards or away from the ring. Between those places there is at most one
 * crossing, which is found on the plain distance from the ring. */
#pragma once

#include "gpu/trace/primitives.h"

/* With p the point closest to the centre and d of unit length. */
struct torus {
    struct ray ray;
    scalar ring, tube;
    real linear, constant; /* the quartic's slope is 4 s s s + linear s + constant */
};

/* The square of the tube's radius less that of the distance from the ring. */
TRACE real torus_room(const struct torus *torus, real s)
{
    struct real3 at = advance(torus->ray.p, torus->ray.d, s);
    real across = vsqrt(at.x * at.x + at.y * at.y) - torus->ring;
    return torus->tube * torus->tube - (across * across + at.z * at.z);
}

TRACE mask torus_holds(const struct torus *torus, real s)
{
    return torus_room(torus, s) > 0;
}

/* Of a crossing that lies `distance` along the ray from an extremum, taking the surface there for a parabola.
 */
TRACE real torus_slack(const struct torus *torus, real extremum, real distance,
                       const struct tolerance *tolerance)
{
    real room = vabs(torus_room(torus, extremum)), change = 2 * torus->tube * tolerance->offset;
    return pick(room > change, 2 * LIKELY_SHARE * change * vabs(distance) / vmax(room, change),
                tolerance->size);
}

/* Where the quartic's slope passes 0 on the way from `falling` to `rising`, or the nearer end. */
TRACE real torus_turn(const struct torus *torus, real falling, real rising)
{
    ROLLED
    for (int i = 0; i < DIGITS * 3 / 4; i++) {
        real s = (falling + rising) / 2;
        mask falls = (4 * s * s + torus->linear) * s + torus->constant < 0;
        falling = pick(falls, s, falling);
        rising = pick(falls, rising, s);
    }
    return (falling + rising) / 2;
}

TRACE real torus_crossing(const struct torus *torus, real inside, real outside)
{
    ROLLED
    for (int i = 0; i < DIGITS; i++) {
        real s = (inside + outside) / 2;
        mask holds = torus_holds(torus, s);
        inside = pick(holds, s, inside);
        outside = pick(holds, outside, s);
    }
    return (inside + outside) / 2;
}

TRACE struct span torus_span(quad radii, struct ray ray, real from, struct tolerance *tolerance)
{
    real per_length = 1 / vsqrt(dot(ray.d, ray.d));
    struct real3 d = real3_of(ray.d.x * per_length, ray.d.y * per_length, ray.d.z * per_length);
    real closest = -dot(ray.p, d);
    struct torus torus = {{advance(ray.p, d, closest), d}, radii.x, radii.y, splat(0), splat(0)};
    struct radial r = radial_of(torus.ray);
    scalar ring2 = radii.x * radii.x;
    torus.linear = 4 * (dot(torus.ray.p, torus.ray.p) + (ring2 - radii.y * radii.y)) - 8 * ring2 * r.a;
    torus.constant = -8 * ring2 * r.b;

    real bend = vsqrt(vmax(-torus.linear / 12, splat(0))), end = splat((radii.x + radii.y) * (scalar)1.001);
    real summit = torus_turn(&torus, bend, -bend);
    mask unbroken = torus_holds(&torus, summit);
    struct span span = span_none();
    ROLLED
    for (int side = -1; side <= 1; side += 2) {
        real trough = side < 0 ? torus_turn(&torus, -end, -bend) : torus_turn(&torus, bend, end);
        mask enters = torus_holds(&torus, trough) & (from < FAR);
        if (!TRACE_DOUBLE)
            tolerance->slack += torus_slack(&torus, trough, splat(0), tolerance) +
                                torus_slack(&torus, summit, splat(0), tolerance);
        if (!any_lane(enters))
            continue;
        real outer = (closest + torus_crossing(&torus, trough, (scalar)side * end)) * per_length;
        real inner = (closest + pick(unbroken, summit, torus_crossing(&torus, trough, summit))) * per_length;
        if (!TRACE_DOUBLE)
            tolerance->slack += pick(enters, torus_slack(&torus, trough, outer - inner, tolerance), splat(0));
        span = span_union(
            span, span_single(vmin(inner, outer), vmax(inner, outer), pick(enters, from, splat(FAR))));
    }
    return span;
}
