/* From a region's sums to its pixels. */
#define TRACE_DOUBLE 0
#include "gpu/cuda/raster_items.cuh"
#include "gpu/raster/resolve.h"

enum { THREADS = RASTER_BLOCK_WARPS * LANES, STRETCHES = 32 };

/* A warp for each row of each of the three arrays. */
static __global__ void __launch_bounds__(THREADS) spread_across(const __grid_constant__ struct region region)
{
    int32_t row = blockIdx.x * RASTER_BLOCK_WARPS + threadIdx.x / LANES;
    if (row >= RAY_WORDS * region.height)
        return;
    uint64_t *corners = region.corners + (size_t)row * region.width, left = 0;
    for (int32_t first = 0; first < region.width; first += LANES) {
        int32_t x = first + own_lane();
        uint64_t sum = left + warp_scan<unsigned long long>(x < region.width ? corners[x] : 0);
        if (x < region.width)
            corners[x] = sum;
        left = __shfl_sync(WHOLE_WARP, sum, LANES - 1);
    }
}

/* A thread for each stretch of a column. */
static __global__ void __launch_bounds__(LANES *STRETCHES)
    spread_down(const __grid_constant__ struct region region)
{
    __shared__ uint64_t totals[STRETCHES][LANES];
    int32_t x = blockIdx.x * LANES + threadIdx.x, rows = (region.height + STRETCHES - 1) / STRETCHES;
    int32_t first = threadIdx.y * rows, end = x < region.width ? min(first + rows, region.height) : 0;
    size_t column = (size_t)blockIdx.y * region.width * region.height + x;
    const uint64_t *__restrict__ corners = region.corners + column;
    uint64_t *__restrict__ sums = region.sums + column;
    uint64_t sum = 0;
    for (int32_t y = first; y < end; y++)
        sum += corners[y * region.width];
    totals[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    sum = 0;
    for (unsigned above = 0; above < threadIdx.y; above++)
        sum += totals[above][threadIdx.x];
    for (int32_t y = first; y < end; y++) {
        sum += corners[y * region.width];
        sums[y * region.width] += sum;
    }
}

static __global__ void __launch_bounds__(THREADS)
    resolve(const __grid_constant__ struct pass pass, const __grid_constant__ struct region region,
            bool drawn, struct refine_queue *queue)
{
    uint32_t number = blockIdx.x * RASTER_BLOCK_WARPS + UNIFORM(threadIdx.x / LANES);
    if (number >= region_tiles(&pass, &region))
        return;
    uint32_t tile = region_tile(&pass, &region, number),
             left = drawn ? resolve_tile(&pass, &region, tile) : WHOLE_TILE;
    if (left && own_lane() == 0) {
        uint32_t i = atomicAdd(&queue->counts.tiles, 1);
        queue->tiles[i].tile = tile;
        queue->tiles[i].pixels = left;
    }
}

void launch_raster_spread(const struct region *region, cudaStream_t stream)
{
    spread_across<<<RAY_WORDS * region->height / RASTER_BLOCK_WARPS + 1, THREADS, 0, stream>>>(*region);
    spread_down<<<dim3(region->width / LANES + 1, RAY_WORDS), dim3(LANES, STRETCHES), 0, stream>>>(*region);
}

void launch_raster_resolve(const struct pass *pass, const struct region *region, bool drawn,
                           struct refine_queue *queue, cudaStream_t stream)
{
    resolve<<<region_tiles(pass, region) / RASTER_BLOCK_WARPS + 1, THREADS, 0, stream>>>(*pass, *region,
                                                                                         drawn, queue);
}
