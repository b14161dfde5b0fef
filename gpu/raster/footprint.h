/* The rays of a region that can meet an instance's box. */
#pragma once

#include "gpu/raster/region.h"
#include "gpu/trace/lanes.h"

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

/* A node's box in the camera's axes. */
struct seen_box {
    struct vec3 centre;
    float axes[3][3];  /* of the camera, in the node's frame */
    float edges[3][3]; /* [i][k] is the camera's coordinate i of half of the box's edge k */
};

TRACE struct seen_box seen_box_of(const struct draw_frame *frame, const struct draw_node *node, bool parallel)
{
    struct vec3 centre = {node->centre[0], node->centre[1], node->centre[2]};
    centre = vec3_sub(centre, frame->origin);
    struct seen_box box;
    struct vec3 seen = {vec3_dot(centre, frame->axes[0]), vec3_dot(centre, frame->axes[1]),
                        vec3_dot(centre, frame->axes[2])};
    box.centre = seen;
    /* Rays that diverge are rounded in proportion to how far they have come. */
    float margin =
        (parallel ? 1e-14F : 1e-6F) * (fabsf((float)seen.x) + fabsf((float)seen.y) + fabsf((float)seen.z));
    UNROLLED
    for (int i = 0; i < 3; i++) {
        box.axes[i][0] = (float)frame->axes[i].x;
        box.axes[i][1] = (float)frame->axes[i].y;
        box.axes[i][2] = (float)frame->axes[i].z;
        UNROLLED
        for (int k = 0; k < 3; k++)
            box.edges[i][k] = box.axes[i][k] * (node->half[k] + margin);
    }
    return box;
}

/* The box's half extent along a direction that is given in the camera's axes. */
TRACE float seen_extent(const struct seen_box *box, float x, float y, float z)
{
    float sum = 0;
    UNROLLED
    for (int k = 0; k < 3; k++)
        sum += fabsf(x * box->edges[0][k] + y * box->edges[1][k] + z * box->edges[2][k]);
    return sum;
}

TRACE float seen_half(const struct seen_box *box, int axis)
{
    return fabsf(box->edges[axis][0]) + fabsf(box->edges[axis][1]) + fabsf(box->edges[axis][2]);
}

/* From `first` to before `end`. */
struct ray_range {
    int32_t first, end;
};

/* A rectangle of rays, less some of its rows where it lies across the seam of phi. */
struct footprint {
    struct ray_range columns, rows, gap;
    float rays; /* about how many meet the box */
};

TRACE struct ray_range ray_range_of(float low, float high, int32_t size)
{
    low = least(most(low, 0), (float)size);
    high = most(least(high, (float)size - 1), -1);
    struct ray_range range = {(int32_t)low, (int32_t)(high + 1)};
    range.first += (float)range.first < low;
    return range;
}

TRACE struct footprint footprint_of_ranges(struct ray_range columns, struct ray_range rows)
{
    struct footprint footprint = {columns, rows, {rows.end, rows.end}, 0};
    if (columns.first < columns.end && rows.first < rows.end)
        footprint.rays = (float)(columns.end - columns.first) * (float)(rows.end - rows.first);
    return footprint;
}

TRACE struct footprint footprint_none(void)
{
    struct ray_range none = {0, 0};
    return footprint_of_ranges(none, none);
}

/* `centre` and `half` are in steps. The margin is for their rounding to floats. */
TRACE struct ray_range ray_range_about(float centre, float half, int32_t size)
{
    half += 3e-7F * (fabsf(centre) + half);
    return ray_range_of(centre - half, centre + half, size);
}

TRACE struct footprint footprint_parallel(const struct region *region, const struct seen_box *box)
{
    float depth = seen_half(box, 2);
    if ((float)(region->near - box->centre.z) > depth || (float)(box->centre.z - region->far) > depth)
        return footprint_none();
    float per_a = (float)region->per_a, per_b = -(float)region->per_b;
    struct footprint footprint =
        footprint_of_ranges(ray_range_about((float)((box->centre.x - region->a) * region->per_a),
                                            seen_half(box, 0) * per_a, region->width),
                            ray_range_about((float)((box->centre.y - region->b) * region->per_b),
                                            seen_half(box, 1) * per_b, region->height));
    const float *x = box->edges[0], *y = box->edges[1];
    float area = fabsf(x[0] * y[1] - x[1] * y[0]) + fabsf(x[1] * y[2] - x[2] * y[1]) +
                 fabsf(x[2] * y[0] - x[0] * y[2]);
    footprint.rays =
        least(4 * area * per_a * per_b + (float)(footprint.rows.end - footprint.rows.first), footprint.rays);
    return footprint;
}

TRACE struct footprint footprint_cone(const struct region *region, const struct seen_box *box)
{
    float z = (float)box->centre.z, depth = seen_half(box, 2);
    struct ray_range columns = {0, region->width}, rows = {0, region->height};
    if (z + depth < 0)
        return footprint_none();
    if (z - depth > 1e-3F * z) {
        float x = (float)box->centre.x / z, y = (float)box->centre.y / z, per_depth = 1.001F / (z - depth);
        columns =
            ray_range_about((float)((x - region->a) * region->per_a),
                            seen_extent(box, 1, 0, -x) * per_depth * (float)region->per_a, region->width);
        rows =
            ray_range_about((float)((y - region->b) * region->per_b),
                            seen_extent(box, 0, 1, -y) * per_depth * -(float)region->per_b, region->height);
    }
    return footprint_of_ranges(columns, rows);
}

