/* The CPU back end's state, shared by its files. */
#pragma once

#include "gpu/backend.h"
#include "gpu/cpu/pool.h"

/* Each file named *kernels.c is compiled once for each of these, in both precisions. */
enum vector_set { VECTORS_BASELINE, VECTORS_AVX2, VECTORS_AVX512 };

/* The initialiser of a table, by enum vector_set, of a kernel that was defined as KERNEL(name). */
#ifdef __x86_64__
#define KERNEL_TABLE(name)                                                                                   \
    {                                                                                                        \
        kernel_baseline_##name, kernel_avx2_##name, kernel_avx512_##name                                     \
    }
#else
#define KERNEL_TABLE(name)                                                                                   \
    {                                                                                                        \
        kernel_baseline_##name                                                                               \
    }
#endif

struct cpu {
    struct engine engine;
    struct pool *pool;
    enum vector_set vectors;
    char name[64];
};
