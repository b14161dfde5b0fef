/* The spans of the primitives that have a closed form. data.h gives their numbers. */
#pragma once

#include "gpu/trace/ray.h"
#include "gpu/trace/span.h"

/* Single precision cannot say on which side of a face a ray runs that all but lies in it, and two volumes
 * that share the face could both claim the ray, or neither. Each primitive reports such rays, and they are
 * traced again in double precision. */
struct graze {
    real size;      /* the solid lies within this of the ray's p */
    real tolerance; /* the rounding of p */
    mask found;
};

#define GRAZING_ANGLE ((scalar)1e-4)

/* A face at `distance` from p, which changes at `rate`. Both are in multiples of `unit`. */
TRACE void graze_note(struct graze *graze, real distance, real rate, real unit)
{
    if (!TRACE_DOUBLE)
        graze->found |= (vabs(rate) < GRAZING_ANGLE * unit) &
                        (vabs(distance) - vabs(rate) * graze->size < graze->tolerance * unit);
}

/* A face where a t t + 2 b t + c is 0, and where the gradient of that is `unit`. */
TRACE void graze_note_curved(struct graze *graze, real a, real b, real c, real unit)
{
    graze_note(graze, c, vabs(a) * graze->size + 2 * vabs(b), unit);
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

TRACE struct interval slab_interval(scalar low, scalar high, real p, real d, struct graze *graze)
{
    real rate = reciprocal(d), to_low = low - p, to_high = high - p;
    graze_note(graze, vmin(vabs(to_low), vabs(to_high)), d, splat(1));
    return interval_of(vmin(to_low * rate, to_high * rate), vmax(to_low * rate, to_high * rate));
}

TRACE struct interval centred_slab_interval(scalar half, real p, real d, struct graze *graze)
{
    real rate = reciprocal(d), middle = -p * rate;
    graze_note(graze, vabs(p) - half, d, splat(1));
    return interval_of(vfma(splat(-half), vabs(rate), middle), vfma(splat(half), vabs(rate), middle));
}

TRACE struct span box_span(quad half, struct ray ray, real from, struct graze *graze)
{
    struct interval in = centred_slab_interval(half.x, ray.p.x, ray.d.x, graze);
    in = interval_intersect(in, centred_slab_interval(half.y, ray.p.y, ray.d.y, graze));
    in = interval_intersect(in, centred_slab_interval(half.z, ray.p.z, ray.d.z, graze));
    return span_single(in.lo, in.hi, from);
}

TRACE void clip_to_plane(struct interval *in, quad plane, struct ray ray, struct graze *graze)
{
    real distance = plane.w + plane.x * ray.p.x + plane.y * ray.p.y + plane.z * ray.p.z;
    real rate = dot_quad(plane, ray.d), inverse = reciprocal(rate), t = -distance * inverse;
    graze_note(graze, distance, rate, splat(1));
    in->lo = pick(inverse < 0, vmax(in->lo, t), in->lo);
    in->hi = pick(inverse < 0, in->hi, vmin(in->hi, t));
}

TRACE struct interval clip_to_planes(struct interval in, const quad *planes, uint32_t count, struct ray ray,
                                     struct graze *graze)
{
    /* In pairs, whose loads and divisions overlap. */
    ROLLED
    for (; count > 1; count -= 2, planes += 2) {
        quad first = planes[0], second = planes[1];
        clip_to_plane(&in, first, ray, graze);
        clip_to_plane(&in, second, ray, graze);
    }
    if (count)
        clip_to_plane(&in, *planes, ray, graze);
    return in;
}

TRACE struct span planes_span(const quad *planes, uint32_t count, struct ray ray, real from,
                              struct graze *graze)
{
    struct interval in = clip_to_planes(interval_of(splat(-FAR), splat(FAR)), planes, count, ray, graze);
    return span_single(in.lo, in.hi, from);
}

/* A ray as seen along the z axis: its squared distance from the axis is a t t + 2 b t + c. */
struct radial {
    real a, b, c;
    real moment; /* p x d */
};

TRACE struct radial radial_of(struct ray ray)
{
    struct radial radial = {ray.d.x * ray.d.x + ray.d.y * ray.d.y, ray.p.x * ray.d.x + ray.p.y * ray.d.y,
                            ray.p.x * ray.p.x + ray.p.y * ray.p.y, ray.p.x * ray.d.y - ray.p.y * ray.d.x};
    return radial;
}

/* Measured from the closest approach, which keeps the digits of a thin wire far along the ray. */
TRACE struct interval cylinder_interval(scalar radius, struct ray ray, struct graze *graze)
{
    struct radial r = radial_of(ray);
    /* A ray along the axis drifts from it all the same, in a third dimension. */
    const scalar drift = (scalar)3.3e-17;
    real inverse = vinverse(r.a + drift * drift), closest = -r.b * inverse;
    real x = ray.p.x + closest * ray.d.x, y = ray.p.y + closest * ray.d.y, z = closest * drift;
    real half = vsqrt(vmax(radius * radius - (x * x + y * y + z * z), splat(0))) * vsqrt(inverse);
    graze_note_curved(graze, r.a, r.b, r.c - radius * radius, splat(2 * radius));
    return interval_of(closest - half, closest + half);
}

/* `in` is the interval between its ends and planes. */
TRACE struct span tube_span(quad q, struct interval in, struct ray ray, real from, struct graze *graze)
{
    in = interval_intersect(in, cylinder_interval(q.z, ray, graze));
    if (q.w == 0)
        return span_single(in.lo, in.hi, from);
    struct interval bore = cylinder_interval(q.w, ray, graze);
    return span_split(in.lo, in.hi, bore.lo, bore.hi, from);
}

/* The roots of a t t + 2 b t + c, in order, without cancellation. An `a` of 0 counts as barely positive. */
TRACE struct interval quadratic_roots(real a, real b, real c, real discriminant)
{
    real root = vsqrt(vmax(discriminant, splat(0))) + (scalar)1e-20;
    real q = pick(b < 0, root - b, -root - b);
    real one = clamp_far(pick(a == 0, q * FAR * FAR, q / a)), other = clamp_far(c / q);
    return interval_of(vmin(one, other), vmax(one, other));
}

/* Inside the cone of this radius at z0, on the side of its apex where the radius is positive. A ray that
 * meets only the other side gets an interval there, which the cone's ends then cut away. */
TRACE struct interval cone_interval(scalar radius, scalar slope, scalar z0, struct ray ray,
                                    struct graze *graze)
{
    if (slope == 0)
        return cylinder_interval(radius, ray, graze);
    struct radial r = radial_of(ray);
    real at_p = radius + slope * (ray.p.z - z0), growth = slope * ray.d.z;
    real a = r.a - growth * growth, b = r.b - at_p * growth, c = r.c - at_p * at_p;
    real x = at_p * ray.d.x - growth * ray.p.x, y = at_p * ray.d.y - growth * ray.p.y;
    real discriminant = x * x + y * y - r.moment * r.moment;
    graze_note_curved(graze, a, b, c, 2 * vabs(at_p) + graze->tolerance);
    struct interval roots = quadratic_roots(a, b, c, discriminant);
    mask steep = a<0, widening = growth> 0;
    return interval_of(
        pick(steep, pick(widening, roots.hi, splat(-FAR)), roots.lo),
        pick(steep, pick(widening, splat(FAR), roots.lo), pick(discriminant > 0, roots.hi, roots.lo)));
}

TRACE struct span cone_span(const quad *q, bool hollow, struct ray ray, real from, struct graze *graze)
{
    quad ends = q[0], slopes = q[1];
    struct interval in = interval_intersect(slab_interval(ends.x, ends.y, ray.p.z, ray.d.z, graze),
                                            cone_interval(ends.z, slopes.x, ends.x, ray, graze));
    if (!hollow)
        return span_single(in.lo, in.hi, from);
    struct interval bore = cone_interval(ends.w, slopes.y, ends.x, ray, graze);
    return span_split(in.lo, in.hi, bore.lo, bore.hi, from);
}

TRACE struct real3 quadric_times(quad m, struct real3 v)
{
    return real3_of(m.x * v.x + m.z * v.z, m.x * v.y + m.w * v.z, m.z * v.x + m.w * v.y + m.y * v.z);
}

TRACE struct span quadric_span(const quad *q, struct ray ray, real from, struct graze *graze)
{
    quad square = q[0], linear = q[1];
    real closest = -dot(ray.p, ray.d) / dot(ray.d, ray.d);
    struct real3 p = advance(ray.p, ray.d, closest), of_d = quadric_times(square, ray.d);
    real a = dot(of_d, ray.d), b = dot(of_d, p) + dot_quad(linear, ray.d);
    real c = dot(quadric_times(square, p), p) + 2 * dot_quad(linear, p) + linear.w;
    real discriminant = b * b - a * c;
    graze_note_curved(graze, a, b, c, splat(1));
    struct interval roots = quadratic_roots(a, b, c, discriminant);
    mask crosses = discriminant > 0, outside_roots = (a < 0) | unless(c < 0, crosses | (a > 0));
    real lo = clamp_far(roots.lo + closest), hi = pick(crosses, clamp_far(roots.hi + closest), lo);
    return span_pick(outside_roots, span_split(splat(-FAR), splat(FAR), lo, hi, from),
                     span_single(lo, hi, from));
}
