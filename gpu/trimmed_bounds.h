/* A closer box than scene_bounds() for a solid that is cut out with huge boxes, as converters from FLUKA
 * write half-spaces. */
#pragma once

#include "gpu/scene.h"

/* Holds the part of a volume's solid, after `map`, that lies in `within`. It may be empty. */
struct bounds trimmed_bounds(const struct scene *scene, uint32_t volume, const struct affine *map,
                             struct bounds within);
