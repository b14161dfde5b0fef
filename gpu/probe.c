#include "gpu/probe.h"

#include <stdlib.h>

#include "gpu/builder/built.h"
#include "gpu/control.h"
#include "gpu/displaced.h"
#include "gpu/selection.h"

#define TRACE_DOUBLE 1
#include "gpu/trace/navigator.h"

#define SEAM_NUDGE 1e-12 /* takes a line off the seams between the pieces of a solid */

/* The same ray in every lane. */
static struct packet packet_of(const struct world_ray *line)
{
    struct packet packet;
    FOR_LANES (i)
        packet_set(&packet, i, line);
    return packet;
}

struct probe_span probe_solid(const struct scene *scene, uint32_t volume, struct vec3 p, struct vec3 d,
                              double from)
{
    struct scene_view view = tables_view(&scene->tables);
    struct world_ray line = {p, d, 0, 0};
    world_ray_nudge(&line, SEAM_NUDGE * (1 + fabs(p.x) + fabs(p.y) + fabs(p.z)));
    struct packet packet = packet_of(&line);
    struct solid_query query = {scene_top_record(scene, volume), packet.ray, splat(max_of(from, -FAR)),
                                splat(FAR / 2), tolerance_of(splat(0), splat(0), splat(1))};
    struct lookahead lookahead = lookahead_start();
    struct span span = solid_span(&view, query, &lookahead).span;
    return (struct probe_span){max_of(span.lo[0], from), span.hi[0],
                               span.next[0] > from ? span.next[0] : PROBE_FAR};
}

static bool nodes_overlap(const struct bvh_node *node, struct bounds box)
{
    struct vec3 centre = {node->centre[0], node->centre[1], node->centre[2]},
                half = {node->half[0], node->half[1], node->half[2]};
    return !bounds_is_empty(
        bounds_intersection(box, (struct bounds){vec3_sub(centre, half), vec3_add(centre, half)}));
}

void probe_candidates(const struct scene *scene, uint32_t placement,
                      bool (*visit)(void *context, uint32_t candidate), void *context)
{
    const struct record *record = &scene->tables.records.items[placement];
    if (!(record->head.traits & TRAIT_CANDIDATES))
        return;
    struct affine map = tables_frame_get(scene->tables.quads.items + (size_t)placement * RECORD_QUADS);
    struct bounds box = scene_bounds(scene, scene_record_volume(scene, placement), &map);
    for (uint32_t at = record->first_candidate; at < record->end_candidate;) {
        const struct bvh_node *node = &scene->tables.nodes.items[at];
        bool meets = nodes_overlap(node, box);
        at = meets ? at + 1 : node->skip;
        uint32_t item = node->into - NODE_LEAF;
        if (meets && node->into >= NODE_LEAF && item < placement && !visit(context, item))
            return;
    }
}

enum { PROGRAM_WORK = 2 }; /* more, for a crossing of a solid that is not simple or has candidates */

uint32_t probe_work(const struct scene *scene, const struct pass *pass, const struct world_ray *ray,
                    uint32_t most)
{
    uint32_t halt = HALT_NONE;
    struct pass own = *pass;
    own.scene = tables_view(&scene->tables);
    own.halt = &halt;
    struct world_ray line = *ray;
    world_ray_prepare(&line, &own, true);
    struct packet packet = packet_of(&line);
    struct walk walk = walk_start(&own, &packet, false);
    walk_stack stack;
    uint32_t extra = 0;
    for (struct crossing c; walk.tests + extra < most && walk_next(&walk, stack, &own, &c);) {
        extra +=
            (c.record.traits & (TRAIT_SIMPLE | TRAIT_FIRM_CANDIDATES)) == TRAIT_SIMPLE ? 0 : PROGRAM_WORK;
        walk_enter(&walk, stack, &own, &c, 0);
    }
    return walk.tests + extra < most ? walk.tests + extra : most;
}

/* A visit with its interval of the ray. */
struct visit_interval {
    double from, to;
    uint32_t visit, mother, volume;
    bool hidden;
};

