/* How the volumes of a tree stand to those that `show` names. */
#pragma once

#include "gpu/scene.h"

enum shown_relation {
    SHOWN_HOLDS = 1,  /* a copy of it has a shown volume in it */
    SHOWN_WITHIN = 2, /* a copy of it is shown, or lies in a shown volume */
};

/* `named` is not 0 for each principal volume that is shown. Adds enum shown_relation bits to `relations`,
 * which start zeroed, for each principal in the tree under `top`. */
bool shown_relate(const struct model *model, uint32_t top, const uint16_t *named, uint8_t *relations,
                  struct error *err);
