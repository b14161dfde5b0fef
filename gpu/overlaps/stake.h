/* The mass at stake in one overlap, in kg, contents included. For siblings it is the integral, over the space
 * that they share, of the difference between their densities. For a protrusion it is the mass outside. */
#pragma once

#include "gpu/job.h"
#include "gpu/overlaps/depth.h"
#include "gpu/overlaps/matter.h"

/* Each of the pair's volumes that has daughters must be ready in `matter`, but for the mother of a
 * protrusion. What the selection hides or gives no weight counts as empty. */
double stake_estimate(struct pair *pair, const struct penetration *deepest, const struct matter *matter,
                      const struct selection *selection, unsigned samples, uint64_t seed);
