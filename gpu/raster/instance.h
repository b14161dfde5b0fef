/* What a request makes of an instance of a node: its weights, whether and how it is drawn, and its rays. */
#pragma once

#include "gpu/raster/cells.h"
#include "gpu/raster/state.h"
#include "gpu/raster/steps.h"

TRACE uint16_t part_of(const struct pass *pass, uint32_t material, uint32_t tag, uint16_t mothers)
{
    const struct tally_output *tally = &pass->output.tally;
    if (pass->output.kind != OUTPUT_TALLY)
        return 0;
    if (tally->split == TALLY_BY_MATERIAL)
        return (uint16_t)material;
    bool inherits =
        tag == TAG_NONE || tag >= tally->parts || (tally->split == TALLY_BY_OUTERMOST_TAG && mothers);
    return inherits ? mothers : (uint16_t)tag;
}

TRACE float mean_weight_of(const struct pass *pass, uint32_t tag_index, uint32_t material)
{
    if (pass->mean_weights)
        return pass->mean_weights[tag_index];
    return pass->tags && pass->tags[tag_index] == TAG_HIDDEN ? 0 : (float)pass->weights64[material];
}

TRACE struct draw_state state_above_top(void)
{
    struct draw_state state = {0, 0, 0, 0, 0, 0, false, false, false, false};
    return state;
}

TRACE struct draw_state state_of_volume(const struct pass *pass, struct draw_state parent, uint32_t material,
                                        uint32_t tag_index)
{
    uint32_t tag = pass->tags ? pass->tags[tag_index] : (uint32_t)TAG_NONE;
    bool hidden = tag == TAG_HIDDEN, shown = parent.shown || (tag & pass->shown) == pass->shown;
    struct draw_state state = {
        hidden || !shown ? 0 : (float)pass->weights64[material],
        parent.weight,
        mean_weight_of(pass, tag_index, material),
        parent.slop,
        part_of(pass, material, hidden ? tag : tag & ~(uint32_t)pass->shown, parent.part),
        parent.part,
        true,
        !parent.placed,
        hidden,
        shown};
    return state;
}

TRACE struct draw_state state_within(const struct pass *pass, struct draw_state parent, struct draw_run run)
{
    parent.slop = most(parent.slop, run.slop);
    return run.tag_index == NO_INDEX ? parent : state_of_volume(pass, parent, run.material, run.tag_index);
}

/* What is at stake in each mm that a cut takes, as in crossing_stake(). */
TRACE float cut_stake(const struct pass *pass, const struct draw_state *state, bool is_mother,
                      uint32_t tag_index, uint32_t material)
{
    return is_mother ? state->mean_weight
                     : fabsf(state->mean_weight - mean_weight_of(pass, tag_index, material));
}

TRACE float step_stake(const struct pass *pass, const struct draw_state *state, struct step step)
{
    return cut_stake(pass, state, step.flags & STEP_OF_MOTHER, step.tag_index, step.material);
}

TRACE bool has_something_at_stake(const struct pass *pass, const struct region *region,
                                  const struct draw_node *node, const struct draw_state *state)
{
    bool found = false;
    for (uint32_t i = 0; i < node->cut_count; i++) {
        const struct draw_cut *cut = &region->graph.cuts[node->first_cut + i];
        found |= cut->tag_index != NO_INDEX &&
                 cut_stake(pass, state, cut->is_mother, cut->tag_index, cut->material) > 0;
    }
    for (uint32_t at = node->first_step, more = node->kind == DRAW_FLAT; more && !found;) {
        struct step step = step_at(region->graph.steps + at);
        found = (step.flags & STEP_AT_STAKE) && step_stake(pass, state, step) > 0;
        more = !(step.flags & STEP_LAST);
        at += step_size(step);
    }
    return found;
}

