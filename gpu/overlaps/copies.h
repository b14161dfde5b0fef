/* How often volumes occur in the fully expanded tree, found without expanding it. */
#pragma once

#include "gpu/scene.h"

struct copies {
    double *volumes; /* of each volume */
    double *ranges;  /* at the first placement of a range of daughters: of all the variants that share it */
};

/* All 0. False when out of memory; free it either way. */
bool copies_start(struct copies *copies, const struct scene *scene);
void copies_free(struct copies *copies);
/* Adds all that lies in the volumes counted so far, which can be traced, but for what `tags` hides. `tags`
 * may be NULL. */
void copies_spread(struct copies *copies, const struct scene *scene, const uint16_t *tags);
