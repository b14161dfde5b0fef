/* Geant4's rule: corrects the default rule's sums over their windows, in double precision. */
#define TRACE_DOUBLE 1
#include "gpu/cuda/geant4.cuh"
#include "gpu/cuda/refine.cuh"

/* Tiles differ widely in their windows, and a small block holds few others up. With as many resident warps as
 * the order-free walk, the navigator would spill registers. */
enum { BLOCK_WARPS = 2, BLOCK_THREADS = BLOCK_WARPS * LANES, NAVIGATING_WARPS = 8, RETRACTING_WARPS = 12 };

/* What pass_is_correctable() tells the host, for the compiler. */
TRACE struct pass correctable_pass(struct pass pass)
{
    pass.output.kind = OUTPUT_IMAGE;
    pass.output.image.measure = MEASURE_SUM;
    pass.source.samples = 1;
    return pass;
}

/* The members of a team each note their own windows, and add them to the tile's in turn. */
static __global__ void __launch_bounds__(MAX_TEAM *LANES)
    refine_geant4(uint32_t few, const __grid_constant__ struct pass pass, struct noted_tiles tiles,
                  const struct refine_queue *queue)
{
    const struct pass correctable = correctable_pass(pass);
    const struct team team = block_team();
    for (uint32_t i = blockIdx.x; i < refine_count(queue, few); i += gridDim.x) {
        struct windows own;
        struct window_notes notes = {&own, true};
        uint32_t pixels = queue->tiles[i].pixels;
        image_tile(&correctable, queue->tiles[i].tile, pixels, team, notes);
        struct tile_windows *tile = &tiles.items[queue->tiles[i].tile - tiles.range.first];
        struct windows *all = &tile->rays[threadIdx.x % LANES];
        mask wanted = lanes_of_bits(pixels);
        ROLLED
        for (uint32_t rank = 0; rank < team.size; rank++) {
            if (wanted && !team.rank && !rank)
                windows_copy(all, &own);
            ROLLED
            for (uint32_t k = 0; wanted && rank && rank == team.rank && k < own.count; k++)
                windows_insert(all, own.items[k]);
            __syncthreads();
        }
        pixels = lane_bits(wanted && all->count);
        if (!threadIdx.x)
            tile->pixels |= pixels;
    }
}

/* Returns the pixels that have windows, of this warp's tile if it has one. */
TRACE uint32_t windows_load(struct noted_tiles tiles, uint32_t place, struct windows *own)
{
    uint32_t pixels = place < tiles.range.count ? UNIFORM(tiles.items[place].pixels) : 0;
    own->count = 0;
    if (lanes_of_bits(pixels))
        windows_copy(own, &tiles.items[place].rays[threadIdx.x % LANES]);
    return pixels;
}

static __global__ void __launch_bounds__(BLOCK_THREADS, NAVIGATING_WARPS / BLOCK_WARPS)
    navigate(const __grid_constant__ struct pass pass, struct noted_tiles tiles)
{
    const struct pass correctable = correctable_pass(pass);
    struct windows own;
    uint32_t place = warp_place(), pixels = windows_load(tiles, place, &own);
    if (!pixels)
        return;
    navigate_tile(&correctable, tiles.range.first + place, pixels, &own);
    if (lanes_of_bits(pixels))
        windows_copy(&tiles.items[place].rays[threadIdx.x % LANES], &own);
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RETRACTING_WARPS / BLOCK_WARPS)
    retract(const __grid_constant__ struct pass pass, struct noted_tiles tiles, struct refine_queue *queue)
{
    const struct pass correctable = correctable_pass(pass);
    struct windows own;
    uint32_t place = warp_place(), pixels = windows_load(tiles, place, &own);
    if (!pixels)
        return;
    struct tile_result leftover = {retract_tile(&correctable, tiles.range.first + place, pixels, &own),
                                   false};
    queue_leftover(queue, tiles.range.first + place, leftover);
}

void geant4_refine(const struct pass *pass, struct noted_tiles tiles, const struct refine_queue *queue,
                   unsigned multiprocessors, cudaStream_t stream)
{
    launch_teams(refine_geant4, multiprocessors, stream, *pass, tiles, queue);
}

void geant4_correct(const struct pass *pass, struct noted_tiles tiles, struct refine_queue *queue,
                    cudaStream_t stream)
{
    unsigned blocks = tiles.range.count / BLOCK_WARPS + 1;
    navigate<<<blocks, BLOCK_THREADS, 0, stream>>>(*pass, tiles);
    retract<<<blocks, BLOCK_THREADS, 0, stream>>>(*pass, tiles, queue);
}
