#include "gpu/displaced.h"

#include <stdlib.h>

#include "gpu/builder/built.h"

enum { MAX_DISPLACED = 1 << 22 };

struct lister {
    const struct scene *scene;
    const struct holdings *holdings;
    struct track *track;
    struct segment *segment;
    uint32_t path[SCENE_MAX_DEPTH], depth; /* the segment's placements below the top, innermost first */
    size_t *listed_until;                  /* for each volume, the list's length when it was last added */
    struct error *err;
};

static bool add_volume(struct lister *lister, uint32_t item)
{
    const struct model *model = lister->scene->model;
    uint32_t volume = model->volumes.items[model->placements.items[item].volume].principal;
    if (model->placements.items[item].gives_way ||
        lister->listed_until[volume] > lister->segment->first_displaced)
        return true;
    if (lister->track->displaced.count == MAX_DISPLACED)
        return error_set(lister->err, ERROR_TOO_LARGE,
                         "the ray's segments displace more than %d volumes, the limit", MAX_DISPLACED);
    if (!ARRAY_PUSH(lister->track->displaced, volume))
        return error_no_memory(lister->err);
    lister->listed_until[volume] = lister->track->displaced.count;
    lister->segment->displaced_count++;
    return true;
}

/* Looks among some siblings, and recurses as deep as the volumes nest. A daughter may overhang a mother that
 * ends before the segment, so `reach` has, for each holding, the range of all in it and in those before. */
static bool add_among(struct lister *lister, const struct holdings *reach, uint32_t first, uint32_t count,
                      bool on_path)
{
    const struct segment *segment = lister->segment;
    double least = min_of(PASS_LEAST_OVERLAP, (segment->to - segment->from) / 2);
    for (uint32_t i = holdings_first_after(reach, first, count, segment->from);
         i < first + count && reach->list.items[i].from < segment->to; i++) {
        const struct holding *holding = &lister->holdings->list.items[i];
        if (reach->list.items[i].to <= segment->from)
            continue;
        bool own = on_path && holding->depth <= lister->depth &&
                   (!holding->depth || lister->path[lister->depth - holding->depth] == holding->item);
        bool holds = min_of(holding->to, segment->to) - max_of(holding->from, segment->from) > least;
        if ((holds && !own && !add_volume(lister, holding->item)) ||
            !add_among(lister, reach, holding->first_daughter, holding->daughter_count, own))
            return false;
    }
    return true;
}

/* Widens each holding to all that it holds, and then lowers `from` to the least of the siblings after it. */
static void widen(struct holding *all, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        if (all[i].mother != NO_INDEX) {
            all[all[i].mother].from = min_of(all[all[i].mother].from, all[i].from);
            all[all[i].mother].to = max_of(all[all[i].mother].to, all[i].to);
        }
        if (i + 1 < count && all[i + 1].mother == all[i].mother)
            all[i].from = min_of(all[i].from, all[i + 1].from);
    }
    for (size_t i = 0; i < count; i++)
        all[i].furthest =
            i && all[i - 1].mother == all[i].mother ? max_of(all[i].to, all[i - 1].furthest) : all[i].to;
}

bool displaced_list(const struct scene *scene, const struct holdings *holdings, struct track *track,
                    struct error *err)
{
    struct holdings reach = {0};
    struct lister lister = {.scene = scene,
                            .holdings = holdings,
                            .track = track,
                            .listed_until = calloc(scene->model->volumes.count, sizeof(size_t)),
                            .err = err};
    bool ok = lister.listed_until && ARRAY_RESERVE(reach.list, holdings->list.count + 1);
    if (!ok)
        error_no_memory(err);
    for (size_t i = 0; ok && i < holdings->list.count; i++)
        reach.list.items[reach.list.count++] = holdings->list.items[i];
    widen(reach.list.items, reach.list.count);
    for (size_t i = 0; ok && i < track->segments.count; i++) {
        lister.segment = &track->segments.items[i];
        lister.segment->first_displaced = (uint32_t)track->displaced.count;
        lister.depth = 0;
        for (uint32_t visit = lister.segment->visit; visit; visit = track->visits.items[visit].mother)
            lister.path[lister.depth++] = track->visits.items[visit].placement;
        ok = add_among(&lister, &reach, 0, holdings->top_count, true);
    }
    free(reach.list.items);
    free(lister.listed_until);
    return ok;
}
