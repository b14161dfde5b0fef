/* A ray's way through the BVH of a volume's daughters. Their boxes are widened for single precision, which
 * on a GPU takes a third of the instructions, so there it serves a walk in double precision too. */
#pragma once

#include "gpu/trace/ray.h"

#if TRACE_DOUBLE && defined(__CUDACC__)
struct box_axis {
    float rate, start; /* as in a struct inverse_ray */
};

struct box_ray {
    struct box_axis x, y, z;
};

/* No direction is nearer to 0 than this, which is far within a box's margin and keeps the products finite. */
#define LEAST_BOX_SLOPE 1e-9f

TRACE struct box_axis box_axis_of(double p, double d)
{
    float rate = 1 / copysignf(fmaxf(fabsf((float)d), LEAST_BOX_SLOPE), (float)d);
    struct box_axis axis = {rate, -(float)p * rate};
    return axis;
}

TRACE struct box_ray box_ray_of(struct ray ray)
{
    struct box_ray boxes = {box_axis_of(ray.p.x, ray.d.x), box_axis_of(ray.p.y, ray.d.y),
                            box_axis_of(ray.p.z, ray.d.z)};
    return boxes;
}

TRACE void box_axis_test(struct box_axis axis, float centre, float half, float *lo, float *hi)
{
    float middle = fmaf(centre, axis.rate, axis.start);
    *lo = fmaxf(*lo, fmaf(-half, fabsf(axis.rate), middle));
    *hi = fminf(*hi, fmaf(half, fabsf(axis.rate), middle));
}

TRACE uint32_t next_daughter(const struct scene_view *scene, uint32_t *at, uint32_t end,
                             const struct box_ray *ray, real from, real to, mask *met)
{
    const float near = __double2float_rd(from), far = __double2float_ru(to);
    uint32_t next = *at;
    while (next < end) {
        struct bvh_node node = scene->nodes[next];
        float lo = near, hi = far;
        box_axis_test(ray->x, node.centre[0], node.half[0], &lo, &hi);
        box_axis_test(ray->y, node.centre[1], node.half[1], &lo, &hi);
        box_axis_test(ray->z, node.centre[2], node.half[2], &lo, &hi);
        *met = lo <= hi;
        *at = node.skip;
        next = any_lane(*met) ? node.into : node.skip;
    }
    return next >= NODE_LEAF ? next - NODE_LEAF : NO_INDEX;
}
#else
struct box_ray {
    struct inverse_ray inverse;
};

TRACE struct box_ray box_ray_of(struct ray ray)
{
    struct box_ray boxes = {inverse_ray_of(ray)};
    return boxes;
}

/* As next_leaf(). */
TRACE uint32_t next_daughter(const struct scene_view *scene, uint32_t *at, uint32_t end,
                             const struct box_ray *ray, real from, real to, mask *met)
{
    return next_leaf(scene, at, end, &ray->inverse, from, to, met);
}
#endif
