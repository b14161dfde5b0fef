/* Where a solid lies about its mother's z axis. That tells concentric shells and wedges apart, which boxes
 * cannot. */
#pragma once

#include "gpu/builder/csg.h"

/* Ranges that hold the node: x is the distance from the axis, y that from the origin, and z the azimuth times
 * `arm`, in mm. */
struct bounds polar_bounds(const struct csg_node *node, const struct affine *to_mother, double arm);
/* Whether a map keeps the z axis where it is. */
bool polar_is_coaxial(const struct affine *map);
