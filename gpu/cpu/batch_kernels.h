/* The batch tracer, compiled once for each precision and each set of vector instructions. */
#pragma once

#include "gpu/batch/work.h"

/* See batch_trace_unit() in gpu/batch/unit.h, and batch_navigate_unit() in gpu/batch/ordered.h. */
typedef void batch_kernel(const struct pass *pass, const struct batch_work *work, uint32_t unit);

batch_kernel kernel_baseline_batch32, kernel_baseline_batch64, kernel_avx2_batch32, kernel_avx2_batch64,
    kernel_avx512_batch32, kernel_avx512_batch64;
batch_kernel kernel_baseline_batch_geant4, kernel_avx2_batch_geant4, kernel_avx512_batch_geant4;
