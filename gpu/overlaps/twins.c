#include "gpu/overlaps/twins.h"

#include <stdlib.h>

#include "gpu/overlaps/locate.h"

static int compare_vectors(struct vec3 a, struct vec3 b)
{
    for (int axis = 0; axis < 3; axis++)
        if (vec3_axis(a, axis) != vec3_axis(b, axis))
            return vec3_axis(a, axis) < vec3_axis(b, axis) ? -1 : 1;
    return 0;
}

/* 0 for twins. The tag index names the volume, and the assemblies by which it can be hidden. */
static int compare_placements(const struct scene *scene, uint32_t first, uint32_t second)
{
    const struct placement *a = &scene_model(scene)->placements.items[first],
                           *b = &scene_model(scene)->placements.items[second];
    uint64_t kinds[2] = {(uint64_t)a->volume << 32 | scene_tag_index(scene, first),
                         (uint64_t)b->volume << 32 | scene_tag_index(scene, second)};
    int order = kinds[0] == kinds[1]  ? compare_vectors(a->to_mother.shift, b->to_mother.shift)
                : kinds[0] < kinds[1] ? -1
                                      : 1;
    order = order ? order : a->gives_way - b->gives_way;
    for (int row = 0; order == 0 && row < 3; row++)
        order = compare_vectors(a->to_mother.row[row], b->to_mother.row[row]);
    return order;
}

static int twins_together(const void *first, const void *second, void *scene)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int order = compare_placements(scene, a, b);
    return order ? order : (a > b) - (a < b);
}

bool twins_find(const struct scene *scene, uint32_t mother, struct twins *twins)
{
    const struct volume *volume = &scene_model(scene)->volumes.items[mother];
    bool may_overlap = false;
    for (uint32_t i = 0; !may_overlap && i < volume->daughter_count; i++)
        may_overlap = locate_has_candidates(scene, volume->first_daughter + i);
    if (!may_overlap)
        return true;
    uint32_t *order = malloc(volume->daughter_count * sizeof *order);
    if (!order)
        return false;
    for (uint32_t i = 0; i < volume->daughter_count; i++)
        order[i] = volume->first_daughter + i;
    qsort_r(order, volume->daughter_count, sizeof *order, twins_together, (void *)scene);
    for (uint32_t i = 1, first = order[0]; i < volume->daughter_count; i++) {
        twins[order[i]].follows = compare_placements(scene, first, order[i]) == 0;
        if (!twins[order[i]].follows)
            first = order[i];
        else if (twins[first].others++ == 0)
            twins[first].second = order[i];
    }
    free(order);
    return true;
}
