/* Adds pairs to a region's sums. As in the walk, a volume adds its weight less its mother's. */
#pragma once

#include "gpu/trace/rounding.h"
#include "gpu/trace/stake.h"

#include "gpu/raster/patches.h"

/* For one lane. */
TRACE void patch_add(const struct region *region, const struct pairs *pairs, unsigned lane,
                     const uint64_t *amounts)
{
    int32_t columns = LANE(pairs->columns, lane), rows = LANE(pairs->rows, lane);
    bool has_right = (int32_t)LANE(pairs->column, lane) + columns < region->width;
    bool has_bottom = (int32_t)LANE(pairs->row, lane) + rows < region->height;
    int32_t index = LANE(pairs->index, lane), down = rows * region->width;
    UNROLLED
    for (int word = 0; word < RAY_WORDS; word++, index += region->width * region->height) {
        owned_add(region->corners + index, amounts[word]);
        if (has_right)
            owned_add(region->corners + (index + columns), -amounts[word]);
        if (has_bottom)
            owned_add(region->corners + (index + down), -amounts[word]);
        if (has_right && has_bottom)
            owned_add(region->corners + (index + down + columns), amounts[word]);
    }
}

/* Both are lengths times weights. An error too large for the sum of squares marks the ray instead. */
TRACE void image_add(const struct region *region, const struct pairs *pairs, real value, real error)
{
    mask counts = pairs->wanted & (error > 0), is_patch = pairs->rows > 0;
    value = value * region->per_weight * region->scale;
    error = error * region->per_weight * region->scale;
    real square = (error * ERROR_SCALE) * (error * ERROR_SCALE) + 1;
    mask is_large = unless(counts, square < MAX_SQUARE);
    fixed values = FIXED_OF(pick(is_large, splat(0), value)),
          squares = FIXED_OF(pick(is_large, splat(0), square));
    fixed errors = FIXED_OF(pick(is_large, splat(LARGE_PLAIN_ERROR), error));
    uint64_t *sums = region->sums, *square_sums = region->squares, *error_sums = region->errors;
    bool parallel = region->parallel;
    FOR_SET_LANES (i, unless(counts, is_large | is_patch)) {
        uint32_t index = (uint32_t)LANE(pairs->index, i);
        owned_add(sums + index, (uint64_t)LANE(values, i));
        owned_add(square_sums + index, (uint64_t)LANE(squares, i));
        if (parallel)
            owned_add(error_sums + index, (uint64_t)LANE(errors, i));
    }
    if (!any_lane(counts & (is_large | is_patch)))
        return;
    FOR_SET_LANES (i, unless(is_large, is_patch))
        owned_or(square_sums + LANE(pairs->index, i), LARGE_ERROR);
    FOR_SET_LANES (i, counts & is_patch) {
        uint64_t amounts[RAY_WORDS] = {(uint64_t)LANE(values, i), (uint64_t)LANE(squares, i),
                                       (uint64_t)LANE(errors, i)};
        patch_add(region, pairs, i, amounts);
    }
}

/* Of a patch's rows or columns, the first that has the first samples of pixels, if there is one. */
TRACE uint32_t first_sampled(uint32_t first, int32_t count, uint32_t samples)
{
    uint32_t ahead = (samples - first % samples) % samples;
    return (int32_t)ahead < count ? first + ahead : first;
}

TRACE void stakes_offer(const struct pass *pass, const struct region *region, const struct pairs *pairs,
                        const struct draw_state *state, real stake)
{
    if (!any_lane(stake > 0) || (pass->output.kind == OUTPUT_IMAGE && pass->output.image.subtract))
        return;
    uint32_t group = stake_group(state->mean_weight);
    uint32_t best_bits =
        (uint32_t)(shared_read64(&pass->output.board->best[group]) >> 32) & ~(STAKE_GROUPS - 1U);
    float best;
    memcpy(&best, &best_bits, sizeof best);
    FOR_SET_LANES (i, pairs->wanted & (stake > 0) & (stake >= best)) {
        uint32_t n = pass->source.samples;
        struct grid_place place = region_place(
            pass, region, first_sampled((uint32_t)LANE(pairs->column, i), LANE(pairs->columns, i), n),
            first_sampled((uint32_t)LANE(pairs->row, i), LANE(pairs->rows, i), n));
        if (place.sample == 0)
            stake_offer(pass, pass_ray_number(pass, place.bin, place.column, place.row),
                        stake_in_group(LANE(stake, i), group));
    }
}

