/* The tracer in single precision: the kernel that does nearly all the work. */
#define TRACE_DOUBLE 0
#include "gpu/cuda/grid.cuh"

#ifndef RESIDENT_WARPS
#define RESIDENT_WARPS 24
#endif

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    image32(const __grid_constant__ struct pass pass, struct tile_range tiles, uint32_t *doubts)
{
    uint32_t place = warp_place();
    if (place < tiles.count)
        doubts[place] = image_tile(&pass, tiles.first + place, WHOLE_TILE);
}

void launch_image32(const struct pass *pass, struct tile_range tiles, uint32_t *doubts, cudaStream_t stream)
{
    image32<<<blocks_for(tiles), BLOCK_THREADS, 0, stream>>>(*pass, tiles, doubts);
}
