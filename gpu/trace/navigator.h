/* The ordered walk, by the rule of Geant4's navigator. A volume holds t if its solid has the point just
 * after.
 *
 * - While daughters of the present volume hold t, go down into the one placed last.
 * - Go on to the nearest start of a daughter, and enter it; of several, the one placed first. A tie with the
 *   volume's own end goes to that end. Siblings and ancestors are not looked at.
 * - At the volume's end, go up to the nearest ancestor that holds t.
 *
 * Each lane has its own t, and the packet has one path: lanes that want another daughter wait for their turn.
 * Ties decide whole volumes, so this is for double precision only. */
#pragma once

#include "gpu/trace/tally.h"
#include "gpu/trace/walk.h"

/* A lane's state in a volume, if it is not the record of the daughter that it waits to enter. */
#define LANE_SEARCHES ((scalar)-1)
#define LANE_ABSENT ((scalar)-2)
#define LANE_STRAYED                                                                                         \
    ((scalar)-3) /* it came back beyond the end, and may be in another interval of the volume */

enum { FEW_NODES = 32 }; /* among more daughters than fill these, a search looks only a little way ahead */

/* A volume of the path. Above the top volume stands one whose item is NO_INDEX. */
struct place {
    uint32_t item;
    uint32_t serial; /* another for each entry */
    uint32_t part;   /* of a tally */
    uint32_t hidden; /* it, or one above it */
    uint32_t shown;  /* likewise */
};

struct stay {
    struct ray ray; /* in the frame of the daughters */
    real offset;    /* the packet's t at p */
    real end;       /* of the volume's own interval */
    real state;
    real ahead; /* the end of the daughter that a lane waits for; or how far a search looks at first */
    real spent; /* the daughter entered last, if the ray does not meet it again; else FAR */
};

/* A GPU keeps the deepest kernel's stack for every thread that it can run, so this is no larger than the
 * walk's cursor: `state` and `spent` share one number. */
struct saved_stay {
    struct ray ray;
    real offset, end, ahead;
    real progress; /* the state; or, with a spent daughter, that plus one of these */
    struct packed_uniform place;
};

#define SPENT_AND_AWAITED ((scalar)0x1p32)
#define SPENT_AND_SEARCHING ((scalar)0x1p33)

TRACE void stay_save(const struct stay *stay, struct saved_stay *saved)
{
    mask searches = stay->state == LANE_SEARCHES;
    mask has_spent = (stay->spent < FAR) & (searches | (stay->state == stay->spent));
    saved->ray = stay->ray;
    saved->offset = stay->offset;
    saved->end = stay->end;
    saved->ahead = stay->ahead;
    saved->progress =
        pick(has_spent, stay->spent + pick(searches, splat(SPENT_AND_SEARCHING), splat(SPENT_AND_AWAITED)),
             stay->state);
}

TRACE struct stay stay_restore(const struct saved_stay *saved)
{
    mask has_spent = saved->progress >= SPENT_AND_AWAITED, searches = saved->progress >= SPENT_AND_SEARCHING;
    real item = saved->progress - pick(searches, splat(SPENT_AND_SEARCHING), splat(SPENT_AND_AWAITED));
    struct stay stay = {
        saved->ray,   saved->offset,
        saved->end,   pick(searches, splat(LANE_SEARCHES), pick(has_spent, item, saved->progress)),
        saved->ahead, pick(has_spent, item, splat(FAR))};
    return stay;
}

typedef struct saved_stay navigator_stack[SCENE_MAX_DEPTH];

/* For a kernel that takes both walks in turn. */
union trace_stack {
    walk_stack walk;
    navigator_stack navigator;
};

struct navigator {
    struct stay stay;
    struct place place;
    real t;
    real stop;     /* the caller may move it on after a step that reaches it */
    real landed;   /* where navigator_jump() took it last */
    real far;      /* solids are asked this far */
    uint32_t left; /* the volume that the packet has just left, if lanes strayed from it; else NO_INDEX */
    mask strayed;  /* those lanes */
    uint32_t depth, entries, tests;
    uint32_t last_item; /* that the lookahead is of */
    struct lookahead lookahead;
};

/* A stretch of some lanes in one volume's own material, in the packet's t. */
struct step {
    mask lanes;
    real from, to;
    real end; /* of the volume's interval */
    uint32_t item;
    scalar weight;
    bool hidden; /* or not shown */
    struct place place;
    uint32_t depth; /* 1 in the top volume */
};

