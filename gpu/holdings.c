#include "gpu/holdings.h"

#include <stdlib.h>

#include "gpu/probe.h"

#define TRACE_DOUBLE 1
#include "gpu/trace/walk.h"

/* A holding, and the ray among its daughters. */
struct found {
    struct holding holding;
    struct vec3 p, d;
    double offset;
    bool opens, shown;
};

struct finder {
    const struct pass *pass;
    double near, far;
    ARRAY(struct found) all;
    struct error *err;
};

static struct real3 in_all_lanes(struct vec3 a)
{
    return real3_of(splat(a.x), splat(a.y), splat(a.z));
}

static struct vec3 of_first_lane(struct real3 a)
{
    return (struct vec3){a.x[0], a.y[0], a.z[0]};
}

/* Adds the intervals of one daughter. `level` spans the whole range, so that none is cut at the mother. */
static bool add_intervals(struct finder *finder, const struct found *mother, uint32_t index,
                          const struct level *level, uint32_t item)
{
    const struct pass *pass = finder->pass;
    struct walk walk = {.shown_depth = mother->shown ? 0 : NO_INDEX};
    struct crossing c = {
        .item = item, .record = pass->scene.records[item].head, .lookahead = lookahead_start()};
    c.record.traits &= (uint8_t)~CANDIDATE_TRAIT;
    walk_weigh(&walk, pass, &c);
    for (real resume = splat(-FAR); resume[0] < FAR;) {
        resume = find_crossing(&pass->scene, level, &c, resume);
        double offset = mother->offset + c.shift[0];
        double from = max_of(finder->near, offset + c.lo[0]), to = min_of(finder->far, offset + c.hi[0]);
        if (from >= mother->holding.to)
            break;
        if (min_of(to, mother->holding.to) - max_of(from, mother->holding.from) <= pass_least_step(pass))
            continue;
        if (finder->all.count == PROBE_MAX_VISITS)
            return error_set(finder->err, ERROR_TOO_LARGE, "the ray crosses more than %d volumes, the limit",
                             PROBE_MAX_VISITS);
        struct ray ray = daughters_ray(&pass->scene, &c);
        struct holding holding = {from, to, to,   c.weight, item, index, mother->holding.depth + 1,
                                  0,    0,  false};
        if (!ARRAY_PUSH(finder->all, (struct found){holding, of_first_lane(ray.p), of_first_lane(ray.d),
                                                    offset, c.opens, c.shown}))
            return error_no_memory(finder->err);
    }
    return true;
}

static int by_start(const void *a, const void *b)
{
    const struct holding *first = a, *second = b;
    if (first->from != second->from)
        return first->from < second->from ? -1 : 1;
    return (first->item > second->item) - (first->item < second->item);
}

/* Copies of one volume in one place would double the list at each level that has them. */
static bool are_twins(const struct scene_view *scene, const struct found *a, const struct found *b)
{
    const struct record *first = &scene->records[a->holding.item], *second = &scene->records[b->holding.item];
    return first->tag_index == second->tag_index && first->first_node == second->first_node &&
           a->holding.from == b->holding.from && a->holding.to == b->holding.to &&
           vec3_length(vec3_sub(a->p, b->p)) == 0 && vec3_length(vec3_sub(a->d, b->d)) == 0;
}

static struct level level_of(const struct finder *finder, const struct found *mother)
{
    return (struct level){.ray = {in_all_lanes(mother->p), in_all_lanes(mother->d)},
                          .lo = splat(finder->near - mother->offset),
                          .hi = splat(finder->far - mother->offset)};
}

static bool add_daughters(struct finder *finder, uint32_t index)
{
    const struct scene_view *scene = &finder->pass->scene;
    struct found mother = finder->all.items[index];
    struct level level = level_of(finder, &mother);
    struct inverse_ray inverse = inverse_ray_of(level.ray);
    const struct record *record = &scene->records[mother.holding.item];
    real lo = splat(mother.holding.from - mother.offset), hi = splat(mother.holding.to - mother.offset);
    uint32_t first = (uint32_t)finder->all.count, node = record->first_node, item;
    mask met = no_lanes();
    while ((item = next_leaf(scene, &node, record->end_node, &inverse, lo, hi, &met)) != NO_INDEX)
        if (!add_intervals(finder, &mother, index, &level, item))
            return false;
    struct found *all = finder->all.items;
    all[index].holding.first_daughter = first;
    all[index].holding.daughter_count = (uint32_t)finder->all.count - first;
    qsort(all + first, finder->all.count - first, sizeof *all, by_start);
    for (size_t i = first + 1; i < finder->all.count; i++) {
        all[i].holding.furthest = max_of(all[i].holding.to, all[i - 1].holding.furthest);
        all[i].holding.repeats = are_twins(scene, &all[i - 1], &all[i]);
        all[i].opens &= !all[i].holding.repeats;
    }
    return true;
}

bool holdings_find(const struct pass *pass, const struct world_ray *line, double start,
                   struct holdings *holdings, struct error *err)
{
    *holdings = (struct holdings){0};
    struct finder finder = {.pass = pass, .near = line->near + start, .far = line->far + start, .err = err};
    struct found above = {.holding = {.from = finder.near, .to = finder.far, .depth = NO_INDEX},
                          .p = line->p,
                          .d = line->d,
                          .offset = start};
    struct level level = level_of(&finder, &above);
    bool ok = line->near >= line->far || add_intervals(&finder, &above, NO_INDEX, &level, pass->top);
    holdings->top_count = (uint32_t)finder.all.count;
    for (uint32_t i = 0; ok && i < finder.all.count; i++)
        ok = !finder.all.items[i].opens || add_daughters(&finder, i);
    ok = ok && (ARRAY_RESERVE(holdings->list, finder.all.count + 1) || error_no_memory(err));
    for (size_t i = 0; ok && i < finder.all.count; i++)
        holdings->list.items[holdings->list.count++] = finder.all.items[i].holding;
    free(finder.all.items);
    return ok;
}

uint32_t holdings_first_after(const struct holdings *holdings, uint32_t first, uint32_t count, double t)
{
    while (count) {
        uint32_t half = count / 2;
        bool before = holdings->list.items[first + half].furthest <= t;
        first += before ? half + 1 : 0;
        count = before ? count - half - 1 : half;
    }
    return first;
}
