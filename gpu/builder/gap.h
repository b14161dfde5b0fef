/* Proves that two solids are apart, where a few planes and cylinders can show it. */
#pragma once

#include "gpu/builder/part.h"

/* How deep the two may reach into each other, at most: 0 or less if they are apart, INFINITY if nothing is
 * known. `b_to_a` is rigid. The search ends as soon as the answer is within `enough`. */
double overlap_bound(const struct tables *tables, const struct part *a, const struct part *b,
                     const struct affine *b_to_a, double enough);

/* How far a daughter is certain to reach out of its mother; 0 or less if that cannot be shown. */
double protrusion_bound(const struct tables *tables, const struct part *daughter,
                        const struct affine *to_mother, const struct part *mother);
