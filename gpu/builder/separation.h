/* Proves that two solids are apart by the separating axis test on their hulls, with bores and cones tried
 * as separating surfaces too, recursively over the CSG trees. */
#pragma once

#include "gpu/builder/csg.h"

/* How deep the two may reach into each other, at most: 0 or less if they are apart, INFINITY if nothing is
 * known. `b_to_a` is rigid. The search ends as soon as the answer is within `enough`. */
double separation_overlap_bound(const struct tables *tables, const struct csg_node *a,
                                const struct csg_node *b, const struct affine *b_to_a, double enough);

/* How far a daughter is certain to reach out of its mother; 0 or less if that cannot be shown. */
double separation_protrusion_bound(const struct tables *tables, const struct csg_node *daughter,
                                   const struct affine *to_mother, const struct csg_node *mother);
