/* Where a packet crosses one placed volume: inside its solid, inside its mother, and outside every sibling
 * that was placed before it. */
#pragma once

#include "gpu/trace/daughters.h"
#include "gpu/trace/solid.h"

#define CANDIDATE_TRAIT (TRACE_DOUBLE ? TRAIT_CANDIDATES : TRAIT_FIRM_CANDIDATES)

/* The mother's side of a crossing. Each level counts t from its own p, which lies near its volume: that keeps
 * the digits of a thin sensor that is metres from where the ray began. */
struct level {
    struct ray ray;
    real lo, hi; /* the interval inside the volume; FAR and -FAR in lanes that are not */
    real offset; /* the top level's t at p */
    scalar weight;
    uint32_t node, end_node; /* the daughters still to try */
    uint32_t label;          /* the caller's own */
    struct interval blur;    /* how far single precision may have moved lo and hi */
};

struct crossing {
    struct ray ray;
    real shift; /* the mother's t at p */
    real lo, hi;
    real early, late;          /* how far the solid reaches beyond the mother's interval */
    real next;                 /* where the solid is to be asked again, even beyond the mother */
    real shared;               /* the longest interval that went to a candidate */
    struct interval contested; /* from the first such interval to the last */
    mask hit;
    mask clipped;       /* by the mother or by a candidate */
    real slack, offset; /* as in a struct tolerance */
    struct record_head record;
    scalar weight;
    uint32_t item;      /* the record */
    uint32_t candidate; /* the last that took an interval */
    bool hidden, shown, opens;
    struct lookahead lookahead; /* kept from one crossing of a volume to its next */
};

/* Where a ray in the mother's frame comes closest to a record's middle. */
TRACE real record_shift(const struct scene_view *scene, uint32_t item, struct ray ray)
{
    const quad *frame = QUADS(scene) + (size_t)item * RECORD_QUADS;
    quad middle = frame[FRAME_QUADS];
    struct real3 p = frame_offset(frame, ray.p);
    return dot(real3_of(middle.x - p.x, middle.y - p.y, middle.z - p.z), ray.d);
}

TRACE real record_plate_rate(struct record_head head, struct real3 d)
{
    return head.traits & TRAIT_PLATE ? plate_rate_of(across_plate(head.traits, d)) : splat(NO_PLATE_RATE);
}

/* Of a ray in the record's own frame. */
TRACE struct tolerance record_tolerance(const struct scene_view *scene, uint32_t item,
                                        struct record_head head, struct ray ray, real shift)
{
    return tolerance_of(splat(QUADS(scene)[(size_t)item * RECORD_QUADS + FRAME_QUADS].w),
                        4 * ROUNDING * (head.reach + vabs(shift)), record_plate_rate(head, ray.d));
}

/* The same, for a ray that was not rounded before it came into that frame. */
TRACE struct tolerance record_own_tolerance(const struct scene_view *scene, uint32_t item,
                                            struct record_head head, struct ray ray)
{
    const quad *frame = QUADS(scene) + (size_t)item * RECORD_QUADS;
    struct real3 place = {splat(frame[0].w), splat(frame[1].w), splat(frame[2].w)};
    real size = splat(frame[FRAME_QUADS].w), reach = vmax(head.reach - vsqrt(dot(place, place)), size);
    return tolerance_of(size, 4 * ROUNDING * reach, record_plate_rate(head, ray.d));
}

/* The ray in a record's frame, starting from the point of it closest to the record's middle. */
TRACE struct ray record_ray(const struct scene_view *scene, uint32_t item, struct record_head head,
                            struct ray ray, real *shift, struct tolerance *tolerance)
{
    const quad *frame = QUADS(scene) + (size_t)item * RECORD_QUADS;
    *shift = record_shift(scene, item, ray);
    ray = frame_turn(frame, advance(frame_offset(frame, ray.p), ray.d, *shift), ray.d);
    *tolerance = record_tolerance(scene, item, head, ray, *shift);
    return ray;
}

/* A solid, and the part of a ray that it is asked about. */
struct solid_query {
    uint32_t item;
    struct ray ray;
    real from, to;
    struct tolerance tolerance;
};

TRACE_LARGE struct slack_span solid_span(const struct scene_view *scene, struct solid_query query,
                                         struct lookahead *lookahead)
{
    struct slack_span result;
    query.tolerance.slack = splat(0);
    result.span = program_next_span(scene, scene->records[query.item].first_op, query.ray, query.from,
                                    query.to, &query.tolerance, lookahead);
    result.slack = query.tolerance.slack;
    return result;
}

/* Finds the next candidate whose box meets a span. It is asked in the crossing's own t, so that each `next`
 * is exactly what it will be asked from. */
TRACE bool next_candidate(const struct scene_view *scene, const struct level *level, const struct crossing *c,
                          uint32_t *node, struct interval interval, struct solid_query *query)
{
    const struct record *record = &scene->records[c->item];
    if (!(c->record.traits & CANDIDATE_TRAIT))
        return false;
    struct box_ray boxes = box_ray_of(level->ray);
    mask some = interval.lo < interval.hi, met = no_lanes();
    do {
        query->item = next_daughter(
            scene, node, TRACE_DOUBLE ? record->end_candidate : record->end_firm_candidate, &boxes,
            pick(some, interval.lo + c->shift, splat(FAR)), interval.hi + c->shift, &met);
        if (query->item == NO_INDEX)
            return false;
    } while (query->item >= c->item);
    const quad *frame = QUADS(scene) + (size_t)query->item * RECORD_QUADS;
    query->ray =
        frame_turn(frame, advance(frame_offset(frame, level->ray.p), level->ray.d, c->shift), level->ray.d);
    query->from = pick(met & some, interval.lo, splat(FAR));
    query->to = interval.hi;
    query->tolerance.plate_rate = splat(0);
    query->tolerance.offset = query->tolerance.radial =
        4 * ROUNDING * (c->record.reach + scene->records[query->item].head.reach + vabs(c->shift));
    return true;
}

