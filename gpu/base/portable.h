/* What lets one header be both C11 and CUDA C++. */
#pragma once

#ifdef __CUDACC__
#define HOST_DEVICE static inline __host__ __device__
#define C_LINKAGE extern "C"
#else
#define HOST_DEVICE static inline
#define C_LINKAGE
#endif
