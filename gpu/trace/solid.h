/* The span of any solid: runs its program of primitives and Boolean operations. */
#pragma once

#include "gpu/trace/mesh.h"
#include "gpu/trace/torus.h"
#include "gpu/trace/twist.h"

struct graze_span {
    struct span span;
    mask grazes;
};

TRACE_RARE struct graze_span rare_span(const struct scene_view *scene, struct op op, struct ray ray,
                                       real from, real size, real tolerance)
{
    const quad *q = QUADS(scene);
    struct graze graze = {size, tolerance, no_lanes()};
    struct graze_span result;
    if (op.code == OP_TORUS)
        result.span = torus_span(q[op.at], ray, from);
    else if (scene->triangles && op.code == OP_MESH) /* the first lets a kernel be built without meshes */
        result.span = mesh_span(scene, op.at, op.count, ray, from, &graze);
    else
        result.span = twist_span(q + op.at, ray, from, &graze);
    result.grazes = graze.found;
    return result;
}

/* For OP_BOX, OP_TUBE and OP_SLICE. The caller has loaded the first quad early, to hide the wait. */
TRACE struct span simple_span(uint32_t code, quad first, const quad *rest, uint32_t count, struct ray ray,
                              real from, struct graze *graze)
{
    if (code == OP_BOX)
        return box_span(first, ray, from, graze);
    struct interval in = slab_interval(first.x, first.y, ray.p.z, ray.d.z, graze);
    in = clip_to_planes(in, rest, count, ray, graze);
    return code == OP_TUBE ? tube_span(first, in, ray, from, graze) : span_single(in.lo, in.hi, from);
}

TRACE struct span primitive_span(const struct scene_view *scene, struct op op, struct ray ray, real from,
                                 struct graze *graze)
{
    const quad *quads = QUADS(scene);
    quad first = quads[op.code == OP_MESH ? 0 : op.at];
    if (op.frame != NO_INDEX)
        ray = frame_ray(quads + op.frame, ray);
    if (op_is_simple(op.code))
        return simple_span(op.code, first, quads + op.at + 1, op.count, ray, from, graze);
    if (op.code == OP_PLANES)
        return planes_span(quads + op.at, op.count, ray, from, graze);
    if (op.code == OP_CONE)
        return cone_span(quads + op.at, op.count, ray, from, graze);
    if (op.code == OP_QUADRIC)
        return quadric_span(quads + op.at, ray, from, graze);
    struct graze_span rare = rare_span(scene, op, ray, from, graze->size, graze->tolerance);
    graze->found |= rare.grazes;
    return rare.span;
}

/* A Boolean under way: its answer so far, and the part of the ray that was asked about. */
struct csg_state {
    struct span span;
    real from, to;
};

/* The part of the ray over which the next operand can change the answer. None is (FAR, -FAR). */
TRACE struct interval operand_range(const struct csg_state *partial, uint32_t combine)
{
    struct interval range = {partial->from, partial->to};
    if (!combine_cuts(combine))
        return range;
    range = interval_intersect(range, interval_of(partial->span.lo, partial->span.hi));
    mask some = range.lo < range.hi;
    return interval_of(pick(some, range.lo, splat(FAR)), pick(some, range.hi, splat(-FAR)));
}

TRACE struct span span_combine(struct span so_far, uint32_t combine, struct span operand, real from)
{
    if (combine == COMBINE_SET)
        return operand;
    if (combine == COMBINE_UNION)
        return span_union(so_far, operand);
    if (combine == COMBINE_SUBTRACT)
        operand = span_invert(operand, from);
    return span_pick(from < FAR, span_intersect(so_far, operand), so_far);
}

/* The op to go on with: the next operand whose box a ray meets, or what follows them all. */
TRACE uint32_t pass_guard(const struct scene_view *scene, struct op guard, struct ray ray,
                          const struct csg_state *now)
{
    struct inverse_ray inverse = inverse_ray_of(ray);
    struct interval range = operand_range(now, guard.combine);
    mask met = no_lanes();
    uint32_t operand =
        next_leaf(scene, &guard.at, guard.count, &inverse, range.lo, vmin(range.hi, now->span.next), &met);
    return operand == NO_INDEX ? guard.frame : operand;
}

/* Right until `to`. A lane that has nothing to ask gives FAR for `from`. */
TRACE struct span program_span(const struct scene_view *scene, uint32_t at, struct ray ray, real from,
                               real to, struct graze *graze)
{
    struct csg_state pending[SOLID_MAX_PENDING], now = {span_none(), from, to};
    for (uint32_t depth = 0;;) {
        struct op op = scene->ops[at++];
        if (op.code == OP_GUARD) {
            at = pass_guard(scene, op, ray, &now);
            continue;
        }
        if (op.code == OP_STOP)
            return now.span;
        struct span operand = now.span;
        TRACE_ASSERT(op.code != OP_END || depth > 0);
        if (op.code == OP_END)
            now = pending[--depth];
        struct interval range = operand_range(&now, op.combine);
        mask asks = range.lo < range.hi;
        if (op_is_primitive(op.code)) {
            if (combine_cuts(op.combine) && !any_lane(asks))
                continue;
            struct graze own = {graze->size, graze->tolerance, no_lanes()};
            operand = primitive_span(scene, op, ray, range.lo, &own);
            graze->found |= own.found & asks;
        } else if (op.code == OP_BEGIN) {
            if (any_lane(asks)) {
                TRACE_ASSERT(depth < SOLID_MAX_PENDING);
                pending[depth++] = now;
                now.span = span_none();
                now.from = range.lo;
                now.to = range.hi;
            } else {
                at = op.count;
            }
            continue;
        } else if (op.code == OP_INVERT) {
            operand = span_invert(operand, now.from);
        }
        now.span = span_combine(now.span, op.combine, operand, range.lo);
    }
}
