/* What is left of a solid where it matters: within the polytope that holds another, the target. Faces and
 * operands that do not come through the polytope are dropped, and the planes that bound all the rest clip it.
 * Most cuts leave a plane or two. */
#pragma once

#include "gpu/builder/csg.h"
#include "gpu/builder/polytope.h"

enum { RESIDUE_MAX_PLANES = 40, RESIDUE_POOL_NODES = 160, RESIDUE_POOL_PLANES = 512 };

/* The intersection of some planes and some terms. */
struct residue {
    struct polytope room; /* in the target's frame, as are the planes; they have clipped it */
    uint32_t plane_count;
    struct quad64 planes[RESIDUE_MAX_PLANES];
    /* Linked by `next`, and perhaps negative. A primitive of theirs is in the frame of its solid, but for an
     * OP_PLANES, which is in the target's and counts its quads in the pool. */
    struct csg_node *terms;
};

struct residue_search {
    const struct tables *tables;
    const struct csg_node *target;
    double tolerance; /* mm: a face that comes no further into the polytope is dropped */
    int steps_left;   /* once it is negative, the answers mean nothing */
    uint32_t node_count, plane_count;
    struct csg_node nodes[RESIDUE_POOL_NODES];
    struct quad64 planes[RESIDUE_POOL_PLANES];
};

/* Starts a residue of all of the target. */
void residue_start(struct residue_search *search, struct residue *residue);
/* Intersects it with a solid, or with all that is outside that. False if nothing is left. */
bool residue_apply(struct residue_search *search, struct residue *residue, const struct csg_node *solid,
                   const struct affine *to_solid, bool inside);
/* What there is of a solid within the residue's polytope, as one term; NULL for nothing. */
struct csg_node *residue_term(struct residue_search *search, const struct residue *residue,
                              const struct csg_node *solid, const struct affine *to_solid);
/* Whether a plane of the residue still bounds its polytope. */
bool residue_needs(const struct residue_search *search, const struct residue *residue, struct quad64 plane);
/* The same plane in a frame that `map` takes into its own. */
struct quad64 residue_plane_before(struct quad64 plane, const struct affine *map);
