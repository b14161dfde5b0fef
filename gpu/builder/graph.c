#include "gpu/builder/graph.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "gpu/base/load_budget.h"
#include "gpu/builder/node.h"
#include "gpu/builder/pieces.h"
#include "gpu/builder/runs.h"

/* Following a cut down the tree takes proofs and nodes. When these are spent, the walk takes what is left. */
enum { SPARE_PROOFS = 100000, PROOFS_PER_PLACEMENT = 4, SPARE_NODES = 30000, TRIM_STEPS_PER_NODE = 400 };
/* A volume that the world has only with cuts gets nodes of its own, for pictures of it alone, if it holds so
 * many. */
enum { LEAST_TOP_PLACEMENTS = 500 };
enum { MAX_PIECE_RUNS = DRAW_MAX_RUNS / 4 };

/* What is known of a placement from its own mother alone. */
struct own_cuts {
    const struct cut *cuts;
    uint32_t count;
    float slop;
    bool crowded;  /* too many siblings may overlap it, so the list has only its mother */
    uint32_t plan; /* where it has no other cuts; 0 until that is needed */
};

struct volume_plan {
    double thinnest; /* 0 until it is known */
    struct own_cuts *daughters;
    uint32_t uncut; /* the plan without cuts, or 0 */
};

/* A node of the graph, and what it was made from. Plans are numbered from 1. */
struct node_plan {
    uint64_t hash;
    const struct csg_node *solid;
    const struct cut *cuts;
    uint32_t volume, record, cut_count;
    uint32_t node, height; /* NO_INDEX if its cuts leave nothing */
    uint32_t next;         /* with the same bucket */
};

struct graph_builder {
    struct scene *scene;
    struct tables *tables;
    struct arena arena;
    struct volume_plan *volumes;
    struct trimmer *trimmer;
    ARRAY(struct node_plan) plans;
    uint32_t *buckets;
    size_t bucket_count, proofs, max_proofs, max_plans;
};

static void *take(struct graph_builder *builder, size_t count, size_t size)
{
    void *memory = arena_take(&builder->arena, count, size);
    builder->tables->out_of_memory |= !memory;
    return memory;
}

static double thinnest_in(struct graph_builder *builder, uint32_t index)
{
    const struct model *model = builder->scene->model;
    const struct volume *volume = &model->volumes.items[index];
    double *thinnest = &builder->volumes[index].thinnest;
    if (*thinnest > 0)
        return *thinnest;
    const struct solid *solid = scene_solid(builder->scene, index);
    *thinnest = solid->node ? solid->thinnest : INFINITY;
    for (uint32_t i = 0; i < volume->daughter_count; i++)
        *thinnest = min_of(*thinnest,
                           thinnest_in(builder, model->placements.items[volume->first_daughter + i].volume));
    builder->proofs += volume->daughter_count / 32;
    return *thinnest;
}

static struct cut_target target_of(struct graph_builder *builder, uint32_t volume)
{
    return (struct cut_target){scene_solid(builder->scene, volume)->node, thinnest_in(builder, volume)};
}

/* With a record, it is for the walk. False if nothing is left of it. */
static bool node_of(struct graph_builder *builder, uint32_t volume, struct piece piece,
                    const struct cut_list *list, uint32_t record, struct draw_node *node)
{
    struct node_source source = {volume, piece, list->count ? thinnest_in(builder, volume) : 0, list, record};
    return node_make(builder->trimmer, &source, node);
}

static struct node_plan plan_of(uint32_t volume, struct piece piece, uint32_t record,
                                const struct cut_list *list)
{
    uint64_t seed = ((uint64_t)piece.first_op << 32) + volume + 0x9e3779b9ULL * record;
    return (struct node_plan){cuts_hash(list, seed), piece.node, list->items, volume, record,
                              list->count,           .height = 1};
}

static uint32_t find_plan(const struct graph_builder *builder, const struct node_plan *wanted,
                          const struct cut_list *list)
{
    double reach = bounds_reach(wanted->solid->bounds, (struct vec3){0});
    uint32_t at = builder->buckets[wanted->hash % builder->bucket_count];
    for (int tries = 0; at && tries < 32; at = builder->plans.items[at].next, tries++) {
        const struct node_plan *plan = &builder->plans.items[at];
        if (plan->hash == wanted->hash && plan->solid == wanted->solid && plan->volume == wanted->volume &&
            plan->record == wanted->record && plan->cut_count == list->count &&
            cuts_match(plan->cuts, list, reach))
            return at;
    }
    return 0;
}