/* Ends that are closer than this are a tie. */
TRACE real navigator_tolerance(const struct pass *pass, real t)
{
    return pass_least_step(pass) + 64 * ROUNDING * vabs(t);
}

TRACE struct navigator navigator_start(const struct pass *pass, const struct packet *packet)
{
    struct navigator navigator = {
        {packet->ray, splat(0), splat(FAR), splat(LANE_SEARCHES), splat(FAR), splat(FAR)},
        {NO_INDEX, 0, 0, false, false},
        packet->near,
        packet->far,
        splat(-FAR),
        packet->far + 4 * navigator_tolerance(pass, packet->far),
        NO_INDEX,
        no_lanes(),
        0,
        0,
        0,
        NO_INDEX,
        lookahead_start()};
    return navigator;
}

/* The volume of the path at a depth no greater than the navigator's. */
TRACE struct place navigator_place(const struct navigator *navigator, const navigator_stack stack,
                                   uint32_t depth)
{
    struct place place = navigator->place;
    if (depth < navigator->depth)
        uniform_unpack(stack[depth].place, &place, sizeof place);
    return place;
}

/* The lanes that are beyond the end of some volume of the path. */
TRACE mask navigator_overhangs(const struct navigator *navigator, const navigator_stack stack)
{
    real end = navigator->stay.end;
    ROLLED
    for (uint32_t depth = 1; depth < navigator->depth; depth++)
        end = vmin(end, stack[depth].end);
    return end < navigator->t;
}

/* Takes some lanes to a later stretch, at whose start no volumes overlap. Each then leaves only the volumes
 * that have ended. */
TRACE void navigator_jump(struct navigator *navigator, mask lanes, real t, real stop)
{
    navigator->t = pick(lanes, t, navigator->t);
    navigator->landed = pick(lanes, t, navigator->landed);
    navigator->stop = pick(lanes, stop, navigator->stop);
    navigator->stay.state = pick(lanes, splat(LANE_SEARCHES), navigator->stay.state);
    navigator->stay.ahead = pick(lanes, splat(FAR), navigator->stay.ahead);
    navigator->stay.spent = pick(lanes, splat(FAR), navigator->stay.spent);
}

/* Moves some lanes on. False if that makes no step. */
TRACE bool navigator_step(struct navigator *navigator, const struct pass *pass, struct step *step, mask lanes,
                          real to)
{
    step->lanes = lanes & (to > navigator->t);
    step->from = navigator->t;
    step->to = to;
    navigator->t = pick(step->lanes, to, navigator->t);
    step->item = step->place.item;
    if (step->item == NO_INDEX || !any_lane(step->lanes))
        return false;
    step->hidden = step->place.hidden || !step->place.shown;
    step->weight =
        step->hidden || !WEIGHTS(pass) ? 0 : WEIGHTS(pass)[pass->scene.records[step->item].head.material];
    return true;
}

/* A daughter's first interval that ends after `after` and is longer than a tie; FAR if it has none. Its
 * `next` tells only whether there may be another. */
TRACE struct span navigator_ask(struct navigator *navigator, const struct pass *pass, uint32_t item,
                                mask asks, real after)
{
    const struct stay *stay = &navigator->stay;
    struct level level = {
        stay->ray, after - stay->offset, navigator->far - stay->offset, stay->offset, 0, 0, 0, 0, no_blur()};
    struct crossing c;
    c.item = item;
    c.record = pass->scene.records[item].head;
    if (!c.record.gives_way)
        c.record.traits &= (uint8_t)~CANDIDATE_TRAIT;
    c.lookahead = item == navigator->last_item ? navigator->lookahead : lookahead_start();
    struct span found = span_none();
    real resume = pick(asks, splat(-FAR), splat(FAR));
    do {
        navigator->tests++;
        resume = find_crossing(&pass->scene, &level, &c, resume);
        mask holds = c.lo <= level.lo - c.shift;
        real lo = pick(holds, after, stay->offset + c.shift + c.lo), hi = stay->offset + c.shift + c.hi;
        mask good = c.hit & (hi > after) & (holds | (hi - lo > navigator_tolerance(pass, lo)));
        found = span_pick(good, span_of(lo, hi, resume), found);
        resume = pick(good, splat(FAR), resume);
    } while (any_lane(resume < FAR));
    navigator->last_item = item;
    navigator->lookahead = c.lookahead;
    return found;
}

/* The daughter that a lane is to enter next. It holds t already if `lo` is no more than `after`. */
struct choice {
    real item, lo, hi;
    mask is_last; /* of its intervals */
};

