/* From the values of an image to the quantised pixels of a picture. The GPU and the host share these
 * functions. */
#pragma once

#include <string.h>

#include "gpu/job.h"

/* A bin holds the magnitudes that share an exponent and the first four bits after it. */
enum { HISTOGRAM_SHIFT = 19, HISTOGRAM_BINS = 1 << (31 - HISTOGRAM_SHIFT) };

/* Starts zeroed. The bits of a magnitude sort as it does. */
struct tone_histogram {
    uint32_t bins[HISTOGRAM_BINS];
    uint32_t most, least_inverted;
};

struct tone_curve {
    bool logarithmic;
    float low, gain, top;
};

HOST_DEVICE uint32_t magnitude_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits & INT32_MAX;
}

HOST_DEVICE uint32_t tone_quantise(struct tone_curve curve, float value)
{
    if (!(value > curve.low))
        return 0;
    float level = curve.gain * (curve.logarithmic ? log2f(value / curve.low) : value - curve.low) + 0.5F;
    return (uint32_t)(level < curve.top ? level : curve.top);
}

/* Settles the scale and the limits. The histogram is read only if the tone has no limits. */
void tone_settle(struct tone *tone, const struct tone_histogram *histogram, bool is_difference);
struct tone_curve tone_curve_of(const struct tone *tone);
/* All of it, on the host. */
void tone_apply(struct tone *tone, bool is_difference, const float *values, size_t count, void *quantised);
