#include "gpu/builder/plans.h"

#include <stdlib.h>
#include <sys/param.h>

#include "gpu/builder/pieces.h"

enum { SPARE_PROOFS = 100000, PROOFS_PER_PLACEMENT = 5, SPARE_NODES = 30000, TRIM_STEPS_PER_NODE = 400 };
enum { BATCH_DAUGHTERS = 4096 };

void *plans_take(struct plans *plans, size_t count, size_t size)
{
    void *memory = arena_take(&plans->arena, count, size);
    plans->scene->tables.out_of_memory |= !memory;
    return memory;
}

/* Placements add to the allowance only while it is small, since nodes take a load's memory. */
static size_t nodes_allowed(const struct model *model)
{
    enum { AMPLE_NODES = 120000 };
    size_t least = 2 * model->volumes.count, wanted = least + model->placements.count / 2;
    return SPARE_NODES + MAX(least, MIN(wanted, AMPLE_NODES));
}

void plans_open(struct plans *plans, struct scene *scene)
{
    const struct model *model = scene->model;
    *plans = (struct plans){.scene = scene,
                            .bucket_count = model->volumes.count + model->placements.count + 1024,
                            .max_proofs = SPARE_PROOFS + PROOFS_PER_PLACEMENT * model->placements.count,
                            .max_plans = nodes_allowed(model)};
    plans->trim_steps_left = (int64_t)plans->max_plans * TRIM_STEPS_PER_NODE;
    plans->buckets = plans_take(plans, plans->bucket_count, sizeof *plans->buckets);
    plans->volumes = plans_take(plans, model->volumes.count, sizeof *plans->volumes);
    scene->tables.out_of_memory |= !ARRAY_PUSH(plans->list, (struct node_plan){.node = NO_INDEX});
}

void plans_close(struct plans *plans)
{
    free(plans->list.items);
    free(plans->listed.items);
    crew_free_results(&plans->crew);
    arena_free(&plans->arena);
}

bool plans_are_spent(const struct plans *plans)
{
    return plans->proofs > plans->max_proofs || plans->list.count > plans->max_plans;
}

/* Also splits the solids, so that they can be cutters. */
static double thinnest_in(struct plans *plans, uint32_t index)
{
    const struct model *model = plans->scene->model;
    const struct volume *volume = &model->volumes.items[index];
    double *thinnest = &plans->volumes[index].thinnest;
    if (*thinnest > 0)
        return *thinnest;
    const struct solid *solid = scene_solid(plans->scene, index);
    *thinnest = solid->node ? solid->thinnest : INFINITY;
    if (solid->node)
        pieces_split(plans->scene, index);
    for (uint32_t i = 0; i < volume->daughter_count; i++)
        *thinnest =
            min_of(*thinnest, thinnest_in(plans, model->placements.items[volume->first_daughter + i].volume));
    plans->proofs += volume->daughter_count / 32;
    return *thinnest;
}

struct cut_target plans_target(const struct plans *plans, uint32_t volume)
{
    return (struct cut_target){scene_solid(plans->scene, volume)->node, plans->volumes[volume].thinnest};
}

uint32_t plans_placement(const struct plans *plans, const struct own_cuts *own)
{
    return plans->scene->tables.nodes.items[own->leaf].into - NODE_LEAF;
}

uint32_t plans_list_daughters(struct plans *plans, uint32_t mother)
{
    struct tables *tables = &plans->scene->tables;
    const struct record *record = &tables->records.items[scene_top_record(plans->scene, mother)];
    struct volume_plan *plan = &plans->volumes[mother];
    if (plan->daughters)
        return 0;
    plan->daughters =
        plans_take(plans, plans->scene->model->volumes.items[mother].daughter_count, sizeof *plan->daughters);
    for (uint32_t at = record->first_node; at < record->end_node && !tables->out_of_memory; at++) {
        if (tables->nodes.items[at].into < NODE_LEAF)
            continue;
        struct own_cuts *own = &plan->daughters[plan->daughter_count++];
        own->leaf = at;
        tables->out_of_memory |= !ARRAY_PUSH(plans->listed, (struct listed_daughter){own, mother, 0});
    }
    plans->proofs += plan->daughter_count;
    return plan->daughter_count;
}

/* Only reads the plans. False when out of memory. */
static bool find_own_cuts(const struct plans *plans, struct listed_daughter *daughter, bool thorough,
                          struct arena *arena)
{
    const struct scene *scene = plans->scene;
    struct own_cuts *own = daughter->own;
    uint32_t placement = plans_placement(plans, own);
    struct cut_target target = plans_target(plans, scene->model->placements.items[placement].volume);
    struct cut_list list;
    cuts_clear(&list);
    cuts_add_mother(scene, target, placement, daughter->mother, &list);
    uint32_t mothers = list.count;
    own->may_protrude = mothers || list.slop > 0;
    daughter->proofs = (uint32_t)cuts_add_siblings(scene, target, placement, thorough, &list);
    own->count = (uint8_t)(list.overflows ? mothers : list.count);
    own->items = arena_copy(arena, list.items, own->count, sizeof *list.items);
    own->link.slop = (float)list.slop;
    own->crowded = list.overflows;
    return own->items;
}

