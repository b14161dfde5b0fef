/* The tracer in single precision: the kernel that does nearly all the work. */
#define TRACE_DOUBLE 0
#include "gpu/cuda/grid.cuh"

/* More resident warps would spill registers, and fewer would hide less of the wait for memory. */
enum { BLOCK_WARPS = 4, BLOCK_THREADS = BLOCK_WARPS * LANES, RESIDENT_WARPS = 20 };

TRACE void trace_and_list(const struct pass *pass, struct tile_range tiles, struct doubts *doubts)
{
    uint32_t place = warp_place(BLOCK_WARPS);
    if (place >= tiles.count)
        return;
    uint32_t pixels = image_tile(pass, tiles.first + place, WHOLE_TILE, team_of_one());
    if (pixels && threadIdx.x % LANES == 0) {
        uint32_t i = atomicAdd(&doubts->count, 1);
        doubts->tiles[i].tile = tiles.first + place;
        doubts->tiles[i].pixels = pixels;
    }
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    image32(const __grid_constant__ struct pass pass, struct tile_range tiles, struct doubts *doubts)
{
    trace_and_list(&pass, tiles, doubts);
}

/* The usual picture has no filters and no meshes. Without their code, the walk spills fewer registers. */
static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_WARPS / BLOCK_WARPS)
    plain32(const __grid_constant__ struct pass pass, struct tile_range tiles, struct doubts *doubts)
{
    struct pass plain = pass;
    plain.tags = NULL;
    plain.filtered = false;
    plain.scene.triangles = NULL;
    __builtin_assume(plain.weights32 != NULL);
    trace_and_list(&plain, tiles, doubts);
}

void launch_image32(const struct pass *pass, struct tile_range tiles, struct doubts *doubts,
                    cudaStream_t stream)
{
    unsigned blocks = tiles.count / BLOCK_WARPS + 1;
    if (pass->tags || pass->filtered || pass->scene.triangles)
        image32<<<blocks, BLOCK_THREADS, 0, stream>>>(*pass, tiles, doubts);
    else
        plain32<<<blocks, BLOCK_THREADS, 0, stream>>>(*pass, tiles, doubts);
}
