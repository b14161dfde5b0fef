/* Twins are siblings that place one volume in one pose. The first stands for them all in the search, which
 * would otherwise compare every two of them. */
#pragma once

#include "gpu/scene.h"

/* Zeroed for a placement with no twin. */
struct twins {
    uint32_t others; /* for the first: how many follow */
    uint32_t second; /* and the next of them */
    bool follows;    /* it is not the first */
};

/* Fills in the entries of a mother's daughters; `twins` has one for each placement. False when out of memory.
 */
bool twins_find(const struct scene *scene, uint32_t mother, struct twins *twins);
