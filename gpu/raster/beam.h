/* What the rays of a narrow beam meet in a solid: nothing, all the same, or something that differs between
 * them. The beam's axis is asked about the solid with each face moved by as much as the beam spreads across
 * it. A face that all the rays meet alike is *still*: the two sides of a plate, or those of a prism that the
 * beam slides along. The rays are alike if no other face comes into play, whatever the Booleans. */
#pragma once

#include "gpu/trace/solid.h"

/* Its rays start within `radius` of axis.p + a u + b v, for a and b from -1 to 1. */
struct beam {
    struct ray axis;
    struct real3 u, v;
    real radius;
    real offset; /* as in a struct tolerance */
};

#define STILL 0.125F /* of the offset */

TRACE struct beam beam_in_frame(const quad *frame, struct beam beam)
{
    struct ray across = frame_turn(frame, beam.u, beam.v);
    beam.axis = frame_ray(frame, beam.axis);
    beam.u = across.p;
    beam.v = across.d;
    return beam;
}

/* Along each axis. */
TRACE struct real3 beam_spreads(const struct beam *beam)
{
    return real3_of(vabs(beam->u.x) + vabs(beam->v.x) + beam->radius,
                    vabs(beam->u.y) + vabs(beam->v.y) + beam->radius,
                    vabs(beam->u.z) + vabs(beam->v.z) + beam->radius);
}

/* Where in a convex body some ray may be, and where all are. `alike` is the latter, but with the still faces
 * grown as in the former. */
struct coverage {
    struct interval some, all, alike;
};

TRACE struct coverage coverage_intersect(struct coverage a, struct coverage b)
{
    struct coverage both = {interval_intersect(a.some, b.some), interval_intersect(a.all, b.all),
                            interval_intersect(a.alike, b.alike)};
    return both;
}

TRACE struct coverage faces_coverage(struct interval exact, real rate, real spread, const struct beam *beam)
{
    real slack = (spread + 2 * beam->offset) * vabs(rate);
    struct coverage coverage = {interval_widen(exact, slack), interval_widen(exact, -slack),
                                interval_widen(exact, pick(spread <= STILL * beam->offset, slack, -slack))};
    return coverage;
}

TRACE struct coverage slab_coverage(scalar low, scalar high, real p, real d, real spread,
                                    const struct beam *beam)
{
    real rate = reciprocal(d), one = (low - p) * rate, other = (high - p) * rate;
    return faces_coverage(interval_of(vmin(one, other), vmax(one, other)), rate, spread, beam);
}

TRACE struct coverage box_coverage(quad centre, quad half, const struct beam *beam)
{
    struct ray axis = beam->axis;
    struct real3 spreads = beam_spreads(beam);
    return coverage_intersect(
        slab_coverage(-half.x, half.x, axis.p.x - centre.x, axis.d.x, spreads.x, beam),
        coverage_intersect(slab_coverage(-half.y, half.y, axis.p.y - centre.y, axis.d.y, spreads.y, beam),
                           slab_coverage(-half.z, half.z, axis.p.z - centre.z, axis.d.z, spreads.z, beam)));
}

TRACE struct coverage ends_coverage(quad ends, const struct beam *beam)
{
    return slab_coverage(ends.x, ends.y, beam->axis.p.z, beam->axis.d.z, beam_spreads(beam).z, beam);
}

TRACE struct coverage whole_coverage(void)
{
    struct interval line = {splat(-FAR), splat(FAR)};
    struct coverage whole = {line, line, line};
    return whole;
}

/* Of a surface without a closed form, which may be anywhere. */
TRACE struct coverage unknown_coverage(void)
{
    struct interval line = {splat(-FAR), splat(FAR)}, none = {splat(FAR), splat(-FAR)};
    struct coverage unknown = {line, none, none};
    return unknown;
}

TRACE struct coverage planes_coverage(struct coverage in, const quad *planes, uint32_t count,
                                      const struct beam *beam)
{
    ROLLED
    for (; count; count--, planes++) {
        quad plane = *planes;
        real rate = reciprocal(dot_quad(plane, beam->axis.d)),
             t = -(plane.w + dot_quad(plane, beam->axis.p)) * rate;
        struct interval half_line = {pick(rate < 0, t, splat(-FAR)), pick(rate < 0, splat(FAR), t)};
        real spread = vabs(dot_quad(plane, beam->u)) + vabs(dot_quad(plane, beam->v)) + beam->radius;
        in = coverage_intersect(in, faces_coverage(half_line, rate, spread, beam));
    }
    return in;
}

TRACE struct coverage cone_coverage(scalar radius, scalar slope, quad ends, const struct beam *beam)
{
    real along = beam_spreads(beam).z, across = vsqrt(beam->u.x * beam->u.x + beam->u.y * beam->u.y) +
                                                vsqrt(beam->v.x * beam->v.x + beam->v.y * beam->v.y) +
                                                beam->radius;
    struct tolerance moved = {splat(0), along + 2 * beam->offset, across + 2 * beam->offset, splat(0),
                              splat(0)};
    struct bracket bracket = cone_bracket(radius, slope, ends, beam->axis, &moved);
    mask still = across + fabsf(slope) * along <= STILL * beam->offset;
    struct coverage coverage = {bracket.grown, bracket.shrunk,
                                interval_of(pick(still, bracket.grown.lo, bracket.shrunk.lo),
                                            pick(still, bracket.grown.hi, bracket.shrunk.hi))};
    return coverage;
}

struct shell_coverage {
    struct coverage body, bore;
    bool hollow;
};

