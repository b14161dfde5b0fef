#include "gpu/overlaps/locate.h"

#include "gpu/builder/built.h"
#include "gpu/probe.h"

bool locate_in_solid(const struct scene *scene, uint32_t volume, struct vec3 p)
{
    const struct csg_node *node = scene_solid(scene, volume)->node;
    if (!node || bounds_is_empty(bounds_intersection(node->bounds, (struct bounds){p, p})))
        return false;
    if (scene->model->shapes.items[scene->model->volumes.items[volume].shape].kind == SHAPE_BOX)
        return true;
    struct probe_span span = probe_solid(scene, volume, p, (struct vec3){0.36, 0.48, 0.8}, 0);
    return span.enter <= 0 && span.leave > 0;
}

static bool node_holds(const struct bvh_node *node, struct vec3 p)
{
    return fabs(p.x - node->centre[0]) <= node->half[0] && fabs(p.y - node->centre[1]) <= node->half[1] &&
           fabs(p.z - node->centre[2]) <= node->half[2];
}

/* The first placement before `limit` that holds p, among a run of the nodes of a mother's daughters. */
static uint32_t first_holder(const struct scene *scene, uint32_t mother, uint32_t at, uint32_t end,
                             uint32_t limit, struct vec3 p)
{
    uint32_t turn = scene->tables.records.items[scene_top_record(scene, mother)].turn, first = NO_INDEX;
    struct vec3 turned = p;
    if (turn != NO_INDEX) {
        struct affine to_mother = tables_frame_get(scene->tables.quads.items + turn);
        turned = affine_transposed(&to_mother, p);
    }
    while (at < end) {
        const struct bvh_node *node = &scene->tables.nodes.items[at];
        bool holds = node_holds(node, turned);
        at = holds ? at + 1 : node->skip;
        if (!holds || node->into < NODE_LEAF || node->into - NODE_LEAF >= limit)
            continue;
        const struct placement *daughter = &scene->model->placements.items[node->into - NODE_LEAF];
        if (!locate_in_solid(scene, daughter->volume, locate_within(daughter, p)))
            continue;
        limit = first = node->into - NODE_LEAF;
        if (!locate_has_candidates(scene, first))
            break;
    }
    return first;
}

uint32_t locate_daughter(const struct scene *scene, uint32_t mother, struct vec3 p)
{
    const struct record *record = &scene->tables.records.items[scene_top_record(scene, mother)];
    return first_holder(scene, mother, record->first_node, record->end_node, NO_INDEX, p);
}

uint32_t locate_earlier_sibling(const struct scene *scene, uint32_t mother, uint32_t placement, struct vec3 p)
{
    const struct record *record = &scene->tables.records.items[placement];
    return first_holder(scene, mother, record->first_candidate, record->end_firm_candidate, placement, p);
}

bool locate_has_candidates(const struct scene *scene, uint32_t placement)
{
    return scene->tables.records.items[placement].head.traits & TRAIT_FIRM_CANDIDATES;
}

struct location locate_material(const struct scene *scene, const uint16_t *tags, uint32_t volume,
                                struct vec3 p)
{
    bool hidden = false;
    for (uint32_t at; (at = locate_daughter(scene, volume, p)) != NO_INDEX;) {
        const struct placement *daughter = &scene->model->placements.items[at];
        hidden |= tags && tags[scene_tag_index(scene, at)] == TAG_HIDDEN;
        p = locate_within(daughter, p);
        volume = daughter->volume;
    }
    return (struct location){scene->model->volumes.items[volume].material, hidden};
}
