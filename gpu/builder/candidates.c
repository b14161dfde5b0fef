#include <stdlib.h>

#include "gpu/base/load_budget.h"
#include "gpu/builder/polar.h"
#include "gpu/builder/separation.h"
#include "gpu/builder/siblings.h"

/* Depths, as shares of the pair's distance from their mother's origin. The first is well within the nudge
 * that takes a ray off a face, and the second within the rounding at which single precision queue itself. */
#define TOUCHING 5e-14
#define SLIGHT 1e-7

enum {
    MAX_CANDIDATES = 24,    /* in a list; more are quicker to find in the hierarchy */
    FREE_NODE_VISITS = 256, /* for each daughter */
    MAX_NODE_VISITS = 4096,
    VISITS_IN_A_TEST = 32,
    MIN_COAXIAL = 8, /* daughters that make a polar index worth its while */
    AXES_TRIED = 3,  /* of daughters, beside the mother's own */
};

/* The daughters' ranges in three coordinates. Two can overlap only where their ranges do. */
struct range_index {
    struct bounds *boxes;
    struct bvh bvh;
};

struct candidate_list {
    uint32_t firm[MAX_CANDIDATES], slight[MAX_CANDIDATES]; /* among the siblings */
    unsigned firm_count, slight_count;
};

static bool boxes_overlap(struct bounds a, struct bounds b, double depth)
{
    return a.max.x - b.min.x > depth && b.max.x - a.min.x > depth && a.max.y - b.min.y > depth &&
           b.max.y - a.min.y > depth && a.max.z - b.min.z > depth && b.max.z - a.min.z > depth;
}

/* False if the list is full. */
static bool judge_pair(const struct scene *scene, const struct siblings *siblings, uint32_t own,
                       uint32_t other, struct candidate_list *candidates)
{
    const struct placement *a = &scene->model->placements.items[siblings->first + own];
    const struct placement *b = &scene->model->placements.items[siblings->first + other];
    struct affine from_mother = affine_inverse(&a->to_mother),
                  b_to_a = affine_compose(&from_mother, &b->to_mother);
    double reach = bounds_reach(siblings->boxes[own], (struct vec3){0});
    double depth = separation_overlap_bound(&scene->tables, scene_solid(scene, a->volume)->node,
                                            scene_solid(scene, b->volume)->node, &b_to_a, TOUCHING * reach);
    if (depth <= TOUCHING * reach)
        return true;
    if (candidates->firm_count + candidates->slight_count == MAX_CANDIDATES)
        return false;
    /* Beside a thin volume, no overlap is slight. */
    struct vec3 half = bounds_half(scene_solid(scene, a->volume)->node->bounds);
    if (depth <= SLIGHT * reach && depth <= 1e-5 * min_of(half.x, min_of(half.y, half.z)))
        candidates->slight[candidates->slight_count++] = other;
    else
        candidates->firm[candidates->firm_count++] = other;
    return true;
}

/* False if it gave up. */
static bool list_candidates(const struct scene *scene, const struct siblings *siblings,
                            const struct range_index *index, uint32_t own, size_t *tests_left,
                            struct candidate_list *candidates)
{
    struct bounds box = index->boxes[own];
    double depth = TOUCHING * bounds_reach(siblings->boxes[own], (struct vec3){0});
    *candidates = (struct candidate_list){0};
    size_t visits = 0;
    for (size_t at = 0; at < index->bvh.nodes.count; visits++) {
        if (visits > (*tests_left ? MAX_NODE_VISITS : FREE_NODE_VISITS))
            return false;
        *tests_left -= *tests_left && visits > FREE_NODE_VISITS && visits % VISITS_IN_A_TEST == 0;
        const struct bvh_build_node *node = &index->bvh.nodes.items[at];
        bool meets = boxes_overlap(box, node->box, depth);
        at = meets ? at + 1 : node->skip;
        uint32_t other = node->count ? index->bvh.order[node->first] : own;
        if (!meets || other >= own || !boxes_overlap(siblings->boxes[own], siblings->boxes[other], depth))
            continue;
        if (!*tests_left)
            return false;
        --*tests_left;
        if (!judge_pair(scene, siblings, own, other, candidates))
            return false;
    }
    return true;
}