/* Without a node, nothing is left of it. Returns 0 when out of memory. */
static uint32_t add_plan(struct graph_builder *builder, struct node_plan plan, const struct draw_node *node)
{
    struct tables *tables = builder->tables;
    uint32_t *bucket = &builder->buckets[plan.hash % builder->bucket_count];
    plan.cuts = arena_copy(&builder->arena, plan.cuts, plan.cut_count, sizeof *plan.cuts);
    plan.node = node ? (uint32_t)tables->draw_nodes.count : NO_INDEX;
    plan.next = *bucket;
    tables->out_of_memory |=
        !plan.cuts || (node && !ARRAY_PUSH(tables->draw_nodes, *node)) || !ARRAY_PUSH(builder->plans, plan);
    return tables->out_of_memory ? 0 : (*bucket = (uint32_t)builder->plans.count - 1);
}

/* A node without children: a piece, or with a record, a subtree for the walk. */
static uint32_t plan_leaf(struct graph_builder *builder, uint32_t volume, struct piece piece, uint32_t record,
                          const struct cut_list *list)
{
    struct node_plan plan = plan_of(volume, piece, record, list);
    uint32_t known = find_plan(builder, &plan, list);
    if (known)
        return known;
    struct draw_node node;
    return add_plan(builder, plan, node_of(builder, volume, piece, list, record, &node) ? &node : NULL);
}

static struct piece whole_of(const struct graph_builder *builder, uint32_t volume)
{
    const struct solid *solid = scene_solid(builder->scene, volume);
    return (struct piece){solid->node, solid->first_op};
}

static bool is_spent(const struct graph_builder *builder)
{
    return builder->proofs > builder->max_proofs || builder->plans.count > builder->max_plans ||
           builder->tables->out_of_memory;
}

static struct own_cuts *daughters_of(struct graph_builder *builder, uint32_t mother)
{
    struct scene *scene = builder->scene;
    const struct volume *volume = &scene->model->volumes.items[mother];
    struct volume_plan *plan = &builder->volumes[mother];
    if (plan->daughters)
        return plan->daughters;
    plan->daughters = take(builder, volume->daughter_count, sizeof *plan->daughters);
    for (uint32_t i = 0; plan->daughters && i < volume->daughter_count; i++) {
        const struct placement *daughter = &scene->model->placements.items[volume->first_daughter + i];
        struct cut_target target = target_of(builder, daughter->volume);
        builder->tables->out_of_memory |= !load_budget_poll();
        if (builder->tables->out_of_memory)
            return NULL;
        struct cut_list list;
        cuts_clear(&list);
        if (!target.node)
            continue;
        cuts_add_mother(scene, target, volume->first_daughter + i, mother, &list);
        uint32_t mothers = list.count;
        builder->proofs +=
            cuts_add_siblings(scene, target, volume->first_daughter + i, !is_spent(builder), &list);
        list.count = list.overflows ? mothers : list.count;
        const struct cut *cuts = arena_copy(&builder->arena, list.items, list.count, sizeof *list.items);
        builder->tables->out_of_memory |= !cuts;
        plan->daughters[i] =
            (struct own_cuts){cuts, cuts ? list.count : 0, (float)list.slop, list.overflows, 0};
        builder->proofs++;
    }
    return plan->daughters;
}

static uint32_t plan_volume(struct graph_builder *builder, uint32_t volume, const struct cut_list *list);

/* With its own cuts and those of its mother that reach it. */
static uint32_t plan_daughter(struct graph_builder *builder, uint32_t placement, struct own_cuts *own,
                              const struct cut_list *all)
{
    const struct placement *daughter = &builder->scene->model->placements.items[placement];
    if (all->count == own->count && own->plan)
        return own->plan;
    uint32_t plan = own->crowded ? plan_leaf(builder, daughter->volume, whole_of(builder, daughter->volume),
                                             placement, all)
                                 : plan_volume(builder, daughter->volume, all);
    own->plan = all->count == own->count ? plan : own->plan;
    return plan;
}

static void list_cuts(struct graph_builder *builder, uint32_t placement, const struct own_cuts *own,
                      const struct cut_list *mothers, struct cut_list *list)
{
    const struct placement *daughter = &builder->scene->model->placements.items[placement];
    cuts_clear(list);
    list->count = own->count;
    list->slop = own->slop;
    if (own->count)
        memcpy(list->items, own->cuts, own->count * sizeof *own->cuts);
    builder->proofs += mothers->count;
    cuts_inherit(builder->scene, target_of(builder, daughter->volume), mothers, &daughter->to_mother, list);
}

/* The children of a node, and the most levels of nodes below it. */
struct child_list {
    struct draw_child *items;
    size_t count;
    uint32_t height;
};

