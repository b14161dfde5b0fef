/* The primitives that have a closed form. data.h gives their numbers. */
#pragma once

#include "gpu/trace/ray.h"
#include "gpu/trace/tolerance.h"

TRACE struct bracket slab_bracket_of(struct interval exact, real rate, const struct tolerance *tolerance)
{
    real slack = face_slack(tolerance, rate);
    return bracket_of(exact, interval_widen(exact, slack), interval_widen(exact, -slack));
}

TRACE struct bracket slab_bracket(scalar low, scalar high, real p, real d, const struct tolerance *tolerance)
{
    real rate = reciprocal(d), one = (low - p) * rate, other = (high - p) * rate;
    return slab_bracket_of(interval_of(vmin(one, other), vmax(one, other)), rate, tolerance);
}

TRACE struct bracket centred_slab_bracket(scalar half, real p, real d, const struct tolerance *tolerance)
{
    real rate = reciprocal(d), middle = -p * rate;
    return slab_bracket_of(
        interval_of(vfma(splat(-half), vabs(rate), middle), vfma(splat(half), vabs(rate), middle)), rate,
        tolerance);
}

TRACE struct bracket box_bracket(quad half, struct ray ray, const struct tolerance *tolerance)
{
    struct bracket in = centred_slab_bracket(half.x, ray.p.x, ray.d.x, tolerance);
    in = bracket_intersect(in, centred_slab_bracket(half.y, ray.p.y, ray.d.y, tolerance));
    return bracket_intersect(in, centred_slab_bracket(half.z, ray.p.z, ray.d.z, tolerance));
}

TRACE void clip_to_plane(struct bracket *in, quad plane, struct ray ray, const struct tolerance *tolerance)
{
    real distance = plane.w + plane.x * ray.p.x + plane.y * ray.p.y + plane.z * ray.p.z;
    real inverse = reciprocal(dot_quad(plane, ray.d)), t = -distance * inverse;
    struct interval half_line = {pick(inverse < 0, t, splat(-FAR)), pick(inverse < 0, splat(FAR), t)};
    *in = bracket_intersect(*in, slab_bracket_of(half_line, inverse, tolerance));
}

