#include "api/index/tree.h"

#include <stdlib.h>

/* After so many placements on the cylinder's surface, the rest are taken to be inside it. */
enum { MAX_PLACEMENTS_TESTED = 1 << 20 };

enum reach { REACH_NONE, REACH_SOME, REACH_ALL /* of the volume and all that is in it */ };

struct cylinder_walk {
    const struct scene *scene;
    const struct selection *selection;
    unsigned char *reach; /* for each volume */
    size_t tested;
};

static bool is_hidden(const struct selection *selection, uint32_t volume)
{
    return selection->tags && selection->tags[volume] == TAG_HIDDEN;
}

/* The radius about the z axis that a barrel or a ring leaves free; 0 for other solids. */
static double bore_of(const struct model *model, uint32_t volume, const struct affine *to_top)
{
    const struct shape *shape = &model->shapes.items[model->volumes.items[volume].shape];
    if (shape->kind != SHAPE_POLYCONE || fabs(to_top->row[2].z) < 1 - 1e-12)
        return 0;
    double bore = INFINITY;
    for (size_t i = 0; i < shape->polycone.count; i++)
        bore = min_of(bore, shape->polycone.planes[i].rmin);
    return bore - hypot(to_top->shift.x, to_top->shift.y);
}

static enum reach reach_of(struct cylinder_walk *walk, uint32_t volume, const struct affine *to_top)
{
    if (++walk->tested > MAX_PLACEMENTS_TESTED)
        return REACH_ALL;
    struct bounds box = scene_bounds(walk->scene, volume, to_top);
    struct vec3 centre = bounds_centre(box), half = bounds_half(box);
    double x = fabs(centre.x), y = fabs(centre.y), z = fabs(centre.z);
    double nearest = max_of(hypot(max_of(x - half.x, 0), max_of(y - half.y, 0)),
                            bore_of(scene_model(walk->scene), volume, to_top));
    const struct selection *selection = walk->selection;
    if (bounds_is_empty(box) || nearest >= selection->within_r || z - half.z >= selection->within_z)
        return REACH_NONE;
    bool inside = hypot(x + half.x, y + half.y) <= selection->within_r && z + half.z <= selection->within_z;
    return inside ? REACH_ALL : REACH_SOME;
}

/* `to_top` is NULL within a volume that is all inside the cylinder. */
static void mark_reach(struct cylinder_walk *walk, uint32_t index, const struct affine *to_top)
{
    if (walk->reach[index] == REACH_ALL || is_hidden(walk->selection, index))
        return;
    enum reach reach = to_top ? reach_of(walk, index, to_top) : REACH_ALL;
    if (reach == REACH_NONE)
        return;
    const struct model *model = scene_model(walk->scene);
    const struct volume *volume = &model->volumes.items[index];
    for (uint32_t at = 0; at < volume->daughter_count;) {
        const struct placement *daughter = model_next_daughter(model, index, &at);
        struct affine map =
            reach == REACH_ALL ? AFFINE_IDENTITY : affine_compose(to_top, &daughter->to_mother);
        mark_reach(walk, daughter->volume, reach == REACH_ALL ? NULL : &map);
    }
    walk->reach[index] = reach;
    if (walk->reach[volume->principal] == REACH_NONE)
        walk->reach[volume->principal] = REACH_SOME;
}

static bool mark_outside(const struct scene *scene, const struct selection *selection,
                         struct volume_tree *tree)
{
    if (isinf(selection->within_r) && isinf(selection->within_z))
        return true;
    const struct model *model = scene_model(scene);
    struct cylinder_walk walk = {scene, selection, calloc(model->volumes.count, 1), 0};
    if (!walk.reach)
        return false;
    mark_reach(&walk, selection->volume, &AFFINE_IDENTITY);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct tree_node *node = &tree->nodes.items[i];
        node->outside = walk.reach[model->volumes.items[node->volume].principal] == REACH_NONE;
    }
    free(walk.reach);
    return true;
}

/* A volume may occur at several levels, so the copies are counted one level at a time. */
struct tally {
    uint32_t node, principal_node; /* plus 1; 0 until it is met */
    double copies[2];              /* at the even and at the odd level that is being read or written */
};