static void add_child(const struct graph_builder *builder, struct child_list *children, uint32_t plan,
                      struct draw_child child)
{
    const struct node_plan *made = &builder->plans.items[plan];
    if (made->node == NO_INDEX)
        return;
    child.node = made->node;
    children->items[children->count++] = child;
    children->height = made->height > children->height ? made->height : children->height;
}

/* In the order of the mother's BVH. False if the walk must take the mother. */
static bool list_daughters(struct graph_builder *builder, uint32_t mother, const struct cut_list *list,
                           struct child_list *children)
{
    struct tables *tables = builder->tables;
    const struct volume *volume = &builder->scene->model->volumes.items[mother];
    struct record record = tables->records.items[scene_top_record(builder->scene, mother)];
    if (record.first_node == record.end_node)
        return true;
    /* The variants of one volume share its daughters, but each needs proofs of its own. */
    bool is_extra = list->count || volume->principal != mother;
    struct own_cuts *daughters = is_extra && is_spent(builder) ? NULL : daughters_of(builder, mother);
    children->items = daughters ? malloc(volume->daughter_count * sizeof *children->items) : NULL;
    tables->out_of_memory |= daughters && !children->items;
    if (!children->items)
        return false;
    for (uint32_t at = record.first_node; at < record.end_node; at++) {
        struct bvh_node leaf = tables->nodes.items[at];
        if (leaf.into < NODE_LEAF)
            continue;
        uint32_t placement = leaf.into - NODE_LEAF;
        struct own_cuts *own = &daughters[placement - volume->first_daughter];
        tables->out_of_memory |= !load_budget_poll();
        if (tables->out_of_memory)
            return false;
        struct cut_list all;
        list_cuts(builder, placement, own, list, &all);
        uint32_t plan = all.overflows ? 0 : plan_daughter(builder, placement, own, &all);
        if (!plan)
            return false;
        struct vec3 centre = {leaf.centre[0], leaf.centre[1], leaf.centre[2]};
        struct vec3 half = {leaf.half[0], leaf.half[1], leaf.half[2]};
        add_child(builder, children, plan,
                  (struct draw_child){.edge = {placement * RECORD_QUADS, at},
                                      .record = placement,
                                      .slop = (float)all.slop,
                                      .tag_index = tables->records.items[placement].tag_index,
                                      .box = {vec3_sub(centre, half), vec3_add(centre, half)}});
    }
    children->count = runs_group(tables, children->items, children->count, DRAW_MAX_RUNS - MAX_PIECE_RUNS,
                                 &children->height);
    if (record.turn != NO_INDEX && children->count) {
        children->items[0] = runs_add_group(tables, children->items, children->count, record.turn);
        children->count = 1;
        children->height++;
    }
    return true;
}

static void list_pieces(struct graph_builder *builder, uint32_t volume, const struct cut_list *list,
                        struct child_list *children)
{
    struct scene *scene = builder->scene;
    struct pieces pieces = list->count && is_spent(builder) ? (struct pieces){0} : pieces_of(scene, volume);
    children->items = pieces.count ? malloc(pieces.count * sizeof *children->items) : NULL;
    builder->tables->out_of_memory |= pieces.count && !children->items;
    for (uint32_t i = 0; children->items && i < pieces.count; i++) {
        struct piece piece = pieces.items[i];
        struct cut_target target = {piece.node, scene_solid(scene, volume)->thinnest};
        struct cut_list own;
        cuts_clear(&own);
        cuts_share(scene, target, list, &own);
        builder->proofs += list->count;
        add_child(builder, children, plan_leaf(builder, volume, piece, NO_INDEX, &own),
                  (struct draw_child){.edge = {NO_INDEX, NO_INDEX},
                                      .record = NO_INDEX,
                                      .slop = (float)own.slop,
                                      .box = piece.node->bounds});
    }
    if (children->count)
        children->count =
            runs_group(builder->tables, children->items, children->count, MAX_PIECE_RUNS, &children->height);
}

