#include "api/encode/colors.h"

#define GOLDEN_ANGLE 2.399963229728653 /* radians; its multiples spread evenly round a circle */

const char *const colormap_names[] = {"gray",    "grey",   "diverging", "viridis", "magma",
                                      "inferno", "plasma", "cividis",   NULL};

/* Evenly spaced samples of maps that their authors put in the public domain (CC0): viridis, magma, inferno
 * and plasma by Nathaniel Smith, Stefan van der Walt and Eric Firing. Cividis is by Jamie Nunez, Christopher
 * Anderton and Ryan Renslow. */
static const uint32_t sampled[][COLORMAP_STOPS] = {
    {0x440154, 0x48186a, 0x472d7b, 0x424086, 0x3b528b, 0x33638d, 0x2c728e, 0x26828e, 0x21918c, 0x1f9f88,
     0x27ad81, 0x3dbc74, 0x5cc863, 0x81d34d, 0xaadc32, 0xd5e21a, 0xfde725},
    {0x000004, 0x0a0822, 0x1d1147, 0x36106b, 0x51127c, 0x6a1c81, 0x832681, 0x9c2e7f, 0xb73779, 0xcf4070,
     0xe55064, 0xf4695c, 0xfb8761, 0xfea571, 0xfec287, 0xfde0a1, 0xfcfdbf},
    {0x000004, 0x0b0724, 0x210c4a, 0x3d0965, 0x57106e, 0x71196e, 0x8a226a, 0xa32c61, 0xbc3754, 0xd04545,
     0xe35933, 0xf1711f, 0xf98c0a, 0xfcaa0f, 0xf9c932, 0xf2e865, 0xfcffa4},
    {0x0d0887, 0x310597, 0x4c02a1, 0x6600a7, 0x7e03a8, 0x9511a1, 0xaa2395, 0xbc3587, 0xcc4778, 0xd9586a,
     0xe56b5d, 0xf07f4f, 0xf89441, 0xfdab33, 0xfdc328, 0xf9dd25, 0xf0f921},
    {0x00224e, 0x002e6a, 0x1a386f, 0x32436d, 0x434e6c, 0x535a6d, 0x61656f, 0x6f7073, 0x7d7c78, 0x8b8778,
     0x9a9376, 0xaaa073, 0xbbad6d, 0xccba64, 0xddc858, 0xefd748, 0xfee838},
};

static const uint32_t black_to_white[] = {0x000000, 0xffffff};
static const uint32_t blue_to_red[] = {0x12326e, 0x2b69b3, 0x6ba3d6, 0xb9d5ec, 0xffffff,
                                       0xf6c5b0, 0xe4866a, 0xc13b33, 0x700d1c};
static const uint32_t series[] = {0x3465a4, 0xf2a33c, 0x3d9464, 0xd1495b, 0x8ec6e8, 0x7a559c,
                                  0xe9d758, 0x8a5a3c, 0xf0a6c0, 0x1f7f86, 0xa9cf74};

static uint32_t interpolate(const uint32_t *stops, size_t count, double share)
{
    double place = max_of(0, min_of(share, 1)) * (double)(count - 1);
    size_t below = (size_t)min_of(place, (double)(count - 2));
    uint32_t color = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double low = stops[below] >> shift & 0xff, high = stops[below + 1] >> shift & 0xff;
        color |= (uint32_t)lround(low + (place - (double)below) * (high - low)) << shift;
    }
    return color;
}

uint32_t colormap_at(enum colormap colormap, double share)
{
    if (colormap >= COLORMAP_VIRIDIS)
        return interpolate(sampled[colormap - COLORMAP_VIRIDIS], COLORMAP_STOPS, share);
    if (colormap == COLORMAP_DIVERGING)
        return interpolate(blue_to_red, COUNT(blue_to_red), share);
    return interpolate(black_to_white, COUNT(black_to_white), share);
}

/* From a luma and a chroma, from 0 to 1, and a hue in radians, by the axes of Y'CbCr. */
static uint32_t mix(double luma, double chroma, double hue)
{
    double blue = chroma * cos(hue), red = chroma * sin(hue);
    const double channels[] = {luma + 1.402 * red, luma - 0.344 * blue - 0.714 * red, luma + 1.772 * blue};
    uint32_t color = 0;
    for (size_t i = 0; i < COUNT(channels); i++)
        color = color << 8 | (uint32_t)lround(255 * max_of(0, min_of(channels[i], 1)));
    return color;
}

uint32_t color_of_material(const struct model *model, uint32_t material)
{
    double density = model->materials.items[material].density, hue = GOLDEN_ANGLE * material;
    if (density < 0.01) /* a gas */
        return mix(density < 1e-6 ? 0.96 : 0.92, 0.025, hue);
    return mix(max_of(0.3, 0.66 - 0.26 * log10(max_of(density, 0.3))), 0.2, hue);
}

uint32_t color_of_series(size_t index)
{
    if (index < COUNT(series))
        return series[index];
    return mix(index % 2 ? 0.45 : 0.7, 0.17, GOLDEN_ANGLE * (double)index);
}
