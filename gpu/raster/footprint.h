/* The rays of a region that can meet an instance's box. Each lane has an instance of one node. */
#pragma once

#include "gpu/raster/seen_box.h"

/* From `first` to before `end`. */
struct ray_range {
    integer first, end;
};

/* A rectangle of rays, less some of its rows where it lies across the seam of phi. */
struct footprint {
    struct ray_range columns, rows, gap;
    real rays; /* about how many meet the box; with none, the ranges mean nothing */
};

TRACE struct ray_range ray_range_of(real low, real high, integer size)
{
    low = vmin(vmax(low, splat(0)), real_of(size));
    high = vmax(vmin(high, real_of(size) - 1), splat(-1));
    integer first = truncated(low);
    struct ray_range range = {ipick(real_of(first) < low, first + 1, first), truncated(high + 1)};
    return range;
}

TRACE struct ray_range ray_range_whole(int32_t size)
{
    struct ray_range range = {whole(0), whole(size)};
    return range;
}

TRACE struct ray_range ray_range_pick(mask which, struct ray_range yes, struct ray_range no)
{
    struct ray_range range = {ipick(which, yes.first, no.first), ipick(which, yes.end, no.end)};
    return range;
}

TRACE integer ray_range_size(struct ray_range range)
{
    return range.end - range.first;
}

TRACE struct footprint footprint_of_ranges(struct ray_range columns, struct ray_range rows)
{
    struct footprint footprint = {columns,
                                  rows,
                                  {rows.end, rows.end},
                                  pick((columns.first < columns.end) & (rows.first < rows.end),
                                       real_of(ray_range_size(columns)) * real_of(ray_range_size(rows)),
                                       splat(0))};
    return footprint;
}

TRACE struct footprint footprint_none(void)
{
    return footprint_of_ranges(ray_range_whole(0), ray_range_whole(0));
}

/* `centre` and `half` are in steps. The margin is for their rounding to floats. */
TRACE struct ray_range ray_range_about(real centre, real half, int32_t size)
{
    half += 3e-7F * (vabs(centre) + half);
    return ray_range_of(centre - half, centre + half, whole(size));
}

TRACE struct footprint footprint_planar(const struct region *region, const struct seen_box *box)
{
    struct shadow shadow = shadow_of(region, box);
    const real *x = shadow.across, *y = shadow.down;
    struct footprint footprint =
        footprint_of_ranges(ray_range_pick(shadow.is_endless, ray_range_whole(region->width),
                                           ray_range_about(shadow.column, sum_of_sizes(x), region->width)),
                            ray_range_pick(shadow.is_endless, ray_range_whole(region->height),
                                           ray_range_about(shadow.row, sum_of_sizes(y), region->height)));
    footprint.rays =
        pick(shadow.is_endless, footprint.rays,
             vmin(4 * quarter_area(x, y) + real_of(ray_range_size(footprint.rows)), footprint.rays));
    real depth = seen_half(box, 2);
    mask is_beyond = region->parallel ? (narrowed(wide_splat(region->near) - box->centre.z) > depth) |
                                            (narrowed(box->centre.z - wide_splat(region->far)) > depth)
                                      : box->middle[2] + depth < 0;
    footprint.rays = pick(is_beyond, splat(0), footprint.rays);
    return footprint;
}

#define ANGLE_MARGIN 7e-6F /* radians, for the rounding of the functions below and for TALLY_TURN */

TRACE real polar_coordinate(enum projection projection, real cotangent)
{
    if (projection == PROJECTION_THETA_PHI)
        return vatan2(splat(1), cotangent) * (float)(180 / PI);
    real size = vmin(vabs(cotangent), splat(1e15F)), cosecant = vsqrt(size * size + 1);
    return vcopysign(projection == PROJECTION_ETA_PHI ? vlog(size + cosecant) : size / cosecant, cotangent);
}

TRACE struct ray_range polar_columns(const struct region *region, real low_cotangent, real high_cotangent)
{
    enum projection projection = region->projection;
    real one = polar_coordinate(projection, low_cotangent),
         other = polar_coordinate(projection, high_cotangent);
    real low = vmin(one, other), high = vmax(one, other);
    float unit = projection == PROJECTION_THETA_PHI ? 60 : 1;
    low -= ANGLE_MARGIN * (unit + vabs(low)) + (float)region->a;
    high += ANGLE_MARGIN * (unit + vabs(high)) - (float)region->a;
    return ray_range_of(low * (float)region->per_a - region->stagger,
                        high * (float)region->per_a + region->stagger, whole(region->width));
}

