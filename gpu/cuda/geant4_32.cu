/* Geant4's rule in single precision: the order-free walk, which notes the windows. */
#define TRACE_DOUBLE 0
#include "gpu/cuda/geant4.cuh"
#include "gpu/cuda/trace32.cuh"

enum { NOTING_WARPS = 16 }; /* resident; the notes take registers */

TRACE struct tile_result trace_and_note(const struct pass *pass, struct noted_tiles tiles, uint32_t tile,
                                        uint32_t pixels)
{
    struct windows own;
    struct window_notes notes = {&own, tiles.items != NULL};
    struct tile_result leftover = image_tile(pass, tile, pixels, team_of_one(), notes);
    if (notes.defers && !leftover.scattered)
        windows_store(&tiles.items[tile - tiles.range.first], pixels & ~leftover.needs_double, &own);
    return leftover;
}

TRACE void trace_place(struct pass pass, struct noted_tiles tiles, struct refine_queue *queue)
{
    uint32_t place = warp_place(), tile = tiles.range.first + place;
    if (place >= tiles.range.count)
        return;
    if (tiles.items && threadIdx.x % LANES == 0)
        tiles.items[place].pixels = 0;
    pass.splits = true;
    queue_leftover(queue, tile, trace_and_note(&pass, tiles, tile, WHOLE_TILE));
}

static __global__ void __launch_bounds__(BLOCK_THREADS, NOTING_WARPS / BLOCK_WARPS)
    image32_geant4(const __grid_constant__ struct pass pass, struct noted_tiles tiles,
                   struct refine_queue *queue)
{
    trace_place(pass, tiles, queue);
}

static __global__ void __launch_bounds__(BLOCK_THREADS, NOTING_WARPS / BLOCK_WARPS)
    plain32_geant4(const __grid_constant__ struct pass pass, struct noted_tiles tiles,
                   struct refine_queue *queue)
{
    trace_place(plain_pass(pass), tiles, queue);
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    scattered32_geant4(const __grid_constant__ struct pass pass, struct noted_tiles tiles,
                       struct refine_queue *queue)
{
    trace_scattered(queue,
                    [&](uint32_t tile, uint32_t pixel) { return trace_and_note(&pass, tiles, tile, pixel); });
}

void geant4_image32(const struct pass *pass, struct noted_tiles tiles, struct refine_queue *queue,
                    unsigned multiprocessors, cudaStream_t stream)
{
    unsigned blocks = tiles.range.count / BLOCK_WARPS + 1;
    if (pass_is_plain(pass))
        plain32_geant4<<<blocks, BLOCK_THREADS, 0, stream>>>(*pass, tiles, queue);
    else
        image32_geant4<<<blocks, BLOCK_THREADS, 0, stream>>>(*pass, tiles, queue);
    scattered32_geant4<<<RESIDENT_WARPS * multiprocessors, BLOCK_THREADS, 0, stream>>>(*pass, tiles, queue);
}
