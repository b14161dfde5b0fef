/* Colour maps, and the colours of materials. A colour is 0xrrggbb in sRGB. */
#pragma once

#include "gpu/model/model.h"

enum colormap {
    COLORMAP_GRAY,
    COLORMAP_GREY, /* the same */
    COLORMAP_DIVERGING,
    COLORMAP_VIRIDIS,
    COLORMAP_MAGMA,
    COLORMAP_INFERNO,
    COLORMAP_PLASMA,
    COLORMAP_CIVIDIS,
};

enum { COLORMAP_STOPS = 17, COLOR_NOTHING = 0xffffff };

extern const char *const colormap_names[]; /* NULL after the last */

/* `share` runs from 0 to 1. */
uint32_t colormap_at(enum colormap colormap, double share);
/* The denser the darker, and of a hue unlike those of the materials defined next to it. */
uint32_t color_of_material(const struct model *model, uint32_t material);
/* For the parts of a plot: neighbours differ in both hue and lightness. */
uint32_t color_of_series(size_t index);
