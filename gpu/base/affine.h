/* Vectors and affine maps in double precision. */
#pragma once

#include <math.h>
#include <stdbool.h>

#include "gpu/base/portable.h"

#define PI 3.14159265358979323846

struct vec3 {
    double x, y, z;
};

/* Takes q to (row[0].q, row[1].q, row[2].q) + shift. */
struct affine {
    struct vec3 row[3], shift;
};

/* An axis-aligned box; empty if min.x > max.x. */
struct bounds {
    struct vec3 min, max;
};

#define AFFINE_IDENTITY ((struct affine){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {0, 0, 0}})
#define BOUNDS_EMPTY ((struct bounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

HOST_DEVICE double min_of(double a, double b)
{
    return a < b ? a : b;
}

HOST_DEVICE double max_of(double a, double b)
{
    return a > b ? a : b;
}

HOST_DEVICE struct vec3 vec3_add(struct vec3 a, struct vec3 b)
{
    return (struct vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

HOST_DEVICE struct vec3 vec3_sub(struct vec3 a, struct vec3 b)
{
    return (struct vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

HOST_DEVICE struct vec3 vec3_scale(struct vec3 a, double factor)
{
    return (struct vec3){a.x * factor, a.y * factor, a.z * factor};
}

HOST_DEVICE double vec3_dot(struct vec3 a, struct vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

HOST_DEVICE struct vec3 vec3_cross(struct vec3 a, struct vec3 b)
{
    return (struct vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

HOST_DEVICE double vec3_length(struct vec3 a)
{
    return sqrt(vec3_dot(a, a));
}

/* The zero vector stays zero. */
HOST_DEVICE struct vec3 vec3_unit(struct vec3 a)
{
    double length = vec3_length(a);
    return length > 0 ? vec3_scale(a, 1 / length) : a;
}

HOST_DEVICE double vec3_axis(struct vec3 a, int axis)
{
    return axis == 0 ? a.x : axis == 1 ? a.y : a.z;
}

static inline struct vec3 affine_direction(const struct affine *map, struct vec3 d)
{
    return (struct vec3){vec3_dot(map->row[0], d), vec3_dot(map->row[1], d), vec3_dot(map->row[2], d)};
}

static inline struct vec3 affine_point(const struct affine *map, struct vec3 q)
{
    return vec3_add(affine_direction(map, q), map->shift);
}

/* Applies the transpose of the linear part: the inverse, if the map is rigid. */
static inline struct vec3 affine_transposed(const struct affine *map, struct vec3 d)
{
    return vec3_add(vec3_add(vec3_scale(map->row[0], d.x), vec3_scale(map->row[1], d.y)),
                    vec3_scale(map->row[2], d.z));
}

/* First `inner`, then `outer`. */
static inline struct affine affine_compose(const struct affine *outer, const struct affine *inner)
{
    return (struct affine){{affine_transposed(inner, outer->row[0]), affine_transposed(inner, outer->row[1]),
                            affine_transposed(inner, outer->row[2])},
                           affine_point(outer, inner->shift)};
}

static inline double affine_determinant(const struct affine *map)
{
    return vec3_dot(map->row[0], vec3_cross(map->row[1], map->row[2]));
}

static inline struct affine affine_inverse(const struct affine *map)
{
    double factor = 1 / affine_determinant(map);
    struct vec3 a = vec3_scale(vec3_cross(map->row[1], map->row[2]), factor);
    struct vec3 b = vec3_scale(vec3_cross(map->row[2], map->row[0]), factor);
    struct vec3 c = vec3_scale(vec3_cross(map->row[0], map->row[1]), factor);
    struct affine inverse = {{{a.x, b.x, c.x}, {a.y, b.y, c.y}, {a.z, b.z, c.z}}, {0, 0, 0}};
    inverse.shift = vec3_scale(affine_direction(&inverse, map->shift), -1);
    return inverse;
}

static inline struct bounds bounds_union(struct bounds a, struct bounds b)
{
    return (struct bounds){{min_of(a.min.x, b.min.x), min_of(a.min.y, b.min.y), min_of(a.min.z, b.min.z)},
                           {max_of(a.max.x, b.max.x), max_of(a.max.y, b.max.y), max_of(a.max.z, b.max.z)}};
}

static inline struct vec3 bounds_centre(struct bounds box)
{
    return vec3_scale(vec3_add(box.min, box.max), 0.5);
}

static inline struct vec3 bounds_half(struct bounds box)
{
    return vec3_scale(vec3_sub(box.max, box.min), 0.5);
}

static inline bool bounds_is_empty(struct bounds box)
{
    return !(box.min.x <= box.max.x && box.min.y <= box.max.y && box.min.z <= box.max.z);
}

static inline struct bounds bounds_intersection(struct bounds a, struct bounds b)
{
    return (struct bounds){{max_of(a.min.x, b.min.x), max_of(a.min.y, b.min.y), max_of(a.min.z, b.min.z)},
                           {min_of(a.max.x, b.max.x), min_of(a.max.y, b.max.y), min_of(a.max.z, b.max.z)}};
}

/* Half of its surface. */
static inline double bounds_area(struct bounds box)
{
    struct vec3 size = vec3_sub(box.max, box.min);
    return size.x * size.y + size.y * size.z + size.z * size.x;
}

/* The greatest value of direction.q in the box. */
static inline double bounds_support(struct bounds box, struct vec3 direction)
{
    return direction.x * (direction.x > 0 ? box.max.x : box.min.x) +
           direction.y * (direction.y > 0 ? box.max.y : box.min.y) +
           direction.z * (direction.z > 0 ? box.max.z : box.min.z);
}

/* The distance from a point to the furthest corner. */
static inline double bounds_reach(struct bounds box, struct vec3 from)
{
    struct vec3 low = vec3_sub(from, box.min), high = vec3_sub(box.max, from);
    return vec3_length((struct vec3){max_of(low.x, high.x), max_of(low.y, high.y), max_of(low.z, high.z)});
}
