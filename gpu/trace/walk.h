/* A packet's walk through the tree of volumes. It gives each crossing once, a mother's before its daughters',
 * and otherwise in no order along the ray. Crossings of siblings never share an interval. */
#pragma once

#include "gpu/scene.h"
#include "gpu/trace/camera.h"
#include "gpu/trace/crossing.h"
#include "gpu/trace/exact_ray.h"
#include "gpu/trace/rounding.h"

#if TRACE_DOUBLE
#define WEIGHTS(pass) ((pass)->weights64)
#else
#define WEIGHTS(pass) ((pass)->weights32)
#endif

/* A GPU reads the halt from the host's memory, which is slow. */
enum { TESTS_BETWEEN_POLLS = 2048, TESTS_BETWEEN_HALTS = LANES < TILE_PIXELS ? 32 : TESTS_BETWEEN_POLLS };

/* Where the walk stands among the daughters of one volume. */
struct cursor {
    struct level level;
    uint32_t item; /* a daughter that has more crossings to give, or NO_INDEX */
    real resume;
    uint32_t nesting; /* the volumes around it, in single precision */
};

/* What is the same in all lanes of a cursor. */
struct cursor_uniform {
    uint32_t item, node, end_node, label;
    scalar weight;
#if !TRACE_DOUBLE
    uint32_t nesting;
#endif
};

/* A cursor to come back to. On a GPU the stacks compete with the scene for the cache, so it is kept small. */
struct saved_cursor {
    struct ray ray;
    real lo, hi, offset;
    struct packed_uniform uniform;
    real resume; /* only with an item */
#if !TRACE_DOUBLE
    struct interval blur;
    struct exact_ray exact; /* of the level with this nesting, whether that was saved or not */
#endif
};

/* The stack is apart from the walk, so that the walk can live in registers. */
typedef struct saved_cursor walk_stack[SCENE_MAX_DEPTH];

TRACE void cursor_save(const struct cursor *cursor, struct saved_cursor *saved)
{
    const struct level *level = &cursor->level;
    struct cursor_uniform mark;
    mark.item = cursor->item;
    mark.node = level->node;
    mark.end_node = level->end_node;
    mark.label = level->label;
    mark.weight = level->weight;
#if !TRACE_DOUBLE
    mark.nesting = cursor->nesting;
    saved->blur = level->blur;
#endif
    saved->ray = level->ray;
    saved->lo = level->lo;
    saved->hi = level->hi;
    saved->offset = level->offset;
    saved->uniform = uniform_pack(&mark, sizeof mark);
    if (mark.item != NO_INDEX)
        saved->resume = cursor->resume;
}

TRACE void cursor_restore(struct cursor *cursor, const struct saved_cursor *saved)
{
    struct cursor_uniform mark;
    uniform_unpack(saved->uniform, &mark, sizeof mark);
    struct level level = {saved->ray, saved->lo,     saved->hi,  saved->offset, mark.weight,
                          mark.node,  mark.end_node, mark.label, no_blur()};
    cursor->level = level;
    cursor->item = mark.item;
#if !TRACE_DOUBLE
    cursor->nesting = mark.nesting;
    cursor->level.blur = saved->blur;
#endif
    if (mark.item != NO_INDEX)
        cursor->resume = saved->resume;
}

struct walk {
    struct cursor now;
    mask grazes;        /* a face of a mother, whose daughters may then be in or out */
    uint32_t last_item; /* the daughter that was asked last, if it has more crossings to give */
    struct team team;
    uint32_t depth, bottom; /* the cursors below that have been given away (errand.h) */
    uint32_t tests;         /* daughters so far */
    uint32_t hits;          /* of all lanes */
    uint32_t rays;          /* if it may give up on them, else 0 */
    uint32_t turn;          /* the rank that took the last branch */
    uint32_t branch_depth;  /* the stack's where it entered a branch; NO_INDEX in the shared top */
    uint32_t shown_depth;   /* likewise, where it entered a shown volume */
    uint32_t hidden_depth;  /* and a hidden one */
    bool gave_up;
    bool is_aimed;     /* by walk_aim(); else the packet's rays are taken to be exact */
    bool opens_hidden; /* what they hold weighs nothing, but is met */
    bool skip_alike;   /* pass over daughters that hold nothing and weigh what their mother does */
};

