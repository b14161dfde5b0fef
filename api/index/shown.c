#include "api/index/shown.h"

#include <stdlib.h>

enum { SEEN_OUTSIDE = 1, SEEN_INSIDE = 2, LEADS_TO_SHOWN = 4 };

struct shown_walk {
    const struct model *model;
    const uint16_t *named;
    uint8_t *relations;
    uint8_t *seen; /* for each volume */
};

/* Whether the volume counts or holds one that does. Each is opened at most twice: outside a shown volume,
 * and inside one. */
static bool relate(const struct shown_walk *walk, uint32_t index, bool inside)
{
    const struct volume *volume = &walk->model->volumes.items[index];
    const struct volume *principal = &walk->model->volumes.items[volume->principal];
    if (volume->first_daughter == principal->first_daughter &&
        volume->daughter_count == principal->daughter_count)
        index = volume->principal;
    inside = inside || walk->named[volume->principal];
    uint8_t visit = inside ? SEEN_INSIDE : SEEN_OUTSIDE;
    if (!(walk->seen[index] & visit)) {
        walk->seen[index] |= visit;
        for (uint32_t at = 0; at < volume->daughter_count;)
            if (relate(walk, model_next_daughter(walk->model, index, &at)->volume, inside) && !inside)
                walk->seen[index] |= LEADS_TO_SHOWN;
    }
    bool holds = walk->seen[index] & LEADS_TO_SHOWN;
    walk->relations[volume->principal] |= (inside ? SHOWN_WITHIN : 0) | (holds ? SHOWN_HOLDS : 0);
    return inside || holds;
}

bool shown_relate(const struct model *model, uint32_t top, const uint16_t *named, uint8_t *relations,
                  struct error *err)
{
    struct shown_walk walk = {model, named, NULL, calloc(model->volumes.count, 1)};
    if (!walk.seen)
        return error_no_memory(err);
    walk.relations = relations;
    relate(&walk, top, false);
    free(walk.seen);
    return true;
}
