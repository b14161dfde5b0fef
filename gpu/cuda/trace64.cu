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

/* Few tiles need refining, so the time is that of the slowest, and each gets a whole block. The host does not
 * know how many there are, so it launches blocks of two sizes: the large ones work if there are at most
 * `few`. */
static __global__ void __launch_bounds__(LARGE_TEAM *LANES, 1)
    refine(const __grid_constant__ struct pass pass, const struct refine_queue *queue, uint32_t few)
{
    __builtin_assume(pass.output.image.measure == MEASURE_SUM ||
                     pass.output.image.measure == MEASURE_TRANSMISSION);
    struct team team = {blockDim.x / LANES, warp_in_block()};
    if ((queue->counts.tiles <= few) != (team.size == LARGE_TEAM))
        return;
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
    if (pass->overlap == OVERLAP_GEANT4) {
        geant4_refine(pass, queue, multiprocessors, stream);
        return;
    }
    refine<<<multiprocessors, LARGE_TEAM * LANES, 0, stream>>>(*pass, queue, multiprocessors);
    refine<<<16 * RESIDENT_BLOCKS * multiprocessors, BLOCK_THREADS, 0, stream>>>(*pass, queue,
                                                                                 multiprocessors);
}

void launch_tally(const struct pass *pass, struct tile_range tiles, cudaStream_t stream)
{
    if (pass->overlap == OVERLAP_GEANT4)
        geant4_tally(pass, tiles, stream);
    else
        tally<<<tiles.count / BLOCK_WARPS + 1, BLOCK_THREADS, 0, stream>>>(*pass, tiles);
}
