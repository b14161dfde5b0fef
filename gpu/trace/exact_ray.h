/* The ray of a single-precision walk, carried from mother to mother in double precision.
 *
 * Rounded at every level, it would reach a sensor with the error of the whole detector's coordinates. That is
 * enough to put it on the wrong side of a thin plate, and the same for all the sensors in a row. */
#pragma once

#include "gpu/base/affine.h"
#include "gpu/trace/ray.h"

#if !TRACE_DOUBLE
struct exact_ray {
    wide x, y, z, dx, dy, dz;
};

TRACE void exact_ray_set(struct exact_ray *ray, unsigned lane, struct vec3 p, struct vec3 d)
{
    LANE(ray->x, lane) = p.x;
    LANE(ray->y, lane) = p.y;
    LANE(ray->z, lane) = p.z;
    LANE(ray->dx, lane) = d.x;
    LANE(ray->dy, lane) = d.y;
    LANE(ray->dz, lane) = d.z;
}

TRACE void exact_ray_widen(struct exact_ray *exact, struct ray ray)
{
    struct exact_ray all = {widened(ray.p.x), widened(ray.p.y), widened(ray.p.z),
                            widened(ray.d.x), widened(ray.d.y), widened(ray.d.z)};
    *exact = all;
}

TRACE wide row_times(struct quad64 row, wide x, wide y, wide z)
{
    return wide_splat(row.x) * x + wide_splat(row.y) * y + wide_splat(row.z) * z;
}

/* Takes a ray into a frame, starting `shift` further on, and returns it rounded. */
TRACE struct ray exact_ray_move(const struct exact_ray *from, const struct quad64 *frame, real shift,
                                struct exact_ray *to)
{
    const struct quad64 a = frame[0], b = frame[1], c = frame[2];
    wide t = widened(shift), dx = from->dx, dy = from->dy, dz = from->dz;
    wide x = from->x - wide_splat(a.w) + t * dx, y = from->y - wide_splat(b.w) + t * dy,
         z = from->z - wide_splat(c.w) + t * dz;
    struct exact_ray moved = {row_times(a, x, y, z),    row_times(b, x, y, z),    row_times(c, x, y, z),
                              row_times(a, dx, dy, dz), row_times(b, dx, dy, dz), row_times(c, dx, dy, dz)};
    *to = moved;
    struct ray ray = {{narrowed(moved.x), narrowed(moved.y), narrowed(moved.z)},
                      {narrowed(moved.dx), narrowed(moved.dy), narrowed(moved.dz)}};
    return ray;
}
#endif
