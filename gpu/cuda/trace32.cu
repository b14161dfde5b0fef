/* The tracer in single precision: the kernel that does nearly all the work. */
#define TRACE_DOUBLE 0
#include "gpu/cuda/grid.cuh"

/* More resident warps would spill registers, and fewer would hide less of the wait for memory. */
enum { BLOCK_WARPS = 2, BLOCK_THREADS = BLOCK_WARPS * LANES, RESIDENT_WARPS = 20 };

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    image32(const __grid_constant__ struct pass pass, struct tile_range tiles, struct doubts *doubts)
{
    uint32_t place = warp_place(BLOCK_WARPS);
    if (place >= tiles.count)
        return;
    uint32_t pixels = image_tile(&pass, tiles.first + place, WHOLE_TILE, team_of_one());
    if (pixels && threadIdx.x % LANES == 0) {
        uint32_t i = atomicAdd(&doubts->count, 1);
        doubts->tiles[i].tile = tiles.first + place;
        doubts->tiles[i].pixels = pixels;
    }
}

void launch_image32(const struct pass *pass, struct tile_range tiles, struct doubts *doubts,
                    cudaStream_t stream)
{
    image32<<<tiles.count / BLOCK_WARPS + 1, BLOCK_THREADS, 0, stream>>>(*pass, tiles, doubts);
}
