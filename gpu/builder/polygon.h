/* Simple polygons in the plane. */
#pragma once

#include "gpu/model/model.h"

/* Between two levels of y; [0] is the lower. */
struct trapezoid {
    double y[2], left[2], right[2];
};

struct trapezoids {
    ARRAY(struct trapezoid) list;
};

/* False if in doubt, as where a point is repeated. */
bool polygon_is_convex(const struct point2 *points, size_t count);
/* Cuts a polygon of either winding into about as many trapezoids as it has points. False when out of memory;
 * the caller frees the items either way. */
bool polygon_cut(const struct point2 *points, size_t count, struct trapezoids *pieces);
