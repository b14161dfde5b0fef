/* An instance's frame and box, as the camera sees them. Each lane has an instance of one node. */
#pragma once

#include "gpu/raster/lane_math.h"
#include "gpu/raster/region.h"

TRACE struct vec3 frame_turned(const struct quad64 *frame, struct vec3 v)
{
    struct vec3 turned = {frame[0].x * v.x + frame[0].y * v.y + frame[0].z * v.z,
                          frame[1].x * v.x + frame[1].y * v.y + frame[1].z * v.z,
                          frame[2].x * v.x + frame[2].y * v.y + frame[2].z * v.z};
    return turned;
}

/* The camera as a child sees it. */
TRACE struct draw_frame frame_follow(const struct scene_view *scene, struct draw_frame frame, uint32_t edge)
{
    if (edge == NO_INDEX)
        return frame;
    const struct quad64 rows[FRAME_QUADS] = {scene->quads64[edge], scene->quads64[edge + 1],
                                             scene->quads64[edge + 2]};
    struct vec3 shift = {rows[0].w, rows[1].w, rows[2].w};
    struct draw_frame child = {{frame_turned(rows, frame.axes[0]), frame_turned(rows, frame.axes[1]),
                                frame_turned(rows, frame.axes[2])},
                               frame_turned(rows, vec3_sub(frame.origin, shift))};
    return child;
}

/* A struct draw_frame in each lane. */
struct frame_lanes {
    struct wide3 axes[3], origin;
};

TRACE void frame_lanes_set(struct frame_lanes *lanes, unsigned lane, const struct draw_frame *frame)
{
    UNROLLED
    for (int i = 0; i < 3; i++)
        wide3_set(&lanes->axes[i], lane, frame->axes[i]);
    wide3_set(&lanes->origin, lane, frame->origin);
}

TRACE struct frame_lanes frame_in_all_lanes(const struct draw_frame *frame)
{
    struct frame_lanes lanes = {
        {wide3_splat(frame->axes[0]), wide3_splat(frame->axes[1]), wide3_splat(frame->axes[2])},
        wide3_splat(frame->origin)};
    return lanes;
}

/* A node's box in the camera's axes. */
struct seen_box {
    struct wide3 centre;
    real middle[3];   /* that, rounded */
    real axes[3][3];  /* of the camera, in the node's frame */
    real edges[3][3]; /* [i][k] is the camera's coordinate i of half of the box's edge k */
};

TRACE struct seen_box seen_box_of(const struct frame_lanes *frame, const struct draw_node *node,
                                  bool parallel)
{
    struct wide3 own = wide3_of(node->centre);
    struct wide3 centre = {own.x - frame->origin.x, own.y - frame->origin.y, own.z - frame->origin.z};
    struct seen_box box;
    box.centre.x = wide_dot(centre, frame->axes[0]);
    box.centre.y = wide_dot(centre, frame->axes[1]);
    box.centre.z = wide_dot(centre, frame->axes[2]);
    store_rounded(box.middle, box.centre);
    /* Rays that diverge are rounded in proportion to how far they have come. */
    real margin =
        (parallel ? 1e-14F : 1e-6F) * (vabs(box.middle[0]) + vabs(box.middle[1]) + vabs(box.middle[2]));
    UNROLLED
    for (int i = 0; i < 3; i++) {
        store_rounded(box.axes[i], frame->axes[i]);
        UNROLLED
        for (int k = 0; k < 3; k++)
            box.edges[i][k] = box.axes[i][k] * (node->half[k] + margin);
    }
    return box;
}

TRACE real sum_of_sizes(const real *three)
{
    return vabs(three[0]) + vabs(three[1]) + vabs(three[2]);
}

TRACE real seen_half(const struct seen_box *box, int axis)
{
    return sum_of_sizes(box->edges[axis]);
}

/* A box in the plane of a planar region, in steps. Rows are counted downwards. */
struct shadow {
    real column, row;        /* of its centre */
    real across[3], down[3]; /* half of each edge */
    mask is_endless;         /* it reaches the plane of a cone's apex, and the rest means nothing */
};

/* From a cone's apex, that of a box is sheared, and no larger than if all of it were at its least depth. */
TRACE struct shadow shadow_of(const struct region *region, const struct seen_box *box)
{
    struct shadow shadow;
    wide a = box->centre.x, b = box->centre.y;
    real x = splat(0), y = splat(0), scale = splat(1);
    shadow.is_endless = no_lanes();
    if (!region->parallel) {
        real z = box->middle[2], nearest = z - seen_half(box, 2);
        x = box->middle[0] / z;
        y = box->middle[1] / z;
        a = widened(x);
        b = widened(y);
        scale = 1.001F / nearest;
        shadow.is_endless = (nearest > 1e-3F * vabs(z)) == 0;
    }
    shadow.column = narrowed((a - wide_splat(region->a)) * wide_splat(region->per_a));
    shadow.row = narrowed((b - wide_splat(region->b)) * wide_splat(region->per_b));
    UNROLLED
    for (int k = 0; k < 3; k++) {
        real right = box->edges[0][k], up = box->edges[1][k], ahead = box->edges[2][k];
        shadow.across[k] = (region->parallel ? right : (right - x * ahead) * scale) * (float)region->per_a;
        shadow.down[k] = (region->parallel ? up : (up - y * ahead) * scale) * (float)region->per_b;
    }
    return shadow;
}

/* A quarter of the area within a box's outline, from the halves of its edges. */
TRACE real quarter_area(const real *x, const real *y)
{
    return vabs(x[0] * y[1] - x[1] * y[0]) + vabs(x[1] * y[2] - x[2] * y[1]) +
           vabs(x[2] * y[0] - x[0] * y[2]);
}

/* A box as seen from the camera's z axis. */
struct polar_box {
    real r, cotangent; /* of its centre */
    /* Half of each edge: away from the axis, round it, and along it above the cone through the centre. */
    real out[3], round[3], up[3];
};

TRACE struct polar_box polar_box_of(const struct seen_box *box)
{
    real x = box->middle[0], y = box->middle[1], r = vsqrt(x * x + y * y), per_r = 1 / r;
    real out_x = pick(r > 0, x * per_r, splat(1)), out_y = pick(r > 0, y * per_r, splat(0));
    struct polar_box polar;
    polar.r = r;
    polar.cotangent = pick(r > 0, box->middle[2] * per_r, splat(0));
    UNROLLED
    for (int k = 0; k < 3; k++) {
        polar.out[k] = out_x * box->edges[0][k] + out_y * box->edges[1][k];
        polar.round[k] = out_x * box->edges[1][k] - out_y * box->edges[0][k];
        polar.up[k] = box->edges[2][k] - polar.cotangent * polar.out[k];
    }
    return polar;
}

/* It keeps at least so far from the axis: by the side that faces that, or by one along an edge. 0 if that is
 * too near to trust. */
TRACE real polar_box_clearance(const struct polar_box *polar)
{
    const real *out = polar->out, *round = polar->round;
    real clearance = polar->r - sum_of_sizes(out);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        real width = vabs(out[k] * round[(k + 1) % 3] - round[k] * out[(k + 1) % 3]) +
                     vabs(out[k] * round[(k + 2) % 3] - round[k] * out[(k + 2) % 3]);
        clearance = vmax(clearance, (polar->r * vabs(round[k]) - width) /
                                        (vsqrt(out[k] * out[k] + round[k] * round[k]) + 1e-15F));
    }
    return pick(clearance > 1e-2F * (polar->r + sum_of_sizes(out)), clearance, splat(0));
}
