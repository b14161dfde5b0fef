/* The rasteriser against the walk in double precision, on pictures large enough for its pieces and beams. */
#pragma once

#include "tests/unit/gpu/rig.h"

enum { SIDE = 72, PIXELS = SIDE * SIDE };

/* On every back end, and twice for the same bytes. Returns how many pixels single precision kept, as shown by
 * their last digits. */
size_t compare_methods(const struct rig *rig, struct camera camera, unsigned samples);
/* Likewise for the walk in single precision. */
size_t compare_walks(const struct rig *rig, struct camera camera);
/* With seeded cameras of every kind. */
void compare_all_round(const struct rig *rig, uint64_t seed);
