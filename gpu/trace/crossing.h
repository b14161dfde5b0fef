/* Where a packet crosses one placed volume: inside its solid, inside its mother, and outside every sibling
 * that was placed before it. */
#pragma once

#include "gpu/trace/solid.h"

#define RIVAL_TRAIT (TRACE_DOUBLE ? TRAIT_RIVALS : TRAIT_FIRM_RIVALS)

/* The mother's side of a crossing. Each level counts t from its own p, which lies near its volume: that keeps
 * the digits of a thin sensor that is metres from where the ray began. */
struct level {
    struct ray ray;
    real lo, hi; /* the stretch inside the volume; FAR and -FAR in lanes that are not */
    real offset; /* the top level's t at p */
    scalar weight;
    uint32_t node, end_node; /* the daughters still to try */
    uint32_t label;          /* the caller's own */
};

struct crossing {
    uint32_t item; /* the record */
    struct ray ray;
    real shift; /* the mother's t at p */
    real lo, hi;
    mask hit;
    mask clipped; /* by the mother or by a rival */
    mask grazes;
    real early, late;        /* how far the solid reaches beyond the mother's stretch */
    real shared, shared_end; /* the longest stretch that went to a rival */
    uint32_t rival;          /* the last that took one */
    scalar weight;
    bool hidden, opens;
};

/* The ray in a record's frame, starting from the point of it closest to the record's middle. */
TRACE struct ray record_ray(const struct scene_view *scene, uint32_t item, struct ray ray, real *shift,
                            struct graze *graze)
{
    const quad *frame = QUADS(scene) + (size_t)item * RECORD_QUADS;
    quad middle = frame[FRAME_QUADS];
    struct triple p = frame_offset(frame, ray.p);
    *shift = dot(triple_of(middle.x - p.x, middle.y - p.y, middle.z - p.z), ray.d);
    graze->size = splat(middle.w);
    graze->tolerance = 4 * ROUNDING * (scene->records[item].reach + vabs(*shift));
    graze->found = no_lanes();
    return frame_turn(frame, advance(p, ray.d, *shift), ray.d);
}

#if TRACE_DOUBLE || defined(OUTLINE)
#define SOLID_FUNCTION TRACE_APART
#else
#define SOLID_FUNCTION TRACE
#endif

SOLID_FUNCTION struct judged_span solid_span(const struct scene_view *scene, uint32_t item, struct ray ray,
                                             real from, real to, real size, real tolerance)
{
    struct graze graze = {size, tolerance, no_lanes()};
    struct judged_span result;
    result.span = program_span(scene, scene->records[item].first_op, ray, from, to, &graze);
    result.grazes = graze.found;
    return result;
}

/* A rival is asked in the crossing's own t, so that each `next` is exactly what it will be asked from. */
TRACE struct span yield_to_rivals(const struct scene_view *scene, const struct level *level,
                                  const struct sweep *sweep, struct crossing *c, struct span span, real to,
                                  const struct graze *graze)
{
    const struct record *record = &scene->records[c->item];
    uint32_t node = record->first_rival, end = TRACE_DOUBLE ? record->end_rival : record->end_firm_rival;
    for (;;) {
        real hi = vmin(span.hi, to);
        mask met;
        uint32_t rival = next_leaf(scene, &node, end, sweep,
                                   pick(span.lo < hi, span.lo + c->shift, splat(FAR)), hi + c->shift, &met);
        if (rival == NO_INDEX)
            return span;
        if (rival >= c->item)
            continue;
        const quad *frame = QUADS(scene) + (size_t)rival * RECORD_QUADS;
        struct ray ray = frame_turn(frame, advance(frame_offset(frame, level->ray.p), level->ray.d, c->shift),
                                    level->ray.d);
        met &= span.lo < hi;
        real from = pick(met, span.lo, splat(FAR));
        struct judged_span taken = solid_span(scene, rival, ray, from, hi, graze->size,
                                              graze->tolerance + 4 * ROUNDING * scene->records[rival].reach);
        real shared = vmin(taken.span.hi, hi) - vmax(taken.span.lo, from);
        c->grazes |= taken.grazes;
        c->clipped |= shared > 0;
        if (TRACE_DOUBLE && any_lane(shared > c->shared)) {
            c->rival = rival;
            c->shared_end = pick(shared > c->shared, vmin(taken.span.hi, hi), c->shared_end);
        }
        c->shared = vmax(c->shared, shared);
        span = span_combine(span, COMBINE_SUBTRACT, taken.span, from);
    }
}