/* The rays of a packet at the top level. A lane with near > far has none. */
struct packet {
    struct ray ray;
    real near, far;
};

TRACE void packet_set(struct packet *packet, unsigned lane, const struct world_ray *line)
{
    LANE(packet->ray.p.x, lane) = (scalar)line->p.x;
    LANE(packet->ray.p.y, lane) = (scalar)line->p.y;
    LANE(packet->ray.p.z, lane) = (scalar)line->p.z;
    LANE(packet->ray.d.x, lane) = (scalar)line->d.x;
    LANE(packet->ray.d.y, lane) = (scalar)line->d.y;
    LANE(packet->ray.d.z, lane) = (scalar)line->d.z;
    LANE(packet->near, lane) = (scalar)line->near;
    LANE(packet->far, lane) = (scalar)line->far;
}

/* Gives a walk all the digits of a ray that packet_set() rounded. */
TRACE void walk_aim(walk_stack stack, unsigned lane, const struct world_ray *line)
{
#if TRACE_DOUBLE
    (void)stack;
    (void)lane;
    (void)line;
#else
    exact_ray_set(&stack[0].exact, lane, line->p, line->d);
#endif
}

TRACE struct walk walk_start(const struct pass *pass, const struct packet *packet, bool skip_alike)
{
    struct walk walk = {{{packet->ray, packet->near, packet->far, splat(0), 0, 0, 0, 0, no_blur()},
                         pass->top,
                         pick(packet->near < packet->far, splat(-FAR), splat(FAR)),
                         0},
                        no_lanes(),
                        NO_INDEX,
                        team_of_one(),
                        0,
                        0,
                        0,
                        0,
                        0,
                        0,
                        NO_INDEX,
                        NO_INDEX,
                        NO_INDEX,
                        false,
                        false,
                        false,
                        skip_alike};
    return walk;
}

/* Whether a crossing is one that every member of the team makes. */
TRACE bool walk_in_shared_top(const struct walk *walk, const struct pass *pass, struct record_head record)
{
    return walk->branch_depth == NO_INDEX && record.log_size >= pass->shared_log_size;
}

/* The first member counts those of the shared top. */
TRACE bool walk_counts(const struct walk *walk, const struct pass *pass, const struct crossing *c)
{
    return walk->team.rank == 0 || !walk_in_shared_top(walk, pass, c->record);
}

/* All members meet the branches off the shared top in the same order, and take them in turn. */
TRACE bool walk_takes(struct walk *walk, const struct pass *pass, uint32_t item)
{
    if (walk->team.size == 1 || walk->branch_depth != NO_INDEX ||
        walk_in_shared_top(walk, pass, pass->scene.records[item].head))
        return true;
    walk->turn = walk->turn ? walk->turn - 1 : walk->team.size - 1;
    return walk->turn == walk->team.rank;
}

/* Finds a daughter to ask, going back up the tree if need be. False at the end of the walk. */
TRACE bool walk_find_daughter(struct walk *walk, walk_stack stack, const struct pass *pass)
{
    struct cursor *now = &walk->now;
    while (now->item == NO_INDEX) {
        if (now->level.node < now->level.end_node) {
            mask met = no_lanes();
            struct box_ray boxes = box_ray_of(now->level.ray);
            do
                now->item = next_daughter(&pass->scene, &now->level.node, now->level.end_node, &boxes,
                                          now->level.lo, now->level.hi, &met);
            while (now->item != NO_INDEX && !walk_takes(walk, pass, now->item));
            now->resume = pick(met, splat(-FAR), splat(FAR));
            if (now->item != NO_INDEX)
                break;
        }
        if (walk->depth == walk->bottom)
            return false;
        if (walk->depth == walk->branch_depth)
            walk->branch_depth = NO_INDEX;
        if (walk->depth == walk->shown_depth)
            walk->shown_depth = NO_INDEX;
        if (walk->depth == walk->hidden_depth)
            walk->hidden_depth = NO_INDEX;
        cursor_restore(now, &stack[--walk->depth]);
    }
    return true;
}

