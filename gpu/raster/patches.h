/* Asks a node about the rays of a cell, as one beam. */
#pragma once

#include "gpu/raster/beam.h"
#include "gpu/raster/cells.h"
#include "gpu/raster/chord.h"

/* A cell in each lane. */
struct cell_packet {
    struct pairs corner; /* their first rays, with the size of each */
    integer block;       /* the number of one in the region */
};

TRACE void cell_packet_set(struct cell_packet *packet, unsigned lane, const struct region *region,
                           struct cell cell)
{
    LANE(packet->corner.column, lane) = (float)cell.columns.first;
    LANE(packet->corner.row, lane) = (float)cell.rows.first;
    LANE(packet->corner.columns, lane) = cell.columns.end - cell.columns.first;
    LANE(packet->corner.rows, lane) = cell.rows.end - cell.rows.first;
    LANE(packet->block, lane) =
        cell.rows.first / BEAM_SIDE * beams_in(region->width) + cell.columns.first / BEAM_SIDE;
}

/* The steps of parallel rays may gain any multiple of their direction. These lie in the pair of faces of the
 * box between which rays spend least, and so leave those faces still. `along` is that multiple. */
struct sheared_steps {
    float u[3], v[3], along[2];
};

TRACE struct sheared_steps sheared_steps_of(const struct draw_node *node, const struct instance_rays *rays)
{
    const float *w = rays->w, *half = node->half;
    struct sheared_steps steps = {
        {rays->u[0] + rays->parallel.u_rest[0], rays->u[1] + rays->parallel.u_rest[1], rays->u[2]},
        {rays->v[0] + rays->parallel.v_rest[0], rays->v[1] + rays->parallel.v_rest[1], rays->v[2]},
        {0, 0}};
    bool over_y = fabsf(w[0]) * half[1] > fabsf(w[1]) * half[0];
    bool is_z = fabsf(w[2]) * (over_y ? half[0] : half[1]) >= fabsf(over_y ? w[0] : w[1]) * half[2];
    float across = is_z ? w[2] : over_y ? w[0] : w[1];
    if (fabsf(across) < 1 / MAX_PLATE_RATE || (!is_z && (node->code == OP_TUBE || node->code == OP_CONE)))
        return steps;
    steps.along[0] = -(is_z ? steps.u[2] : over_y ? steps.u[0] : steps.u[1]) / across;
    steps.along[1] = -(is_z ? steps.v[2] : over_y ? steps.v[0] : steps.v[1]) / across;
    UNROLLED
    for (int k = 0; k < 3; k++) {
        bool is_across = k == (is_z ? 2 : over_y ? 0 : 1);
        steps.u[k] = is_across ? 0 : steps.u[k] + steps.along[0] * w[k];
        steps.v[k] = is_across ? 0 : steps.v[k] + steps.along[1] * w[k];
    }
    return steps;
}

struct cell_beam {
    struct beam beam;
    struct coverage range;
};

TRACE struct real3 steps_times(const float *step, real count)
{
    return real3_of(count * step[0], count * step[1], count * step[2]);
}

TRACE struct cell_beam cell_beam_of(const struct region *region, const struct draw_node *node,
                                    const struct instance_rays *rays, const struct cell_packet *cells)
{
    const float none[3] = {0, 0, 0};
    struct cell_beam result;
    struct beam *beam = &result.beam;
    scalar size = node_size(node);
    real shift, stagger; /* how far the axis has come, and how much further another ray */
    beam->offset = splat(rays->offset);
    if (region->parallel) {
        struct sheared_steps steps = sheared_steps_of(node, rays);
        real columns = 0.5F * real_of(cells->corner.columns - 1),
             rows = 0.5F * real_of(cells->corner.rows - 1);
        real column = cells->corner.column + columns, row = cells->corner.row + rows;
        beam->axis = parallel_ray(rays, column, row);
        beam->u = steps_times(steps.u, columns);
        beam->v = steps_times(steps.v, rows);
        beam->radius = splat(0);
        shift = parallel_shift(rays, column, row);
        stagger = columns * fabsf(rays->d[0] + steps.along[0]) + rows * fabsf(rays->d[1] + steps.along[1]);
    } else {
        struct diverging_ray axis = diverging_ray_of(rays, node, region->beams, cells->block);
        beam->axis = axis.ray;
        beam->u = beam->v = steps_times(none, splat(0));
        beam->radius = stagger = 1.001F * axis.spread * (most(rays->shift, size) + size);
        shift = axis.shift;
    }
    struct interval range = {rays->near - shift, rays->far - shift};
    result.range = faces_coverage(range, splat(1), stagger, beam);
    struct real3 spreads = beam_spreads(beam);
    real reach = size + spreads.x + spreads.y + spreads.z + stagger;
    result.range.some = interval_intersect(result.range.some, interval_of(-reach, reach));
    return result;
}

/* Of the wanted cells, those that may hold something, and of them those whose rays may differ. */
struct verdict {
    mask met, varies;
};

/* `kind` is the node's, and a constant where this is called. */
TRACE struct verdict cells_ask(const struct scene_view *scene, const struct region *region,
                               const struct draw_node *node, enum draw_kind kind,
                               const struct instance_rays *rays, const struct cell_packet *cells)
{
    struct cell_beam aimed = cell_beam_of(region, node, rays, cells);
    struct survey survey = {aimed.range.some, no_lanes()};
    survey.hull.lo = pick(cells->corner.wanted, survey.hull.lo, splat(FAR));
    bool may_be_alike = region_has_patches(region) && kind != DRAW_WALK;
    if (kind == DRAW_SIMPLE) {
        survey = survey_kept(
            primitive_coverage(node->code, scene->quads32 + node->at, node->count, &aimed.beam), survey.hull);
    } else {
        int32_t cuts = may_be_alike ? (int32_t)node->cut_count : 0;
        ROLLED
        for (int32_t i = -1; i < cuts && any_lane(survey.hull.lo < survey.hull.hi); i++) {
            const struct draw_cut *cut = &region->graph.cuts[node->first_cut + (i < 0 ? 0 : i)];
            struct beam beam = aimed.beam;
            if (i >= 0 && cut->turned) {
                beam = beam_in_frame(cut->frame, beam);
                beam.offset += RAY_ROUNDINGS * cut->reach;
            }
            struct survey found =
                program_survey(scene, i < 0 ? node->first_op : cut->first_op, &beam, survey.hull);
            survey.varies |= found.varies;
            survey.hull = i < 0 || cut->inside ? found.hull : survey.hull;
        }
    }
    mask met = survey.hull.lo < survey.hull.hi;
    struct verdict verdict = {
        met, may_be_alike ? met & (survey.varies | coverage_varies(aimed.range, survey.hull)) : met};
    return verdict;
}
