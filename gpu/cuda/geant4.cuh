/* The kernels for Geant4's rule. They are apart from the default rule's, which would otherwise spill more
 * registers. Each step has its own, since two walks in one kernel overflow the instruction cache. */
#pragma once

#include "gpu/cuda/grid.cuh"

/* What one step leaves of a tile to the next. */
struct tile_windows {
    uint32_t pixels; /* a bit for each that has windows */
    struct windows rays[TILE_PIXELS];
};

/* The tiles of a launch, whose sums are corrected where they stand. */
struct noted_tiles {
    struct tile_range range;
    struct tile_windows *items; /* for each; NULL if the pass is not correctable */
};

TRACE void windows_copy(struct windows *to, const struct windows *from)
{
    to->found = from->found;
    to->noise = from->noise;
    to->count = from->count;
    ROLLED
    for (uint32_t i = 0; i < from->count; i++)
        to->items[i] = from->items[i];
}

/* Stores the windows of those of a tile's `pixels` that have any. */
TRACE void windows_store(struct tile_windows *tile, uint32_t pixels, const struct windows *own)
{
    uint32_t lane = threadIdx.x % LANES;
    mask has_some = lanes_of_bits(pixels) && own->count;
    if (has_some)
        windows_copy(&tile->rays[lane], own);
    pixels = lane_bits(has_some);
    if (pixels && !lane)
        atomicOr(&tile->pixels, pixels);
}

/* The steps, in order. The first two trace the default rule's sums, and note their windows. */
void geant4_image32(const struct pass *pass, struct noted_tiles tiles, struct refine_queue *queue,
                    unsigned multiprocessors, cudaStream_t stream);
void geant4_refine(const struct pass *pass, struct noted_tiles tiles, const struct refine_queue *queue,
                   unsigned multiprocessors, cudaStream_t stream);
/* Queues the pixels that are then in doubt. */
void geant4_correct(const struct pass *pass, struct noted_tiles tiles, struct refine_queue *queue,
                    cudaStream_t stream);
/* All the steps in double precision, for the pixels of a queue. */
void geant4_finish(const struct pass *pass, const struct refine_queue *queue, unsigned multiprocessors,
                   cudaStream_t stream);

void geant4_image64(const struct pass *pass, struct tile_range tiles, cudaStream_t stream);
void geant4_tally(const struct pass *pass, struct tile_range tiles, cudaStream_t stream);
