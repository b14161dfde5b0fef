/* A packet's walk through the tree of volumes. It gives each crossing once, a mother's before its daughters',
 * and otherwise in no order along the ray. Crossings of siblings never share a stretch. */
#pragma once

#include "gpu/scene.h"
#include "gpu/trace/crossing.h"
#include "gpu/trace/sightline.h"

#if TRACE_DOUBLE
#define WEIGHTS(pass) ((pass)->weights64)
#else
#define WEIGHTS(pass) ((pass)->weights32)
#endif

enum { ASKED_BETWEEN_LOOKS = 2048 };

struct place {
    struct level level;
    uint32_t item; /* a daughter that has more crossings to give, or NO_INDEX */
    real resume;
};

/* The stack is apart from the walk, so that the walk can live in registers. */
typedef struct place walk_stack[SCENE_MAX_DEPTH];

struct walk {
    struct place now;
    struct sweep sweep;
    mask grazes;
    uint32_t depth;
    uint32_t asked;  /* daughters so far */
    bool skip_alike; /* pass over daughters that hold nothing and weigh what their mother does */
};

/* The rays of a packet at the top level. A lane with near > far has none. */
struct packet {
    struct ray ray;
    real near, far;
};

TRACE void packet_set(struct packet *packet, unsigned lane, const struct sightline *line)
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

TRACE struct walk walk_start(const struct pass *pass, const struct packet *packet, bool skip_alike)
{
    struct walk walk = {{{packet->ray, packet->near, packet->far, splat(0), 0, 0, 0, 0},
                         pass->top,
                         pick(packet->near < packet->far, splat(-FAR), splat(FAR))},
                        sweep_of(packet->ray),
                        no_lanes(),
                        0,
                        0,
                        skip_alike};
    return walk;
}

/* Finds a daughter to ask, going back up the tree if need be. False at the end of the walk. */
TRACE bool walk_find_daughter(struct walk *walk, walk_stack stack, const struct scene_view *scene)
{
    struct place *now = &walk->now;
    while (now->item == NO_INDEX) {
        mask met = no_lanes();
        now->item = next_leaf(scene, &now->level.node, now->level.end_node, &walk->sweep, now->level.lo,
                              now->level.hi, &met);
        now->resume = pick(met, splat(-FAR), splat(FAR));
        if (now->item != NO_INDEX)
            break;
        if (!walk->depth)
            return false;
        *now = stack[--walk->depth];
        now->item = UNIFORM(now->item);
        now->level.node = UNIFORM(now->level.node);
        now->level.end_node = UNIFORM(now->level.end_node);
        now->level.weight = UNIFORM(now->level.weight);
        now->level.label = UNIFORM(now->level.label);
        walk->sweep = sweep_of(now->level.ray);
    }
    return true;
}

/* A few lines of replicas can put more volumes on a ray than a walk would ever finish. */
TRACE bool walk_goes_on(struct walk *walk, const struct pass *pass)
{
    if (++walk->asked % ASKED_BETWEEN_LOOKS)
        return true;
    if (walk->asked < SCENE_MAX_CROSSINGS)
        return shared_read(pass->halt) == HALT_NONE;
    shared_write(pass->halt, HALT_OVERRUN);
    return false;
}

/* The next crossing; walk->now.level is then its mother's. It may be empty, if rivals took it all or it is
 * faint. False when there is none left. */
TRACE bool walk_next(struct walk *walk, walk_stack stack, const struct pass *pass, struct crossing *c)
{
    struct place *now = &walk->now;
    while (walk_find_daughter(walk, stack, &pass->scene) && walk_goes_on(walk, pass)) {
        const struct record *record = &pass->scene.records[now->item];
        c->item = now->item;
        c->hidden = pass->tags && pass->tags[record->volume] == TAG_HIDDEN;
        c->opens = (record->traits & TRAIT_MOTHER) && !c->hidden;
        c->weight = c->hidden || !WEIGHTS(pass) ? 0 : WEIGHTS(pass)[record->material];
        now->item = NO_INDEX;
        if (walk->skip_alike && !c->opens && c->weight == now->level.weight)
            continue;
        now->resume = find_crossing(&pass->scene, &now->level, &walk->sweep, c, now->resume);
        walk->grazes |= c->grazes;
        if (any_lane(now->resume < FAR))
            now->item = c->item;
        if (any_lane(c->hit))
            return true;
        c->opens = false;
        if ((record->traits & RIVAL_TRAIT) && any_lane(c->shared > 0))
            return true;
        if (!TRACE_DOUBLE && (record->traits & TRAIT_FAINT))
            return true;
    }
    return false;
}

/* The crossing's ray in the frame of its volume's daughters. */
TRACE struct ray daughters_ray(const struct scene_view *scene, const struct crossing *c)
{
    uint32_t turn = scene->records[c->item].turn;
    return turn == NO_INDEX ? c->ray : frame_turn(QUADS(scene) + turn, c->ray.p, c->ray.d);
}

/* Goes on among the daughters of the last crossing, if it has any. */
TRACE void walk_enter(struct walk *walk, walk_stack stack, const struct scene_view *scene,
                      const struct crossing *c, uint32_t label)
{
    if (!c->opens)
        return;
    struct place *now = &walk->now;
    if (now->item != NO_INDEX || now->level.node < now->level.end_node)
        stack[walk->depth++] = *now;
    const struct record *record = &scene->records[c->item];
    struct level level = {daughters_ray(scene, c),
                          pick(c->hit, c->lo, splat(FAR)),
                          pick(c->hit, c->hi, splat(-FAR)),
                          now->level.offset + c->shift,
                          c->weight,
                          record->first_node,
                          record->end_node,
                          label};
    now->level = level;
    now->item = NO_INDEX;
    walk->sweep = sweep_of(level.ray);
}

/* How far the crossing's solid sticks out of its mother, before and after it. Where the packet's range ends
 * there is no telling. */
TRACE struct stretch crossing_protrusion(const struct crossing *c, const struct level *level,
                                         const struct packet *packet)
{
    real margin = 64 * ROUNDING * (vabs(level->offset) + vabs(level->lo) + vabs(level->hi));
    return stretch_of(pick(level->offset + level->lo > packet->near + margin, c->early, splat(0)),
                      pick(level->offset + level->hi < packet->far - margin, c->late, splat(0)));
}
