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
    real p[3], offset; /* `offset` and `radial` are as in a struct tolerance */
    real u[3], radial;
    real v[3], near; /* from the camera, or for parallel rays from p */
    real w[3], far;
    real d[3], shift;
    union {
        struct {
            real column, row;
            real u_rest[2], v_rest[2]; /* see split_steps() */
        } parallel;
        struct {
            integer aim[3];
            real levers[3]; /* what a step away from it adds to `radial` */
        } diverging;
    };
};

#define RAY_ROUNDINGS (4 * 6e-8F) /* of the numbers that a ray and a face are made from */
#define DIRECTION_ROUNDING (float)(3 / DIRECTION_UNIT)

TRACE float node_size(const struct draw_node *node)
{
    return node->half[0] + node->half[1] + node->half[2];
}

TRACE real clamped(real value)
{
    return vmin(vmax(value, splat(-1e29F)), splat(1e29F));
}

/* Whether parallel rays along `w` should start where they pass a node's z axis. A ray that crosses a long
 * tube at a slant would otherwise start far from it. */
TRACE mask crosses_rod(const struct draw_node *node, const real *w)
{
    bool is_rod = node->one_shell && node->half[2] > 10 * (node->half[0] + node->half[1]);
    return is_rod ? w[0] * w[0] + w[1] * w[1] > 0.01F : no_lanes();
}

/* Across a long thin solid that lies at a slant in the picture, the steps of many columns and rows cancel. So
 * in x and y each is split in two. The first parts have so few digits that they add up without rounding. */
TRACE void split_steps(struct instance_rays *rays, int axis, wide u, wide v, real columns, real rows)
{
    real large = 3 * ((columns + 1) * vabs(narrowed(u)) + (rows + 1) * vabs(narrowed(v)));
    rays->u[axis] = (narrowed(u) + large) - large;
    rays->v[axis] = (narrowed(v) + large) - large;
    rays->parallel.u_rest[axis] = narrowed(u - widened(rays->u[axis]));
    rays->parallel.v_rest[axis] = narrowed(v - widened(rays->v[axis]));
}

TRACE void aim_parallel_rays(struct instance_rays *rays, const struct region *region,
                             const struct frame_lanes *frame, const struct seen_box *box,
                             const struct draw_node *node, const struct footprint *footprint)
{
    struct wide3 u = frame->axes[0], v = frame->axes[1], w = frame->axes[2];
    integer column = (footprint->columns.first + footprint->columns.end) >> 1;
    integer row = (footprint->rows.first + footprint->rows.end) >> 1;
    wide pitch_a = wide_splat(region->step_a), pitch_b = wide_splat(region->step_b);
    wide a = wide_splat(region->a) + wide_of(column) * pitch_a - box->centre.x,
         b = wide_splat(region->b) + wide_of(row) * pitch_b - box->centre.y, shift = box->centre.z;
    float step_a = (float)region->step_a, step_b = (float)region->step_b;
    const real *along = box->axes[2];
    real depth = seen_half(box, 2);
    mask at_axis = crosses_rod(node, along);
    rays->d[0] = rays->d[1] = rays->d[2] = splat(0);
    if (in_some_lane(at_axis)) {
        real rate = pick(at_axis, 1 / (along[0] * along[0] + along[1] * along[1]), splat(0));
        wide slant_a = -(u.x * w.x + u.y * w.y) * widened(rate),
             slant_b = -(v.x * w.x + v.y * w.y) * widened(rate);
        u = wide_advance(u, w, slant_a);
        v = wide_advance(v, w, slant_b);
        shift += a * slant_a + b * slant_b;
        rays->d[0] = narrowed(slant_a) * step_a;
        rays->d[1] = narrowed(slant_b) * step_b;
        depth =
            pick(at_axis, (node->half[0] * vabs(along[0]) + node->half[1] * vabs(along[1])) * rate, depth);
    }
    store_rounded(rays->p, wide_advance(wide_advance(wide3_of(node->centre), u, a), v, b));
    real columns = real_of(column - footprint->columns.first), rows = real_of(row - footprint->rows.first);
    split_steps(rays, 0, u.x * pitch_a, v.x * pitch_b, columns, rows);
    split_steps(rays, 1, u.y * pitch_a, v.y * pitch_b, columns, rows);
    rays->u[2] = narrowed(u.z) * step_a;
    rays->v[2] = narrowed(v.z) * step_b;
    rays->parallel.column = real_of(column);
    rays->parallel.row = real_of(row);
    rays->shift = narrowed(shift);
    rays->near = clamped(narrowed(wide_splat(region->near) - shift));
    rays->far = clamped(narrowed(wide_splat(region->far) - shift));

    /* A coordinate that changes only along the ray does not move it sideways, unless an op mixes it in. */
    bool mixes = node->kind != DRAW_SIMPLE || node->code == OP_CONE;
    real sizes[3];
    UNROLLED
    for (int k = 0; k < 3; k++) {
        rays->w[k] = along[k];
        real run = depth * vabs(along[k]), steps = columns * vabs(rays->u[k]) + rows * vabs(rays->v[k]);
        steps = k < 2 ? vmin(steps, vabs(rays->p[k] - node->centre[k]) + node->half[k] + run) : steps;
        real size = vabs(rays->p[k]) + steps + run;
        sizes[k] = mixes ? size : size * vmin(splat(1), vabs(box->axes[0][k]) + vabs(box->axes[1][k]));
    }
    rays->radial = RAY_ROUNDINGS * vmax(sizes[0], sizes[1]);
    rays->offset = vmax(rays->radial, RAY_ROUNDINGS * sizes[2]);
}

