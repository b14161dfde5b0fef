/* Plans go in batches. The proofs and the trimming of a batch only read the scene, and are shared among
 * threads. One thread then writes the results in order, so the graph does not depend on how many there were.
 */
#include "gpu/builder/expansion.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/builder/node.h"

/* Work is counted in proofs. A plan with more than a batch's goes alone, and so on the calling thread. */
enum { BATCH_WORK = 32768, WORK_OF_A_NODE = 4, WORK_OF_A_TRIM = 8 };

/* All the cuts of a daughter or a piece. */
struct child_cuts {
    const struct cut *items;
    uint32_t count;
    float slop;
};

struct expansion {
    uint32_t daughter_count, piece_count; /* whose cuts are to be found */
    bool walks;                           /* its daughters have too many cuts, or the allowance is spent */
    struct trimming trimming;
    struct draw_node node;       /* in outline */
    struct child_cuts *children; /* those daughters, and then its pieces */
};

struct batch {
    struct plans *plans;
    uint32_t first;
    ARRAY(struct expansion) expansions;
    struct crew crew;
};

static struct cuts cuts_of(const struct node_plan *plan)
{
    return (struct cuts){plan->cuts, plan->cut_count};
}

/* Returns the work. */
static size_t prepare(struct plans *plans, const struct node_plan *plan, struct expansion *expansion)
{
    const struct scene *scene = plans->scene;
    const struct volume *volume = &scene->model->volumes.items[plan->volume];
    *expansion = (struct expansion){0};
    const struct pieces *pieces = &scene_solid(scene, plan->volume)->pieces;
    size_t listed = 0;
    /* The variants of one volume share its daughters, but each needs proofs of its own. */
    bool is_extra = plan->cut_count || volume->principal != plan->volume, is_spent = plans_are_spent(plans);
    expansion->walks = !plan->is_leaf && volume->daughter_count && is_extra && is_spent;
    if (!plan->is_leaf && !expansion->walks) {
        listed = plans_list_daughters(plans, plan->volume);
        expansion->daughter_count = plan->cut_count ? plans->volumes[plan->volume].daughter_count : 0;
        expansion->piece_count = is_spent ? 0 : pieces->count;
    }
    size_t proofs = (size_t)plan->cut_count * (expansion->daughter_count + expansion->piece_count) +
                    (expansion->piece_count ? pieces->overlap_count : 0);
    plans->proofs += proofs;
    return (size_t)WORK_OF_A_NODE * (1 + expansion->piece_count) + listed + proofs +
           (size_t)WORK_OF_A_TRIM * plan->cut_count;
}

static bool keep(const struct cut_list *list, struct arena *arena, struct child_cuts *child)
{
    *child = (struct child_cuts){arena_copy(arena, list->items, list->count, sizeof *list->items),
                                 list->count, (float)list->slop};
    return child->items;
}

/* False when out of memory. */
static bool cut_children(const struct batch *batch, const struct node_plan *plan, struct arena *arena,
                         struct expansion *expansion)
{
    const struct plans *plans = batch->plans;
    struct child_cuts *child = expansion->children =
        arena_take(arena, expansion->daughter_count + expansion->piece_count, sizeof *child);
    struct cut_list list;
    bool ok = child;
    for (uint32_t i = 0; i < expansion->daughter_count && ok && !expansion->walks; i++) {
        const struct own_cuts *own = &plans->volumes[plan->volume].daughters[i];
        const struct placement *daughter =
            &plans->scene->model->placements.items[plans_placement(plans, own)];
        cuts_clear(&list);
        list.count = own->count;
        list.slop = own->link.slop;
        memcpy(list.items, own->items, own->count * sizeof *own->items);
        cuts_inherit(plans->scene, plans_target(plans, daughter->volume), cuts_of(plan), &daughter->to_mother,
                     &list);
        expansion->walks = list.overflows;
        ok = keep(&list, arena, child++) && !batch->crew.has_failed;
    }
    for (uint32_t i = 0; i < expansion->piece_count && ok && !expansion->walks; i++) {
        cuts_clear(&list);
        cuts_add_for_piece(plans->scene, plan->volume, i, cuts_of(plan), &list);
        expansion->piece_count = list.overflows ? 0 : expansion->piece_count;
        ok = keep(&list, arena, child++) && !batch->crew.has_failed;
    }
    return ok;
}

