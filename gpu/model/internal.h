/* What the builder's own files share. Not for readers. */
#pragma once

#include "gpu/model/volumes.h"

/* What is known of the tree under a volume or assembly. Starts zeroed. */
struct subtree_info {
    enum { SUBTREE_UNSEEN, SUBTREE_OPEN, SUBTREE_CHECKED } state;
    int depth, nesting; /* the longest chain down from it: of volumes, and with assemblies */
    double placements;  /* records, once its assemblies are dissolved; a slicing counts 1 */
    bool is_sliced;     /* its daughters depend on its shape */
};

/* Resolves the tree's references, and checks it for cycles and against the limits. A solid may stay at fault,
 * since a cell can do without. On failure the logical has the fault, which is also pending. `all` has an
 * entry for each logical. */
bool model_check_hierarchy(struct model_builder *builder, struct subtree_info *all,
                           struct model_logical *logical);
/* Writes the model's volumes and placements. A fault under the world stops the build. Other volumes are left
 * out if they have one. */
bool model_assemble(struct model_builder *builder, struct model_logical *world);
/* primitive_count.c: at most as many as the scene makes of a shape that is no Boolean. False when out of
 * memory. */
bool shape_count_primitives(const struct shape *shape, double *count);
/* Once the world is known to be sound: makes a warning of every fault. */
void model_warn_of_faults(struct model_builder *builder);
