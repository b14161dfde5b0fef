/* How deep two solids are in each other.
 *
 * On a line through a point that is in both, one solid's interval must slide some way to clear the other's.
 * The depth at the point is the least such slide over all directions, so a chord that grazes a face counts
 * for nothing; the depth of the overlap is the greatest over its points. */
#pragma once

#include "gpu/overlaps/pair.h"

struct penetration {
    struct vec3 point, direction;
    double depth;
};

/* Replaces `deepest` if the solids are deeper in each other near p, which a line along d found in both. */
bool depth_try(struct pair *pair, struct vec3 p, struct vec3 d, struct penetration *deepest);
/* The same for p itself. */
bool depth_try_at(struct pair *pair, struct vec3 p, struct penetration *deepest);
/* Moves to deeper points nearby for as long as there are any. */
void depth_climb(struct pair *pair, struct penetration *deepest);