/* Recurses as deep as the volumes nest. */
static uint32_t plan_volume(struct graph_builder *builder, uint32_t volume, const struct cut_list *list)
{
    struct tables *tables = builder->tables;
    struct piece whole = whole_of(builder, volume);
    struct node_plan plan = plan_of(volume, whole, NO_INDEX, list);
    uint32_t made = list->count ? find_plan(builder, &plan, list) : builder->volumes[volume].uncut;
    if (made)
        return made;
    struct draw_node node;
    if (!node_of(builder, volume, whole, list, NO_INDEX, &node))
        return add_plan(builder, plan, NULL);
    struct child_list daughters = {0}, pieces = {0};
    if (list_daughters(builder, volume, list, &daughters)) {
        list_pieces(builder, volume, list, &pieces);
        node.first_run = (uint32_t)tables->draw_runs.count;
        runs_write(tables, pieces.items, pieces.count);
        node.first_daughter_run = (uint32_t)tables->draw_runs.count;
        runs_write(tables, daughters.items, daughters.count);
        node.end_run = (uint32_t)tables->draw_runs.count;
        node.piece_count = pieces.count ? (uint16_t)scene_solid(builder->scene, volume)->pieces.count : 0;
        plan.height += daughters.height > pieces.height ? daughters.height : pieces.height;
        made = add_plan(builder, plan, &node);
    } else {
        made = plan_leaf(builder, volume, whole, scene_top_record(builder->scene, volume), list);
    }
    free(daughters.items);
    free(pieces.items);
    builder->volumes[volume].uncut = list->count ? builder->volumes[volume].uncut : made;
    return made;
}

static void add_top(struct graph_builder *builder, uint32_t volume)
{
    struct scene *scene = builder->scene;
    struct volume_info *info = &scene->info[volume];
    if (info->draw_height || info->depth < 2 || info->depth > SCENE_MAX_DEPTH ||
        !scene_solid(scene, volume)->node)
        return;
    static const struct cut_list none = {0};
    uint32_t made = plan_volume(builder, volume, &none);
    struct node_plan plan = builder->plans.items[made];
    if (!made || builder->tables->draw_nodes.items[plan.node].kind == DRAW_WALK)
        return;
    info->draw_run = (uint32_t)builder->tables->draw_runs.count;
    info->draw_height = plan.height;
    runs_write(builder->tables,
               &(struct draw_child){.node = plan.node,
                                    .edge = {NO_INDEX, NO_INDEX},
                                    .record = scene_top_record(scene, volume)},
               1);
}

/* Volumes come after their daughters, whose answers are then known. */
static bool has_no_overlaps(const struct graph_builder *builder, uint32_t index)
{
    const struct scene *scene = builder->scene;
    const struct volume *volume = &scene->model->volumes.items[index];
    const struct own_cuts *own = builder->volumes[index].daughters;
    for (uint32_t i = 0; i < volume->daughter_count; i++)
        if (!own || own[i].count || own[i].slop > 0 || own[i].crowded ||
            !scene->info[scene->model->placements.items[volume->first_daughter + i].volume].has_no_overlaps)
            return false;
    return true;
}

/* Placements add to the allowance only while it is small, since nodes take a load's memory. */
static size_t nodes_allowed(const struct model *model)
{
    enum { AMPLE_NODES = 120000 };
    size_t least = 2 * model->volumes.count, wanted = least + model->placements.count / 2;
    return SPARE_NODES + MAX(least, MIN(wanted, AMPLE_NODES));
}

bool graph_build(struct scene *scene)
{
    const struct model *model = scene->model;
    struct graph_builder builder = {.scene = scene,
                                    .tables = &scene->tables,
                                    .max_proofs =
                                        SPARE_PROOFS + PROOFS_PER_PLACEMENT * model->placements.count,
                                    .max_plans = nodes_allowed(model)};
    builder.bucket_count = model->volumes.count + model->placements.count + 1024;
    builder.buckets = take(&builder, builder.bucket_count, sizeof *builder.buckets);
    builder.volumes = take(&builder, model->volumes.count, sizeof *builder.volumes);
    builder.trimmer = take(&builder, 1, sizeof *builder.trimmer);
    if (builder.trimmer) {
        builder.trimmer->scene = scene;
        builder.trimmer->steps_left = (int64_t)builder.max_plans * TRIM_STEPS_PER_NODE;
    }
    scene->tables.out_of_memory |= !ARRAY_PUSH(builder.plans, (struct node_plan){0});
    if (!scene->tables.out_of_memory)
        add_top(&builder, model->world);
    /* Those that the world has without cuts cost nothing more. */
    for (uint32_t i = 0; i < model->volumes.count && !scene->tables.out_of_memory; i++)
        if (builder.volumes[i].uncut ||
            (scene->info[i].placements >= LEAST_TOP_PLACEMENTS && !is_spent(&builder)))
            add_top(&builder, i);
    for (uint32_t i = 0; i < model->volumes.count && !scene->tables.out_of_memory; i++)
        scene->info[i].has_no_overlaps = has_no_overlaps(&builder, i);
    free(builder.plans.items);
    arena_free(&builder.arena);
    return !scene->tables.out_of_memory;
}
