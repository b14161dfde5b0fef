/* What catalog_build() keeps of a scene, so that a plain question does no work that grows with it. */
#pragma once

#include "api/catalog/frame.h"
#include "api/catalog/names.h"

struct catalog {
    struct names volumes; /* the principal ones */
    struct names materials;
    bool *has_namesake; /* for each placement: whether a sibling has its name and its copy number */
    struct bounds world_frame;
    struct kept_frames *frames; /* of other volumes that have been asked for */
};

/* As frame_find(). */
bool catalog_frame(const struct catalog *catalog, const struct scene *scene, uint32_t volume,
                   struct bounds *frame, struct error *err);
/* The physvol's, or else that of its volume. */
const char *placement_name(const struct model *model, const struct placement *placement);
