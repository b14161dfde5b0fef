#include <stdlib.h>

#include "gpu/builder/family.h"
#include "gpu/builder/gap.h"
#include "gpu/builder/polar.h"

/* Depths, as shares of the pair's distance from their mother's origin. The first is well within the nudge
 * that takes a ray off a face, and the second within the rounding at which single precision doubts itself. */
#define TOUCHING 5e-14
#define SLIGHT 1e-7

enum {
    MAX_RIVALS = 24,        /* in a list; more are quicker to find in the hierarchy */
    FREE_NODE_VISITS = 256, /* for each daughter */
    MAX_NODE_VISITS = 4096,
    VISITS_IN_A_TEST = 32,
    MIN_COAXIAL = 8, /* daughters that make a polar chart worth its while */
};

/* The daughters' ranges in three coordinates. Two can overlap only where their ranges do. */
struct chart {
    struct bounds *boxes;
    struct bvh bvh;
};

struct rivals {
    uint32_t firm[MAX_RIVALS], slight[MAX_RIVALS]; /* among the family */
    unsigned firm_count, slight_count;
};

static bool boxes_overlap(struct bounds a, struct bounds b, double depth)
{
    return a.max.x - b.min.x > depth && b.max.x - a.min.x > depth && a.max.y - b.min.y > depth &&
           b.max.y - a.min.y > depth && a.max.z - b.min.z > depth && b.max.z - a.min.z > depth;
}

/* False if the list is full. */
static bool judge_pair(const struct scene *scene, const struct family *family, uint32_t own, uint32_t other,
                       struct rivals *rivals)
{
    const struct placement *a = &scene->model->placements.items[family->first + own];
    const struct placement *b = &scene->model->placements.items[family->first + other];
    struct affine from_mother = affine_inverse(&a->to_mother),
                  b_to_a = affine_compose(&from_mother, &b->to_mother);
    double reach = bounds_reach(family->boxes[own], (struct vec3){0});
    double depth = overlap_bound(&scene->tables, scene_solid(scene, a->volume)->part,
                                 scene_solid(scene, b->volume)->part, &b_to_a, TOUCHING * reach);
    if (depth <= TOUCHING * reach)
        return true;
    if (rivals->firm_count + rivals->slight_count == MAX_RIVALS)
        return false;
    /* Beside a thin volume, no overlap is slight. */
    struct vec3 half = bounds_half(scene_solid(scene, a->volume)->part->bounds);
    if (depth <= SLIGHT * reach && depth <= 1e-5 * min_of(half.x, min_of(half.y, half.z)))
        rivals->slight[rivals->slight_count++] = other;
    else
        rivals->firm[rivals->firm_count++] = other;
    return true;
}

/* False if it gave up. */
static bool list_rivals(const struct scene *scene, const struct family *family, const struct chart *chart,
                        uint32_t own, size_t *tests_left, struct rivals *rivals)
{
    struct bounds box = chart->boxes[own];
    double depth = TOUCHING * bounds_reach(family->boxes[own], (struct vec3){0});
    *rivals = (struct rivals){0};
    size_t visits = 0;
    for (size_t at = 0; at < chart->bvh.nodes.count; visits++) {
        if (visits > (*tests_left ? MAX_NODE_VISITS : FREE_NODE_VISITS))
            return false;
        *tests_left -= *tests_left && visits > FREE_NODE_VISITS && visits % VISITS_IN_A_TEST == 0;
        const struct bvh_node *node = &chart->bvh.nodes.items[at];
        bool meets = boxes_overlap(box, node->box, depth);
        at = meets ? at + 1 : node->skip;
        uint32_t other = node->count ? chart->bvh.order[node->first] : own;
        if (!meets || other >= own || !boxes_overlap(family->boxes[own], family->boxes[other], depth))
            continue;
        if (!*tests_left)
            return false;
        --*tests_left;
        if (!judge_pair(scene, family, own, other, rivals))
            return false;
    }
    return true;
}

static uint32_t write_list(struct tables *tables, const struct family *family, const uint32_t *list,
                           unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        tables_add_node(tables, family->boxes[list[i]], family->reach, (uint32_t)tables->nodes.count + 1,
                        family->first + list[i]);
    return (uint32_t)tables->nodes.count;
}

/* It has no boxes if few daughters share the mother's axis. */
static struct chart polar_chart(struct scene *scene, const struct family *family)
{
    const struct placement *daughters = scene->model->placements.items + family->first;
    struct bvh bvh = {0};
    uint32_t coaxial = 0;
    for (uint32_t i = 0; i < family->count; i++)
        coaxial += polar_is_coaxial(&daughters[i].to_mother) && daughters[i].to_mother.shift.z == 0;
    if (coaxial < MIN_COAXIAL)
        return (struct chart){0};
    struct bounds *boxes = malloc(family->count * sizeof *boxes);
    for (uint32_t i = 0; boxes && i < family->count; i++)
        boxes[i] = polar_bounds(scene_solid(scene, daughters[i].volume)->part, &daughters[i].to_mother,
                                family->reach);
    scene->tables.out_of_memory |= !boxes || !bvh_build(&bvh, boxes, family->count, 1);
    return (struct chart){boxes, bvh};
}

void rivals_find(struct scene *scene, const struct family *family, size_t *tests_left)
{
    const struct chart plain = {family->boxes, family->bvh};
    struct chart polar = polar_chart(scene, family);
    for (uint32_t own = 1; own < family->count && !scene->tables.out_of_memory; own++) {
        struct record *record = &scene->tables.records.items[family->first + own];
        struct rivals rivals;
        if (bounds_is_empty(family->boxes[own]))
            continue;
        bool is_round =
            polar.boxes && polar_is_coaxial(&scene->model->placements.items[family->first + own].to_mother);
        if ((is_round && list_rivals(scene, family, &polar, own, tests_left, &rivals)) ||
            list_rivals(scene, family, &plain, own, tests_left, &rivals)) {
            record->first_rival = (uint32_t)scene->tables.nodes.count;
            record->end_firm_rival = write_list(&scene->tables, family, rivals.firm, rivals.firm_count);
            record->end_rival = write_list(&scene->tables, family, rivals.slight, rivals.slight_count);
        } else {
            record->first_rival = family->first_node;
            record->end_firm_rival = record->end_rival = family->end_node;
        }
    }
    bvh_free(&polar.bvh);
    free(polar.boxes);
}