static uint32_t write_list(struct tables *tables, const struct siblings *siblings, const uint32_t *list,
                           unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        tables_add_node(tables, siblings->boxes[list[i]], siblings->reach, (uint32_t)tables->nodes.count + 1,
                        siblings->first + list[i]);
    return (uint32_t)tables->nodes.count;
}

/* The frame about whose z axis the most daughters lie: the mother's, or that of one of them. Returns how
 * many do. */
static uint32_t choose_axis(const struct placement *daughters, uint32_t count, struct affine *axis)
{
    uint32_t most = 0;
    for (uint32_t tried = 0; tried <= AXES_TRIED && count >= MIN_COAXIAL && 2 * most < count; tried++) {
        struct affine frame = tried ? daughters[count / (AXES_TRIED + 1) * tried].to_mother : AFFINE_IDENTITY;
        uint32_t coaxial = 0;
        for (uint32_t i = 0; i < count; i++)
            coaxial += vec3_length(vec3_sub(daughters[i].to_mother.shift, frame.shift)) == 0 &&
                       polar_shares_axis(&frame, &daughters[i].to_mother);
        if (coaxial > most && (most < MIN_COAXIAL || coaxial > 2 * most)) {
            most = coaxial;
            *axis = frame;
        }
    }
    return most;
}

/* It has no boxes if few daughters share an axis. */
static struct range_index polar_index(struct scene *scene, const struct siblings *siblings,
                                      struct affine *axis)
{
    const struct placement *daughters = scene->model->placements.items + siblings->first;
    struct bvh bvh = {0};
    if (choose_axis(daughters, siblings->count, axis) < MIN_COAXIAL)
        return (struct range_index){0};
    struct bounds *boxes = malloc(siblings->count * sizeof *boxes);
    for (uint32_t i = 0; boxes && i < siblings->count && load_budget_poll(); i++) {
        struct affine map = polar_seen_from(axis, &daughters[i].to_mother);
        boxes[i] = polar_bounds(scene_solid(scene, daughters[i].volume)->node, &map, siblings->reach);
    }
    scene->tables.out_of_memory |=
        !boxes || !load_budget_poll() || !bvh_build(&bvh, boxes, siblings->count, 1);
    return (struct range_index){boxes, bvh};
}

void candidates_find(struct scene *scene, const struct siblings *siblings, size_t *tests_left)
{
    const struct range_index plain = {siblings->boxes, siblings->bvh};
    struct affine axis = AFFINE_IDENTITY;
    struct range_index polar = polar_index(scene, siblings, &axis);
    for (uint32_t own = 1; own < siblings->count && !scene->tables.out_of_memory; own++) {
        struct record *record = &scene->tables.records.items[siblings->first + own];
        struct candidate_list candidates;
        scene->tables.out_of_memory |= !load_budget_poll();
        if (bounds_is_empty(siblings->boxes[own]))
            continue;
        bool is_round =
            polar.boxes &&
            polar_shares_axis(&axis, &scene->model->placements.items[siblings->first + own].to_mother);
        if ((is_round && list_candidates(scene, siblings, &polar, own, tests_left, &candidates)) ||
            list_candidates(scene, siblings, &plain, own, tests_left, &candidates)) {
            record->first_candidate = (uint32_t)scene->tables.nodes.count;
            record->end_firm_candidate =
                write_list(&scene->tables, siblings, candidates.firm, candidates.firm_count);
            record->end_candidate =
                write_list(&scene->tables, siblings, candidates.slight, candidates.slight_count);
        } else {
            record->first_candidate = siblings->first_node;
            record->end_firm_candidate = record->end_candidate = siblings->end_node;
        }
    }
    bvh_free(&polar.bvh);
    free(polar.boxes);
}
