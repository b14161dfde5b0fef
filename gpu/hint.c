#include "gpu/hint.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/builder/built.h"
#include "gpu/holdings.h"

#define LEAST_STAKE 1e-9 /* of the sums that are compared; less is their rounding */

/* Further rays are worked out while their estimates are so many times the best change that is known. */
enum { MAX_RAYS_JUDGED = 6, PROMISING = 2 };

/* A stretch that two volumes claim. */
struct collision {
    uint32_t items[2];
    double change; /* of the ray's sum, if the first had it */
    double middle;
};

struct judge {
    const struct scene *scene;
    struct holdings holdings;
    ARRAY(struct collision) collisions;
};

/* The sum over some siblings and all in them, between two t, with `weight` around them. It recurses as deep
 * as the volumes nest. */
static double sum_among(const struct holdings *holdings, uint32_t first, uint32_t count, double weight,
                        double from, double to)
{
    double sum = 0;
    for (uint32_t i = holdings_first_after(holdings, first, count, from); i < first + count && from < to;
         i++) {
        const struct holding *holding = &holdings->list.items[i];
        double lo = max_of(from, holding->from), hi = min_of(to, holding->to);
        if (lo >= to)
            break;
        if (lo >= hi)
            continue;
        sum += weight * (lo - from) +
               sum_among(holdings, holding->first_daughter, holding->daughter_count, holding->weight, lo, hi);
        from = hi;
    }
    return sum + (weight > 0 ? weight * (to - from) : 0);
}

/* Of one holding; or with NULL, of the whole ray. */
static double sum_in(const struct holdings *holdings, const struct holding *holding, double from, double to)
{
    return holding ? sum_among(holdings, holding->first_daughter, holding->daughter_count, holding->weight,
                               from, to)
                   : sum_among(holdings, 0, holdings->top_count, 0, from, to);
}

/* `loser` collides with `other`, and the stretch goes to `winner`. */
static bool add_collision(struct judge *judge, const struct holding *loser, const struct holding *other,
                          const struct holding *winner, double from, double to)
{
    if (to - from <= PASS_LEAST_OVERLAP || loser->repeats || other->repeats ||
        judge->scene->model->placements.items[loser->item].gives_way)
        return true;
    double lost = sum_in(&judge->holdings, loser, from, to),
           kept = sum_in(&judge->holdings, winner, from, to);
    return fabs(lost - kept) <= LEAST_STAKE * (lost + kept) ||
           ARRAY_PUSH(judge->collisions,
                      (struct collision){{loser->item, other->item}, lost - kept, (from + to) / 2});
}

/* Those of a holding with its mother, and with the siblings that start after it. */
static bool add_collisions(struct judge *judge, const struct holding *own)
{
    const struct holding *all = judge->holdings.list.items, *mother = &all[own->mother];
    bool ok = add_collision(judge, own, mother, NULL, own->from, mother->from) &&
              add_collision(judge, own, mother, NULL, mother->to, own->to);
    const struct holding *end = all + mother->first_daughter + mother->daughter_count;
    for (const struct holding *other = own + 1; ok && other < end && other->from < own->to; other++) {
        const struct holding *earlier = own->item < other->item ? own : other;
        ok = add_collision(judge, earlier == own ? other : own, earlier, earlier,
                           max_of(other->from, mother->from), min_of(min_of(own->to, other->to), mother->to));
    }
    return ok;
}

static int by_pair_and_change(const void *a, const void *b)
{
    const struct collision *first = a, *second = b;
    for (int i = 0; i < 2; i++)
        if (first->items[i] != second->items[i])
            return first->items[i] < second->items[i] ? -1 : 1;
    return (fabs(first->change) < fabs(second->change)) - (fabs(first->change) > fabs(second->change));
}

/* A ray may meet one pair several times. The middle is that of the stretch that matters most. */
static struct collision worst_pair(struct collision *collisions, size_t count)
{
    struct collision worst = {0};
    if (count)
        qsort(collisions, count, sizeof *collisions, by_pair_and_change);
    for (size_t i = 0; i < count;) {
        struct collision pair = collisions[i];
        while (++i < count && collisions[i].items[0] == pair.items[0] &&
               collisions[i].items[1] == pair.items[1])
            pair.change += collisions[i].change;
        worst = fabs(pair.change) > fabs(worst.change) ? pair : worst;
    }
    return worst;
}

/* `change` is that of the ray's sum, which for a transmission is not the hint's stake. */
static struct overlap_hint hint_of_ray(const struct scene *scene, struct pass pass, uint32_t ray_number,
                                       double *change)
{
    uint32_t width = pass.source.camera.width, height = pass.source.camera.height;
    struct overlap_hint hint = {
        .bin = ray_number / width / height, .column = ray_number % width, .row = ray_number / width % height};
    struct world_ray line = pass.source.kind == SOURCE_BINS
                                ? camera_bin_ray(&pass, hint.bin, hint.column, hint.row)
                                : camera_sample_ray(&pass, hint.column, hint.row, 0);
    pass.scene = tables_view(&scene->tables);
    world_ray_prepare(&line, &pass, true);
    struct judge judge = {.scene = scene};
    struct error unused; /* the answer stands without its hint */
    bool ok = holdings_find(&pass, &line, 0, &judge.holdings, &unused);
    for (size_t i = judge.holdings.top_count; ok && i < judge.holdings.list.count; i++)
        ok = add_collisions(&judge, &judge.holdings.list.items[i]);
    struct collision worst = worst_pair(judge.collisions.items, judge.collisions.count);
    hint.stake = *change = fabs(worst.change);
    hint.found = hint.stake > 0;
    if (hint.found && pass.output.kind == OUTPUT_IMAGE && pass.output.image.measure == MEASURE_TRANSMISSION) {
        double sum = sum_in(&judge.holdings, NULL, line.near, line.far);
        hint.stake = fabs(exp(-max_of(0, sum + worst.change)) - exp(-sum));
    }
    for (int i = 0; hint.found && i < 2; i++)
        hint.volumes[i] = scene->model->volumes.items[scene_record_volume(scene, worst.items[i])].principal;
    hint.point = vec3_add(line.p, vec3_scale(line.d, worst.middle));
    free(judge.holdings.list.items);
    free(judge.collisions.items);
    return hint;
}

void hint_merge(struct stake_board *board, const struct stake_board *part, uint32_t first_ray)
{
    for (int i = 0; i < STAKE_GROUPS; i++)
        if (part->best[i] && part->best[i] + first_ray > board->best[i])
            board->best[i] = part->best[i] + first_ray;
}

static int greatest_first(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first < second) - (first > second);
}

static float estimate_of(uint64_t offer)
{
    uint32_t bits = (uint32_t)(offer >> 32);
    float estimate;
    memcpy(&estimate, &bits, sizeof estimate);
    return estimate;
}

struct overlap_hint hint_of_board(const struct scene *scene, const struct pass *pass,
                                  struct stake_board board)
{
    struct overlap_hint best = {0};
    double most = 0;
    qsort(board.best, STAKE_GROUPS, sizeof *board.best, greatest_first);
    for (int i = 0; i < MAX_RAYS_JUDGED && estimate_of(board.best[i]) > PROMISING * most; i++) {
        double change;
        struct overlap_hint hint = hint_of_ray(scene, *pass, (uint32_t)board.best[i], &change);
        best = change > most ? hint : best;
        most = max_of(most, change);
    }
    return best;
}
