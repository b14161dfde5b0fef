#include "gpu/builder/siblings.h"

#include <stdlib.h>

#include "gpu/base/load_budget.h"

enum { MIN_TURNED_DAUGHTERS = 8, TURNS_TRIED = 3, TURN_SAMPLES = 64 };

#define WORTHWHILE_TURN 0.4 /* the boxes' area, over what it is in the mother's frame */
#define VAST 1e7            /* mm: no part of a detector reaches so far, but a half-space or the Earth does */

void siblings_place_record(struct scene *scene, uint32_t record, uint32_t volume,
                           const struct affine *to_mother)
{
    const struct volume_info *info = &scene->info[volume];
    struct quad64 *quads = scene->tables.quads.items + (size_t)record * RECORD_QUADS;
    struct vec3 middle = affine_direction(to_mother, info->middle);
    tables_frame_set(quads, to_mother);
    quads[FRAME_QUADS] = (struct quad64){middle.x, middle.y, middle.z, info->radius};
    double extent = info->radius + scene_solid(scene, volume)->excess;
    scene->tables.records.items[record].head.reach =
        (float)(vec3_length(to_mother->shift) + vec3_length(middle) + extent);
}

static struct bounds daughter_box(const struct scene *scene, uint32_t placement, const struct affine *turn)
{
    const struct placement *daughter = &scene->model->placements.items[placement];
    struct affine map = affine_compose(turn, &daughter->to_mother);
    return csg_bounds(scene_solid(scene, daughter->volume)->node, &map);
}

/* It stops at `enough`. */
static double sampled_area(const struct scene *scene, const struct siblings *siblings,
                           const struct affine *turn, double enough)
{
    double area = 0;
    for (uint32_t i = 0; i < siblings->count && area < enough; i += siblings->count / TURN_SAMPLES + 1) {
        struct bounds box = daughter_box(scene, siblings->first + i, turn);
        area += bounds_is_empty(box) ? 0 : bounds_area(box);
    }
    return area;
}

/* Turns by right angles leave boxes as large as they were. */
static bool is_tilted(const struct affine *map)
{
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += fabs(map->row[i].x) + fabs(map->row[i].y) + fabs(map->row[i].z);
    return sum > 3 + 1e-9;
}

/* Long, tilted daughters that lie alike, such as the wires of a plane, get boxes in their own axes. */
static bool choose_turn(const struct scene *scene, struct siblings *siblings)
{
    siblings->turn = AFFINE_IDENTITY;
    if (siblings->count < MIN_TURNED_DAUGHTERS)
        return false;
    double plain = 0, best = 0; /* once there is a turn to compare with */
    for (uint32_t i = 1; i <= TURNS_TRIED; i++) {
        struct affine own =
            scene->model->placements.items[siblings->first + siblings->count / (TURNS_TRIED + 1) * i]
                .to_mother;
        if (!is_tilted(&own))
            continue;
        if (plain == 0)
            plain = best = WORTHWHILE_TURN * sampled_area(scene, siblings, &AFFINE_IDENTITY, INFINITY);
        own.shift = (struct vec3){0};
        struct affine turn = affine_inverse(&own);
        double area = sampled_area(scene, siblings, &turn, best);
        if (area < best) {
            best = area;
            siblings->turn = turn;
        }
    }
    return best < plain;
}

static void write_nodes(struct tables *tables, struct siblings *siblings)
{
    siblings->first_node = (uint32_t)tables->nodes.count;
    for (size_t i = 0; i < siblings->bvh.nodes.count; i++) {
        const struct bvh_build_node *node = &siblings->bvh.nodes.items[i];
        uint32_t item = node->count ? siblings->first + siblings->bvh.order[node->first] : NO_INDEX;
        tables_add_node(tables, node->box, siblings->reach, siblings->first_node + node->skip, item);
    }
    siblings->end_node = (uint32_t)tables->nodes.count;
}

/* Returns the box about them all. */
static struct bounds place_daughters(struct scene *scene, struct siblings *siblings)
{
    struct bounds whole = BOUNDS_EMPTY;
    for (uint32_t i = 0; i < siblings->count; i++) {
        if (!load_budget_poll()) {
            scene->tables.out_of_memory = true;
            return BOUNDS_EMPTY;
        }
        const struct placement *daughter = &scene->model->placements.items[siblings->first + i];
        struct affine map = affine_compose(&siblings->turn, &daughter->to_mother);
        siblings_place_record(scene, siblings->first + i, daughter->volume, &map);
        siblings->boxes[i] = csg_bounds(scene_solid(scene, daughter->volume)->node, &map);
        whole = bounds_union(whole, siblings->boxes[i]);
    }
    return whole;
}

/* Rays restart beside this point, so a vast daughter must not draw it away from the small ones. */
static struct vec3 middle_of(const struct siblings *siblings, struct bounds whole)
{
    if (bounds_reach(whole, (struct vec3){0}) < VAST)
        return bounds_centre(whole);
    struct bounds near = BOUNDS_EMPTY;
    for (uint32_t i = 0; i < siblings->count; i++)
        if (!bounds_is_empty(siblings->boxes[i]) && bounds_reach(siblings->boxes[i], (struct vec3){0}) < VAST)
            near = bounds_union(near, siblings->boxes[i]);
    return bounds_centre(bounds_is_empty(near) ? whole : near);
}

void siblings_build(struct scene *scene, uint32_t mother, size_t *tests_left)
{
    const struct volume *volume = &scene->model->volumes.items[mother];
    struct tables *tables = &scene->tables;
    struct siblings siblings = {.first = volume->first_daughter, .count = volume->daughter_count};
    siblings.boxes = malloc(siblings.count * sizeof *siblings.boxes);
    tables->out_of_memory |= !siblings.boxes;
    if (!siblings.boxes)
        return;
    bool turned = choose_turn(scene, &siblings);
    struct bounds whole = place_daughters(scene, &siblings);
    struct affine unturn = affine_inverse(&siblings.turn);
    struct record *record = &tables->records.items[scene_top_record(scene, mother)];
    if (!bounds_is_empty(whole)) {
        struct vec3 middle = middle_of(&siblings, whole);
        scene->info[mother].middle = affine_point(&unturn, middle);
        scene->info[mother].content_radius = bounds_reach(whole, middle);
        siblings.reach = bounds_reach(whole, (struct vec3){0});
        tables->out_of_memory |= !bvh_build(&siblings.bvh, siblings.boxes, siblings.count, 1);
    }
    if (siblings.bvh.nodes.count && !tables->out_of_memory) {
        write_nodes(tables, &siblings);
        record->first_node = siblings.first_node;
        record->end_node = siblings.end_node;
        record->turn = turned ? tables_add_frame(tables, &unturn) : NO_INDEX;
        candidates_find(scene, &siblings, tests_left);
    }
    bvh_free(&siblings.bvh);
    free(siblings.boxes);
}
