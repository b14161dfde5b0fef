/* The tracer, compiled once for each precision and each set of vector instructions. */
#pragma once

#include "gpu/trace/pass.h"

/* See image_tile() and tally_tile() in gpu/trace/tile.h. */
typedef uint32_t image_kernel(const struct pass *pass, uint32_t tile, uint32_t wanted);
typedef void tally_kernel(const struct pass *pass, uint32_t tile);

image_kernel baseline_image32, baseline_image64, avx2_image32, avx2_image64, avx512_image32, avx512_image64;
tally_kernel baseline_tally, avx2_tally, avx512_tally;
