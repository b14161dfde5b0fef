/* The tracer in double precision: pixels left in doubt, steps, slices and tallies. */
#define TRACE_DOUBLE 1
#include "gpu/cuda/grid.cuh"

static __global__ void __launch_bounds__(BLOCK_THREADS)
    image64(const __grid_constant__ struct pass pass, struct tile_range tiles, const uint32_t *doubts)
{
    uint32_t place = warp_place();
    if (place < tiles.count)
        image_tile(&pass, tiles.first + place, doubts ? doubts[place] : WHOLE_TILE);
}

static __global__ void __launch_bounds__(BLOCK_THREADS)
    tally(const __grid_constant__ struct pass pass, struct tile_range tiles)
{
    uint32_t place = warp_place();
    if (place < tiles.count)
        tally_tile(&pass, tiles.first + place);
}

void launch_image64(const struct pass *pass, struct tile_range tiles, const uint32_t *doubts,
                    cudaStream_t stream)
{
    image64<<<blocks_for(tiles), BLOCK_THREADS, 0, stream>>>(*pass, tiles, doubts);
}

void launch_tally(const struct pass *pass, struct tile_range tiles, cudaStream_t stream)
{
    tally<<<blocks_for(tiles), BLOCK_THREADS, 0, stream>>>(*pass, tiles);
}
