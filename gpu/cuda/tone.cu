/* An image's range and its quantised pixels, found where its values are. */
#include "gpu/cuda/launch.h"

enum { THREADS = 256, HISTOGRAM_VALUES_PER_THREAD = 16 };

static __global__ void fill_histogram(const float *values, uint32_t count, struct tone_histogram *histogram)
{
    __shared__ struct tone_histogram own;
    for (uint32_t bin = threadIdx.x; bin < HISTOGRAM_BINS; bin += THREADS)
        own.bins[bin] = 0;
    if (threadIdx.x == 0)
        own.most = own.least_inverted = 0;
    __syncthreads();
    uint32_t most = 0, least_inverted = 0;
    for (uint32_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS) {
        uint32_t bits = magnitude_bits(values[i]);
        atomicAdd(&own.bins[bits >> HISTOGRAM_SHIFT], 1);
        most = max(most, bits);
        least_inverted = max(least_inverted, ~bits);
    }
    atomicMax(&own.most, most);
    atomicMax(&own.least_inverted, least_inverted);
    __syncthreads();
    for (uint32_t bin = threadIdx.x; bin < HISTOGRAM_BINS; bin += THREADS)
        if (own.bins[bin])
            atomicAdd(&histogram->bins[bin], own.bins[bin]);
    if (threadIdx.x == 0) {
        atomicMax(&histogram->most, own.most);
        atomicMax(&histogram->least_inverted, own.least_inverted);
    }
}

static __global__ void quantise(const float *values, uint32_t count, struct tone_curve curve, void *quantised)
{
    uint32_t i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= count)
        return;
    if (curve.top > UINT8_MAX)
        ((uint16_t *)quantised)[i] = (uint16_t)tone_quantise(curve, values[i]);
    else
        ((uint8_t *)quantised)[i] = (uint8_t)tone_quantise(curve, values[i]);
}

void launch_histogram(const float *values, uint32_t count, struct tone_histogram *histogram,
                      cudaStream_t stream)
{
    fill_histogram<<<count / (THREADS * HISTOGRAM_VALUES_PER_THREAD) + 1, THREADS, 0, stream>>>(values, count,
                                                                                                histogram);
}

void launch_tone(const float *values, uint32_t count, struct tone_curve curve, void *quantised,
                 cudaStream_t stream)
{
    quantise<<<count / THREADS + 1, THREADS, 0, stream>>>(values, count, curve, quantised);
}
