#include "gpu/tone.h"

#include <float.h>

#define BRIGHTEST_SHARE 0.999 /* of an 8-bit picture's pixels are below its upper limit */
#define DARKEST_SHARE 0.01
#define NEGLIGIBLE 1e-9      /* of the greatest value: a vacuum */
#define LOG_RANGE 1e-3       /* the least lower limit over the upper, where the scale is chosen here */
#define ASKED_LOG_RANGE 1e-5 /* and where the user chose it */
enum { SHADES = 24 };        /* that an eye tells apart, for comparing two scales */

static float from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double bin_edge(uint32_t bin)
{
    return from_bits(bin << HISTOGRAM_SHIFT);
}

/* The bin below which this share of the values lie that are not negligible. */
static uint32_t quantile_bin(const struct tone_histogram *histogram, double share)
{
    uint32_t bin = magnitude_bits((float)(from_bits(histogram->most) * NEGLIGIBLE)) >> HISTOGRAM_SHIFT;
    uint32_t last = histogram->most >> HISTOGRAM_SHIFT;
    double total = 0, below = 0;
    bin += bin == 0;
    for (uint32_t i = bin; i <= last; i++)
        total += histogram->bins[i];
    for (; bin < last && below + histogram->bins[bin] < share * total; bin++)
        below += histogram->bins[bin];
    return bin;
}

/* How evenly a tone spreads the pixels over the shades. */
static double entropy(const struct tone_histogram *histogram, const struct tone *tone)
{
    struct tone_curve curve = tone_curve_of(tone);
    double counts[SHADES] = {0}, sum = 0;
    for (uint32_t bin = 0; bin <= histogram->most >> HISTOGRAM_SHIFT; bin++)
        if (histogram->bins[bin])
            counts[(int)((float)tone_quantise(curve, (float)bin_edge(bin)) / (curve.top + 1) * SHADES)] +=
                histogram->bins[bin];
    for (int i = 0; i < SHADES; i++)
        sum -= counts[i] > 0 ? counts[i] * log(counts[i]) : 0;
    return sum;
}

void tone_settle(struct tone *tone, const struct tone_histogram *histogram, bool is_difference)
{
    if (tone->has_limits) {
        tone->scale = tone->scale == TONE_AUTOMATIC ? TONE_LINEAR : tone->scale;
        return;
    }
    double least = from_bits(~histogram->least_inverted), most = from_bits(histogram->most);
    double high =
        tone->bits == 8 ? min_of(most, bin_edge(quantile_bin(histogram, BRIGHTEST_SHARE) + 1)) : most;
    if (high < least * 1.1 || high < most * LOG_RANGE ||
        quantile_bin(histogram, BRIGHTEST_SHARE) == quantile_bin(histogram, DARKEST_SHARE))
        high = most; /* what stands out from a plain background is what matters */
    high = high > FLT_MIN / ASKED_LOG_RANGE ? high : 1;
    bool flat = least > high * (1 - 1e-4);
    struct tone linear = {tone->bits, TONE_LINEAR, true,
                          is_difference                       ? -high
                          : flat || least < high * NEGLIGIBLE ? 0
                                                              : least,
                          high};
    struct tone logarithmic = {tone->bits, TONE_LOG, true,
                               max_of(least, bin_edge(quantile_bin(histogram, DARKEST_SHARE))), high};
    logarithmic.low = max_of(logarithmic.low, high * (tone->scale == TONE_LOG ? ASKED_LOG_RANGE : LOG_RANGE));
    if (logarithmic.low > high * (1 - 1e-4))
        logarithmic.low = high / 10;
    bool use_log = tone->scale == TONE_LOG;
    if (tone->scale == TONE_AUTOMATIC)
        use_log =
            logarithmic.low < high / 20 && entropy(histogram, &logarithmic) > entropy(histogram, &linear);
    *tone = use_log && !is_difference ? logarithmic : linear;
}

static float within_float(double value)
{
    return (float)max_of(-FLT_MAX, min_of(FLT_MAX, value));
}

struct tone_curve tone_curve_of(const struct tone *tone)
{
    bool logarithmic = tone->scale == TONE_LOG;
    double top = tone->bits == 8 ? UINT8_MAX : UINT16_MAX,
           low = logarithmic ? max_of(tone->low, FLT_MIN) : tone->low;
    double gain = top / (logarithmic ? log2(tone->high / low) : tone->high - low);
    return (struct tone_curve){logarithmic, within_float(low), gain > 0 ? within_float(gain) : FLT_MAX,
                               (float)top};
}

void tone_apply(struct tone *tone, bool is_difference, const float *values, size_t count, void *quantised)
{
    struct tone_histogram histogram = {0};
    for (size_t i = 0; i < count && !tone->has_limits; i++) {
        uint32_t bits = magnitude_bits(values[i]);
        histogram.bins[bits >> HISTOGRAM_SHIFT]++;
        histogram.most = bits > histogram.most ? bits : histogram.most;
        histogram.least_inverted = ~bits > histogram.least_inverted ? ~bits : histogram.least_inverted;
    }
    tone_settle(tone, &histogram, is_difference);
    struct tone_curve curve = tone_curve_of(tone);
    for (size_t i = 0; i < count && tone->bits == 8; i++)
        ((uint8_t *)quantised)[i] = (uint8_t)tone_quantise(curve, values[i]);
    for (size_t i = 0; i < count && tone->bits == 16; i++)
        ((uint16_t *)quantised)[i] = (uint16_t)tone_quantise(curve, values[i]);
}