TRACE void choice_offer(struct choice *best, const struct pass *pass, uint32_t item, struct span found,
                        real after)
{
    real tie = navigator_tolerance(pass, found.lo);
    mask holds = found.lo <= after, held = best->lo <= after, later = (scalar)item > best->item;
    mask nearer = (found.lo < best->lo - tie) | unless(found.lo <= best->lo + tie, later);
    mask better = unless(holds, unless(held, later)) | unless(nearer & (found.lo < FAR), holds | held);
    best->item = pick(better, splat((scalar)item), best->item);
    best->lo = pick(better, found.lo, best->lo);
    best->hi = pick(better, found.hi, best->hi);
    best->is_last = (better & (found.next >= FAR)) | unless(best->is_last, better);
}

/* Among all the daughters, or else of `only`. A BVH with skip links has no order along the ray, so a search
 * among many widens step by step; or a ray along a row of them would take the square of their number. */
TRACE struct choice navigator_choose(struct navigator *navigator, const struct pass *pass, mask asks,
                                     uint32_t only)
{
    const struct stay *stay = &navigator->stay;
    uint32_t first_node = 0, end_node = 0;
    if (only == NO_INDEX) {
        first_node = pass->scene.records[navigator->place.item].first_node;
        end_node = pass->scene.records[navigator->place.item].end_node;
    }
    real t = navigator->t, tie = navigator_tolerance(pass, t), bound = vmin(stay->end, navigator->stop);
    real since = t, horizon = end_node - first_node > FEW_NODES ? vmin(t + stay->ahead, bound) : bound;
    struct box_ray boxes = box_ray_of(stay->ray);
    struct choice best = {splat(FAR), splat(FAR), splat(FAR), no_lanes()};
    for (uint32_t node = first_node;;) {
        mask met = asks;
        uint32_t item = only;
        only = NO_INDEX;
        if (item == NO_INDEX)
            item = next_daughter(&pass->scene, &node, end_node, &boxes,
                                 pick(asks, since - stay->offset, splat(FAR)),
                                 vmin(horizon, best.lo) + 2 * tie - stay->offset, &met);
        if (item != NO_INDEX) {
            met &= stay->spent != (scalar)item;
            if (any_lane(met))
                choice_offer(&best, pass, item, navigator_ask(navigator, pass, item, met, t + tie), t + tie);
            continue;
        }
        asks &= (best.lo > horizon) & (horizon < bound);
        if (!any_lane(asks))
            return best;
        node = first_node;
        since = horizon;
        horizon = vmin(t + 8 * (horizon - t + tie), bound);
    }
}

/* Takes the searching lanes to a daughter, to the volume's end or to their stop. True if that is a step. */
TRACE bool navigator_search(struct navigator *navigator, const struct pass *pass, mask asks,
                            struct step *step)
{
    struct stay *stay = &navigator->stay;
    real t = navigator->t, tie = navigator_tolerance(pass, t);
    uint32_t left = navigator->left;
    if (left != NO_INDEX) {
        asks = navigator->strayed;
        navigator->left = NO_INDEX;
    } else {
        mask beyond = asks & (stay->end <= t + tie);
        stay->state = pick(
            beyond,
            pick((t > stay->end + tie) & (t > navigator->landed), splat(LANE_STRAYED), splat(LANE_ABSENT)),
            stay->state);
        asks = unless(asks, beyond);
        if (!any_lane(asks))
            return false;
    }
    struct choice best =
        navigator_choose(navigator, pass, asks, left == NO_INDEX && !navigator->depth ? pass->top : left);
    mask holds = asks & (best.lo <= t + tie);
    if (left != NO_INDEX)
        asks = holds;
    mask enters = holds | (best.lo < stay->end - navigator_tolerance(pass, stay->end));
    real to = pick(holds, t, pick(enters, best.lo, stay->end));
    mask reaches = asks & (to <= navigator->stop);
    stay->state = pick(reaches, pick(enters, best.item, splat(LANE_ABSENT)), stay->state);
    stay->ahead = pick(reaches & enters, best.hi, stay->ahead);
    stay->spent = pick(reaches & enters, pick(best.is_last, best.item, splat(FAR)), stay->spent);
    step->place = navigator->place;
    step->depth = navigator->depth;
    step->end = stay->end;
    return navigator_step(navigator, pass, step, asks, vmin(to, navigator->stop));
}

