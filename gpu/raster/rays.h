/* An instance's rays in its node's frame, and how far rounding may have moved them. They are set up in double
 * precision, so that each ray's error goes with the size of the instance and not with its distance. */
#pragma once

#include "gpu/raster/footprint.h"
#include "gpu/trace/ray.h"

/* A parallel ray passes p + (x - column) u + (y - row) v, and runs along w. It has then come `shift` from the
 * camera, and d[0] and d[1] more for each of those columns and rows.
 *
 * For rays that diverge, u, v and w are the camera's axes, in steps of a struct direction. The one that has
 * the direction `aim` passes p, where it has come `shift` from the camera, and runs along d. For an instance
 * that is about the camera, all of `aim`, `shift` and d are 0. */
struct ALIGNED instance_rays {
    float p[3], offset; /* `offset` and `radial` are as in a struct tolerance */
    float u[3], radial;
    float v[3], near; /* from the camera, or for parallel rays from p */
    float w[3], far;
    float d[3], shift;
    union {
        struct {
            float column, row;
            float u_rest[2], v_rest[2]; /* see split_steps() */
        } parallel;
        struct {
            int32_t aim[3];
            float levers[3]; /* what a step away from it adds to `radial` */
        } diverging;
    };
};

#define RAY_ROUNDINGS (4 * 6e-8F) /* of the numbers that a ray and a face are made from */
#define DIRECTION_ROUNDING (float)(3 / DIRECTION_UNIT)

TRACE float node_size(const struct draw_node *node)
{
    return node->half[0] + node->half[1] + node->half[2];
}

TRACE float length_of(float x, float y, float z)
{
    return sqrtf(x * x + y * y + z * z);
}

TRACE float clamped(double value)
{
    return least(most((float)value, -1e29F), 1e29F);
}

TRACE void store_rounded(float *floats, struct vec3 v)
{
    floats[0] = (float)v.x;
    floats[1] = (float)v.y;
    floats[2] = (float)v.z;
}

/* Whether parallel rays along `w` should start where they pass a node's z axis. A ray that crosses a long
 * tube at a slant would otherwise start far from it. */
TRACE bool crosses_rod(const struct draw_node *node, const float *w)
{
    return node->one_shell && node->half[2] > 10 * (node->half[0] + node->half[1]) &&
           w[0] * w[0] + w[1] * w[1] > 0.01F;
}

/* Across a long thin solid that lies at a slant in the picture, the steps of many columns and rows cancel. So
 * in x and y each is split in two. The first parts have so few digits that they add up without rounding. */
TRACE void split_steps(struct instance_rays *rays, int axis, double u, double v, float columns, float rows)
{
    float large = 3 * ((columns + 1) * fabsf((float)u) + (rows + 1) * fabsf((float)v));
    rays->u[axis] = ((float)u + large) - large;
    rays->v[axis] = ((float)v + large) - large;
    rays->parallel.u_rest[axis] = (float)(u - rays->u[axis]);
    rays->parallel.v_rest[axis] = (float)(v - rays->v[axis]);
}

