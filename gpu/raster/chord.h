/* The length of a packet of rays in one node, and how wrong it may be. Each lane is a pair: one ray, and one
 * instance. */
#pragma once

#include "gpu/raster/instance.h"
#include "gpu/raster/rays.h"
#include "gpu/trace/solid.h"

struct pairs {
    real column, row;      /* in the region */
    integer index;         /* row * width + column */
    integer columns, rows; /* of the patch that starts here, whose rays are all alike; else 0 */
    mask wanted;
};

/* In the node's frame, from the point nearest to the centre of its box. */
struct pair_rays {
    struct ray ray;
    struct interval range;
    struct tolerance tolerance;
    real range_error; /* of an end of the range that lies in the box */
    real plate_rate;  /* across the node's thinnest axis, even if it is no plate */
};

struct chord {
    real length;
    real error; /* to expect */
    real bias;  /* the part of that which all rays share: the rounding of the solid's own numbers */
    real stake; /* of the cuts */
};

TRACE real along_plate_axis(const struct draw_node *node, struct real3 v)
{
    return node->plate[0] * v.x + node->plate[1] * v.y + node->plate[2] * v.z;
}

TRACE struct pair_rays pair_rays_of(const struct region *region, const struct draw_node *node,
                                    const struct instance_rays *rays, const struct pairs *pairs)
{
    struct pair_rays result;
    real shift = region->within ? rays->shift : splat(0), radial = rays->radial;
    real near = rays->near, far = rays->far;
    if (region->parallel) {
        result.ray = parallel_ray(rays, pairs->column, pairs->row);
        shift += parallel_shift(rays, pairs->column, pairs->row);
    } else {
        struct diverging_ray diverging = diverging_ray_of(rays, node, region->directions, pairs->index);
        result.ray = diverging.ray;
        shift = diverging.shift;
        radial = diverging.radial;
    }
    if (region->within) {
        FOR_LANES (i) {
            struct ray_limits limits = region->limits[LANE(pairs->index, i)];
            LANE(near, i) = limits.near;
            LANE(far, i) = limits.far;
        }
    }
    scalar size = node_size(node);
    result.range = interval_of(pick(pairs->wanted, vmax(near - shift, splat(-size)), splat(FAR)),
                               vmin(far - shift, splat(size)));
    result.range_error = 2 * ROUNDING * vabs(shift);
    result.plate_rate = plate_rate_of(along_plate_axis(node, result.ray.d));
    result.tolerance =
        tolerance_of(splat(size), rays->offset, node->is_plate ? result.plate_rate : splat(NO_PLATE_RATE));
    result.tolerance.radial = radial;
    return result;
}

/* What every length adds to its slack. `ends` is the size of the t at which it was entered and left. */
TRACE struct chord chord_of(const struct draw_node *node, const struct pair_rays *rays, real length,
                            real ends, real slack_error, float slop)
{
    mask hit = length > 0,
         cut = (rays->range.lo > -rays->tolerance.size) | (rays->range.hi < rays->tolerance.size);
    struct chord chord = {length, slack_error, pick(hit, ROUNDING * ends, splat(0)), splat(0)};
    if (node->is_thin)
        chord.bias = pick(rays->range.lo < rays->range.hi, ROUNDING * (ends + node->reach), splat(0));
    chord.bias += pick(hit, slop * rays->plate_rate, splat(0));
    chord.error = vmax(chord.error, chord.bias) + pick(hit & cut, rays->range_error, splat(0));
    return chord;
}

/* The faces of a plate that is off centre were rounded where they stand. */
TRACE real plate_ends(const struct draw_node *node, const struct pair_rays *rays)
{
    return 2 * fabsf(node->plate_middle) * rays->plate_rate;
}

/* What the slack leaves out of a chord across a corner, as in corner_rate(). One that is shorter than
 * `body` has met the edge of a gap. */
TRACE real corner_error(const struct draw_node *node, const struct pair_rays *rays, struct interval body,
                        real length)
{
    if (!node->is_plate)
        return splat(0);
    real across = along_plate_axis(node, rays->ray.d);
    real height =
        2 * (along_plate_axis(node, rays->ray.p) - node->plate_middle) + across * (body.lo + body.hi);
    bool may_taper = node->code == OP_SLICE || node->code == OP_PLANES;
    mask at_an_edge = cuts_a_corner(height, across * (body.hi - body.lo), may_taper, rays->tolerance.offset) |
                      (length < interval_length(body));
    return pick((length > 0) & at_an_edge, rays->tolerance.offset / 4 * rays->plate_rate, splat(0));
}

