/* Geant4's rule wholly in double precision: the pixels that single precision cannot serve, steps, slices and
 * tallies. */
#define TRACE_DOUBLE 1
#include "gpu/cuda/geant4.cuh"

enum { BLOCK_WARPS = 4, BLOCK_THREADS = BLOCK_WARPS * LANES, RESIDENT_BLOCKS = 3 };

/* Of the tiles of a queue, or without one, of the range. */
static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS)
    image64_geant4(const __grid_constant__ struct pass pass, struct tile_range tiles,
                   const struct refine_queue *queue)
{
    __builtin_assume(pass.output.kind == OUTPUT_IMAGE);
    struct windows own;
    struct window_notes notes = {&own, false};
    uint32_t count = queue ? queue->counts.tiles : tiles.count;
    for (uint32_t i = queue ? blockIdx.x * BLOCK_WARPS + warp_in_block() : warp_place(); i < count;
         i += gridDim.x * BLOCK_WARPS)
        image_tile(&pass, queue ? queue->tiles[i].tile : tiles.first + i,
                   queue ? queue->tiles[i].pixels : WHOLE_TILE, team_of_one(), notes);
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS)
    tally_geant4(const __grid_constant__ struct pass pass, struct tile_range tiles)
{
    __builtin_assume(pass.output.kind == OUTPUT_TALLY);
    uint32_t place = warp_place();
    struct windows own;
    if (place < tiles.count)
        tally_tile(&pass, tiles.first + place, &own);
}

void geant4_image64(const struct pass *pass, struct tile_range tiles, cudaStream_t stream)
{
    image64_geant4<<<tiles.count / BLOCK_WARPS + 1, BLOCK_THREADS, 0, stream>>>(*pass, tiles, NULL);
}

void geant4_finish(const struct pass *pass, const struct refine_queue *queue, unsigned multiprocessors,
                   cudaStream_t stream)
{
    struct tile_range none = {0, 0};
    image64_geant4<<<16 * RESIDENT_BLOCKS * multiprocessors, BLOCK_THREADS, 0, stream>>>(*pass, none, queue);
}

void geant4_tally(const struct pass *pass, struct tile_range tiles, cudaStream_t stream)
{
    tally_geant4<<<tiles.count / BLOCK_WARPS + 1, BLOCK_THREADS, 0, stream>>>(*pass, tiles);
}
