/* Checks of the polygons that solids are made from. */
#pragma once

#include "server/gdml/reader.h"

/* Positive if anticlockwise. */
double polygon_area(const struct point2 *points, size_t count);
/* Twice the area over the perimeter: about the width, for a thin one. */
double polygon_thickness(const struct point2 *points, size_t count);
/* Corners may coincide, or lie in line. */
bool polygon_is_convex(const struct point2 *points, size_t count);
/* Drops repeated points, and tiny loops where two edges cross. A larger loop is a fault. Edges may touch. */
bool polygon_make_simple(struct reader *reader, const struct element *element, struct point2 *points,
                         size_t *count);
