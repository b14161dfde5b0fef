/* The sections of an arb8 across z, each named by its share of the way up. */
#pragma once

#include "gpu/model/model.h"

enum { ARB8_MAX_SLABS = 9 };

/* A range of sections that all hold the diagonal from one corner, and so are two triangles each. */
struct arb8_slab {
    double low, high;
    int corner; /* 0 or 1 */
};

void arb8_section(const struct shape *shape, double share, struct point2 section[4]);
bool arb8_has_convex_ends(const struct shape *shape);
/* Returns how many slabs make the shape, or 0 if a section crosses itself or is inside out. */
size_t arb8_cut(const struct shape *shape, struct arb8_slab slabs[ARB8_MAX_SLABS]);
