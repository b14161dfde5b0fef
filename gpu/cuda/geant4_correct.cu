/* Geant4's rule: corrects single-precision sums over their windows, in double precision. */
#define TRACE_DOUBLE 1
#include "gpu/cuda/geant4.cuh"
#include "gpu/cuda/grid.cuh"

/* Tiles differ widely in their windows, and a block of one warp holds no others up. */
enum { RESIDENT_WARPS = 12 };

static __global__ void __launch_bounds__(LANES, RESIDENT_WARPS)
    correct(const __grid_constant__ struct pass pass, struct tile_range tiles, struct tile_windows *noted,
            struct refine_queue *queue)
{
    __builtin_assume(pass.output.kind == OUTPUT_IMAGE);
    uint32_t place = warp_place(1);
    if (place >= tiles.count || !UNIFORM(noted[place].windows.count))
        return;
    uint32_t i = UNIFORM(noted[place].queued), queued = i == NO_INDEX ? 0 : UNIFORM(queue->tiles[i].pixels);
    uint32_t needs_double = correct_tile(&pass, tiles.first + place, ~queued, &noted[place].windows);
    if (!needs_double || threadIdx.x)
        return;
    if (i == NO_INDEX)
        i = atomicAdd(&queue->counts.tiles, 1);
    queue->tiles[i].tile = tiles.first + place;
    queue->tiles[i].pixels = queued | needs_double;
}

void geant4_correct(const struct pass *pass, struct tile_range tiles, struct tile_windows *noted,
                    struct refine_queue *queue, cudaStream_t stream)
{
    correct<<<tiles.count + 1, LANES, 0, stream>>>(*pass, tiles, noted, queue);
}
