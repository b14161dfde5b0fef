/* What the endpoints look up in a scene: its names, and where its detector is. Built once, so that a plain
 * request does no work that grows with the scene. Safe from any thread. */
#pragma once

#include "api/index/content_bounds.h"
#include "api/index/names.h"

struct scene_index {
    struct sorted_names volumes; /* the principal ones */
    struct sorted_names materials;
    bool *has_duplicate_name; /* for each placement: whether a sibling has its name and its copy number */
    struct bounds world_content;
    struct content_cache *cache; /* of other volumes that have been asked for */
};

/* The scene must outlive the result. */
struct scene_index *scene_index_build(const struct scene *scene, struct error *err);
/* Accepts NULL. */
void scene_index_free(struct scene_index *index);

/* As content_bounds_find(). */
bool scene_index_content_bounds(const struct scene_index *index, const struct scene *scene, uint32_t volume,
                                struct bounds *content, struct error *err);
/* The physvol's, or else that of its volume. */
const char *scene_index_placement_name(const struct model *model, const struct placement *placement);