struct daughter_batch {
    const struct plans *plans;
    struct listed_daughter *first;
};

static bool find_few_cuts(void *context, size_t number, struct arena *arena)
{
    const struct daughter_batch *batch = context;
    return find_own_cuts(batch->plans, batch->first + number, false, arena);
}

/* Daughters with many candidates go one by one, so that they cannot overdraw the allowance together. */
void plans_find_own_cuts(struct plans *plans)
{
    bool ok = !plans->scene->tables.out_of_memory;
    for (size_t done = 0, count; ok && done < plans->listed.count; done += count) {
        struct daughter_batch batch = {plans, plans->listed.items + done};
        count = MIN(plans->listed.count - done, BATCH_DAUGHTERS);
        ok = crew_run(&plans->crew, count, 2 * count, find_few_cuts, &batch);
        for (struct listed_daughter *daughter = batch.first; ok && daughter < batch.first + count;
             daughter++) {
            if (daughter->own->crowded && !plans_are_spent(plans))
                ok = find_own_cuts(plans, daughter, true, &plans->arena);
            plans->proofs += daughter->proofs;
        }
    }
    plans->listed.count = 0;
    plans->scene->tables.out_of_memory |= !ok;
}

static uint32_t find(const struct plans *plans, const struct node_plan *wanted, struct cuts cuts)
{
    uint32_t at = plans->buckets[wanted->hash % plans->bucket_count];
    for (int tries = 0; at && tries < 32; at = plans->list.items[at].next, tries++) {
        const struct node_plan *plan = &plans->list.items[at];
        if (plan->hash == wanted->hash && plan->piece.node == wanted->piece.node &&
            plan->volume == wanted->volume && plan->record == wanted->record &&
            plan->cut_count == cuts.count &&
            cuts_match(plan->cuts, cuts, bounds_reach(plan->piece.node->bounds, (struct vec3){0})))
            return at;
    }
    return 0;
}

static uint32_t find_or_add(struct plans *plans, struct node_plan plan, struct cuts cuts)
{
    struct tables *tables = &plans->scene->tables;
    plan.hash =
        cuts_hash(cuts, ((uint64_t)plan.piece.first_op << 32) + plan.volume + 0x9e3779b9ULL * plan.record);
    uint32_t known = find(plans, &plan, cuts), *bucket = &plans->buckets[plan.hash % plans->bucket_count];
    if (known)
        return known;
    plan.cuts = arena_copy(&plans->arena, cuts.items, cuts.count, sizeof *cuts.items);
    plan.cut_count = (uint8_t)cuts.count;
    plan.node = NO_INDEX;
    plan.next = *bucket;
    tables->out_of_memory |= !plan.cuts || !ARRAY_PUSH(plans->list, plan);
    return tables->out_of_memory ? 0 : (*bucket = (uint32_t)plans->list.count - 1);
}

static struct node_plan whole_of(const struct plans *plans, uint32_t volume, uint32_t record)
{
    const struct solid *solid = scene_solid(plans->scene, volume);
    return (struct node_plan){.piece = {solid->node, solid->first_op},
                              .volume = volume,
                              .record = record,
                              .is_leaf = record != NO_INDEX};
}

uint32_t plans_of_volume(struct plans *plans, uint32_t volume, struct cuts cuts)
{
    if (cuts.count)
        return find_or_add(plans, whole_of(plans, volume, NO_INDEX), cuts);
    uint32_t *uncut = &plans->volumes[volume].uncut;
    thinnest_in(plans, volume);
    return *uncut ? *uncut : (*uncut = find_or_add(plans, whole_of(plans, volume, NO_INDEX), cuts));
}

uint32_t plans_of_piece(struct plans *plans, uint32_t volume, struct piece piece, struct cuts cuts)
{
    return find_or_add(
        plans, (struct node_plan){.piece = piece, .volume = volume, .record = NO_INDEX, .is_leaf = true},
        cuts);
}

uint32_t plans_of_daughter(struct plans *plans, struct own_cuts *own, struct cuts cuts)
{
    if (cuts.count == own->count && own->link.plan)
        return own->link.plan;
    uint32_t placement = plans_placement(plans, own);
    uint32_t volume = plans->scene->model->placements.items[placement].volume;
    uint32_t plan = own->crowded ? find_or_add(plans, whole_of(plans, volume, placement), cuts)
                                 : plans_of_volume(plans, volume, cuts);
    own->link.plan = cuts.count == own->count ? plan : own->link.plan;
    return plan;
}