TRACE integer bins_of(const struct pass *pass, const struct region *region, const struct pairs *pairs)
{
    const struct ray_source *source = &pass->source;
    if (source->bins_along_b)
        return (int32_t)source->bins - 1 -
               truncated((pairs->row + ((float)region->first_row + 0.5F)) / (float)source->camera.height);
    return truncated((pairs->column + ((float)region->first_column + 0.5F)) / (float)source->camera.width);
}

TRACE void word_add(uint64_t *word, float amount)
{
    if (amount != 0)
        owned_add(word, (uint64_t)(int64_t)amount);
}

/* By material the cells hold bare lengths, so that the thinnest gas keeps its digits beside lead. */
TRACE void tally_add_chord(const struct pass *pass, const struct region *region, const struct pairs *pairs,
                           const struct draw_state *state, struct chord chord)
{
    mask counts = pairs->wanted & ((chord.error > 0) | (chord.stake > 0));
    if (!any_lane(counts))
        return;
    bool bare = pass->output.tally.split == TALLY_BY_MATERIAL;
    float own = state->weight * region->per_weight, mothers = state->mother_weight * region->per_weight;
    float gained = region->scale * (bare ? (float)(state->weight > 0) : own);
    float lost = region->scale * (bare ? (float)(state->mother_weight > 0) : mothers);
    integer bins = bins_of(pass, region, pairs);
    /* A wide bracket is a ray that may fall either way, which adds no bias. */
    struct lane_runs runs = lane_runs_of(bins);
    real length = run_sums(runs, pick(counts, chord.length, splat(0)));
    real noise = run_sums(runs, pick(counts, vmin(chord.error, 64 * chord.bias + 1e-3F), splat(0)));
    real bias = run_sums(runs, pick(counts, chord.bias, splat(0)));
    real stake = any_lane(chord.stake > 0) ? run_sums(runs, pick(counts, chord.stake, splat(0))) : splat(0);
    FOR_SET_LANES (i, runs.heads & ((noise > 0) | (stake > 0))) {
        uint64_t *words = region->sums + (LANE(bins, i) - region->first_bin) * tally_bin_words(pass);
        uint64_t *mother = words + state->mother_part * TALLY_PART_WORDS;
        word_add(words + state->part * TALLY_PART_WORDS + TALLY_VALUE, LANE(length, i) * gained);
        word_add(mother + TALLY_VALUE, -LANE(length, i) * lost);
        word_add(mother + TALLY_NOISE, LANE(noise, i) * lost);
        words += pass->output.tally.parts * TALLY_PART_WORDS;
        word_add(words + TALLY_BIAS, LANE(bias, i) * fabsf(own - mothers) * region->scale + 2);
        word_add(words + TALLY_STAKE, LANE(stake, i) * region->per_weight * region->scale);
    }
}

TRACE void chord_add(const struct pass *pass, const struct region *region, const struct pairs *pairs,
                     const struct draw_state *state, struct chord chord)
{
    float gain = state->weight - state->mother_weight;
    if (pass->output.kind == OUTPUT_TALLY)
        tally_add_chord(pass, region, pairs, state, chord);
    else
        image_add(region, pairs, chord.length * gain, chord.error * fabsf(gain));
}

/* A ray in the frame in which a record stands. */
TRACE struct ray ray_outside(const quad *frame, struct ray ray)
{
    quad rows[FRAME_QUADS] = {{frame[0].x, frame[1].x, frame[2].x, 0},
                              {frame[0].y, frame[1].y, frame[2].y, 0},
                              {frame[0].z, frame[1].z, frame[2].z, 0}};
    ray = frame_turn(rows, ray.p, ray.d);
    ray.p = real3_of(ray.p.x + frame[0].w, ray.p.y + frame[1].w, ray.p.z + frame[2].w);
    return ray;
}

#define LABEL_SHOWN 0x10000U /* a level's label is its part, and this */

/* Walks a node's record, and all in it, over one interval of each ray. The ends of those may be `cut_error`
 * off. Returns the lanes in doubt. */
