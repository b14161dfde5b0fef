/* About what share of each mother its daughters fill, so that a volume can be weighed with all that it holds.
 * It serves to rank overlaps, and never enters a value. */
#pragma once

#include "gpu/job.h"
#include "gpu/scene.h"

struct content_share {
    uint32_t mother, daughter; /* volumes */
    uint32_t tag_index;        /* the daughter's */
    float share;
};

struct contents {
    ARRAY(struct content_share) shares; /* a mother's are together, and after those of its daughters */
};

/* False when out of memory. The owner frees the shares, on failure too. */
bool contents_measure(const struct scene *scene, struct contents *contents);
/* Fills in the mean weight for each of scene_tag_count() tag indices. */
void contents_weigh(const struct scene *scene, const struct contents *contents,
                    const struct selection *selection, float *means);
