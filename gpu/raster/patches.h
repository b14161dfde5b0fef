/* Asks a node about the rays of a cell, as one beam. */
#pragma once

#include "gpu/raster/beam.h"
#include "gpu/raster/cells.h"
#include "gpu/raster/flat.h"

/* The steps of parallel rays may gain any multiple of their direction. These lie in the pair of faces between
 * which rays spend least, and so leave those faces still. `along` is that multiple. */
struct sheared_steps {
    real u[3], v[3], along[2];
};

TRACE real dot_reals(const real *a, const real *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

TRACE struct sheared_steps sheared_steps_of(const struct draw_node *node, const struct instance_rays *rays)
{
    const real *w = rays->w;
    const float *half = node->half, *slant = node->slant;
    struct sheared_steps steps = {
        {rays->u[0] + rays->parallel.u_rest[0], rays->u[1] + rays->parallel.u_rest[1], rays->u[2]},
        {rays->v[0] + rays->parallel.v_rest[0], rays->v[1] + rays->parallel.v_rest[1], rays->v[2]},
        {splat(0), splat(0)}};
    mask over_y = vabs(w[0]) * half[1] > vabs(w[1]) * half[0];
    mask is_z =
        vabs(w[2]) * pick(over_y, splat(half[0]), splat(half[1])) >= vabs(pick(over_y, w[0], w[1])) * half[2];
    mask is_axis[3] = {unless(over_y, is_z), (over_y | is_z) == 0, is_z};
    mask slants = vabs(slant[0] * w[0] + slant[1] * w[1] + slant[2] * w[2]) > 1 / MAX_PLATE_RATE;
    real normal[3];
    UNROLLED
    for (int k = 0; k < 3; k++)
        normal[k] = pick(slants, splat(slant[k]), pick(is_axis[k], splat(1), splat(0)));
    real across = dot_reals(normal, w);
    mask shears = vabs(across) >= 1 / MAX_PLATE_RATE;
    shears = node->code == OP_TUBE || node->code == OP_CONE ? shears & is_z : shears;
    steps.along[0] = pick(shears, -dot_reals(normal, steps.u) / across, splat(0));
    steps.along[1] = pick(shears, -dot_reals(normal, steps.v) / across, splat(0));
    UNROLLED
    for (int k = 0; k < 3; k++) {
        mask is_across = unless(shears & is_axis[k], slants);
        steps.u[k] = pick(is_across, splat(0), steps.u[k] + steps.along[0] * w[k]);
        steps.v[k] = pick(is_across, splat(0), steps.v[k] + steps.along[1] * w[k]);
    }
    return steps;
}

struct cell_beam {
    struct beam beam;
    struct coverage range;
};

TRACE struct real3 steps_times(const real *step, real count)
{
    return real3_of(count * step[0], count * step[1], count * step[2]);
}

TRACE struct cell_beam cell_beam_of(const struct region *region, const struct draw_node *node,
                                    const struct instance_rays *rays, struct cell cell)
{
    struct cell_beam result;
    struct beam *beam = &result.beam;
    scalar size = node_size(node);
    real shift, stagger; /* how far the axis has come, and how much further another ray */
    beam->offset = rays->offset;
    if (region->parallel) {
        struct sheared_steps steps = sheared_steps_of(node, rays);
        real columns = 0.5F * real_of(ray_range_size(cell.columns) - 1),
             rows = 0.5F * real_of(ray_range_size(cell.rows) - 1);
        real column = real_of(cell.columns.first) + columns, row = real_of(cell.rows.first) + rows;
        beam->axis = parallel_ray(rays, column, row);
        beam->u = steps_times(steps.u, columns);
        beam->v = steps_times(steps.v, rows);
        beam->radius = splat(0);
        shift = parallel_shift(rays, column, row);
        stagger = columns * vabs(rays->d[0] + steps.along[0]) + rows * vabs(rays->d[1] + steps.along[1]);
    } else {
        integer block =
            cell.rows.first / BEAM_SIDE * beams_in(region->width) + cell.columns.first / BEAM_SIDE;
        struct diverging_ray axis = diverging_ray_of(rays, node, region->beams, block);
        beam->axis = axis.ray;
        beam->u = beam->v = real3_of(splat(0), splat(0), splat(0));
        beam->radius = stagger = 1.001F * axis.spread * (vmax(rays->shift, splat(size)) + size);
        shift = axis.shift;
    }
    struct interval range = {rays->near - shift, rays->far - shift};
    result.range = faces_coverage(range, splat(1), stagger, beam);
    struct real3 spreads = beam_spreads(beam);
    real reach = size + spreads.x + spreads.y + spreads.z + stagger;
    result.range.some = interval_intersect(result.range.some, interval_of(-reach, reach));
    return result;
}

/* Of a node's program, and so many of its cuts. */
TRACE struct survey cuts_survey(const struct scene_view *scene, const struct region *region,
                                const struct draw_node *node, uint32_t cuts, const struct beam *beam,
                                struct interval range)
{
    struct survey survey = {range, no_lanes()};
    ROLLED
    for (uint32_t i = 0; i <= cuts && any_lane(survey.hull.lo < survey.hull.hi); i++) {
        const struct draw_cut *cut = i ? &region->graph.cuts[node->first_cut + i - 1] : NULL;
        struct beam own = *beam;
        if (cut && cut->turned) {
            own = beam_in_frame(cut->frame, own);
            own.offset += RAY_ROUNDINGS * cut->reach;
        }
        struct survey found = program_survey(scene, cut ? cut->first_op : node->first_op, &own, survey.hull);
        survey.varies |= found.varies;
        survey.hull = !cut || cut->inside ? found.hull : survey.hull;
    }
    return survey;
}

/* Of the wanted cells, those that may hold something, and of them those whose rays may differ. */
struct verdict {
    mask met, varies;
};

/* `kind` is the node's, and a constant where this is called. */
TRACE struct verdict cells_ask(const struct scene_view *scene, const struct region *region,
                               const struct draw_node *node, enum draw_kind kind,
                               const struct instance_rays *rays, struct cell cell, mask wanted)
{
    struct cell_beam aimed = cell_beam_of(region, node, rays, cell);
    struct survey survey = {aimed.range.some, no_lanes()};
    survey.hull.lo = pick(wanted, survey.hull.lo, splat(FAR));
    bool may_be_alike = region_has_patches(region) && kind != DRAW_WALK;
    if (kind == DRAW_SIMPLE) {
        survey = survey_kept(
            primitive_coverage(node->code, scene->quads32 + node->at, node->count, &aimed.beam), survey.hull);
    } else if (kind == DRAW_FLAT) {
        survey = steps_survey(region->graph.steps + node->first_step, may_be_alike, &aimed.beam, survey.hull);
    } else {
        survey =
            cuts_survey(scene, region, node, may_be_alike ? node->cut_count : 0, &aimed.beam, survey.hull);
    }
    mask met = survey.hull.lo < survey.hull.hi;
    struct verdict verdict = {
        met, may_be_alike ? met & (survey.varies | coverage_varies(aimed.range, survey.hull)) : met};
    return verdict;
}
