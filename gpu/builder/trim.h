/* Writes the programs of a node of the draw graph: its solid, and what is left of its cuts where they meet
 * that (residue.h). */
#pragma once

#include "gpu/builder/cuts.h"
#include "gpu/builder/residue.h"

enum { TRIM_MAX_CUTS = 2 * DRAW_MAX_CUTS + 20 };

struct trimmed_cut {
    struct draw_cut written;
    const struct affine *to_cutter; /* its frame with all the digits, if it is turned */
};

struct trimmer {
    struct scene *scene;
    int64_t steps_left; /* for all nodes; then cuts are written whole */
    struct residue_search search;
    struct trimmed_cut cuts[TRIM_MAX_CUTS];
};

struct trimmed {
    bool is_gone;                   /* the cuts leave nothing */
    struct bounds box;              /* holds what they leave */
    uint32_t first_op;              /* the solid's own, or with planes of the cuts */
    const struct trimmed_cut *cuts; /* until the next trimming */
    uint32_t cut_count;
};

/* Cuts that put nothing at stake come first. With `joins`, their planes may become the solid's own. */
struct trimmed trim(struct trimmer *trimmer, struct piece solid, double tolerance,
                    const struct cut_list *list, bool joins);
