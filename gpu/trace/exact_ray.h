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
    FOR_LANES (i) {
        struct vec3 p = {LANE(ray.p.x, i), LANE(ray.p.y, i), LANE(ray.p.z, i)};
        struct vec3 d = {LANE(ray.d.x, i), LANE(ray.d.y, i), LANE(ray.d.z, i)};
        exact_ray_set(exact, i, p, d);
    }
}

TRACE real narrowed(const wide a)
{
    real rounded = splat(0);
    FOR_LANES (i)
        LANE(rounded, i) = (scalar)LANE(a, i);
    return rounded;
}

/* Takes a ray into a frame, starting `shift` further on, and returns it rounded. */
TRACE struct ray exact_ray_move(const struct exact_ray *from, const struct quad64 *frame, real shift,
                                struct exact_ray *to)
{
    const struct quad64 a = frame[0], b = frame[1], c = frame[2];
    struct exact_ray moved;
    FOR_LANES (i) {
        double t = LANE(shift, i), dx = LANE(from->dx, i), dy = LANE(from->dy, i), dz = LANE(from->dz, i);
        double x = LANE(from->x, i) - a.w + t * dx, y = LANE(from->y, i) - b.w + t * dy,
               z = LANE(from->z, i) - c.w + t * dz;
        LANE(moved.x, i) = a.x * x + a.y * y + a.z * z;
        LANE(moved.y, i) = b.x * x + b.y * y + b.z * z;
        LANE(moved.z, i) = c.x * x + c.y * y + c.z * z;
        LANE(moved.dx, i) = a.x * dx + a.y * dy + a.z * dz;
        LANE(moved.dy, i) = b.x * dx + b.y * dy + b.z * dz;
        LANE(moved.dz, i) = c.x * dx + c.y * dy + c.z * dz;
    }
    *to = moved;
    struct ray ray = {{narrowed(moved.x), narrowed(moved.y), narrowed(moved.z)},
                      {narrowed(moved.dx), narrowed(moved.dy), narrowed(moved.dz)}};
    return ray;
}
#endif
