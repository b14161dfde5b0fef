/* An image's range and its levels, found where its values are. */
#include "gpu/cuda/launch.h"

enum { THREADS = 256, CENSUS_VALUES_PER_THREAD = 16 };

static __global__ void take_census(const float *values, uint32_t count, struct census *census)
{
    __shared__ struct census own;
    for (uint32_t bin = threadIdx.x; bin < CENSUS_BINS; bin += THREADS)
        own.bins[bin] = 0;
    if (threadIdx.x == 0)
        own.most = own.least_inverted = 0;
    __syncthreads();
    uint32_t most = 0, least_inverted = 0;
    for (uint32_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS) {
        uint32_t bits = magnitude_bits(values[i]);
        atomicAdd(&own.bins[bits >> CENSUS_SHIFT], 1);
        most = max(most, bits);
        least_inverted = max(least_inverted, ~bits);
    }
    atomicMax(&own.most, most);
    atomicMax(&own.least_inverted, least_inverted);
    __syncthreads();
    for (uint32_t bin = threadIdx.x; bin < CENSUS_BINS; bin += THREADS)
        if (own.bins[bin])
            atomicAdd(&census->bins[bin], own.bins[bin]);
    if (threadIdx.x == 0) {
        atomicMax(&census->most, own.most);
        atomicMax(&census->least_inverted, own.least_inverted);
    }
}

static __global__ void find_levels(const float *values, uint32_t count, struct tone_curve curve, void *levels)
{
    uint32_t i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= count)
        return;
    if (curve.top > UINT8_MAX)
        ((uint16_t *)levels)[i] = (uint16_t)tone_level(curve, values[i]);
    else
        ((uint8_t *)levels)[i] = (uint8_t)tone_level(curve, values[i]);
}

void launch_census(const float *values, uint32_t count, struct census *census, cudaStream_t stream)
{
    take_census<<<count / (THREADS * CENSUS_VALUES_PER_THREAD) + 1, THREADS, 0, stream>>>(values, count,
                                                                                          census);
}

void launch_tone(const float *values, uint32_t count, struct tone_curve curve, void *levels,
                 cudaStream_t stream)
{
    find_levels<<<count / THREADS + 1, THREADS, 0, stream>>>(values, count, curve, levels);
}
