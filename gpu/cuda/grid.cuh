/* How the warps of a launch share out a range of tiles. */
#pragma once

#include "gpu/cuda/launch.h"
#include "gpu/trace/tile.h"

TRACE uint32_t warp_in_block(void)
{
    return UNIFORM(threadIdx.x / LANES);
}

/* This warp's place in the range, which may be past its end. Blocks start in order and the slowest tiles are
 * mostly in the middle of a picture, so the order runs from there outwards. */
TRACE uint32_t warp_place(void)
{
    uint32_t middle = gridDim.x / 2, step = (blockIdx.x + 1) / 2;
    return (blockIdx.x % 2 ? middle - step : middle + step) * (blockDim.x / LANES) + warp_in_block();
}

TRACE void queue_leftover(struct refine_queue *queue, uint32_t tile, struct tile_result leftover)
{
    if (!(leftover.needs_double || leftover.scattered) || threadIdx.x % LANES)
        return;
    uint32_t i = atomicAdd(&queue->counts.tiles, 1);
    queue->tiles[i].tile = tile;
    queue->tiles[i].pixels = leftover.needs_double;
    if (leftover.scattered)
        queue->scattered[atomicAdd(&queue->counts.scattered, 1)] = i;
}

/* For a kernel that only sums, which is then built without the other measures. */
TRACE struct pass summing_pass(struct pass pass)
{
    if (pass.output.image.measure != MEASURE_TRANSMISSION)
        pass.output.image.measure = MEASURE_SUM;
    return pass;
}
