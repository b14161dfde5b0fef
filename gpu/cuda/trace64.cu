/* The tracer in double precision: refined pixels, steps, slices and tallies. */
#define TRACE_DOUBLE 1
#include "gpu/cuda/geant4.cuh"
#include "gpu/cuda/grid.cuh"

enum { BLOCK_WARPS = MAX_TEAM, BLOCK_THREADS = BLOCK_WARPS * LANES, RESIDENT_BLOCKS = 3 };

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS)
    image64(const __grid_constant__ struct pass pass, struct tile_range tiles)
{
    uint32_t place = warp_place(BLOCK_WARPS);
    if (place < tiles.count)
        image_tile(&pass, tiles.first + place, WHOLE_TILE, team_of_one(), NULL);
}

/* Few tiles need refining, so the time is that of the slowest, and each gets a whole block. */
static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS)
    refine(const __grid_constant__ struct pass pass, const struct refine_queue *queue)
{
    __builtin_assume(pass.output.image.measure == MEASURE_SUM ||
                     pass.output.image.measure == MEASURE_TRANSMISSION);
    struct team team = {BLOCK_WARPS, warp_in_block()};
    for (uint32_t i = blockIdx.x; i < queue->counts.tiles; i += gridDim.x)
        image_tile(&pass, queue->tiles[i].tile, queue->tiles[i].pixels, team, NULL);
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS)
    tally(const __grid_constant__ struct pass pass, struct tile_range tiles)
{
    uint32_t place = warp_place(BLOCK_WARPS);
    if (place < tiles.count)
        tally_tile(&pass, tiles.first + place, NULL);
}

void launch_image64(const struct pass *pass, struct tile_range tiles, cudaStream_t stream)
{
    if (pass->overlap == OVERLAP_GEANT4)
        geant4_image64(pass, tiles, stream);
    else
        image64<<<tiles.count / BLOCK_WARPS + 1, BLOCK_THREADS, 0, stream>>>(*pass, tiles);
}

void launch_refine(const struct pass *pass, const struct refine_queue *queue, unsigned multiprocessors,
                   cudaStream_t stream)
{
    if (pass->overlap == OVERLAP_GEANT4)
        geant4_refine(pass, queue, multiprocessors, stream);
    else
        refine<<<4 * RESIDENT_BLOCKS * multiprocessors, BLOCK_THREADS, 0, stream>>>(*pass, queue);
}

void launch_tally(const struct pass *pass, struct tile_range tiles, cudaStream_t stream)
{
    if (pass->overlap == OVERLAP_GEANT4)
        geant4_tally(pass, tiles, stream);
    else
        tally<<<tiles.count / BLOCK_WARPS + 1, BLOCK_THREADS, 0, stream>>>(*pass, tiles);
}