/* Whether the rays would be quicker one by one. That multiplies the work by about the number of lanes that
 * hit each daughter, so the longer the walk has been, the more lanes it allows: from two to four. */
TRACE bool walk_is_scattered(const struct walk *walk)
{
    uint32_t polls = walk->tests / TESTS_BETWEEN_POLLS, lanes = polls < 4 ? polls : 4;
    return lanes >= 2 && walk->hits < walk->tests / TILE_PIXELS * walk->rays * lanes;
}

/* A few lines of replicas can put more volumes on a ray than a walk would ever finish. To end it early, this
 * forgets what is left. */
TRACE void walk_poll_halt(struct walk *walk, const struct pass *pass)
{
    if (++walk->tests % TESTS_BETWEEN_HALTS)
        return;
    if (walk->tests >= SCENE_MAX_CROSSINGS)
        shared_write(pass->halt, HALT_OVERRUN);
    walk->gave_up = walk_is_scattered(walk);
    if (walk->gave_up || shared_read(pass->halt) != HALT_NONE) {
        walk->depth = walk->bottom;
        walk->now.level.end_node = 0;
        walk->now.item = NO_INDEX;
    }
}

/* Applies the selection to the crossing's volume. */
TRACE void walk_weigh(const struct walk *walk, const struct pass *pass, struct crossing *c)
{
    uint32_t tag = pass->tags ? pass->tags[pass->scene.records[c->item].tag_index] : (uint32_t)TAG_NONE;
    c->hidden = tag == TAG_HIDDEN || (pass->tags && walk->opens_hidden && walk->hidden_depth != NO_INDEX);
    c->shown = !pass->tags || (tag & pass->shown) == pass->shown || walk->shown_depth != NO_INDEX;
    c->opens = (c->record.traits & TRAIT_MOTHER) && (!c->hidden || walk->opens_hidden);
    c->weight = c->hidden || !c->shown || !WEIGHTS(pass) ? 0 : WEIGHTS(pass)[c->record.material];
}

/* Sets the crossing's ray and its shift. A mother's is exact but for one rounding. */
TRACE struct tolerance walk_approach(const struct walk *walk, walk_stack stack,
                                     const struct scene_view *scene, struct crossing *c)
{
    const struct cursor *now = &walk->now;
#if TRACE_DOUBLE
    (void)stack;
#else
    if (c->opens) {
        if (!walk->is_aimed && !now->nesting)
            exact_ray_widen(&stack[0].exact, now->level.ray);
        TRACE_ASSERT(now->nesting + 1 < SCENE_MAX_DEPTH);
        c->shift = record_shift(scene, c->item, now->level.ray);
        c->ray = exact_ray_move(&stack[now->nesting].exact, scene->quads64 + (size_t)c->item * RECORD_QUADS,
                                c->shift, &stack[now->nesting + 1].exact);
        /* Where it stands no longer matters, unless a sibling may overlap it unasked. */
        if (walk->is_aimed && !(c->record.traits & TRAIT_CANDIDATES))
            return record_own_tolerance(scene, c->item, c->record, c->ray);
        return record_tolerance(scene, c->item, c->record, c->ray, c->shift);
    }
#endif
    struct tolerance tolerance;
    c->ray = record_ray(scene, c->item, c->record, now->level.ray, &c->shift, &tolerance);
    return tolerance;
}

/* The next crossing; walk->now.level is then its mother's. It may be empty, if candidates took it all or
 * rounding may have lost it. False when there is none left. */