TRACE void note_shared(struct crossing *c, const struct solid_query *candidate, struct span taken)
{
    real start = vmax(taken.lo, candidate->from), end = vmin(taken.hi, candidate->to);
    if (any_lane(end - start > c->shared))
        c->candidate = candidate->item;
    c->shared = vmax(c->shared, end - start);
    c->contested.lo = vmin(c->contested.lo, pick(start < end, start, splat(FAR)));
    c->contested.hi = vmax(c->contested.hi, pick(start < end, end, splat(-FAR)));
}

TRACE void note_protrusion(struct crossing *c, const struct level *level, struct span span, real to)
{
    mask some = span.lo < vmin(span.hi, to);
    c->early = vmax(c->early, pick(some, level->lo - c->shift - span.lo, splat(-FAR)));
    c->late = vmax(c->late, pick(some, span.hi - to, splat(-FAR)));
}

/* The crossing's solid less its candidates. They share one call, which keeps the kernel small. */
TRACE struct span own_span(const struct scene_view *scene, const struct level *level, struct crossing *c,
                           real from, real to, const struct tolerance *tolerance)
{
    struct solid_query query = {c->item, c->ray, from, to, *tolerance};
    struct span span = span_none();
    uint32_t node = scene->records[c->item].first_candidate;
    struct lookahead lookahead = c->lookahead;
    do {
        struct slack_span found = solid_span(scene, query, &lookahead);
        c->slack += found.slack;
        if (query.item == c->item) {
            span = found.span;
            c->lookahead = lookahead;
            note_protrusion(c, level, span, to);
            span.lo = vmax(span.lo, from);
        } else {
            note_shared(c, &query, found.span);
            span = span_combine(span, COMBINE_SUBTRACT, found.span, query.from);
        }
        lookahead = lookahead_start();
    } while (next_candidate(scene, level, c, &node, interval_of(span.lo, vmin(span.hi, to)), &query));
    return span;
}

/* Whether a gap is only the rounding between two pieces of one solid. */
TRACE mask abuts(real end, real start, const struct tolerance *tolerance)
{
    return start <= end + ROUNDING * (TRACE_DOUBLE ? 256 * tolerance->size : 4 * vabs(end));
}

/* Asks again and again, until each lane has one whole interval or none is left. */
TRACE struct span whole_span(const struct scene_view *scene, const struct level *level, struct crossing *c,
                             real from, real to, const struct tolerance *tolerance)
{
    struct span whole = span_none();
    mask open = from < to;
    do {
        from = pick(open, from, splat(FAR));
        struct span span = own_span(scene, level, c, from, to, tolerance);
        mask goes_on = open & abuts(whole.hi, span.lo, tolerance),
             grows = goes_on & (span.lo < vmin(span.hi, to));
        whole.lo = pick(grows, vmin(whole.lo, span.lo), whole.lo);
        whole.hi = pick(grows, span.hi, whole.hi);
        real next = pick(goes_on, span.next, span.lo);
        whole.next = pick(open, pick(goes_on & (next <= from), splat(FAR), next), whole.next);
        from = whole.next;
        open = goes_on & (from < to) & abuts(whole.hi, from, tolerance);
    } while (any_lane(open));
    return whole;
}

/* find_crossing(), for a crossing that has its ray and its shift. */
TRACE real cross_solid(const struct scene_view *scene, const struct level *level, struct crossing *c,
                       const struct tolerance *tolerance, real resume)
{
    const struct record_head *record = &c->record;
    const quad *numbers = QUADS(scene) + record->at;
    quad first = *numbers;
    real from = vmax(level->lo - c->shift, resume), to = level->hi - c->shift;
    c->early = c->late = splat(-FAR);
    c->shared = splat(0);
    c->contested = interval_of(splat(FAR), splat(-FAR));
    c->candidate = NO_INDEX;
    c->slack = splat(0);
    c->offset = tolerance->offset;

    struct span span;
    if ((record->traits & (TRAIT_SIMPLE | CANDIDATE_TRAIT)) == TRAIT_SIMPLE) {
        struct shell shell = simple_shell(record->code, first, numbers + 1, record->count, c->ray, tolerance);
        span = shell_span(&shell, from);
        c->slack = shell_slack(&shell, interval_of(from, to));
        note_protrusion(c, level, span, to);
        span.lo = vmax(span.lo, from);
    } else {
        span = whole_span(scene, level, c, from, to, tolerance);
    }
    c->next = span.next;
    c->lo = span.lo;
    c->hi = vmin(span.hi, to);
    c->hit = c->lo < c->hi;
    c->clipped = vmax(c->shared, vmax(c->early, c->late)) > 0;
    return pick(span.next < to, span.next, splat(FAR));
}

/* Fills in the first crossing of c->item after `resume`, and returns where to look for the next, or FAR. Both
 * are in the crossing's own t. */
TRACE real find_crossing(const struct scene_view *scene, const struct level *level, struct crossing *c,
                         real resume)
{
    struct tolerance tolerance;
    c->ray = record_ray(scene, c->item, c->record, level->ray, &c->shift, &tolerance);
    return cross_solid(scene, level, c, &tolerance, resume);
}