TRACE real length_across(const real *v)
{
    return vsqrt(v[0] * v[0] + v[1] * v[1]);
}

TRACE void aim_diverging_rays(struct instance_rays *rays, const struct region *region,
                              const struct frame_lanes *frame, const struct seen_box *box,
                              const struct draw_node *node, real distance)
{
    const float *half = node->half, none[3] = {0, 0, 0};
    float radius = sqrtf(half[0] * half[0] + half[1] * half[1] + half[2] * half[2]);
    rays->shift = pick(distance > radius, distance, splat(0));
    real scale = pick(distance > radius, (float)DIRECTION_UNIT / distance, splat(0));
    struct wide3 d = wide3_of(none);
    UNROLLED
    for (int i = 0; i < 3; i++) {
        rays->diverging.aim[i] = truncated(box->middle[i] * scale);
        d = wide_advance(d, frame->axes[i], wide_of(rays->diverging.aim[i]) * (1 / DIRECTION_UNIT));
    }
    rays->near = clamped(splat((float)region->near));
    rays->far = clamped(splat((float)region->far));
    store_rounded(rays->d, d);
    store_rounded(rays->p, wide_advance(frame->origin, d, widened(rays->shift)));
    const float step = (float)(1 / DIRECTION_UNIT);
    real depth = splat(0), lever = RAY_ROUNDINGS * step * (distance + radius);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        rays->u[k] = box->axes[0][k] * step;
        rays->v[k] = box->axes[1][k] * step;
        rays->w[k] = box->axes[2][k] * step;
        rays->diverging.levers[k] = lever * length_across(box->axes[k]);
        depth += vabs(rays->d[k]) * half[k];
    }
    real floor = DIRECTION_ROUNDING * (distance + radius);
    rays->radial = RAY_ROUNDINGS * (length_across(rays->p) + depth * length_across(rays->d)) + floor;
    rays->offset = RAY_ROUNDINGS * (vmin(distance, splat(radius / 2)) + node->reach) + floor;
}

/* `slop` is the instance's own, from its struct draw_state. */
TRACE struct instance_rays instance_rays_of(const struct region *region, const struct frame_lanes *frame,
                                            const struct seen_box *box, const struct draw_node *node,
                                            const struct footprint *footprint, float slop)
{
    struct instance_rays rays;
    real distance = length_of(box->middle[0], box->middle[1], box->middle[2]);
    if (region->parallel)
        aim_parallel_rays(&rays, region, frame, box, node, footprint);
    else
        aim_diverging_rays(&rays, region, frame, box, node, distance);
    if (!node->one_shell)
        rays.radial = rays.offset = vmax(rays.offset, splat(RAY_ROUNDINGS * node->reach));
    real floor = slop + node->slop + 1e-14F * distance;
    rays.offset += floor;
    rays.radial += floor;
    return rays;
}

TRACE struct ray parallel_ray(const struct instance_rays *rays, real column, real row)
{
    real x = column - rays->parallel.column, y = row - rays->parallel.row;
    const real *u_rest = rays->parallel.u_rest, *v_rest = rays->parallel.v_rest;
    struct ray ray = {{(x * rays->u[0] + y * rays->v[0]) + (rays->p[0] + x * u_rest[0] + y * v_rest[0]),
                       (x * rays->u[1] + y * rays->v[1]) + (rays->p[1] + x * u_rest[1] + y * v_rest[1]),
                       rays->p[2] + x * rays->u[2] + y * rays->v[2]},
                      {rays->w[0], rays->w[1], rays->w[2]}};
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
    const integer *aim = rays->diverging.aim;
    real x = real_of(direction.x - aim[0]), y = real_of(direction.y - aim[1]),
         z = real_of(direction.z - aim[2]);
    struct real3 aside = {x * rays->u[0] + y * rays->v[0] + z * rays->w[0],
                          x * rays->u[1] + y * rays->v[1] + z * rays->w[1],
                          x * rays->u[2] + y * rays->v[2] + z * rays->w[2]};
    struct real3 d = {aside.x + rays->d[0], aside.y + rays->d[1], aside.z + rays->d[2]};
    struct real3 p = advance(real3_of(rays->p[0], rays->p[1], rays->p[2]), aside, rays->shift);
    real further = dot(real3_of(node->centre[0] - p.x, node->centre[1] - p.y, node->centre[2] - p.z), d);
    result.ray.p = advance(p, d, further);
    result.ray.d = d;
    result.shift = further + rays->shift;
    const real *levers = rays->diverging.levers;
    result.radial =
        vmin(rays->radial + vabs(x) * levers[0] + vabs(y) * levers[1] + vabs(z) * levers[2], rays->offset);
    return result;
}