TRACE mask walk_subtree(const struct pass *pass, const struct region *region, const struct draw_node *node,
                        const struct draw_state *top, const struct pairs *pairs, const struct packet *packet,
                        real aside, real cut_error, walk_stack stack)
{
    struct walk walk = walk_start(pass, packet, false);
    walk.now.item = node->record;
    struct draw_state state = *top;
    for (struct crossing c; walk_next(&walk, stack, pass, &c);) {
        const struct level *level = &walk.now.level;
        struct draw_state mother = {level->weight,
                                    0,
                                    0,
                                    top->slop,
                                    (uint16_t)level->label,
                                    0,
                                    true,
                                    false,
                                    false,
                                    (level->label & LABEL_SHOWN) != 0};
        state = c.item == node->record
                    ? *top
                    : state_of_volume(pass, mother, pass->scene.records[c.item].head.material,
                                      pass->scene.records[c.item].tag_index);
        c.weight = state.weight;
        c.opens &= !state.hidden;
        struct chord chord = {pick(c.hit, c.hi - c.lo, splat(0)), crossing_error(&c, level, aside),
                              pick(c.hit, ROUNDING * (vabs(c.lo) + vabs(c.hi)), splat(0)), splat(0)};
        real start = level->offset + c.shift, margin = cut_error + c.offset;
        mask at_a_cut = (start + c.lo < packet->near + margin) | (start + c.hi > packet->far - margin);
        chord.error += pick(c.hit & at_a_cut, cut_error, splat(0));
        if (any_lane(c.clipped)) {
            chord.stake = crossing_stake(pass, &c, level, packet);
            stakes_offer(pass, region, pairs, &state, chord.stake);
        }
        chord_add(pass, region, pairs, &state, chord);
        walk_enter(&walk, stack, pass, &c, state.part | (state.shown ? LABEL_SHOWN : 0));
    }
    return walk.grazes;
}

TRACE void walk_pairs(const struct pass *pass, const struct region *region, const struct draw_node *node,
                      const struct draw_state *state, const struct pairs *pairs, const struct pair_rays *rays)
{
    walk_stack stack;
    struct cutting cutting = {lookahead_start(), splat(0), splat(0)};
    struct ray ray = ray_outside(pass->scene.quads32 + (size_t)node->record * RECORD_QUADS, rays->ray);
    real aside = rays->tolerance.offset / RAY_ROUNDINGS + pass->scene.records[node->record].head.reach;
    real from = pick(rays->range.lo < rays->range.hi, rays->range.lo, splat(FAR));
    mask grazes = no_lanes();
    do {
        struct span span = cut_span(pass, region, node, state, rays, false, from, &cutting);
        struct packet packet = {ray, span.lo, span.hi};
        if (any_lane(span.lo < span.hi))
            grazes |= walk_subtree(pass, region, node, state, pairs, &packet, aside, cutting.error, stack);
        from = next_question(span, from, rays->range.hi);
    } while (any_lane(from < FAR));
    /* Along the face of a cut, anything in the subtree may have been missed. */
    real missed = pick(cutting.error > TOUCHING_SLACK * (rays->tolerance.offset + RAY_ROUNDINGS * aside),
                       cutting.error, splat(0));
    if (pass->output.kind == OUTPUT_IMAGE)
        image_add(region, pairs, splat(0), pick(grazes, splat(FAR), missed) / region->per_weight);
}

/* `kind` is the node's, and a constant where this is called. */
TRACE void draw_pairs(const struct pass *pass, const struct region *region, const struct draw_node *node,
                      enum draw_kind kind, const struct draw_state *state, const struct pair_rays *rays,
                      const struct pairs *pairs)
{
    if (kind == DRAW_WALK) {
        walk_pairs(pass, region, node, state, pairs, rays);
        return;
    }
    struct chord chord = kind == DRAW_SIMPLE ? simple_chord(&pass->scene, node, state, rays)
                         : kind == DRAW_FLAT ? flat_chord(pass, region, node, state, rays)
                                             : composite_chord(pass, region, node, state, rays);
    if (kind != DRAW_SIMPLE)
        stakes_offer(pass, region, pairs, state, chord.stake);
    chord_add(pass, region, pairs, state, chord);
}
