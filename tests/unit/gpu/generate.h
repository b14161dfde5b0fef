/* Seeded random solids and trees. */
#pragma once

#include "tests/unit/gpu/models.h"

/* Of any kind but a Boolean, and within 2 `size` of its origin. */
uint32_t add_random_primitive(struct model *model, struct random *random, double size);
/* Booleans of two to four moved, mirrored and stretched operands, up to `depth` deep. */
uint32_t add_random_boolean(struct model *model, struct random *random, double size, int depth);

/* A world of half side TREE_REACH, four volumes deep, whose daughters overlap and stick out at will. */
#define TREE_REACH 100.0
struct model *random_tree(uint64_t seed);
/* Likewise, of boxes and tubes on a 10 mm grid, so that many of their faces coincide. */
struct model *random_grid_tree(uint64_t seed);
