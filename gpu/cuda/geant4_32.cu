/* Geant4's rule in single precision: the order-free walk, which notes the windows. */
#define TRACE_DOUBLE 0
#include "gpu/cuda/geant4.cuh"
#include "gpu/cuda/trace32.cuh"

TRACE void trace_and_note(const struct pass &pass, struct tile_range tiles, struct refine_queue *queue,
                          struct tile_windows *noted)
{
    struct windows *windows = warp_windows();
    uint32_t queued = trace_and_list(pass, tiles, queue, windows), place = warp_place(BLOCK_WARPS);
    if (place >= tiles.count)
        return;
    lanes_sync();
    uint32_t lane = threadIdx.x % LANES;
    static_assert(MAX_WINDOWS <= LANES, "each lane copies one");
    if (lane < windows->count)
        noted[place].windows.items[lane] = windows->items[lane];
    if (lane == 0) {
        noted[place].windows.count = windows->count;
        noted[place].windows.rounding = windows->rounding;
        noted[place].queued = queued;
    }
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    image32_geant4(const __grid_constant__ struct pass pass, struct tile_range tiles,
                   struct refine_queue *queue, struct tile_windows *noted)
{
    trace_and_note(pass, tiles, queue, noted);
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    plain32_geant4(const __grid_constant__ struct pass pass, struct tile_range tiles,
                   struct refine_queue *queue, struct tile_windows *noted)
{
    trace_and_note(plain_pass(pass), tiles, queue, noted);
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    scattered32_geant4(const __grid_constant__ struct pass pass, struct refine_queue *queue)
{
    trace_scattered(&pass, queue, warp_windows());
}

void geant4_image32(const struct pass *pass, struct tile_range tiles, struct refine_queue *queue,
                    void *scratch, cudaStream_t stream)
{
    const uint32_t most = LAUNCH_SCRATCH_BYTES / sizeof(struct tile_windows);
    struct tile_windows *noted = (struct tile_windows *)scratch;
    do {
        struct tile_range some = {tiles.first, tiles.count < most ? tiles.count : most};
        unsigned blocks = some.count / BLOCK_WARPS + 1;
        if (pass_is_plain(pass))
            plain32_geant4<<<blocks, BLOCK_THREADS, 0, stream>>>(*pass, some, queue, noted);
        else
            image32_geant4<<<blocks, BLOCK_THREADS, 0, stream>>>(*pass, some, queue, noted);
        if (pass_is_correctable(pass))
            geant4_correct(pass, some, noted, queue, stream);
        tiles.first += some.count;
        tiles.count -= some.count;
    } while (tiles.count);
}

void geant4_scattered(const struct pass *pass, struct refine_queue *queue, unsigned multiprocessors,
                      cudaStream_t stream)
{
    scattered32_geant4<<<RESIDENT_WARPS * multiprocessors, BLOCK_THREADS, 0, stream>>>(*pass, queue);
}
