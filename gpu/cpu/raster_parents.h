/* Instances of one node, whose children are drawn together, node by node. That fills packets and spares the
 * caches. Most children that no ray meets are ruled out by their boxes in the parent's frame, with a parent
 * in each lane, before any frame of theirs is composed. */
#pragma once

#include "gpu/raster/instance.h"

enum { BATCH_PARENTS = 64, BATCH_PACKETS = BATCH_PARENTS / LANES };

/* About all of a region's rays, if they diverge. */
struct ray_cone {
    float axis[3], cosine, sine;
};

struct parent_lanes {
    /* For parallel rays, from a point to its column and to its row: three factors, and then a term. For the
     * others, the cone's axis and its apex. */
    real first[4], second[4];
    integer first_run; /* to follow */
};

struct parent_batch {
    struct draw_state state;
    uint32_t count, first_run, end_run;
    struct draw_frame frames[BATCH_PARENTS];
    struct parent_lanes lanes[BATCH_PACKETS];
};

TRACE void batch_clear(struct parent_batch *batch)
{
    batch->count = batch->end_run = 0;
    batch->first_run = NO_INDEX;
}

TRACE struct vec3 vec3_of_lane(const struct wide3 *lanes, unsigned lane)
{
    return (struct vec3){lanes->x[lane], lanes->y[lane], lanes->z[lane]};
}

/* Three factors and a term, from a point to the number of its line of rays. */
TRACE void set_to_line(real *to_line, struct wide3 axis, struct wide3 origin, double first, double per_step)
{
    store_rounded(to_line, axis);
    UNROLLED
    for (int k = 0; k < 3; k++)
        to_line[k] *= (float)per_step;
    to_line[3] = narrowed((wide_dot(axis, origin) + wide_splat(first)) * wide_splat(-per_step));
}

/* Appends the frames in some lanes. */
TRACE void batch_add(struct parent_batch *batch, const struct region *region, const struct ray_cone *cone,
                     const struct frame_lanes *frames, mask which, struct draw_choice choice)
{
    const struct wide3 *axes = frames->axes;
    real first[4], second[4];
    if (region->parallel) {
        set_to_line(first, axes[0], frames->origin, region->a, region->per_a);
        set_to_line(second, axes[1], frames->origin, region->b, region->per_b);
    } else {
        struct wide3 axis = wide3_splat((struct vec3){0});
        UNROLLED
        for (int k = 0; k < 3; k++)
            axis = wide_advance(axis, axes[k], wide_splat(cone->axis[k]));
        store_rounded(first, axis);
        store_rounded(second, frames->origin);
        first[3] = second[3] = splat(0);
    }
    batch->first_run = choice.first_run < batch->first_run ? choice.first_run : batch->first_run;
    batch->end_run = choice.end_run;
    uint32_t count = batch->count;
    FOR_SET_LANES (i, which) {
        struct parent_lanes *lanes = &batch->lanes[count / LANES];
        unsigned lane = count % LANES;
        if (!lane)
            *lanes = (struct parent_lanes){0};
        batch->frames[count++] = (struct draw_frame){
            {vec3_of_lane(&axes[0], i), vec3_of_lane(&axes[1], i), vec3_of_lane(&axes[2], i)},
            vec3_of_lane(&frames->origin, i)};
        lanes->first_run[lane] = (int32_t)choice.first_run;
        UNROLLED
        for (int k = 0; k < 4; k++) {
            lanes->first[k][lane] = first[k][i];
            lanes->second[k][lane] = second[k][i];
        }
    }
    batch->count = count;
}

/* Whether some column, or some row, lies across a box. The box's own margin covers the rounding of its
 * centre. */
TRACE mask holds_a_line(const real *to_line, const struct bvh_node *box, int32_t lines)
{
    real middle = to_line[3], half = 4e-7F * vabs(middle) + 0.01F;
    UNROLLED
    for (int k = 0; k < 3; k++) {
        middle += to_line[k] * box->centre[k];
        half += vabs(to_line[k]) * box->half[k];
    }
    /* No line lies between two edges that have the same whole part. Beyond the region, all have. */
    real before = splat(-0.5F), past = splat((float)lines - 0.5F);
    return truncated(vmin(vmax(middle - half, before), past) + 1) !=
           truncated(vmin(vmax(middle + half, before), past) + 1);
}

/* How far a point is outside the cone at least, from its distance along the axis and the square of that from
 * the apex. */
TRACE real beyond_cone(const struct ray_cone *cone, real along, real square)
{
    return vsqrt(vmax(square - along * along - 1e-5F * square, splat(0))) * cone->cosine - along * cone->sine;
}

/* The parents from `first` in which the rays may meet a child of a run. It need have no box. */
TRACE mask batch_follows(const struct parent_batch *batch, uint32_t first, const struct region *region,
                         const struct ray_cone *cone, uint32_t run, const struct bvh_node *box)
{
    const struct parent_lanes *lanes = &batch->lanes[first / LANES];
    mask follows = (lane_numbers() < (float)(batch->count - first)) & (lanes->first_run <= (int32_t)run);
    if (!box)
        return follows;
    if (region->parallel)
        return follows & holds_a_line(lanes->first, box, region->width) &
               holds_a_line(lanes->second, box, region->height);
    real along = splat(0), square = splat(0), radius = splat(0), margin = splat(0);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        real way = box->centre[k] - lanes->second[k];
        along += way * lanes->first[k];
        square += way * way;
        radius += box->half[k] * box->half[k];
        margin += 2e-5F * (vabs(lanes->second[k]) + fabsf(box->centre[k]));
    }
    return unless(follows, beyond_cone(cone, along, square) > vsqrt(radius) + margin);
}
