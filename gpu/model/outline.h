/* Checks of the polygons that solids are made from. */
#pragma once

#include "gpu/model/builder.h"

#define OUTLINE_ROUNDING 1e-6 /* of the perimeter: files give corners to about six digits */

/* A growing array, for the ARRAY_ macros. */
struct model_outline {
    struct point2 *items;
    size_t count, capacity;
};

double outline_perimeter(const struct point2 *points, size_t count);
/* Twice the area over the perimeter: about the width, for a thin one. */
double outline_thickness(const struct point2 *points, size_t count);
/* Corners may coincide, or lie in line. */
bool outline_is_convex(const struct point2 *points, size_t count);
/* Drops repeated points, and makes edges that cross slightly touch instead. More is a fault. */
bool outline_make_simple(struct model_builder *builder, struct model_site site,
                         struct model_outline *outline);
