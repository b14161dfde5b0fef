/* The kernels, for C. Each call queues work on a stream; cudaGetLastError() tells whether it could. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/tone.h"
#include "gpu/trace/pass.h"

enum { MAX_LAUNCH_TILES = 1 << 17 };

struct tile_range {
    uint32_t first, count;
};

/* Device memory that a launch may use until it ends. */
struct scratch {
    void *memory;
    size_t bytes;
};

/* What the first kernel of a launch leaves to the others. Zero the counts before it. */
struct refine_queue {
    struct {
        uint32_t tiles, scattered;
    } counts;
    struct {
        uint32_t tile, pixels; /* those that need double precision */
    } tiles[MAX_LAUNCH_TILES];
    uint32_t scattered[MAX_LAUNCH_TILES]; /* of the tiles above, those still to be traced ray by ray */
};

/* Traces in single precision, and then in double what that leaves in doubt. Only Geant4's rule needs scratch,
 * and takes as many tiles at a time as that has room for. */
C_LINKAGE void launch_image32(const struct pass *pass, struct tile_range tiles, struct refine_queue *queue,
                              struct scratch scratch, unsigned multiprocessors, cudaStream_t stream);
/* The pixels of a queue, in double precision and by the default rule. */
C_LINKAGE void launch_refine(const struct pass *pass, const struct refine_queue *queue,
                             unsigned multiprocessors, cudaStream_t stream);
C_LINKAGE void launch_image64(const struct pass *pass, struct tile_range tiles, cudaStream_t stream);
C_LINKAGE void launch_tally(const struct pass *pass, struct tile_range tiles, cudaStream_t stream);
/* Runs each kernel of the calls above on nothing. */
C_LINKAGE void launch_warm_up(struct refine_queue *queue, cudaStream_t stream);

C_LINKAGE void launch_histogram(const float *values, uint32_t count, struct tone_histogram *histogram,
                                cudaStream_t stream);
/* Pixels are 8 or 16 bits wide, as the curve's top needs. */
C_LINKAGE void launch_tone(const float *values, uint32_t count, struct tone_curve curve, void *quantised,
                           cudaStream_t stream);
