/* How the warps of a launch share out a range of tiles. */
#pragma once

#include "gpu/cuda/launch.h"
#include "gpu/trace/tile.h"

#ifndef BLOCK_WARPS
#define BLOCK_WARPS 2
#endif
enum { BLOCK_THREADS = BLOCK_WARPS * LANES };

static unsigned blocks_for(struct tile_range tiles)
{
    return tiles.count / BLOCK_WARPS + 1;
}

/* This warp's place in the range, which may be past its end. Blocks start in order and the slowest tiles are
 * mostly in the middle of a picture, so the order runs from there outwards. */
TRACE uint32_t warp_place(void)
{
    uint32_t middle = gridDim.x / 2, step = (blockIdx.x + 1) / 2;
#ifdef PLAIN_ORDER
    return blockIdx.x * BLOCK_WARPS + UNIFORM(threadIdx.x / LANES);
#endif
    return (blockIdx.x % 2 ? middle - step : middle + step) * BLOCK_WARPS + UNIFORM(threadIdx.x / LANES);
}
