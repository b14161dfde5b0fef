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

/* Traces this warp's tile. In its first lane, returns the tile's place in the queue, or NO_INDEX. */
TRACE uint32_t trace_and_list(struct pass pass, struct tile_range tiles, struct refine_queue *queue,
                              struct windows *windows)
{
    uint32_t place = warp_place(BLOCK_WARPS);
    if (place >= tiles.count)
        return NO_INDEX;
    pass.splits = true;
    struct tile_result leftover = image_tile(&pass, tiles.first + place, WHOLE_TILE, team_of_one(), windows);
    if (windows && leftover.scattered)
        windows_clear(windows);
    if (!(leftover.needs_double || leftover.scattered) || threadIdx.x % LANES)
        return NO_INDEX;
    uint32_t i = atomicAdd(&queue->counts.tiles, 1);
    queue->tiles[i].tile = tiles.first + place;
    queue->tiles[i].pixels = leftover.needs_double;
    if (leftover.scattered)
        queue->scattered[atomicAdd(&queue->counts.scattered, 1)] = i;
    return i;
}

/* Where each ray meets thousands of straws or fibres of its own, one warp would take as long as all the rest
 * of the picture. Here each of those rays gets a warp. */
TRACE void trace_scattered(const struct pass *pass, struct refine_queue *queue, struct windows *windows)
{
    uint32_t rays = queue->counts.scattered * TILE_PIXELS;
    for (uint32_t ray = blockIdx.x * BLOCK_WARPS + warp_in_block(); ray < rays;
         ray += gridDim.x * BLOCK_WARPS) {
        uint32_t i = queue->scattered[ray / TILE_PIXELS], pixel = 1U << ray % TILE_PIXELS;
        if (image_tile(pass, queue->tiles[i].tile, pixel, team_of_one(), windows).needs_double &&
            threadIdx.x % LANES == 0)
            atomicOr(&queue->tiles[i].pixels, pixel);
    }
}
