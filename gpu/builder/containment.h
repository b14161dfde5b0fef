/* Proves that one solid lies inside another, face by face, from the support functions of its hulls. */
#pragma once

#include "gpu/builder/csg.h"

/* True only if `inner` reaches no more than `tolerance` out of `outer`. `to_outer` is rigid. */
bool containment_prove(const struct tables *tables, const struct csg_node *inner,
                       const struct csg_node *outer, const struct affine *to_outer, double tolerance);