struct level_walk {
    const struct model *model;
    const struct selection *selection;
    struct volume_tree *tree;
    struct tally *tallies;     /* for each volume; with `show`, then again for its unshown copies */
    ARRAY(uint32_t) levels[2]; /* the tallies at those two levels */
};

static bool meet(struct level_walk *walk, struct tree_node met)
{
    if (is_hidden(walk->selection, met.volume))
        return true;
    const struct volume *volume = &walk->model->volumes.items[met.volume];
    const struct volume *principal = &walk->model->volumes.items[volume->principal];
    bool alike = volume->first_daughter == principal->first_daughter &&
                 volume->daughter_count == principal->daughter_count;
    uint16_t shown = walk->selection->shown;
    met.unshown = met.unshown && !(walk->selection->tags[met.volume] & shown);
    uint32_t first_tally = met.unshown ? (uint32_t)walk->model->volumes.count : 0;
    uint32_t index = first_tally + (alike ? volume->principal : met.volume);
    struct tally *tally = &walk->tallies[index];
    uint32_t *principal_node = &walk->tallies[first_tally + volume->principal].principal_node;
    double copies = met.copies;
    if (!tally->node) {
        met.copies = 0;
        met.repeats = *principal_node != 0;
        if (!ARRAY_PUSH(walk->tree->nodes, met))
            return false;
        tally->node = (uint32_t)walk->tree->nodes.count;
        if (!met.repeats)
            *principal_node = tally->node;
    }
    /* A volume in pieces is placed twice: as an assembly of its daughters, and as its solid. */
    if (model_is_assembly(walk->model, met.volume) == model_is_assembly(walk->model, volume->principal))
        walk->tree->nodes.items[*principal_node - 1].copies += copies;
    unsigned parity = met.depth % 2;
    if (tally->copies[parity] == 0 && !ARRAY_PUSH(walk->levels[parity], index))
        return false;
    tally->copies[parity] += copies;
    return true;
}

static bool open_level(struct level_walk *walk, unsigned depth)
{
    unsigned parity = depth % 2;
    for (size_t i = 0; i < walk->levels[parity].count; i++) {
        struct tally *tally = &walk->tallies[walk->levels[parity].items[i]];
        bool unshown = walk->tree->nodes.items[tally->node - 1].unshown;
        uint32_t index = walk->levels[parity].items[i] % walk->model->volumes.count;
        const struct volume *volume = &walk->model->volumes.items[index];
        for (uint32_t at = 0; at < volume->daughter_count;) {
            const struct placement *daughter = model_next_daughter(walk->model, index, &at);
            if (!meet(walk, (struct tree_node){.volume = daughter->volume,
                                               .mother = tally->node - 1,
                                               .to_mother = &daughter->to_mother,
                                               .depth = depth + 1,
                                               .copies = tally->copies[parity],
                                               .unshown = unshown}))
                return false;
        }
        tally->copies[parity] = 0;
    }
    walk->levels[parity].count = 0;
    return true;
}

bool tree_list(const struct scene *scene, const struct selection *selection, unsigned depth,
               struct volume_tree *tree, struct error *err)
{
    const struct model *model = scene_model(scene);
    size_t tallies = model->volumes.count * (selection->shown ? 2 : 1);
    struct level_walk walk = {model, selection, tree, calloc(tallies, sizeof(struct tally)), {{0}}};
    struct tree_node top = {.volume = selection->volume, .copies = 1, .unshown = selection->shown != 0};
    bool ok = walk.tallies && meet(&walk, top);
    for (unsigned level = 0; ok && level < depth && walk.levels[level % 2].count; level++)
        ok = open_level(&walk, level);
    free(walk.tallies);
    free(walk.levels[0].items);
    free(walk.levels[1].items);
    return (ok && mark_outside(scene, selection, tree)) || error_no_memory(err);
}

struct affine tree_to_top(const struct volume_tree *tree, uint32_t node)
{
    struct affine map = AFFINE_IDENTITY;
    for (; node > 0; node = tree->nodes.items[node].mother)
        map = affine_compose(tree->nodes.items[node].to_mother, &map);
    return map;
}
