/* Finds what is left of a solid's cuts where they meet it (residue.h). This only reads the scene. */
#pragma once

#include "gpu/builder/cuts.h"
#include "gpu/builder/residue.h"

enum { TRIM_MAX_PRIMITIVES = 10 }; /* in a cut's terms; with more, the solid's own boxes are quicker */

/* A cut that planes alone do not settle. */
struct cut_terms {
    const struct cut *cut;
    struct csg_node *terms;      /* as in a struct residue; NULL for the whole cut */
    const struct quad64 *planes; /* their pool; NULL if they have none */
};

struct plane_list {
    const struct quad64 *items;
    uint32_t count;
    const struct cut *owner; /* of one of them */
};

struct trimming {
    bool is_gone; /* the cuts leave nothing */
    uint32_t steps, cut_count;
    struct bounds box;                 /* holds what they leave */
    struct plane_list plain, at_stake; /* of the cuts without a stake, and of those with one */
    const struct cut_terms *cuts;
};

/* Unless it `searches`, all cuts stay whole. The result lies in the arena; false if that has run out. */
bool trim(const struct tables *tables, struct cut_target target, struct cuts cuts, bool searches,
          struct arena *arena, struct trimming *result);

struct census {
    uint32_t primitives, curved;
};

/* Adds those of one term. */
void trim_count(const struct csg_node *term, struct census *census);