/* Where a ray goes right through the sides of a thin tube, their length follows from the difference of the
 * radii's squares, which has all its digits. The difference of the two chords would have few. */
TRACE struct chord through_thin_wall(const struct draw_node *node, const struct draw_state *state,
                                     const struct pair_rays *rays, const struct tube *tube,
                                     struct chord chord)
{
    struct interval surely = interval_intersect(tube->ends.shrunk,
                                                interval_widen(rays->range, -rays->range_error)),
                    perhaps =
                        interval_intersect(tube->ends.grown, interval_widen(rays->range, rays->range_error));
    struct interval sides[] = {{tube->outer.grown.lo, tube->bore.shrunk.lo},
                               {tube->bore.shrunk.hi, tube->outer.grown.hi}};
    mask applies = sides[0].hi < sides[1].lo;
    real count = splat(0);
    UNROLLED
    for (int i = 0; i < 2; i++) {
        mask whole = (surely.lo <= sides[i].lo) & (sides[i].hi <= surely.hi);
        applies &= whole | (sides[i].hi < perhaps.lo) | (perhaps.hi < sides[i].lo);
        count += pick(whole, splat(1), splat(0));
    }
    struct real3 d = rays->ray.d;
    real across = vsqrt(d.x * d.x + d.y * d.y), inner = interval_length(tube->bore.exact);
    real length =
        2 * node->wall * count * vinverse(across * across * (interval_length(tube->outer.exact) + inner));
    real blur = interval_length(tube->bore.grown) - interval_length(tube->bore.shrunk);
    real bias = 4 * ROUNDING * length + count * state->slop * vinverse(across);
    real error =
        bias +
        length * (2 * LIKELY_SHARE * blur + 2 * ROUNDING * vabs(tube->bore.exact.hi + tube->bore.exact.lo)) *
            vinverse(inner);
    applies &= (count > 0) & (error < chord.error) & (across > 0.01F);
    struct chord better = {pick(applies, length, chord.length), pick(applies, error, chord.error),
                           pick(applies, bias, chord.bias), chord.stake};
    return better;
}

TRACE struct chord shell_chord(const struct draw_node *node, const struct draw_state *state,
                               const struct pair_rays *rays, struct shell shell)
{
    struct interval body = interval_intersect(shell.body.exact, rays->range);
    real ends = vmin(vabs(body.lo) + vabs(body.hi), 2 * rays->tolerance.size);
    ends = (shell.hollow ? 1.5F * ends : ends) + plate_ends(node, rays);
    real length = shell_length(&shell, rays->range);
    return chord_of(node, rays, length, ends,
                    shell_slack(&shell, rays->range) + corner_error(node, rays, body, length), state->slop);
}

/* As primitive_shell(), but each common case runs to its end on its own, which takes fewer instructions. */
TRACE struct chord simple_chord(const struct scene_view *scene, const struct draw_node *node,
                                const struct draw_state *state, const struct pair_rays *rays)
{
    const quad *q = scene->quads32 + node->at;
    quad first = node->first_quad;
    const struct tolerance *tolerance = &rays->tolerance;
    if (node->code == OP_BOX)
        return shell_chord(node, state, rays, shell_solid(box_bracket(first, rays->ray, tolerance)));
    if (node->code == OP_CONE)
        return shell_chord(node, state, rays, cone_shell(first, q[1], node->count, rays->ray, tolerance));
    struct bracket ends = bracket_sharp(splat(-FAR), splat(FAR));
    if (node->code != OP_PLANES) {
        ends = slab_bracket(first.x, first.y, rays->ray.p.z, rays->ray.d.z, tolerance);
        q++;
    }
    ends = clip_to_planes(ends, q, node->count, rays->ray, tolerance);
    if (node->code == OP_TUBE) {
        struct tube tube = tube_between(ends, first, rays->ray, tolerance);
        struct chord chord = shell_chord(node, state, rays, tube_shell(&tube));
        return node->wall > 0 ? through_thin_wall(node, state, rays, &tube, chord) : chord;
    }
    if (node->code == OP_PLANES || first.z == 0)
        return shell_chord(node, state, rays, shell_solid(ends));
    return shell_chord(node, state, rays, slice_shell(ends, first, q + node->count, rays->ray, tolerance));
}

/* In the frame of a cut that has these three numbers. */
TRACE struct tolerance moved_tolerance(struct tolerance tolerance, float reach, float radial_reach,
                                       float tilt)
{
    tolerance.offset += RAY_ROUNDINGS * reach;
    tolerance.radial =
        vmin(tolerance.offset, tolerance.radial + tilt * tolerance.offset + RAY_ROUNDINGS * radial_reach);
    return tolerance;
}