TRACE void aim_parallel_rays(struct instance_rays *rays, const struct region *region,
                             const struct draw_frame *frame, const struct seen_box *box,
                             const struct draw_node *node, const struct footprint *footprint)
{
    struct vec3 centre = {node->centre[0], node->centre[1], node->centre[2]};
    struct vec3 u = frame->axes[0], v = frame->axes[1], w = frame->axes[2];
    int32_t column = (footprint->columns.first + footprint->columns.end) / 2;
    int32_t row = (footprint->rows.first + footprint->rows.end) / 2;
    double a = region->a + column * region->step_a - box->centre.x,
           b = region->b + row * region->step_b - box->centre.y;
    float step_a = (float)region->step_a, step_b = (float)region->step_b, depth = seen_half(box, 2);
    double shift = box->centre.z;
    if (crosses_rod(node, box->axes[2])) {
        const float *along = box->axes[2];
        float rate = 1 / (along[0] * along[0] + along[1] * along[1]);
        double slant_a = -(u.x * w.x + u.y * w.y) * rate, slant_b = -(v.x * w.x + v.y * w.y) * rate;
        u = vec3_add(u, vec3_scale(w, slant_a));
        v = vec3_add(v, vec3_scale(w, slant_b));
        shift += a * slant_a + b * slant_b;
        rays->d[0] = (float)slant_a * step_a;
        rays->d[1] = (float)slant_b * step_b;
        depth = (node->half[0] * fabsf(along[0]) + node->half[1] * fabsf(along[1])) * rate;
    }
    store_rounded(rays->p, vec3_add(centre, vec3_add(vec3_scale(u, a), vec3_scale(v, b))));
    float columns = (float)(column - footprint->columns.first), rows = (float)(row - footprint->rows.first);
    split_steps(rays, 0, u.x * region->step_a, v.x * region->step_b, columns, rows);
    split_steps(rays, 1, u.y * region->step_a, v.y * region->step_b, columns, rows);
    rays->u[2] = (float)u.z * step_a;
    rays->v[2] = (float)v.z * step_b;
    rays->parallel.column = (float)column;
    rays->parallel.row = (float)row;
    rays->shift = (float)shift;
    rays->near = clamped(region->near - shift);
    rays->far = clamped(region->far - shift);

    /* A coordinate that changes only along the ray does not move it sideways, unless an op mixes it in. */
    bool mixes = node->kind != DRAW_SIMPLE || node->code == OP_CONE;
    float sizes[3];
    UNROLLED
    for (int k = 0; k < 3; k++) {
        rays->w[k] = box->axes[2][k];
        float along = depth * fabsf(rays->w[k]),
              steps = columns * fabsf(rays->u[k]) + rows * fabsf(rays->v[k]);
        steps = k < 2 ? least(steps, fabsf(rays->p[k] - node->centre[k]) + node->half[k] + along) : steps;
        float size = fabsf(rays->p[k]) + steps + along;
        sizes[k] = size * (mixes ? 1 : least(1, fabsf(box->axes[0][k]) + fabsf(box->axes[1][k])));
    }
    rays->radial = RAY_ROUNDINGS * most(sizes[0], sizes[1]);
    rays->offset = most(rays->radial, RAY_ROUNDINGS * sizes[2]);
}

TRACE void aim_diverging_rays(struct instance_rays *rays, const struct region *region,
                              const struct draw_frame *frame, const struct seen_box *box,
                              const struct draw_node *node, float distance)
{
    float radius = length_of(node->half[0], node->half[1], node->half[2]);
    rays->shift = distance > radius ? distance : 0;
    float scale = distance > radius ? (float)DIRECTION_UNIT / distance : 0;
    struct vec3 d = {0, 0, 0};
    UNROLLED
    for (int i = 0; i < 3; i++) {
        rays->diverging.aim[i] = (int32_t)((float)(i == 0   ? box->centre.x
                                                   : i == 1 ? box->centre.y
                                                            : box->centre.z) *
                                           scale);
        d = vec3_add(d, vec3_scale(frame->axes[i], rays->diverging.aim[i] * (1 / DIRECTION_UNIT)));
    }
    rays->near = clamped(region->near);
    rays->far = clamped(region->far);
    store_rounded(rays->d, d);
    store_rounded(rays->p, vec3_add(frame->origin, vec3_scale(d, rays->shift)));
    const float step = (float)(1 / DIRECTION_UNIT);
    float depth = 0, lever = RAY_ROUNDINGS * step * (distance + radius);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        rays->u[k] = box->axes[0][k] * step;
        rays->v[k] = box->axes[1][k] * step;
        rays->w[k] = box->axes[2][k] * step;
        rays->diverging.levers[k] = lever * length_of(box->axes[k][0], box->axes[k][1], 0);
        depth += fabsf(rays->d[k]) * node->half[k];
    }
    float floor = DIRECTION_ROUNDING * (distance + radius);
    rays->radial = RAY_ROUNDINGS *
                       (length_of(rays->p[0], rays->p[1], 0) + depth * length_of(rays->d[0], rays->d[1], 0)) +
                   floor;
    rays->offset = RAY_ROUNDINGS * (least(distance, radius / 2) + node->reach) + floor;
}

