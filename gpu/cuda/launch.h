/* The kernels, for C. Each call queues work on a stream; cudaGetLastError() tells whether it could. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/tone.h"
#include "gpu/trace/pass.h"

struct tile_range {
    uint32_t first, count;
};

/* Writes doubts[i]: the pixels of tile first + i that are left for launch_image64(). */
C_LINKAGE void launch_image32(const struct pass *pass, struct tile_range tiles, uint32_t *doubts,
                              cudaStream_t stream);
/* Traces the pixels in `doubts`, or all if that is NULL. */
C_LINKAGE void launch_image64(const struct pass *pass, struct tile_range tiles, const uint32_t *doubts,
                              cudaStream_t stream);
C_LINKAGE void launch_tally(const struct pass *pass, struct tile_range tiles, cudaStream_t stream);

C_LINKAGE void launch_census(const float *values, uint32_t count, struct census *census, cudaStream_t stream);
/* Levels are 8 or 16 bits wide, as the curve's top needs. */
C_LINKAGE void launch_tone(const float *values, uint32_t count, struct tone_curve curve, void *levels,
                           cudaStream_t stream);
