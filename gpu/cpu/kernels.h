/* The tracer, compiled once for each precision and each set of vector instructions. */
#pragma once

#include "gpu/trace/pass.h"

/* See image_tile() and tally_tile() in gpu/trace/tile.h. A correction traces the doubtful pixels again, and
 * then corrects all over their windows. */
typedef uint32_t image_kernel(const struct pass *pass, uint32_t tile, uint32_t wanted);
typedef uint32_t correct_kernel(const struct pass *pass, uint32_t tile, uint32_t doubtful,
                                struct windows windows[TILE_PIXELS]);
typedef void tally_kernel(const struct pass *pass, uint32_t tile);

image_kernel kernel_baseline_image32, kernel_baseline_image64, kernel_avx2_image32, kernel_avx2_image64,
    kernel_avx512_image32, kernel_avx512_image64;
tally_kernel kernel_baseline_tally, kernel_avx2_tally, kernel_avx512_tally;
