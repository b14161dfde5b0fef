/* A BVH over boxes, by the binned surface area heuristic, in depth-first order. */
#pragma once

#include <stdint.h>

#include "gpu/base/affine.h"
#include "gpu/base/memory.h"

struct bvh_build_node {
    struct bounds box;
    uint32_t skip;         /* the node after all that this one holds */
    uint32_t first, count; /* a leaf's part of `order`; count is 0 in other nodes */
};

/* A node that most rays into its parent would meet as well is left out, the root included. */
struct bvh {
    ARRAY(struct bvh_build_node) nodes;
    uint32_t *order; /* indices of the boxes */
};

/* Empty boxes are left out. False when out of memory; free the result either way. */
bool bvh_build(struct bvh *bvh, const struct bounds *boxes, size_t count, unsigned leaf_size);
void bvh_free(struct bvh *bvh);