TRACE void note_protrusion(struct crossing *c, const struct level *level, struct span span, real to)
{
    mask some = span.lo < vmin(span.hi, to);
    c->early = vmax(c->early, pick(some, level->lo - c->shift - span.lo, splat(-FAR)));
    c->late = vmax(c->late, pick(some, span.hi - to, splat(-FAR)));
}

/* Whether a gap is only the rounding between two pieces of one solid. */
TRACE mask abuts(real end, real start, const struct graze *graze)
{
    return start <= end + ROUNDING * (TRACE_DOUBLE ? 256 * graze->size : 4 * vabs(end));
}

/* Asks again and again, until each lane has one whole stretch or none is left. */
TRACE struct span whole_span(const struct scene_view *scene, const struct level *level,
                             const struct sweep *sweep, struct crossing *c, real from, real to,
                             const struct graze *graze)
{
    struct span whole = span_none();
    mask open = from < to;
    do {
        from = pick(open, from, splat(FAR));
        struct judged_span own = solid_span(scene, c->item, c->ray, from, to, graze->size, graze->tolerance);
        struct span span = own.span;
        c->grazes |= own.grazes;
        note_protrusion(c, level, span, to);
        span.lo = vmax(span.lo, from);
        if (scene->records[c->item].traits & RIVAL_TRAIT)
            span = yield_to_rivals(scene, level, sweep, c, span, to, graze);

        mask goes_on = open & abuts(whole.hi, span.lo, graze),
             grows = goes_on & (span.lo < vmin(span.hi, to));
        whole.lo = pick(grows, vmin(whole.lo, span.lo), whole.lo);
        whole.hi = pick(grows, span.hi, whole.hi);
        real next = pick(goes_on, span.next, span.lo);
        whole.next = pick(open, pick(goes_on & (next <= from), splat(FAR), next), whole.next);
        from = whole.next;
        open = goes_on & (from < to) & abuts(whole.hi, from, graze);
    } while (any_lane(open));
    return whole;
}

/* Fills in the first crossing of c->item after `resume`, and returns where to look for the next, or FAR. Both
 * are in the crossing's own t. */
TRACE real find_crossing(const struct scene_view *scene, const struct level *level, const struct sweep *sweep,
                         struct crossing *c, real resume)
{
    const struct record *record = &scene->records[c->item];
    struct graze graze;
    c->ray = record_ray(scene, c->item, level->ray, &c->shift, &graze);
    real from = vmax(level->lo - c->shift, resume), to = level->hi - c->shift;
    c->early = c->late = splat(-FAR);
    c->shared = c->shared_end = splat(0);
    c->rival = NO_INDEX;
    c->clipped = c->grazes = no_lanes();

    struct span span;
    if ((record->traits & (TRAIT_SIMPLE | RIVAL_TRAIT)) == TRAIT_SIMPLE) {
        span = simple_span(record->code, QUADS(scene) + record->at, record->count, c->ray, from, &graze);
        c->grazes = graze.found & (from < to);
        note_protrusion(c, level, span, to);
        span.lo = vmax(span.lo, from);
    } else {
        span = whole_span(scene, level, sweep, c, from, to, &graze);
    }
    c->lo = span.lo;
    c->hi = vmin(span.hi, to);
    c->hit = c->lo < c->hi;
    c->clipped |= vmax(c->early, c->late) > 0;
    return pick(span.next < to, span.next, splat(FAR));
}
