#include "gpu/builder/family.h"

#include <stdlib.h>

enum { MIN_TURNED_DAUGHTERS = 8, TURNS_TRIED = 3, TURN_SAMPLES = 64 };

#define WORTHWHILE_TURN 0.4 /* the boxes' area, over what it is in the mother's frame */

void record_place(struct scene *scene, uint32_t record, uint32_t volume, const struct affine *to_mother)
{
    const struct volume_facts *facts = &scene->facts[volume];
    struct quad64 *quads = scene->tables.quads.items + (size_t)record * RECORD_QUADS;
    struct vec3 middle = affine_direction(to_mother, facts->middle);
    frame_set(quads, to_mother);
    quads[FRAME_QUADS] = (struct quad64){middle.x, middle.y, middle.z, facts->radius};
    double extent = facts->radius + scene_solid(scene, volume)->excess;
    scene->tables.records.items[record].head.reach =
        (float)(vec3_length(to_mother->shift) + vec3_length(middle) + extent);
}

static struct bounds daughter_box(const struct scene *scene, uint32_t placement, const struct affine *turn)
{
    const struct placement *daughter = &scene->model->placements.items[placement];
    struct affine map = affine_compose(turn, &daughter->to_mother);
    return scene_bounds(scene, daughter->volume, &map);
}

static double sampled_area(const struct scene *scene, const struct family *family, const struct affine *turn)
{
    double area = 0;
    for (uint32_t i = 0; i < family->count; i += family->count / TURN_SAMPLES + 1) {
        struct bounds box = daughter_box(scene, family->first + i, turn);
        area += bounds_is_empty(box) ? 0 : bounds_area(box);
    }
    return area;
}

/* Long, tilted daughters that lie alike, such as the wires of a plane, get boxes in their own axes. */
static bool choose_turn(const struct scene *scene, struct family *family)
{
    family->turn = AFFINE_IDENTITY;
    if (family->count < MIN_TURNED_DAUGHTERS)
        return false;
    double plain = WORTHWHILE_TURN * sampled_area(scene, family, &family->turn), best = plain;
    for (uint32_t i = 1; i <= TURNS_TRIED; i++) {
        struct affine own =
            scene->model->placements.items[family->first + family->count / (TURNS_TRIED + 1) * i].to_mother;
        own.shift = (struct vec3){0};
        struct affine turn = affine_inverse(&own);
        double area = sampled_area(scene, family, &turn);
        if (area < best) {
            best = area;
            family->turn = turn;
        }
    }
    return best < plain;
}

static void write_nodes(struct tables *tables, struct family *family)
{
    family->first_node = (uint32_t)tables->nodes.count;
    for (size_t i = 0; i < family->bvh.nodes.count; i++) {
        const struct bvh_node *node = &family->bvh.nodes.items[i];
        uint32_t item = node->count ? family->first + family->bvh.order[node->first] : NO_INDEX;
        tables_add_node(tables, node->box, family->reach, family->first_node + node->skip, item);
    }
    family->end_node = (uint32_t)tables->nodes.count;
}

/* Returns the box about them all. */
static struct bounds place_daughters(struct scene *scene, struct family *family)
{
    struct bounds whole = BOUNDS_EMPTY;
    for (uint32_t i = 0; i < family->count; i++) {
        const struct placement *daughter = &scene->model->placements.items[family->first + i];
        struct affine map = affine_compose(&family->turn, &daughter->to_mother);
        record_place(scene, family->first + i, daughter->volume, &map);
        family->boxes[i] = scene_bounds(scene, daughter->volume, &map);
        whole = bounds_union(whole, family->boxes[i]);
    }
    return whole;
}

void family_build(struct scene *scene, uint32_t mother, size_t *tests_left)
{
    const struct volume *volume = &scene->model->volumes.items[mother];
    struct tables *tables = &scene->tables;
    struct family family = {.first = volume->first_daughter, .count = volume->daughter_count};
    family.boxes = malloc(family.count * sizeof *family.boxes);
    tables->out_of_memory |= !family.boxes;
    if (!family.boxes)
        return;
    bool turned = choose_turn(scene, &family);
    struct bounds whole = place_daughters(scene, &family);
    struct affine unturn = affine_inverse(&family.turn);
    struct record *record = &tables->records.items[scene_top_record(scene, mother)];
    if (!bounds_is_empty(whole)) {
        scene->facts[mother].middle = affine_point(&unturn, bounds_centre(whole));
        scene->facts[mother].content_radius = vec3_length(bounds_half(whole));
        family.reach = bounds_reach(whole, (struct vec3){0});
        tables->out_of_memory |= !bvh_build(&family.bvh, family.boxes, family.count, 1);
    }
    if (family.bvh.nodes.count && !tables->out_of_memory) {
        write_nodes(tables, &family);
        record->first_node = family.first_node;
        record->end_node = family.end_node;
        record->turn = turned ? tables_add_frame(tables, &unturn) : NO_INDEX;
        rivals_find(scene, &family, tests_left);
    }
    bvh_free(&family.bvh);
    free(family.boxes);
}
