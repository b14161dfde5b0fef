/* Lines along a solid's edges: a corner or an edge in another solid is too small a mark for random rays. */
#pragma once

#include "gpu/base/random.h"
#include "gpu/model/model.h"

/* Two points of a line just inside an edge. `number` counts through the edges of a simple solid; of one with
 * many, a random one is taken. False for a smooth solid. */
bool edges_line(const struct model *model, uint32_t shape, unsigned number, struct random *random,
                struct vec3 ends[2]);
