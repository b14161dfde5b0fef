/* Follows the references between volumes, once all has been read. */
#pragma once

#include "server/formats/gdml/structure.h"

/* What is known of a logical's tree. Starts zeroed. */
struct resolution {
    enum { UNRESOLVED, RESOLVING, RESOLVED } state;
    int depth, nesting; /* the longest chain down from it: of volumes, and with assemblies */
    double placements;  /* records, once its assemblies are dissolved; a slicing counts 1 */
    bool is_sliced;     /* its daughters depend on its shape */
};

/* Gives every reference in the tree its target, but for the solids that are at fault, which a cell can do
 * without. If it cannot, the logical has the fault, which is also pending. `all` has one for each logical. */
bool resolve(struct reader *reader, struct resolution *all, struct logical *logical);
/* The index of a volume's own shape. False, with a fault pending, if its solid has one. */
bool resolve_shape(struct reader *reader, struct logical *volume, uint32_t *shape);