TRACE bool walk_next(struct walk *walk, walk_stack stack, const struct pass *pass, struct crossing *c)
{
    struct cursor *now = &walk->now;
    for (;;) {
        walk_poll_halt(walk, pass);
        if (!walk_find_daughter(walk, stack, pass))
            return false;
        c->item = now->item;
        c->record = pass->scene.records[c->item].head;
        walk_weigh(walk, pass, c);
        now->item = NO_INDEX;
        if (walk->skip_alike && !c->opens && c->weight == now->level.weight)
            continue;
        if (c->item != walk->last_item)
            c->lookahead = lookahead_start();
        struct tolerance tolerance = walk_approach(walk, stack, &pass->scene, c);
        now->resume = cross_solid(&pass->scene, &now->level, c, &tolerance, now->resume);
        if (!TRACE_DOUBLE && c->opens)
            walk->grazes |= crossing_grazes(c, &tolerance);
        if (any_lane(now->resume < FAR))
            now->item = c->item;
        walk->last_item = now->item;
        uint32_t hits = count_lanes(c->hit);
        walk->hits += hits;
        if (hits)
            return true;
        c->opens = false;
        if ((c->record.traits & CANDIDATE_TRAIT) && any_lane(c->shared > 0))
            return true;
        if (!TRACE_DOUBLE && ((c->record.traits & TRAIT_THIN) || any_lane(c->slack > 0)))
            return true;
    }
}

/* The crossing's ray in the frame of its volume's daughters. */
TRACE struct ray daughters_ray(const struct scene_view *scene, const struct crossing *c)
{
    uint32_t turn = scene->records[c->item].turn;
    return turn == NO_INDEX ? c->ray : frame_turn(QUADS(scene) + turn, c->ray.p, c->ray.d);
}

TRACE struct ray walk_daughters_ray(const struct walk *walk, walk_stack stack, const struct scene_view *scene,
                                    const struct crossing *c)
{
#if TRACE_DOUBLE
    (void)walk;
    (void)stack;
    return daughters_ray(scene, c);
#else
    uint32_t turn = scene->records[c->item].turn;
    if (turn == NO_INDEX)
        return c->ray;
    struct exact_ray *exact = &stack[walk->now.nesting + 1].exact;
    return exact_ray_move(exact, scene->quads64 + turn, splat(0), exact);
#endif
}

/* Goes on among the daughters of the last crossing, if it has any. */
TRACE void walk_enter(struct walk *walk, walk_stack stack, const struct pass *pass, const struct crossing *c,
                      uint32_t label)
{
    const struct scene_view *scene = &pass->scene;
    if (!c->opens)
        return;
    struct cursor *now = &walk->now;
    TRACE_ASSERT(walk->depth < SCENE_MAX_DEPTH);
    if (now->item != NO_INDEX || now->level.node < now->level.end_node)
        cursor_save(now, &stack[walk->depth++]);
    if (walk->branch_depth == NO_INDEX && !walk_in_shared_top(walk, pass, c->record))
        walk->branch_depth = walk->depth;
    if (walk->shown_depth == NO_INDEX && c->shown)
        walk->shown_depth = walk->depth;
    if (walk->hidden_depth == NO_INDEX && c->hidden)
        walk->hidden_depth = walk->depth;
    uint32_t first_node = scene->records[c->item].first_node, end_node = scene->records[c->item].end_node;
    struct level level = {walk_daughters_ray(walk, stack, scene, c),
                          pick(c->hit, c->lo, splat(FAR)),
                          pick(c->hit, c->hi, splat(-FAR)),
                          now->level.offset + c->shift,
                          c->weight,
                          first_node,
                          end_node,
                          label,
                          crossing_blur(c, &now->level)};
    now->level = level;
    now->nesting += !TRACE_DOUBLE;
    now->item = walk->last_item = NO_INDEX;
}

/* How far the crossing's solid sticks out of its mother, before and after it. Where the packet's range ends
 * there is no telling. */
TRACE struct interval crossing_protrusion(const struct crossing *c, const struct level *level,
                                          const struct packet *packet)
{
    real margin = 64 * ROUNDING * (vabs(level->offset) + vabs(level->lo) + vabs(level->hi));
    real before = level->offset + level->lo - packet->near, after = packet->far - (level->offset + level->hi);
    return interval_of(pick(before > margin, vmin(c->early, before), splat(0)),
                       pick(after > margin, vmin(c->late, after), splat(0)));
}