TRACE bool node_changes_sums(const struct pass *pass, const struct region *region,
                             const struct draw_node *node, const struct draw_state *state)
{
    /* The top volume of an image is added in floating point, which a vacuum needs. */
    if (node->kind == DRAW_NOTHING || (state->is_top && pass->output.kind == OUTPUT_IMAGE))
        return false;
    if (state->weight != state->mother_weight || (state->part != state->mother_part && state->weight > 0))
        return true;
    if (node->kind == DRAW_WALK)
        return !state->hidden && (pass->scene.records[node->record].head.traits & TRAIT_MOTHER);
    return node->has_stake && has_something_at_stake(pass, region, node, state);
}

TRACE bool node_matters(const struct pass *pass, const struct region *region, const struct draw_node *node,
                        const struct draw_state *state)
{
    return node->first_daughter_run < node->end_run || node_changes_sums(pass, region, node, state);
}

/* What to do with some instances of a node. */
struct draw_choice {
    bool draws;
    enum cell_kind cells;
    uint32_t first_run, end_run; /* to follow */
};

/* How some instances lie in the picture, on average. */
struct appearance {
    float rays, rectangle; /* in a footprint, and in its rectangle */
    bool is_aligned;       /* as in is_aligned(), for most */
};

/* A patch whose edges lie along the rays' rows is soon found alike. One at a slant must be large. */
enum {
    LEAST_RAYS_FOR_PIECE = 12,
    LEAST_RAYS_FOR_BLOCKS = 1024,
    LEAST_RAYS_FOR_SPARSE_PATCHES = 128,
    LEAST_RAYS_FOR_ALIGNED_PATCHES = 12,
    LEAST_RAYS_FOR_PATCHES = 1500
};

TRACE enum cell_kind cells_for(const struct region *region, const struct draw_node *node,
                               struct appearance seen)
{
    if (!node->takes_beams || seen.rectangle >= 5 * seen.rays)
        return CELL_ROW;
    if (!region->parallel)
        return seen.rays >= LEAST_RAYS_FOR_BLOCKS && seen.rectangle < 2 * seen.rays ? CELL_BLOCK : CELL_ROW;
    bool may_be_alike = region_has_patches(region) && node->kind != DRAW_WALK;
    bool pays = (node->sparse && seen.rays >= LEAST_RAYS_FOR_SPARSE_PATCHES) ||
                (may_be_alike &&
                 seen.rays >= (seen.is_aligned ? LEAST_RAYS_FOR_ALIGNED_PATCHES : LEAST_RAYS_FOR_PATCHES));
    return pays ? CELL_PATCH : CELL_ROW;
}

TRACE struct draw_choice node_choose(const struct pass *pass, const struct region *region,
                                     const struct draw_node *node, const struct draw_state *state,
                                     struct appearance seen)
{
    bool counts = node_changes_sums(pass, region, node, state);
    bool in_pieces = counts && node->kind != DRAW_NOTHING && node->first_run < node->first_daughter_run &&
                     seen.rays >= (float)node->piece_count * LEAST_RAYS_FOR_PIECE;
    struct draw_choice choice = {counts && !in_pieces, cells_for(region, node, seen),
                                 in_pieces ? node->first_run : node->first_daughter_run,
                                 state->hidden && node->kind != DRAW_NOTHING ? node->first_daughter_run
                                                                             : node->end_run};
    return choice;
}

/* Of the lanes with any rays, of which there is one at least. */
TRACE struct appearance appearance_of(const struct seen_box *box, const struct footprint *footprint)
{
    mask met = footprint->rays > 0;
    real rectangle = real_of(ray_range_size(footprint->columns)) *
                     real_of(ray_range_size(footprint->rows) - ray_range_size(footprint->gap));
    uint32_t count = count_lanes(met);
    float share = 1 / (float)count;
    struct appearance seen = {lane_sum(footprint->rays) * share,
                              lane_sum(pick(met, rectangle, splat(0))) * share,
                              2 * count_lanes(is_aligned(box) & met) > count};
    return seen;
}
