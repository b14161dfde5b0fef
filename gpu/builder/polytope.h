/* A convex polytope that planes can clip. Each corner has three edges, so clipping never asks which corners
 * coincide. */
#pragma once

#include "gpu/builder/hull.h"
#include "gpu/trace/data.h"

enum { POLYTOPE_MAX_CORNERS = 48 };

struct polytope {
    uint32_t count;
    uint8_t neighbours[POLYTOPE_MAX_CORNERS][3]; /* in the same sense about every corner */
    struct vec3 corners[POLYTOPE_MAX_CORNERS];
};

void polytope_set_box(struct polytope *polytope, struct bounds box);
void polytope_copy(struct polytope *to, const struct polytope *from);
/* Keeps the inside of a plane, in which some corner must lie. It is left whole if it would get too many
 * corners. */
void polytope_clip(struct polytope *polytope, struct quad64 plane);

struct heights {
    double least, most;
};

/* Of its points over a plane. */
struct heights polytope_heights(const struct polytope *polytope, struct quad64 plane);
struct bounds polytope_bounds(const struct polytope *polytope, const struct affine *map);
/* It points into the polytope. */
struct hull polytope_hull(const struct polytope *polytope);
