/* Whether any ray of a narrow beam can meet a solid. Its axis is asked about the solid grown by the beam's
 * radius: what is kept grows, and what is taken away shrinks. */
#pragma once

#include "gpu/trace/solid.h"

/* A primitive without a closed form is taken to be everywhere, or if it is to shrink, nowhere. */
TRACE struct span resized_span(const struct scene_view *scene, struct op op, struct ray ray, real from,
                               const struct tolerance *beam, bool shrinks)
{
    if (!op_is_shell(op.code))
        return shrinks ? span_none() : span_single(from, splat(FAR), from);
    if (op.frame != NO_INDEX)
        ray = frame_ray(QUADS(scene) + op.frame, ray);
    struct shell shell = primitive_shell(op.code, QUADS(scene) + op.at, op.count, ray, beam);
    shell.body.exact = shrinks ? shell.body.shrunk : shell.body.grown;
    shell.bore.exact = shrinks ? shell.bore.grown : shell.bore.shrunk;
    return shell_span(&shell, from);
}

/* As pass_guard(), with every box grown. */
TRACE uint32_t pass_grown_guard(const struct scene_view *scene, struct op guard, struct ray ray,
                                const struct csg_state *now, real radius)
{
    struct inverse_ray inverse = inverse_ray_of(ray);
    struct interval range = operand_range(now, guard.combine);
    uint32_t next = guard.at;
    while (next < guard.count) {
        struct bvh_node node = scene->nodes[next];
        next = any_lane(grown_box_test(&inverse, node, radius, range.lo, vmin(range.hi, now->span.next)))
                   ? node.into
                   : node.skip;
    }
    return next >= NODE_LEAF ? next - NODE_LEAF : guard.frame;
}

/* As program_span(), for a program without OP_INVERT. */
TRACE struct span grown_span(const struct scene_view *scene, uint32_t at, struct ray ray, real from, real to,
                             const struct tolerance *beam)
{
    struct csg_state pending[SOLID_MAX_PENDING], now = {span_none(), from, to};
    bool shrinks = false;
    for (uint32_t depth = 0;;) {
        struct op op = scene->ops[at++];
        bool subtracts = op.combine == COMBINE_SUBTRACT;
        if (op.code == OP_GUARD) {
            at = pass_grown_guard(scene, op, ray, &now, shrinks == subtracts ? beam->offset : splat(0));
            continue;
        }
        if (op.code == OP_STOP)
            return now.span;
        struct span operand = now.span;
        if (op.code == OP_END) {
            now = pending[--depth];
            shrinks ^= subtracts;
        }
        struct interval range = operand_range(&now, op.combine);
        if (op.code != OP_END && !any_lane(range.lo < range.hi)) {
            at = op.code == OP_BEGIN ? op.count : at;
        } else if (op.code == OP_BEGIN) {
            TRACE_ASSERT(depth < SOLID_MAX_PENDING);
            struct csg_state inner = {span_none(), range.lo, range.hi};
            pending[depth++] = now;
            now = inner;
            shrinks ^= subtracts;
        } else {
            if (op.code != OP_END)
                operand = resized_span(scene, op, ray, range.lo, beam, shrinks ^ subtracts);
            now.span = span_combine(now.span, op.combine, operand, range.lo);
        }
    }
}

/* The beam's radius is the tolerance's offset. A lane that has nothing to ask gives FAR for `from`. */
TRACE mask program_meets_beam(const struct scene_view *scene, uint32_t at, struct ray ray, real from, real to,
                              struct tolerance beam)
{
    mask meets = no_lanes();
    do {
        struct span span = grown_span(scene, at, ray, from, to, &beam);
        meets |= (from < to) & (span.lo < vmin(span.hi, to));
        from = pick(unless((span.next > from) & (span.next < to), meets), span.next, splat(FAR));
    } while (any_lane(from < FAR));
    return meets;
}