TRACE struct bracket clip_to_planes(struct bracket in, const quad *planes, uint32_t count, struct ray ray,
                                    const struct tolerance *tolerance)
{
    /* In pairs, whose loads and divisions overlap. */
    ROLLED
    for (; count > 1; count -= 2, planes += 2) {
        quad first = planes[0], second = planes[1];
        clip_to_plane(&in, first, ray, tolerance);
        clip_to_plane(&in, second, ray, tolerance);
    }
    if (count)
        clip_to_plane(&in, *planes, ray, tolerance);
    return in;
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

TRACE struct interval centred_root(real centre, real square, real scale)
{
    real half = vsqrt(vmax(square, splat(0))) * scale;
    return interval_of(centre - half, centre + half);
}

/* Measured from the closest approach, which keeps the digits of a thin wire far along the ray. */
TRACE struct bracket cylinder_bracket(scalar radius, struct ray ray, const struct tolerance *tolerance)
{
    struct radial r = radial_of(ray);
    /* A ray along the axis drifts from it all the same, in a third dimension. */
    const scalar drift = (scalar)3.3e-17;
    real inverse = vinverse(r.a + drift * drift), closest = -r.b * inverse, scale = vsqrt(inverse);
    real x = ray.p.x + closest * ray.d.x, y = ray.p.y + closest * ray.d.y, z = closest * drift;
    real room = radius * radius - (x * x + y * y + z * z);
    real growth = tolerance->radial * (2 * radius + tolerance->radial);
    return bracket_of(centred_root(closest, room, scale), centred_root(closest, room + growth, scale),
                      centred_root(closest, room - growth, scale));
}

/* The roots of a t t + 2 b t + c, in order, without cancellation. An `a` of 0 counts as barely positive. */
TRACE struct interval quadratic_roots(real a, real b, real c, real discriminant)
{
    real root = vsqrt(vmax(discriminant, splat(0))) + (scalar)1e-20;
    real q = pick(b < 0, root - b, -root - b);
    real one = clamp_far(pick(a == 0, q * FAR * FAR, q / a)), other = clamp_far(c / q);
    return interval_of(vmin(one, other), vmax(one, other));
}

/* Where a cone's quadratic is negative, on the side of its apex where the radius is positive. A ray that
 * meets only the other side gets an interval there, which the cone's ends then cut away. */
TRACE struct interval nappe_interval(real a, real b, real c, real discriminant, mask widening)
{
    struct interval roots = quadratic_roots(a, b, c, discriminant);
    mask steep = a < 0;
    return interval_of(
        pick(steep, pick(widening, roots.hi, splat(-FAR)), roots.lo),
        pick(steep, pick(widening, splat(FAR), roots.lo), pick(discriminant > 0, roots.hi, roots.lo)));
}

/* `ends` has the cone's heights in x and y, and `radius` is that at the first. */
TRACE struct bracket cone_bracket(scalar radius, scalar slope, quad ends, struct ray ray,
                                  const struct tolerance *tolerance)
{
    if (slope == 0)
        return cylinder_bracket(radius, ray, tolerance);
    struct radial r = radial_of(ray);
    real at_p = radius + slope * (ray.p.z - ends.x), growth = slope * ray.d.z;
    real a = r.a - growth * growth, b = r.b - at_p * growth, c = r.c - at_p * at_p;
    real x = at_p * ray.d.x - growth * ray.p.x, y = at_p * ray.d.y - growth * ray.p.y;
    real discriminant = x * x + y * y - r.moment * r.moment;
    mask widening = growth > 0;

    /* Grown, it is a wider cone. Shrunk, it is a hyperboloid of two sheets, since the other nappe of a
     * narrower cone could lie between the ends. */
    scalar steepness = slope < 0 ? -slope : slope,
           widest = radius + (slope > 0 ? slope * (ends.y - ends.x) : 0);
    real step = tolerance->radial + steepness * tolerance->offset, change = step * (2 * widest + 3 * step);
    real wider = step * (2 * (x * ray.d.x + y * ray.d.y) + step * r.a);
    return bracket_of(
        nappe_interval(a, b, c, discriminant, widening),
        nappe_interval(a, b - step * growth, c - step * (2 * at_p + step), discriminant + wider, widening),
        nappe_interval(a, b, c + change, discriminant - a * change, widening));
}

/* The surfaces of an OP_TUBE. */
struct tube {
    struct bracket ends, outer, bore; /* its planes count as ends */
    bool hollow;
};

TRACE struct tube tube_between(struct bracket ends, quad first, struct ray ray,
                               const struct tolerance *tolerance)
{
    struct bracket outer = cylinder_bracket(first.z, ray, tolerance);
    struct tube tube = {ends, outer, outer, first.w != 0};
    if (tube.hollow)
        tube.bore = cylinder_bracket(first.w, ray, tolerance);
    return tube;
}

TRACE struct shell tube_shell(const struct tube *tube)
{
    struct shell shell = {bracket_intersect(tube->ends, tube->outer), tube->bore, tube->hollow};
    return shell;
}

TRACE struct shell slice_shell(struct bracket body, quad first, const quad *bore, struct ray ray,
                               const struct tolerance *tolerance)
{
    struct shell shell = {body, body, first.z != 0};
    if (shell.hollow)
        shell.bore =
            clip_to_planes(bracket_sharp(splat(-FAR), splat(FAR)), bore, (uint32_t)first.z, ray, tolerance);
    return shell;
}

/* For the ops of op_is_simple(). The caller has loaded the first quad early, to hide the wait. */
TRACE struct shell simple_shell(uint32_t code, quad first, const quad *rest, uint32_t count, struct ray ray,
                                const struct tolerance *tolerance)
{
    if (code == OP_BOX)
        return shell_solid(box_bracket(first, ray, tolerance));
    struct bracket ends = clip_to_planes(slab_bracket(first.x, first.y, ray.p.z, ray.d.z, tolerance), rest,
                                         count, ray, tolerance);
    if (code != OP_TUBE)
        return slice_shell(ends, first, rest + count, ray, tolerance);
    struct tube tube = tube_between(ends, first, ray, tolerance);
    return tube_shell(&tube);
}

TRACE struct shell cone_shell(quad ends, quad slopes, bool hollow, struct ray ray,
                              const struct tolerance *tolerance)
{
    struct shell shell =
        shell_solid(bracket_intersect(slab_bracket(ends.x, ends.y, ray.p.z, ray.d.z, tolerance),
                                      cone_bracket(ends.z, slopes.x, ends, ray, tolerance)));
    shell.hollow = hollow;
    if (hollow)
        shell.bore = cone_bracket(ends.w, slopes.y, ends, ray, tolerance);
    return shell;
}

/* For the ops of op_is_shell(). */
TRACE struct shell primitive_shell(uint32_t code, const quad *quads, uint32_t count, struct ray ray,
                                   const struct tolerance *tolerance)
{
    if (op_is_simple(code))
        return simple_shell(code, quads[0], quads + 1, count, ray, tolerance);
    if (code == OP_CONE)
        return cone_shell(quads[0], quads[1], count, ray, tolerance);
    return shell_solid(clip_to_planes(bracket_sharp(splat(-FAR), splat(FAR)), quads, count, ray, tolerance));
}

TRACE struct real3 quadric_times(quad m, struct real3 v)
{
    return real3_of(m.x * v.x + m.z * v.z, m.x * v.y + m.w * v.z, m.z * v.x + m.w * v.y + m.y * v.z);
}

/* Where a t t + 2 b t + c is negative: between two values of t, or outside them. */
struct quadratic_sign {
    struct interval roots;
    mask outside;
};

TRACE struct quadratic_sign quadratic_sign_of(real a, real b, real c, real shift)
{
    real discriminant = b * b - a * c;
    struct interval roots = quadratic_roots(a, b, c, discriminant);
    mask crosses = discriminant > 0;
    real lo = roots.lo + shift;
    struct quadratic_sign sign = {{lo, pick(crosses, roots.hi + shift, lo)},
                                  (mask)((a < 0) | unless(c < 0, crosses | (a > 0)))};
    return sign;
}

TRACE real quadratic_sign_length(struct quadratic_sign sign, struct interval range)
{
    real between = interval_length(interval_intersect(sign.roots, range));
    return pick(sign.outside, interval_length(range) - between, between);
}

/* a t t + 2 b t + c, with t counted from `shift`. */
struct quadratic {
    real a, b, c, shift;
};

/* The builder has scaled the equation to a gradient of about 1. */
TRACE struct quadratic quadric_along(const quad *q, struct ray ray)
{
    quad square = q[0], linear = q[1];
    real closest = -dot(ray.p, ray.d) * vinverse(dot(ray.d, ray.d));
    struct real3 p = advance(ray.p, ray.d, closest), of_d = quadric_times(square, ray.d);
    struct quadratic along = {dot(of_d, ray.d), dot(of_d, p) + dot_quad(linear, ray.d),
                              dot(quadric_times(square, p), p) + 2 * dot_quad(linear, p) + linear.w, closest};
    return along;
}

TRACE struct span quadric_span(const quad *q, struct ray ray, struct interval range,
                               struct tolerance *tolerance)
{
    struct quadratic along = quadric_along(q, ray);
    real a = along.a, b = along.b, c = along.c, closest = along.shift;
    if (!TRACE_DOUBLE) {
        struct interval near = interval_intersect(range, interval_of(-tolerance->size, tolerance->size));
        tolerance->slack += bracket_error(
            quadratic_sign_length(quadratic_sign_of(a, b, c - tolerance->offset, closest), near),
            quadratic_sign_length(quadratic_sign_of(a, b, c + tolerance->offset, closest), near));
    }
    struct quadratic_sign sign = quadratic_sign_of(a, b, c, closest);
    return span_pick(sign.outside,
                     span_split(splat(-FAR), splat(FAR), sign.roots.lo, sign.roots.hi, range.lo),
                     span_single(sign.roots.lo, sign.roots.hi, range.lo));
}
