/* The batch kernels, for C. Each call queues work on a stream; cudaGetLastError() tells whether it could. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/batch/work.h"

C_LINKAGE void launch_batch32(const struct pass *pass, const struct batch_work *work, cudaStream_t stream);
C_LINKAGE void launch_batch64(const struct pass *pass, const struct batch_work *work, cudaStream_t stream);
C_LINKAGE void launch_batch_geant4(const struct pass *pass, const struct batch_work *work,
                                   cudaStream_t stream);

/* Runs each on nothing, which loads it and reserves its threads' stacks. */
C_LINKAGE void batch_warm_up(cudaStream_t stream);
