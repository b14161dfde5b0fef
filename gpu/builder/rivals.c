#include "gpu/builder/family.h"
#include "gpu/builder/gap.h"

/* Depths, as shares of the pair's distance from their mother's origin. The first is well within the nudge
 * that takes a ray off a face, and the second within the rounding at which single precision doubts itself. */
#define TOUCHING 5e-14
#define SLIGHT 1e-7

enum {
    MAX_RIVALS = 24,        /* in a list; more are quicker to find in the hierarchy */
    FREE_NODE_VISITS = 256, /* for each daughter */
    MAX_NODE_VISITS = 4096,
    VISITS_IN_A_TEST = 32,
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
    if (depth <= SLIGHT * reach && depth <= 1e-5 * lesser(half.x, lesser(half.y, half.z)))
        rivals->slight[rivals->slight_count++] = other;
    else
        rivals->firm[rivals->firm_count++] = other;
    return true;
}

/* False if it gave up. */
static bool list_rivals(const struct scene *scene, const struct family *family, uint32_t own,
                        size_t *tests_left, struct rivals *rivals)
{
    struct bounds box = family->boxes[own];
    double depth = TOUCHING * bounds_reach(box, (struct vec3){0});
    size_t visits = 0;
    for (size_t at = 0; at < family->bvh.nodes.count; visits++) {
        if (visits > (*tests_left ? MAX_NODE_VISITS : FREE_NODE_VISITS))
            return false;
        *tests_left -= *tests_left && visits > FREE_NODE_VISITS && visits % VISITS_IN_A_TEST == 0;
        const struct bvh_node *node = &family->bvh.nodes.items[at];
        bool meets = boxes_overlap(box, node->box, depth);
        at = meets ? at + 1 : node->skip;
        if (!meets || !node->count || family->bvh.order[node->first] >= own)
            continue;
        if (!*tests_left)
            return false;
        --*tests_left;
        if (!judge_pair(scene, family, own, family->bvh.order[node->first], rivals))
            return false;
    }
    return true;
}

static uint32_t write_list(struct tables *tables, const struct family *family, const uint32_t *list,
                           unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        tables_add_node(tables, node_around(family->boxes[list[i]], family->reach,
                                            (uint32_t)tables->nodes.count + 1, family->first + list[i]));
    return (uint32_t)tables->nodes.count;
}

void rivals_find(struct scene *scene, const struct family *family, size_t *tests_left)
{
    for (uint32_t own = 1; own < family->count; own++) {
        struct record *record = &scene->tables.records.items[family->first + own];
        struct rivals rivals = {0};
        if (bounds_is_empty(family->boxes[own]))
            continue;
        if (list_rivals(scene, family, own, tests_left, &rivals)) {
            record->first_rival = (uint32_t)scene->tables.nodes.count;
            record->end_firm_rival = write_list(&scene->tables, family, rivals.firm, rivals.firm_count);
            record->end_rival = write_list(&scene->tables, family, rivals.slight, rivals.slight_count);
        } else {
            record->first_rival = family->first_node;
            record->end_firm_rival = record->end_rival = family->end_node;
        }
    }
}