/* A length that cuts took is at stake only if it is clearly more than rounding. */
TRACE real stake_of(real lost, real rate, real error, const struct pair_rays *rays)
{
    return pick(lost > 16 * (error + rays->tolerance.offset) + 1e-4F, lost * rate, splat(0));
}

/* What each interval of a program adds to a chord's `ends`. */
TRACE real program_ends(const struct draw_node *node, const struct pair_rays *rays)
{
    return node->one_shell ? plate_ends(node, rays) : splat(node->reach / 2);
}

/* The cuts of a node, and perhaps its own solid first, asked again and again along a packet's rays. */
struct cutting {
    struct lookahead lookahead; /* of the own solid */
    real error, stake;
};

/* The next interval that the node's cuts leave: of its solid if `own`, and else of the range. */
TRACE struct span cut_span(const struct pass *pass, const struct region *region, const struct draw_node *node,
                           const struct draw_state *state, const struct pair_rays *rays, bool own, real from,
                           struct cutting *cutting)
{
    struct span span = span_single(from, rays->range.hi, from);
    struct interval uncut = {span.lo, span.hi};
    real rate = splat(0), error = splat(0);
    ROLLED
    for (int32_t i = own ? -1 : 0; i < (int32_t)node->cut_count; i++) {
        struct interval asked = {pick(span.lo < span.hi, span.lo, splat(FAR)), vmin(span.hi, rays->range.hi)};
        if (!any_lane(asked.lo < asked.hi))
            break;
        const struct draw_cut *cut = i < 0 ? NULL : &region->graph.cuts[node->first_cut + i];
        struct tolerance tolerance = rays->tolerance;
        struct lookahead lookahead = cutting->lookahead;
        struct ray ray = rays->ray;
        if (i >= 0) {
            ray = cut->turned ? frame_ray(cut->frame, ray) : ray;
            tolerance = moved_tolerance(tolerance, cut->reach, cut->radial_reach, cut->tilt);
            tolerance.plate_rate = splat(0);
            lookahead = lookahead_start();
        }
        struct span found = program_next_span(&pass->scene, i < 0 ? node->first_op : cut->first_op, ray,
                                              asked.lo, asked.hi, &tolerance, &lookahead);
        error += tolerance.slack;
        if (i < 0) {
            cutting->lookahead = lookahead;
            span = span_of(vmax(found.lo, from), found.hi, found.next);
            uncut = interval_of(span.lo, vmin(span.hi, rays->range.hi));
            continue;
        }
        span = span_combine(span, cut->inside ? COMBINE_INTERSECT : COMBINE_SUBTRACT, found, asked.lo);
        if (cut->tag_index == NO_INDEX)
            uncut = interval_of(span.lo, vmin(span.hi, rays->range.hi));
        else
            rate =
                pick((span.lo > asked.lo) | (span.hi < asked.hi),
                     vmax(rate, splat(cut_stake(pass, state, cut->is_mother, cut->tag_index, cut->material))),
                     rate);
    }
    span.hi = vmin(span.hi, rays->range.hi);
    cutting->error += error;
    if (node->cut_count) {
        real lost = vmin(span.next, uncut.hi) - uncut.lo - interval_length(interval_of(span.lo, span.hi));
        cutting->stake += stake_of(lost, rate, error, rays);
    }
    return span;
}

/* Where to ask next; FAR in lanes that are done. */
TRACE real next_question(struct span span, real from, real to)
{
    return pick((span.next > from) & (span.next < to), span.next, splat(FAR));
}

TRACE struct chord composite_chord(const struct pass *pass, const struct region *region,
                                   const struct draw_node *node, const struct draw_state *state,
                                   const struct pair_rays *rays)
{
    struct cutting cutting = {lookahead_start(), splat(0), splat(0)};
    real faces = program_ends(node, rays);
    real length = splat(0), ends = splat(0),
         from = pick(rays->range.lo < rays->range.hi, rays->range.lo, splat(FAR));
    do {
        struct span span = cut_span(pass, region, node, state, rays, true, from, &cutting);
        mask hit = (span.lo < span.hi) & (from < FAR);
        length += pick(hit, span.hi - span.lo, splat(0));
        ends += pick(hit, vabs(span.lo) + vabs(span.hi) + faces, splat(0));
        from = next_question(span, from, rays->range.hi);
    } while (any_lane(from < FAR));
    struct chord chord = chord_of(node, rays, length, ends, cutting.error, state->slop);
    chord.stake = cutting.stake;
    return chord;
}