static bool search(void *context, size_t number, struct arena *arena)
{
    struct batch *batch = context;
    const struct plans *plans = batch->plans;
    const struct node_plan *plan = &plans->list.items[batch->first + number];
    struct expansion *expansion = &batch->expansions.items[number];
    struct cut_target target = {plan->piece.node, plans->volumes[plan->volume].thinnest};
    if (!trim(&plans->scene->tables, target, cuts_of(plan), plans->trim_steps_left > 0, arena,
              &expansion->trimming))
        return false;
    if (expansion->trimming.is_gone)
        return true;
    expansion->node = node_outline(plans->scene, plan->volume, plan->piece.node, expansion->trimming.box);
    return cut_children(batch, plan, arena, expansion);
}

static const struct plan_link *link_children(struct plans *plans, struct node_plan plan,
                                             const struct expansion *expansion)
{
    const struct volume_plan *volume = &plans->volumes[plan.volume];
    const struct tables *tables = &plans->scene->tables;
    for (uint32_t i = 0; !plan.cut_count && i < volume->daughter_count && !tables->out_of_memory; i++) {
        struct own_cuts *own = &volume->daughters[i];
        plans_of_daughter(plans, own, (struct cuts){own->items, own->count});
    }
    uint32_t daughters = expansion->daughter_count, count = daughters + plan.piece_count;
    const struct piece *pieces = scene_solid(plans->scene, plan.volume)->pieces.items;
    struct plan_link *links = plans_take(plans, count, sizeof *links);
    for (uint32_t i = 0; i < count && !tables->out_of_memory; i++) {
        struct cuts cuts = {expansion->children[i].items, expansion->children[i].count};
        links[i] = (struct plan_link){i < daughters
                                          ? plans_of_daughter(plans, &volume->daughters[i], cuts)
                                          : plans_of_piece(plans, plan.volume, pieces[i - daughters], cuts),
                                      expansion->children[i].slop};
    }
    return links;
}

static void write_node(struct plans *plans, uint32_t number, const struct expansion *expansion)
{
    struct scene *scene = plans->scene;
    struct node_plan *plan = &plans->list.items[number];
    plans->trim_steps_left -= expansion->trimming.steps;
    if (expansion->trimming.is_gone)
        return;
    struct node_source source = {plan->volume, plan->piece, &expansion->trimming,
                                 expansion->walks ? scene_top_record(scene, plan->volume) : plan->record};
    struct draw_node node = expansion->node;
    node_finish(scene, &source, &node);
    plan->node = (uint32_t)scene->tables.draw_nodes.count;
    plan->is_leaf |= expansion->walks;
    plan->piece_count = (uint16_t)expansion->piece_count;
    scene->tables.out_of_memory |= !ARRAY_PUSH(scene->tables.draw_nodes, node);
    /* The list may move. */
    const struct plan_link *links = plan->is_leaf ? NULL : link_children(plans, *plan, expansion);
    plans->list.items[number].links = links;
}

void expansion_run(struct plans *plans, uint32_t first)
{
    struct tables *tables = &plans->scene->tables;
    struct batch batch = {.plans = plans, .first = first};
    struct expansion next;
    size_t next_work = 0; /* of one that is prepared, but did not fit the last batch */
    while (batch.first < plans->list.count && !tables->out_of_memory) {
        size_t work = 0, count = 0;
        for (; batch.first + count < plans->list.count && !tables->out_of_memory; count++) {
            next_work =
                next_work ? next_work : prepare(plans, &plans->list.items[batch.first + count], &next);
            if (count && work + next_work > BATCH_WORK)
                break;
            tables->out_of_memory |= !ARRAY_PUSH(batch.expansions, next);
            work += next_work;
            next_work = 0;
        }
        plans_find_own_cuts(plans);
        tables->out_of_memory = tables->out_of_memory || !crew_run(&batch.crew, count, work, search, &batch);
        for (uint32_t i = 0; i < count && !tables->out_of_memory; i++)
            write_node(plans, batch.first + i, &batch.expansions.items[i]);
        crew_free_results(&batch.crew);
        batch.first += (uint32_t)count;
        batch.expansions.count = 0;
    }
    free(batch.expansions.items);
}