/* `slop` is the instance's own, from its struct draw_state. */
TRACE struct instance_rays instance_rays_of(const struct region *region, const struct draw_frame *frame,
                                            const struct seen_box *box, const struct draw_node *node,
                                            const struct footprint *footprint, float slop)
{
    struct instance_rays rays;
    memset(&rays, 0, sizeof rays);
    float distance = length_of((float)box->centre.x, (float)box->centre.y, (float)box->centre.z);
    if (region->parallel)
        aim_parallel_rays(&rays, region, frame, box, node, footprint);
    else
        aim_diverging_rays(&rays, region, frame, box, node, distance);
    if (!node->one_shell)
        rays.radial = rays.offset = most(rays.offset, RAY_ROUNDINGS * node->reach);
    float floor = slop + node->slop + 1e-14F * distance;
    rays.offset += floor;
    rays.radial += floor;
    return rays;
}

TRACE struct ray parallel_ray(const struct instance_rays *rays, real column, real row)
{
    real x = column - rays->parallel.column, y = row - rays->parallel.row;
    const float *u_rest = rays->parallel.u_rest, *v_rest = rays->parallel.v_rest;
    struct ray ray = {{(x * rays->u[0] + y * rays->v[0]) + (rays->p[0] + x * u_rest[0] + y * v_rest[0]),
                       (x * rays->u[1] + y * rays->v[1]) + (rays->p[1] + x * u_rest[1] + y * v_rest[1]),
                       rays->p[2] + x * rays->u[2] + y * rays->v[2]},
                      {splat(rays->w[0]), splat(rays->w[1]), splat(rays->w[2])}};
    return ray;
}

TRACE real parallel_shift(const struct instance_rays *rays, real column, real row)
{
    return (column - rays->parallel.column) * rays->d[0] + (row - rays->parallel.row) * rays->d[1];
}

struct diverging_ray {
    struct ray ray; /* from the point nearest to the centre of the node's box */
    real shift;     /* how far it has come from the camera */
    real radial;    /* as in a struct tolerance */
    real spread;    /* of a beam */
};

TRACE struct diverging_ray diverging_ray_of(const struct instance_rays *rays, const struct draw_node *node,
                                            const struct direction *table, integer index)
{
    struct diverging_ray result;
    struct gathered direction = gather_rows(table, index);
    result.spread = direction.w;
    const int32_t *aim = rays->diverging.aim;
    real x = real_of(direction.x - aim[0]), y = real_of(direction.y - aim[1]),
         z = real_of(direction.z - aim[2]);
    struct real3 aside = {x * rays->u[0] + y * rays->v[0] + z * rays->w[0],
                          x * rays->u[1] + y * rays->v[1] + z * rays->w[1],
                          x * rays->u[2] + y * rays->v[2] + z * rays->w[2]};
    struct real3 d = {aside.x + rays->d[0], aside.y + rays->d[1], aside.z + rays->d[2]};
    struct real3 p =
        advance(real3_of(splat(rays->p[0]), splat(rays->p[1]), splat(rays->p[2])), aside, splat(rays->shift));
    real further = dot(real3_of(node->centre[0] - p.x, node->centre[1] - p.y, node->centre[2] - p.z), d);
    result.ray.p = advance(p, d, further);
    result.ray.d = d;
    result.shift = further + rays->shift;
    const float *levers = rays->diverging.levers;
    result.radial = vmin(rays->radial + vabs(x) * levers[0] + vabs(y) * levers[1] + vabs(z) * levers[2],
                         splat(rays->offset));
    return result;
}
