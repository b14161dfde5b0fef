/* Looks for space that one pair of solids shares. */
#pragma once

#include "gpu/overlaps/depth.h"

/* Shoots about `samples` lines along the solids' edges and through the box where they can meet, and then
 * follows the narrowest gap between them. True if it finds them deeper in each other than the tolerance. */
bool search_pair(struct pair *pair, unsigned samples, uint64_t seed, struct penetration *deepest);
