#include "gpu/builder/graph.h"

#include <stdlib.h>

#include "gpu/builder/expansion.h"
#include "gpu/builder/runs.h"

/* A volume that the world has only with cuts gets nodes of its own, for pictures of it alone, if it holds so
 * many. */
enum { LEAST_TOP_PLACEMENTS = 500 };
enum { MAX_PIECE_RUNS = DRAW_MAX_RUNS / 4 };

/* The children of a node, and the most levels of nodes below it. */
struct child_list {
    struct draw_child *items;
    size_t count;
    uint32_t height;
};

static void write_runs(struct plans *plans, struct node_plan *plan);

static void add_child(struct plans *plans, struct child_list *children, struct plan_link link,
                      struct draw_child child)
{
    struct node_plan *plan = &plans->list.items[link.plan];
    if (plan->node == NO_INDEX)
        return;
    write_runs(plans, plan);
    child.node = plan->node;
    child.slop = link.slop;
    children->items[children->count++] = child;
    children->height = plan->height > children->height ? plan->height : children->height;
}

static void list_daughters(struct plans *plans, const struct node_plan *plan, struct child_list *children)
{
    struct tables *tables = &plans->scene->tables;
    const struct volume_plan *volume = &plans->volumes[plan->volume];
    for (uint32_t i = 0; i < volume->daughter_count && !tables->out_of_memory; i++) {
        const struct own_cuts *own = &volume->daughters[i];
        struct bvh_node leaf = tables->nodes.items[own->leaf];
        uint32_t placement = plans_placement(plans, own);
        struct vec3 centre = {leaf.centre[0], leaf.centre[1], leaf.centre[2]};
        struct vec3 half = {leaf.half[0], leaf.half[1], leaf.half[2]};
        add_child(plans, children, plan->cut_count ? plan->links[i] : own->link,
                  (struct draw_child){.edge = {placement * RECORD_QUADS, own->leaf},
                                      .record = placement,
                                      .tag_index = tables->records.items[placement].tag_index,
                                      .box = {vec3_sub(centre, half), vec3_add(centre, half)}});
    }
    if (!children->count)
        return;
    children->count = runs_group(tables, children->items, children->count, DRAW_MAX_RUNS - MAX_PIECE_RUNS,
                                 &children->height);
    uint32_t turn = tables->records.items[scene_top_record(plans->scene, plan->volume)].turn;
    if (turn != NO_INDEX) {
        children->items[0] = runs_add_group(tables, children->items, children->count, turn);
        children->count = 1;
        children->height++;
    }
}

static void list_pieces(struct plans *plans, const struct node_plan *plan, struct child_list *children)
{
    const struct piece *pieces = scene_solid(plans->scene, plan->volume)->pieces.items;
    uint32_t first = plan->cut_count ? plans->volumes[plan->volume].daughter_count : 0;
    for (uint32_t i = 0; i < plan->piece_count; i++)
        add_child(plans, children, plan->links[first + i],
                  (struct draw_child){
                      .edge = {NO_INDEX, NO_INDEX}, .record = NO_INDEX, .box = pieces[i].node->bounds});
    if (children->count)
        children->count = runs_group(&plans->scene->tables, children->items, children->count, MAX_PIECE_RUNS,
                                     &children->height);
}

/* Recurses as deep as the volumes nest. */
static void write_runs(struct plans *plans, struct node_plan *plan)
{
    struct tables *tables = &plans->scene->tables;
    size_t daughter_count = plans->volumes[plan->volume].daughter_count;
    if (plan->height)
        return;
    plan->height = 1;
    if (plan->is_leaf || !(daughter_count + plan->piece_count))
        return;
    struct draw_child *room = malloc((daughter_count + plan->piece_count) * sizeof *room);
    tables->out_of_memory |= !room;
    if (!room)
        return;
    struct child_list daughters = {.items = room}, pieces = {.items = room + daughter_count};
    list_daughters(plans, plan, &daughters);
    list_pieces(plans, plan, &pieces);
    struct draw_node *node = &tables->draw_nodes.items[plan->node];
    node->first_run = (uint32_t)tables->draw_runs.count;
    runs_write(tables, pieces.items, pieces.count);
    node->first_daughter_run = (uint32_t)tables->draw_runs.count;
    runs_write(tables, daughters.items, daughters.count);
    node->end_run = (uint32_t)tables->draw_runs.count;
    node->piece_count = pieces.count ? plan->piece_count : 0;
    plan->height += daughters.height > pieces.height ? daughters.height : pieces.height;
    free(room);
}

static void add_top(struct plans *plans, uint32_t volume)
{
    struct scene *scene = plans->scene;
    struct volume_info *info = &scene->info[volume];
    if (info->draw_height || info->depth < 2 || info->depth > SCENE_MAX_DEPTH ||
        !scene_solid(scene, volume)->node)
        return;
    uint32_t first = (uint32_t)plans->list.count, made = plans_of_volume(plans, volume, (struct cuts){0});
    expansion_run(plans, first);
    struct node_plan *plan = &plans->list.items[made];
    if (scene->tables.out_of_memory || plan->is_leaf)
        return;
    write_runs(plans, plan);
    info->draw_run = (uint32_t)scene->tables.draw_runs.count;
    info->draw_height = plan->height;
    runs_write(&scene->tables,
               &(struct draw_child){.node = plan->node,
                                    .edge = {NO_INDEX, NO_INDEX},
                                    .record = scene_top_record(scene, volume)},
               1);
}

/* Volumes come after their daughters, whose answers are then known. */
static void note_proofs(const struct plans *plans, uint32_t index)
{
    const struct scene *scene = plans->scene;
    const struct volume_plan *volume = &plans->volumes[index];
    struct volume_info *info = &scene->info[index];
    info->holds_daughters = volume->daughters || !scene->model->volumes.items[index].daughter_count;
    info->has_no_overlaps = info->holds_daughters;
    for (uint32_t i = 0; volume->daughters && i < volume->daughter_count; i++) {
        const struct own_cuts *own = &volume->daughters[i];
        info->holds_daughters &= !own->may_protrude;
        info->has_no_overlaps &=
            !own->count && own->link.slop == 0 && !own->crowded &&
            scene->info[scene_record_volume(scene, plans_placement(plans, own))].has_no_overlaps;
    }
}

bool graph_build(struct scene *scene)
{
    const struct model *model = scene->model;
    struct plans plans;
    plans_open(&plans, scene);
    if (!scene->tables.out_of_memory)
        add_top(&plans, model->world);
    /* Those that the world has without cuts cost nothing more. */
    for (uint32_t i = 0; i < model->volumes.count && !scene->tables.out_of_memory; i++)
        if (plans.volumes[i].uncut ||
            (scene->info[i].placements >= LEAST_TOP_PLACEMENTS && !plans_are_spent(&plans)))
            add_top(&plans, i);
    for (uint32_t i = 0; i < model->volumes.count && !scene->tables.out_of_memory; i++)
        note_proofs(&plans, i);
    plans_close(&plans);
    return !scene->tables.out_of_memory;
}
