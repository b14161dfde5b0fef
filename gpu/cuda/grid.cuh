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
TRACE uint32_t warp_place(uint32_t block_warps)
{
    uint32_t middle = gridDim.x / 2, step = (blockIdx.x + 1) / 2;
    return (blockIdx.x % 2 ? middle - step : middle + step) * block_warps + warp_in_block();
}

/* Room for this warp's windows, in a block of no more than MAX_TEAM warps. */
TRACE struct windows *warp_windows(void)
{
    __shared__ struct windows windows[MAX_TEAM];
    struct windows *own = &windows[warp_in_block()];
    __builtin_assume(own != NULL);
    return own;
}
