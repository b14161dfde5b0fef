/* The span of any solid: runs its program of primitives and Boolean operations. */
#pragma once

#include "gpu/trace/mesh.h"
#include "gpu/trace/torus.h"
#include "gpu/trace/twist.h"

/* An answer, with the tolerance's slack after it. */
struct slack_span {
    struct span span;
    real slack;
};

TRACE_RARE struct slack_span rare_span(const struct scene_view *scene, uint32_t at, struct op op,
                                       struct ray ray, struct interval range, struct tolerance tolerance,
                                       struct mesh_memory *memory)
{
    const quad *q = QUADS(scene);
    struct slack_span result;
    if (op.code == OP_QUADRIC)
        result.span = quadric_span(q + op.at, ray, range, &tolerance);
    else if (op.code == OP_TORUS)
        result.span = torus_span(q[op.at], ray, range.lo, &tolerance);
    else if (scene->triangles && op.code == OP_MESH) /* the first lets a kernel be built without meshes */
        result.span = mesh_span(scene, at, op, ray, range.lo, &tolerance, memory);
    else
        result.span = twist_span(q + op.at, ray, range.lo, &tolerance);
    result.slack = tolerance.slack;
    return result;
}

/* Of op number `at`. The slack is its own. */
TRACE struct slack_span primitive_span(const struct scene_view *scene, uint32_t at, struct op op,
                                       struct ray ray, struct interval range, struct tolerance tolerance,
                                       struct mesh_memory *memory)
{
    tolerance.slack = splat(0);
    if (op.frame != NO_INDEX) {
        ray = frame_ray(QUADS(scene) + op.frame, ray);
        tolerance.radial = tolerance.offset;
    }
    if (!op_is_shell(op.code))
        return rare_span(scene, at, op, ray, range, tolerance, memory);
    struct shell shell = primitive_shell(op.code, QUADS(scene) + op.at, op.count, ray, &tolerance);
    struct slack_span result = {shell_span(&shell, range.lo), shell_slack(&shell, range)};
    return result;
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
                               real to, struct tolerance *tolerance, struct mesh_memory *memory)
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
            struct slack_span found = primitive_span(scene, at - 1, op, ray, range, *tolerance, memory);
            operand = found.span;
            if (!TRACE_DOUBLE)
                tolerance->slack += pick(asks, found.slack, splat(0));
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

/* Each question costs as much as there are operands or triangles ahead, so a ray along a comb would take the
 * square of its teeth. After the first few, a ray therefore looks only a few steps ahead. */
struct lookahead {
    uint32_t questions; /* about this solid, so far */
    real distance;
    struct mesh_memory mesh;
};

enum { QUESTIONS_WITHOUT_HORIZON = 6 };

TRACE struct lookahead lookahead_start(void)
{
    struct lookahead lookahead = {0, splat(FAR), {NO_INDEX, splat(FAR), splat(0), splat(FAR)}};
    return lookahead;
}

/* program_span(), for one of a series of questions that move along the same ray. */
TRACE struct span program_next_span(const struct scene_view *scene, uint32_t at, struct ray ray, real from,
                                    real to, struct tolerance *tolerance, struct lookahead *lookahead)
{
    bool limited = lookahead->questions++ >= QUESTIONS_WITHOUT_HORIZON;
    real horizon = splat(FAR);
    if (limited) {
        horizon = from + lookahead->distance + 64 * ROUNDING * (vabs(from) + tolerance->size);
        horizon = pick(horizon < vmin(to, tolerance->size), horizon, splat(FAR));
    }
    lookahead->mesh.horizon = horizon;
    struct span span = program_span(scene, at, ray, from, vmin(to, horizon), tolerance, &lookahead->mesh);
    if (limited)
        span = span_of(vmin(span.lo, horizon), vmin(span.hi, horizon), vmin(span.next, horizon));
    lookahead->distance = pick(from < FAR, 4 * (span.next - from), lookahead->distance);
    return span;
}