struct lister {
    const struct scene *scene;
    struct track *track;
    ARRAY(struct visit_interval) intervals;
    double least_step;
    struct world_ray line;   /* prepared */
    double start, near, far; /* the caller's t at its p, and the caller's range */
};

static int by_mother_and_distance(const void *a, const void *b)
{
    const struct visit_interval *first = a, *second = b;
    if (first->mother != second->mother)
        return first->mother < second->mother ? -1 : 1;
    return (first->from > second->from) - (first->from < second->from);
}

static size_t first_interval_in(const struct lister *lister, uint32_t mother)
{
    size_t low = 0, high = lister->intervals.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (lister->intervals.items[middle].mother < mother)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool add_segment(struct lister *lister, const struct visit_interval *interval, double from, double to)
{
    struct track *track = lister->track;
    if (to - from <= lister->least_step || model_is_assembly(lister->scene->model, interval->volume))
        return true;
    /* Where two volumes touch, the next starts exactly where the last ended. */
    double last = track->segments.count ? track->segments.items[track->segments.count - 1].to : -INFINITY;
    from = from - last <= 2 * lister->least_step ? last : from;
    return ARRAY_PUSH(track->segments,
                      (struct segment){from, to, interval->volume, interval->visit, interval->hidden, 0, 0});
}

/* Recurses as deep as the volumes nest. */
static bool list_segments(struct lister *lister, const struct visit_interval *interval)
{
    double from = interval->from;
    for (size_t i = first_interval_in(lister, interval->visit); i < lister->intervals.count; i++) {
        const struct visit_interval *inner = &lister->intervals.items[i];
        if (inner->mother != interval->visit)
            break;
        if (!add_segment(lister, interval, from, inner->from) || !list_segments(lister, inner))
            return false;
        from = max_of(from, inner->to);
    }
    return add_segment(lister, interval, from, interval->to);
}

static bool has_room(const struct track *track, struct error *err)
{
    return track->visits.count < PROBE_MAX_VISITS ||
           error_set(err, ERROR_TOO_LARGE, "the ray crosses more than %d volumes, the limit",
                     PROBE_MAX_VISITS);
}

/* An interval in the top volume has NO_INDEX for its mother. */
static bool walk_intervals(struct lister *lister, const struct pass *pass, struct error *err)
{
    struct packet packet = packet_of(&lister->line);
    struct walk walk = walk_start(pass, &packet, false);
    walk_stack stack;
    struct track *track = lister->track;
    for (struct crossing c; walk_next(&walk, stack, pass, &c);) {
        if (c.hi[0] - c.lo[0] <= lister->least_step)
            continue;
        if (!has_room(track, err))
            return false;
        double offset = lister->start + walk.now.level.offset[0] + c.shift[0];
        uint32_t mother = c.item == pass->top ? NO_INDEX : walk.now.level.label;
        struct visit_interval interval = {max_of(lister->near, offset + c.lo[0]),
                                          min_of(lister->far, offset + c.hi[0]),
                                          (uint32_t)track->visits.count,
                                          mother,
                                          scene_record_volume(lister->scene, c.item),
                                          c.hidden || !c.shown};
        if (!ARRAY_PUSH(lister->intervals, interval) ||
            !ARRAY_PUSH(track->visits, (struct visit){c.item, mother}))
            return error_no_memory(err);
        walk_enter(&walk, stack, pass, &c, interval.visit);
    }
    return true;
}

/* A ray may enter the top volume more than once. Visit 0 stands for each of those. */
static void merge_top_visits(struct track *track)
{
    struct visit *visits = track->visits.items;
    for (size_t i = 0; i < track->segments.count; i++)
        if (visits[track->segments.items[i].visit].mother == NO_INDEX)
            track->segments.items[i].visit = 0;
    for (size_t i = track->visits.count; i-- > 0;)
        if (visits[i].mother == NO_INDEX || visits[visits[i].mother].mother == NO_INDEX)
            visits[i].mother = 0;
}

static bool list_as_placed(struct lister *lister, const struct pass *pass, struct error *err)
{
    if (!walk_intervals(lister, pass, err))
        return false;
    if (lister->intervals.count)
        qsort(lister->intervals.items, lister->intervals.count, sizeof *lister->intervals.items,
              by_mother_and_distance);
    for (size_t i = first_interval_in(lister, NO_INDEX); i < lister->intervals.count; i++)
        if (!list_segments(lister, &lister->intervals.items[i]))
            return error_no_memory(err);
    return true;
}

/* The visits of the navigator's path, by depth. */
struct path {
    uint32_t serials[SCENE_MAX_DEPTH + 1], visits[SCENE_MAX_DEPTH + 1];
};

/* Adds a visit for each volume of the step's path that has none yet, down to the first that is hidden.
 * Returns the last, or NO_INDEX on failure. */
static uint32_t visit_of_step(struct track *track, struct path *path, const struct navigator *navigator,
                              const navigator_stack stack, const struct step *step, struct error *err)
{
    for (uint32_t depth = 1;; depth++) {
        struct place place = depth == step->depth ? step->place : navigator_place(navigator, stack, depth);
        if (place.serial != path->serials[depth]) {
            path->serials[depth] = place.serial;
            path->visits[depth] = (uint32_t)track->visits.count;
            if (!has_room(track, err) ||
                !(ARRAY_PUSH(track->visits, (struct visit){place.item, path->visits[depth - 1]}) ||
                  error_no_memory(err)))
                return NO_INDEX;
        }
        if (depth == step->depth || place.hidden)
            return path->visits[depth];
    }
}

static bool list_by_geant4(struct lister *lister, const struct pass *pass, struct error *err)
{
    struct packet packet = packet_of(&lister->line);
    struct navigator navigator = navigator_start(pass, &packet);
    navigator_stack stack;
    struct path path = {.visits = {NO_INDEX}};
    struct track *track = lister->track;
    for (struct step step; navigator_next(&navigator, stack, pass, &step);) {
        uint32_t visit = visit_of_step(track, &path, &navigator, stack, &step, err);
        if (visit == NO_INDEX)
            return false;
        double from = max_of(lister->near, lister->start + step.from[0]);
        double to = min_of(lister->far, lister->start + step.to[0]);
        struct visit_interval interval = {
            .visit = visit,
            .volume = scene_record_volume(lister->scene, track->visits.items[visit].placement),
            .hidden = step.hidden};
        struct segment *last =
            track->segments.count ? &track->segments.items[track->segments.count - 1] : NULL;
        if (last && last->visit == visit && step.place.hidden)
            last->to = to;
        else if (!add_segment(lister, &interval, from, to))
            return error_no_memory(err);
    }
    return true;
}

bool probe_ray(const struct scene *scene, const struct selection *selection, struct vec3 origin,
               struct vec3 direction, double near, double far, struct track *track, struct error *err)
{
    *track = (struct track){0};
    struct pass pass = selection_pass(scene, selection);
    uint32_t halt = HALT_NONE;
    pass.weights64 = NULL;
    pass.halt = &halt;
    struct lister lister = {.scene = scene,
                            .track = track,
                            .least_step = pass_least_step(&pass),
                            .line = {origin, direction, near, far},
                            .near = near,
                            .far = far};
    lister.start = world_ray_prepare(&lister.line, &pass, true);
    struct holdings holdings = {0};
    bool ok = scene_can_trace(scene, selection->volume, err) &&
              (pass.overlap == OVERLAP_GEANT4 ? list_by_geant4 : list_as_placed)(&lister, &pass, err) &&
              control_check_halt(&halt, err);
    if (ok)
        merge_top_visits(track);
    ok = ok && holdings_find(&pass, &lister.line, lister.start, &holdings, err) &&
         displaced_list(scene, &holdings, track, err);
    free(holdings.list.items);
    free(lister.intervals.items);
    return ok;
}

void track_free(struct track *track)
{
    free(track->segments.items);
    free(track->visits.items);
    free(track->displaced.items);
    *track = (struct track){0};
}