#define ANGLE_MARGIN 7e-6F /* radians, for the rounding of the functions below and for TALLY_TURN */

TRACE float polar_coordinate(enum projection projection, float cotangent)
{
    if (projection == PROJECTION_ETA_PHI) {
        float size = fabsf(cotangent);
        return copysignf(logf(size + sqrtf(size * size + 1)), cotangent);
    }
    float theta = atan2f(1, cotangent);
    return projection == PROJECTION_THETA_PHI ? theta * (float)(180 / PI) : cosf(theta);
}

TRACE struct ray_range polar_columns(enum projection projection, const struct region *region,
                                     float low_cotangent, float high_cotangent)
{
    float one = polar_coordinate(projection, low_cotangent),
          other = polar_coordinate(projection, high_cotangent);
    float low = least(one, other), high = most(one, other),
          unit = projection == PROJECTION_THETA_PHI ? 60 : 1;
    low -= ANGLE_MARGIN * (unit + fabsf(low)) + (float)region->a;
    high += ANGLE_MARGIN * (unit + fabsf(high)) - (float)region->a;
    return ray_range_of(low * (float)region->per_a - region->stagger,
                        high * (float)region->per_a + region->stagger, region->width);
}

/* The rows from phi + half down to phi - half. A region is at most one turn high. */
TRACE struct footprint footprint_about_phi(const struct region *region, struct ray_range columns, float phi,
                                           float half)
{
    float per_b = (float)region->per_b, turn = (float)(-2 * PI) * per_b;
    float size = -2 * (half + ANGLE_MARGIN) * per_b + 2 * region->stagger;
    float first = (phi - (float)region->b) * per_b - size / 2;
    first -= turn * floorf(first / turn);
    struct ray_range wrapped = ray_range_of(0, first + size - turn, region->height);
    struct ray_range rows = ray_range_of(first, first + size, region->height);
    if (wrapped.end <= 0)
        return footprint_of_ranges(columns, rows);
    if (rows.first >= rows.end)
        return footprint_of_ranges(columns, wrapped);
    struct ray_range both = {0, rows.end > wrapped.end ? rows.end : wrapped.end},
                     gap = {wrapped.end, rows.first};
    struct footprint footprint = footprint_of_ranges(columns, both);
    if (gap.first < gap.end) {
        footprint.gap = gap;
        footprint.rays *= (float)(both.end - (gap.end - gap.first)) / (float)both.end;
    }
    return footprint;
}

TRACE struct footprint footprint_outward(enum projection projection, const struct region *region,
                                         const struct seen_box *box, const struct draw_node *node)
{
    float x = (float)box->centre.x, y = (float)box->centre.y, z = (float)box->centre.z;
    float r = sqrtf(x * x + y * y), out_x = r > 0 ? x / r : 1, out_y = r > 0 ? y / r : 0;
    float along = seen_extent(box, out_x, out_y, 0), across = seen_extent(box, -out_y, out_x, 0);
    float height = seen_half(box, 2), nearest = r - along - 1e-6F * along;

    /* The node's two cylinders bound its distance from the camera's axis too. */
    const float(*axes)[3] = box->axes;
    float axis_x = x - axes[0][0] * node->centre[0] - axes[0][1] * node->centre[1];
    float axis_y = y - axes[1][0] * node->centre[0] - axes[1][1] * node->centre[1];
    float off_axis = sqrtf(axis_x * axis_x + axis_y * axis_y) + 1e-6F * (r + fabsf(z)) +
                     node->half[2] * (fabsf(axes[0][2]) + fabsf(axes[1][2]));
    float inner = most(most(nearest, node->bore * fabsf(axes[2][2]) - off_axis), 0);
    float outer = least(sqrtf((r + along) * (r + along) + across * across), node->radius + off_axis);
    float low = z - height, high = z + height;
    low = low < 0 ? (inner > 0 ? low / inner : -INFINITY) : low / outer;
    high = high > 0 ? (inner > 0 ? high / inner : INFINITY) : high / outer;

    if (nearest < 1e-3F * r || r == 0) {
        struct ray_range rows = {0, region->height};
        return footprint_of_ranges(polar_columns(projection, region, low, high), rows);
    }
    float tangent = 1.001F * across / nearest, cosine = 1 / sqrtf(1 + tangent * tangent), middle = z / r;
    float spread = 1.001F * seen_extent(box, -middle * out_x, -middle * out_y, 1) / nearest;
    low = most(low, least(middle - spread, (middle - spread) * cosine));
    high = least(high, most(middle + spread, (middle + spread) * cosine));
    struct ray_range columns = polar_columns(projection, region, low, high);
    if (columns.first >= columns.end)
        return footprint_none();
    return footprint_about_phi(region, columns, atan2f(y, x), tangent < 0.1F ? tangent : atanf(tangent));
}

/* It has no rays if none can meet the box. */
TRACE struct footprint footprint_of(const struct pass *pass, const struct region *region,
                                    const struct seen_box *box, const struct draw_node *node)
{
    if (region->parallel)
        return footprint_parallel(region, box);
    float x = (float)box->centre.x, y = (float)box->centre.y, z = (float)box->centre.z;
    float distance = sqrtf(x * x + y * y + z * z), size = node->half[0] + node->half[1] + node->half[2];
    if (0.999F * distance - size > (float)region->far || 1.001F * distance + size < (float)region->near)
        return footprint_none();
    enum projection projection = pass->source.camera.projection;
    return projection == PROJECTION_CONE ? footprint_cone(region, box)
                                         : footprint_outward(projection, region, box, node);
}
