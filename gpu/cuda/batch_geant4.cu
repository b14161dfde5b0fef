/* The batch tracer by Geant4's rule. */
#define TRACE_DOUBLE 1
#include "gpu/batch/ordered.h"
#include "gpu/cuda/batch_launch.h"

enum { BLOCK_WARPS = 4, BLOCK_THREADS = BLOCK_WARPS * LANES, RESIDENT_BLOCKS = 3 };

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS)
    batch_geant4(const __grid_constant__ struct pass pass, const __grid_constant__ struct batch_work work)
{
    uint32_t unit = blockIdx.x * BLOCK_WARPS + UNIFORM(threadIdx.x / LANES);
    if (unit < work.units)
        batch_navigate_unit(&pass, &work, unit);
}

void launch_batch_geant4(const struct pass *pass, const struct batch_work *work, cudaStream_t stream)
{
    batch_geant4<<<work->units / BLOCK_WARPS + 1, BLOCK_THREADS, 0, stream>>>(*pass, *work);
}