TRACE struct shell_coverage primitive_coverage(uint32_t code, const quad *q, uint32_t count,
                                               const struct beam *beam)
{
    struct shell_coverage shell = {unknown_coverage(), whole_coverage(), false};
    if (!op_is_shell(code))
        return shell;
    quad first = q[0], origin = {0, 0, 0, 0};
    if (code == OP_BOX) {
        shell.body = box_coverage(origin, first, beam);
        return shell;
    }
    shell.body = planes_coverage(code == OP_PLANES ? whole_coverage() : ends_coverage(first, beam),
                                 code == OP_PLANES ? q : q + 1, code == OP_CONE ? 0 : count, beam);
    if (code == OP_PLANES)
        return shell;
    shell.hollow = code == OP_CONE ? count != 0 : (code == OP_TUBE ? first.w : first.z) != 0;
    if (code == OP_SLICE) {
        shell.bore = planes_coverage(shell.bore, q + 1 + count, (uint32_t)first.z, beam);
        return shell;
    }
    quad slopes = code == OP_CONE ? q[1] : origin;
    ROLLED
    for (int bore = 0; bore <= (int)shell.hollow; bore++) {
        shell.bore = cone_coverage(bore ? first.w : first.z, bore ? slopes.y : slopes.x, first, beam);
        shell.body = bore ? shell.body : coverage_intersect(shell.body, shell.bore);
    }
    return shell;
}

/* One interval that holds all that the rays may have in a solid, and whether they differ there. */
struct survey {
    struct interval hull;
    mask varies;
};

TRACE mask coverage_varies(struct coverage coverage, struct interval range)
{
    struct interval some = interval_intersect(coverage.some, range);
    return (some.lo < some.hi) & ((coverage.alike.lo > some.lo) | (coverage.alike.hi < some.hi));
}

TRACE struct interval hull_less(struct interval hull, struct interval hole)
{
    return interval_of(pick(hole.lo <= hull.lo, vmax(hull.lo, hole.hi), hull.lo),
                       pick(hole.hi >= hull.hi, vmin(hull.hi, hole.lo), hull.hi));
}

/* Of the part of a range that is in a primitive. */
TRACE struct survey survey_kept(struct shell_coverage shell, struct interval range)
{
    struct survey survey = {interval_intersect(range, shell.body.some), coverage_varies(shell.body, range)};
    if (shell.hollow) {
        survey.varies |= coverage_varies(shell.bore, survey.hull);
        survey.hull = hull_less(survey.hull, shell.bore.all);
        survey.varies &= survey.hull.lo < survey.hull.hi;
    }
    return survey;
}

TRACE struct interval hull_with(struct interval hull, struct interval other)
{
    mask some = other.lo < other.hi, had = hull.lo < hull.hi;
    return interval_of(vmin(pick(had, hull.lo, splat(FAR)), pick(some, other.lo, splat(FAR))),
                       vmax(pick(had, hull.hi, splat(-FAR)), pick(some, other.hi, splat(-FAR))));
}

/* As pass_guard(), with every box grown. */
TRACE uint32_t pass_grown_guard(const struct scene_view *scene, struct op guard, const struct beam *beam,
                                struct interval range)
{
    struct inverse_ray inverse = inverse_ray_of(beam->axis);
    struct real3 spreads = beam_spreads(beam);
    spreads = real3_of(spreads.x + beam->offset, spreads.y + beam->offset, spreads.z + beam->offset);
    uint32_t next = guard.at;
    while (next < guard.count) {
        struct bvh_node node = scene->nodes[next];
        next = any_lane(grown_box_test(&inverse, node, spreads, range.lo, range.hi)) ? node.into : node.skip;
    }
    return next >= NODE_LEAF ? next - NODE_LEAF : guard.frame;
}

/* Of a program whose frames are rigid. An operand that is set aside needs no stack: if it is joined to the
 * rest, the hull takes in all its primitives, and otherwise they are only looked at. */
TRACE struct survey program_survey(const struct scene_view *scene, uint32_t at, const struct beam *beam,
                                   struct interval range)
{
    struct survey survey = {{splat(FAR), splat(-FAR)}, no_lanes()};
    uint32_t depth = 0, outermost = COMBINE_SET; /* how the operand that is open at depth 0 is combined */
    for (struct op op = scene->ops[at]; op.code != OP_STOP; op = scene->ops[at]) {
        at++;
        outermost = depth ? outermost : op.combine;
        struct interval asked = combine_cuts(outermost) ? survey.hull : range;
        if (op.code == OP_GUARD) {
            at = pass_grown_guard(scene, op, beam, asked);
        } else if (op.code == OP_BEGIN || op.code == OP_END) {
            depth += op.code == OP_BEGIN ? 1 : -1;
        } else if (op.code == OP_INVERT) {
            survey.hull = asked;
        } else {
            struct beam own = op.frame == NO_INDEX ? *beam : beam_in_frame(QUADS(scene) + op.frame, *beam);
            struct shell_coverage shell = primitive_coverage(op.code, QUADS(scene) + op.at, op.count, &own);
            struct survey found = survey_kept(shell, asked);
            survey.varies |= found.varies;
            if (!combine_cuts(outermost))
                survey.hull = hull_with(survey.hull, found.hull);
            else if (!depth && op.combine == COMBINE_INTERSECT)
                survey.hull = found.hull;
            else if (!depth && !shell.hollow)
                survey.hull = hull_less(survey.hull, shell.body.all);
        }
    }
    return survey;
}