/* The rows from phi + half down to phi - half, or all of them. A region is at most one turn high. */
TRACE struct footprint footprint_about_phi(const struct region *region, struct ray_range columns, real phi,
                                           real half, mask all)
{
    float per_b = (float)region->per_b, turn = (float)(-2 * PI) * per_b;
    real size = -2 * (half + ANGLE_MARGIN) * per_b + 2 * region->stagger;
    real first = (phi - (float)region->b) * per_b - size / 2;
    first -= turn * vfloor(first / turn);
    struct ray_range wrapped = ray_range_of(splat(0), first + size - turn, whole(region->height));
    struct ray_range rows = ray_range_of(first, first + size, whole(region->height));
    rows = ray_range_pick(all, ray_range_whole(region->height), rows);
    mask wraps = wrapped.end > 0, has_both = wraps & (rows.first < rows.end);
    struct ray_range both = {whole(0), more(ipick(has_both, rows.end, whole(0)), wrapped.end)},
                     gap = {wrapped.end, rows.first};
    struct footprint footprint = footprint_of_ranges(columns, ray_range_pick(wraps, both, rows));
    mask has_gap = has_both & (gap.first < gap.end);
    if (in_some_lane(has_gap)) {
        footprint.gap = ray_range_pick(has_gap, gap, footprint.gap);
        footprint.rays *=
            pick(has_gap, real_of(both.end - ray_range_size(gap)) / real_of(both.end), splat(1));
    }
    return footprint;
}

enum { FEW_COLUMNS = 3 }; /* of outward rays; to narrow so few would take longer than to trace them */

/* About how many of a row lie within the box's outline, whose cotangents are between two. */
TRACE real outline_columns(const struct region *region, const struct polar_box *polar, real low, real high)
{
    real flattest = vmin(vmax(vmax(low, -high), splat(0)), splat(1e15F));
    float per_radian =
        (float)region->per_a * (region->projection == PROJECTION_THETA_PHI ? (float)(180 / PI) : 1);
    real scale = sum_of_sizes(polar->round) * polar_box_clearance(polar) * vsqrt(1 + flattest * flattest);
    return pick(scale > 0, 1 + 2 * per_radian * quarter_area(polar->up, polar->round) / scale, splat(FAR));
}

TRACE struct footprint footprint_outward(const struct region *region, const struct seen_box *box,
                                         const struct draw_node *node)
{
    struct polar_box polar = polar_box_of(box);
    real x = box->middle[0], y = box->middle[1], z = box->middle[2], r = polar.r;
    real along = sum_of_sizes(polar.out), across = sum_of_sizes(polar.round);
    real height = seen_half(box, 2), nearest = r - along - 1e-6F * along;

    /* The node's two cylinders bound its distance from the camera's axis too. */
    const real(*axes)[3] = box->axes;
    real axis_x = x - axes[0][0] * node->centre[0] - axes[0][1] * node->centre[1];
    real axis_y = y - axes[1][0] * node->centre[0] - axes[1][1] * node->centre[1];
    real off_axis = vsqrt(axis_x * axis_x + axis_y * axis_y) + 1e-6F * (r + vabs(z)) +
                    node->half[2] * (vabs(axes[0][2]) + vabs(axes[1][2]));
    real inner = vmax(vmax(nearest, node->bore * vabs(axes[2][2]) - off_axis), splat(1e-20F));
    real outer = vmin(vsqrt((r + along) * (r + along) + across * across), node->radius + off_axis);
    real low = z - height, high = z + height;
    low /= pick(low < 0, inner, outer);
    high /= pick(high > 0, inner, outer);

    mask is_about_axis = (nearest < 1e-3F * r) | (r == 0);
    real tangent = 1.001F * across / nearest, cosine = 1 / vsqrt(1 + tangent * tangent),
         middle = polar.cotangent;
    real spread = 1.001F * sum_of_sizes(polar.up) / nearest;
    low = pick(is_about_axis, low, vmax(low, vmin(middle - spread, (middle - spread) * cosine)));
    high = pick(is_about_axis, high, vmin(high, vmax(middle + spread, (middle + spread) * cosine)));
    struct ray_range columns = polar_columns(region, low, high);
    if (!in_some_lane(columns.first < columns.end))
        return footprint_none();
    real half = in_some_lane(tangent >= 0.1F) ? pick(tangent >= 0.1F, vatan(tangent), tangent) : tangent;
    struct footprint footprint = footprint_about_phi(region, columns, vatan2(y, x), half, is_about_axis);
    if (in_some_lane(ray_range_size(columns) > FEW_COLUMNS))
        footprint.rays *= vmin(outline_columns(region, &polar, low, high) /
                                   real_of(more(ray_range_size(columns), whole(1))),
                               splat(1));
    return footprint;
}

TRACE struct footprint footprint_of(const struct region *region, const struct seen_box *box,
                                    const struct draw_node *node)
{
    struct footprint footprint =
        region_is_planar(region) ? footprint_planar(region, box) : footprint_outward(region, box, node);
    if (region->parallel)
        return footprint;
    real distance = length_of(box->middle[0], box->middle[1], box->middle[2]);
    float size = node->half[0] + node->half[1] + node->half[2];
    footprint.rays = pick((0.999F * distance - size > (float)region->far) |
                              (1.001F * distance + size < (float)region->near),
                          splat(0), footprint.rays);
    return footprint;
}