TRACE struct place navigator_daughter(struct navigator *navigator, const struct pass *pass, uint32_t item)
{
    const struct record *record = &pass->scene.records[item];
    uint32_t tag = pass->tags ? pass->tags[record->tag_index] : (uint32_t)TAG_NONE;
    struct place mother = navigator->place;
    struct place place = {item, ++navigator->entries,
                          pass->output.kind == OUTPUT_TALLY ? tally_part(pass, record, mother.part) : 0,
                          mother.hidden || tag == TAG_HIDDEN,
                          mother.shown || (tag & pass->shown) == pass->shown};
    return place;
}

/* Takes the lanes that wait for a daughter into it. One that has no daughters is crossed at once, which is a
 * step. A hidden volume is entered too, since what it holds may overhang it. */
TRACE bool navigator_enter(struct navigator *navigator, navigator_stack stack, const struct pass *pass,
                           uint32_t item, struct step *step)
{
    struct stay *stay = &navigator->stay;
    const struct record *record = &pass->scene.records[item];
    struct place place = navigator_daughter(navigator, pass, item);
    bool leaf = !(record->head.traits & TRAIT_MOTHER);
    mask lanes = (stay->state == (scalar)item) & (navigator->t < navigator->stop);
    real end = stay->ahead;
    mask returns = leaf ? (mask)(lanes & (end <= navigator->stop)) : lanes;
    stay->state = pick(returns, splat(LANE_SEARCHES), stay->state);
    stay->ahead = pick(returns, 4 * vabs(end - navigator->t), stay->ahead);
    if (leaf) {
        step->place = place;
        step->depth = navigator->depth + 1;
        step->end = end;
        return navigator_step(navigator, pass, step, lanes, vmin(end, navigator->stop));
    }
    TRACE_ASSERT(navigator->depth < SCENE_MAX_DEPTH);
    stay_save(stay, &stack[navigator->depth]);
    stack[navigator->depth++].place = uniform_pack(&navigator->place, sizeof place);
    real shift;
    struct tolerance unused;
    struct ray ray = record_ray(&pass->scene, item, record->head, stay->ray, &shift, &unused);
    struct stay inner = {
        record->turn == NO_INDEX ? ray : frame_turn(QUADS(&pass->scene) + record->turn, ray.p, ray.d),
        stay->offset + shift,
        end,
        pick(lanes, splat(LANE_SEARCHES), splat(LANE_ABSENT)),
        splat(FAR),
        splat(FAR)};
    *stay = inner;
    navigator->place = place;
    navigator->last_item = NO_INDEX;
    return false;
}

TRACE void navigator_leave(struct navigator *navigator, const navigator_stack stack)
{
    navigator->strayed = navigator->stay.state == LANE_STRAYED;
    navigator->left = any_lane(navigator->strayed) ? navigator->place.item : NO_INDEX;
    navigator->place = navigator_place(navigator, stack, navigator->depth - 1);
    navigator->stay = stay_restore(&stack[--navigator->depth]);
    navigator->last_item = NO_INDEX;
}

TRACE bool navigator_is_halted(struct navigator *navigator, const struct pass *pass)
{
    if (navigator->tests < TESTS_BETWEEN_HALTS)
        return false;
    navigator->tests = 0;
    if (navigator->entries >= SCENE_MAX_CROSSINGS)
        shared_write(pass->halt, HALT_OVERRUN);
    return shared_read(pass->halt) != HALT_NONE;
}

/* The next step. Each lane's come in order along its ray. False when all lanes are at their stop. The lane
 * that is furthest behind goes first, which lets the packet gather again. */
TRACE bool navigator_next(struct navigator *navigator, navigator_stack stack, const struct pass *pass,
                          struct step *step)
{
    while (!navigator_is_halted(navigator, pass)) {
        real state = navigator->stay.state, t = navigator->t;
        mask present = (state > LANE_ABSENT) & (t < navigator->stop);
        if (!any_lane(present)) {
            if (!navigator->depth)
                return false;
            navigator_leave(navigator, stack);
            continue;
        }
        mask searching = present & (state == LANE_SEARCHES), first = present;
        if (any_lane(unless(present, searching)))
            first &= t == lane_least(pick(present, t, splat(FAR)));
        if (navigator->left != NO_INDEX || any_lane(first & searching)
                ? navigator_search(navigator, pass, searching, step)
                : navigator_enter(navigator, stack, pass,
                                  (uint32_t)lane_least(pick(first, state, splat(FAR))), step))
            return true;
    }
    return false;
}
