/* The tracer in single precision: the kernels that do nearly all the work. */
#define TRACE_DOUBLE 0
#include "gpu/cuda/grid.cuh"

/* More resident warps would spill registers, and fewer would hide less of the wait for memory. */
enum { BLOCK_WARPS = 4, BLOCK_THREADS = BLOCK_WARPS * LANES, RESIDENT_WARPS = 20 };

TRACE void trace_and_list(struct pass pass, struct tile_range tiles, struct refine_queue *queue)
{
    uint32_t place = warp_place(BLOCK_WARPS);
    if (place >= tiles.count)
        return;
    pass.splits = true;
    struct tile_result leftover = image_tile(&pass, tiles.first + place, WHOLE_TILE, team_of_one());
    if ((leftover.needs_double || leftover.scattered) && threadIdx.x % LANES == 0) {
        uint32_t i = atomicAdd(&queue->counts.tiles, 1);
        queue->tiles[i].tile = tiles.first + place;
        queue->tiles[i].pixels = leftover.needs_double;
        if (leftover.scattered)
            queue->scattered[atomicAdd(&queue->counts.scattered, 1)] = i;
    }
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    image32(const __grid_constant__ struct pass pass, struct tile_range tiles, struct refine_queue *queue)
{
    trace_and_list(pass, tiles, queue);
}

/* The usual picture has no filters and no meshes. Without their code, the walk spills fewer registers. */
static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    plain32(const __grid_constant__ struct pass pass, struct tile_range tiles, struct refine_queue *queue)
{
    struct pass plain = pass;
    plain.tags = NULL;
    plain.filtered = false;
    plain.scene.triangles = NULL;
    __builtin_assume(plain.weights32 != NULL);
    trace_and_list(plain, tiles, queue);
}

/* Where each ray meets thousands of straws or fibres of its own, one warp would take as long as all the rest
 * of the picture. Here each of those rays gets a warp. */
static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    scattered32(const __grid_constant__ struct pass pass, struct refine_queue *queue)
{
    uint32_t rays = queue->counts.scattered * TILE_PIXELS;
    for (uint32_t ray = blockIdx.x * BLOCK_WARPS + warp_in_block(); ray < rays;
         ray += gridDim.x * BLOCK_WARPS) {
        uint32_t i = queue->scattered[ray / TILE_PIXELS], pixel = 1U << ray % TILE_PIXELS;
        if (image_tile(&pass, queue->tiles[i].tile, pixel, team_of_one()).needs_double &&
            threadIdx.x % LANES == 0)
            atomicOr(&queue->tiles[i].pixels, pixel);
    }
}

void launch_image32(const struct pass *pass, struct tile_range tiles, struct refine_queue *queue,
                    cudaStream_t stream)
{
    unsigned blocks = tiles.count / BLOCK_WARPS + 1;
    if (pass->tags || pass->filtered || pass->scene.triangles)
        image32<<<blocks, BLOCK_THREADS, 0, stream>>>(*pass, tiles, queue);
    else
        plain32<<<blocks, BLOCK_THREADS, 0, stream>>>(*pass, tiles, queue);
}

void launch_scattered(const struct pass *pass, struct refine_queue *queue, unsigned multiprocessors,
                      cudaStream_t stream)
{
    scattered32<<<RESIDENT_WARPS * multiprocessors, BLOCK_THREADS, 0, stream>>>(*pass, queue);
}
