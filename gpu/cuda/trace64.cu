/* The tracer in double precision: refined pixels, steps, slices and tallies. */
#define TRACE_DOUBLE 1
#include "gpu/cuda/geant4.cuh"
#include "gpu/cuda/refine.cuh"

enum { BLOCK_WARPS = 4, BLOCK_THREADS = BLOCK_WARPS * LANES, RESIDENT_BLOCKS = 3 };

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS)
    image64(const __grid_constant__ struct pass pass, struct tile_range tiles)
{
    uint32_t place = warp_place();
    if (place < tiles.count)
        image_tile(&pass, tiles.first + place, WHOLE_TILE, team_of_one(), no_notes());
}

static __global__ void __launch_bounds__(MAX_TEAM *LANES)
    refine(uint32_t few, const __grid_constant__ struct pass pass, const struct refine_queue *queue)
{
    const struct pass summing = summing_pass(pass);
    for (uint32_t i = blockIdx.x; i < refine_count(queue, few); i += gridDim.x)
        image_tile(&summing, queue->tiles[i].tile, queue->tiles[i].pixels, block_team(), no_notes());
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS)
    tally(const __grid_constant__ struct pass pass, struct tile_range tiles)
{
    uint32_t place = warp_place();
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
    launch_teams(refine, multiprocessors, stream, *pass, queue);
}

void launch_tally(const struct pass *pass, struct tile_range tiles, cudaStream_t stream)
{
    if (pass->overlap == OVERLAP_GEANT4)
        geant4_tally(pass, tiles, stream);
    else
        tally<<<tiles.count / BLOCK_WARPS + 1, BLOCK_THREADS, 0, stream>>>(*pass, tiles);
}
