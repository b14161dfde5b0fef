/* The bodies of the single-precision kernels, for both overlap rules. */
#pragma once

#include "gpu/cuda/grid.cuh"

/* More resident warps would spill registers, and fewer would hide less of the wait for memory. */
enum { BLOCK_WARPS = 4, BLOCK_THREADS = BLOCK_WARPS * LANES, RESIDENT_WARPS = 20 };

/* The usual picture has no filters and no meshes. Without their code, the walk spills fewer registers. */
static inline bool pass_is_plain(const struct pass *pass)
{
    return !pass->tags && !pass->filtered && !pass->scene.triangles;
}

TRACE struct pass plain_pass(struct pass pass)
{
    pass.tags = NULL;
    pass.filtered = false;
    pass.scene.triangles = NULL;
    __builtin_assume(pass.weights32 != NULL);
    return pass;
}

/* Where each ray meets thousands of straws or fibres of its own, one warp would take as long as all the rest
 * of the picture. Here each of those rays gets a warp, for trace(tile, pixel). */
template <typename Trace> TRACE void trace_scattered(struct refine_queue *queue, Trace trace)
{
    uint32_t rays = queue->counts.scattered * TILE_PIXELS;
    for (uint32_t ray = blockIdx.x * BLOCK_WARPS + warp_in_block(); ray < rays;
         ray += gridDim.x * BLOCK_WARPS) {
        uint32_t i = queue->scattered[ray / TILE_PIXELS], pixel = 1U << ray % TILE_PIXELS;
        if (trace(queue->tiles[i].tile, pixel).needs_double && threadIdx.x % LANES == 0)
            atomicOr(&queue->tiles[i].pixels, pixel);
    }
}
