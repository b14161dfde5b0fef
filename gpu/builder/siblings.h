/* The daughters of one mother: their BVH, and which of them may overlap. */
#pragma once

#include "gpu/builder/built.h"

struct siblings {
    uint32_t first, count; /* placements */
    struct affine turn;    /* from the mother's frame to the one in which the boxes are tightest */
    struct bounds *boxes;  /* of each daughter, in that frame */
    struct bvh bvh;
    double reach; /* of the boxes from the origin */
    uint32_t first_node, end_node;
};

/* Writes the BVH, the mother's info and its record's daughters, and where each daughter stands. The
 * daughters' own info is known. `tests_left` is shared by a scene's mothers: see candidates_find(). */
void siblings_build(struct scene *scene, uint32_t mother, size_t *tests_left);

/* Gives each daughter's record the earlier siblings that it cannot be proved apart from. The proofs draw on
 * `tests_left`, which keeps the time linear; a daughter with too many is left to search all its siblings. */
void candidates_find(struct scene *scene, const struct siblings *siblings, size_t *tests_left);

/* Sets the frame, middle and reach of a record. */
void siblings_place_record(struct scene *scene, uint32_t record, uint32_t volume,
                           const struct affine *to_mother);
