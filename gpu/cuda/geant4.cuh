/* What the calls of launch.h launch for Geant4's rule. Its kernels are apart from the default rule's, which
 * would otherwise spill more registers. */
#pragma once

#include "gpu/cuda/launch.h"

/* What single precision leaves of a tile, to be corrected. */
struct tile_windows {
    struct windows windows;
    uint32_t queued; /* the tile's place in the refine queue, or NO_INDEX */
};

void geant4_image32(const struct pass *pass, struct tile_range tiles, struct refine_queue *queue,
                    void *scratch, cudaStream_t stream);
void geant4_scattered(const struct pass *pass, struct refine_queue *queue, unsigned multiprocessors,
                      cudaStream_t stream);
/* `noted` has an entry for each tile of the range. */
void geant4_correct(const struct pass *pass, struct tile_range tiles, struct tile_windows *noted,
                    struct refine_queue *queue, cudaStream_t stream);
void geant4_refine(const struct pass *pass, const struct refine_queue *queue, unsigned multiprocessors,
                   cudaStream_t stream);
void geant4_image64(const struct pass *pass, struct tile_range tiles, cudaStream_t stream);
void geant4_tally(const struct pass *pass, struct tile_range tiles, cudaStream_t stream);
