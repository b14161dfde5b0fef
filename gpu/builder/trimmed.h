/* Writes the programs of a node of the draw graph: its solid, and what trimming has left of its cuts. */
#pragma once

#include "gpu/builder/trim.h"

enum { TRIMMED_MAX_CUTS = 2 * (DRAW_MAX_CUTS + TRIM_MAX_PRIMITIVES) };

struct trimmed_cut {
    struct draw_cut written;
    const struct affine *to_cutter; /* its frame with all the digits, if it is turned */
};

struct trimmed {
    struct bounds box; /* holds what the cuts leave */
    uint32_t first_op; /* the solid's own, or with planes of the cuts */
    uint32_t cut_count;
    struct trimmed_cut cuts[TRIMMED_MAX_CUTS]; /* those that put nothing at stake come first */
};

/* With `joins`, the cuts' planes may become the solid's own. */
void trimmed_write(struct scene *scene, struct piece solid, const struct trimming *trimming, bool joins,
                   struct trimmed *trimmed);
