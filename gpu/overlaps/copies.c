#include "gpu/overlaps/copies.h"

#include <stdlib.h>

#include "gpu/builder/built.h"
#include "gpu/job.h"

bool copies_start(struct copies *copies, const struct scene *scene)
{
    *copies = (struct copies){calloc(scene->model->volumes.count, sizeof(double)),
                              calloc(scene->model->placements.count + 1, sizeof(double))};
    return copies->volumes && copies->ranges;
}

void copies_free(struct copies *copies)
{
    free(copies->volumes);
    free(copies->ranges);
}

static void count_daughters(struct copies *copies, const struct scene *scene, const uint16_t *tags,
                            const struct volume *mother, double count)
{
    for (uint32_t at = mother->first_daughter; at < mother->first_daughter + mother->daughter_count; at++)
        if (!tags || tags[scene_tag_index(scene, at)] != TAG_HIDDEN)
            copies->volumes[scene->model->placements.items[at].volume] += count;
}

/* A mother holds more levels than its daughters, so it comes first. */
void copies_spread(struct copies *copies, const struct scene *scene, const uint16_t *tags)
{
    const struct model *model = scene->model;
    for (uint32_t depth = SCENE_MAX_DEPTH; depth > 1; depth--) {
        /* A range's sum is negative until it has been passed on, which happens once for all its variants. */
        bool any = false;
        for (size_t i = 0; i < model->volumes.count; i++)
            if (scene->info[i].depth == depth && copies->volumes[i] > 0) {
                copies->ranges[model->volumes.items[i].first_daughter] -= copies->volumes[i];
                any = true;
            }
        for (size_t i = 0; any && i < model->volumes.count; i++) {
            double *range = &copies->ranges[model->volumes.items[i].first_daughter];
            if (scene->info[i].depth == depth && *range < 0) {
                *range = -*range;
                count_daughters(copies, scene, tags, &model->volumes.items[i], *range);
            }
        }
    }
}
