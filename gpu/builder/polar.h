/* Where a solid lies about an axis. That tells concentric shells and wedges apart, which boxes cannot. */
#pragma once

#include "gpu/builder/csg.h"

/* Ranges that hold the node: x is the distance from the axis, y that from the origin, and z the azimuth times
 * `arm`, in mm. */
struct bounds polar_bounds(const struct csg_node *node, const struct affine *to_mother, double arm);
/* A daughter's map into another frame in its mother, and whether it has that frame's z axis. */
struct affine polar_seen_from(const struct affine *frame, const struct affine *to_mother);
bool polar_shares_axis(const struct affine *frame, const struct affine *to_mother);
