/* From a region's sums to its pixels. */
#pragma once

#include "gpu/trace/tile.h"

#include "gpu/raster/chord.h"

/* The top volume stands in the camera's own frame, and has no cuts. */
TRACE struct chord top_chord(const struct pass *pass, const struct region *region,
                             const struct draw_node *node, const struct draw_state *state,
                             const struct pairs *pairs)
{
    struct frame_lanes frame = frame_in_all_lanes(&region->camera);
    struct seen_box box = seen_box_of(&frame, node, region->parallel);
    struct footprint footprint =
        footprint_of_ranges(ray_range_whole(region->width), ray_range_whole(region->height));
    struct instance_rays instance = instance_rays_of(region, &frame, &box, node, &footprint, 0);
    struct pair_rays rays = pair_rays_of(region, node, &instance, pairs);
    return node->kind == DRAW_SIMPLE ? simple_chord(&pass->scene, node, state, &rays)
                                     : composite_chord(pass, region, node, state, &rays);
}

/* Writes the pixels of one packet of a tile, and returns those that are left to double precision. */
TRACE mask resolve_packet(const struct pass *pass, const struct region *region, uint32_t tile, uint32_t first)
{
    struct draw_run run = region->graph.runs[region->top_run];
    const struct draw_node *node = &region->graph.nodes[run.node];
    struct draw_state state = state_within(pass, state_above_top(), run);
    uint32_t n = pass->source.samples;
    float unit = 1 / (region->scale * region->per_weight);
    real total = splat(0), errors = splat(0);
    mask in_doubt = no_lanes();
    struct pairs pairs = {splat(0), splat(0), no_lanes(), no_lanes(), no_lanes(), no_lanes()};
    ROLLED
    for (uint32_t sample = 0; sample < n * n; sample++) {
        real sum = splat(0), error = splat(0), alike = splat(0), wanted = splat(0);
        FOR_LANES (i) {
            struct pixel pixel = tile_pixel(pass, tile, first + i);
            bool inside = pixel.column < pass->source.camera.width && pixel.row < pass->source.camera.height;
            int32_t x = inside ? (int32_t)(pixel.column * n + sample % n - region->first_column) : 0;
            int32_t y = inside ? (int32_t)(pixel.row * n + sample / n - region->first_row) : 0;
            LANE(pairs.column, i) = (float)x;
            LANE(pairs.row, i) = (float)y;
            LANE(pairs.index, i) = y * region->width + x;
            LANE(wanted, i) = inside;
            LANE(sum, i) = (float)(int64_t)region->sums[y * region->width + x] * unit;
            LANE(error, i) = (float)region->squares[y * region->width + x];
            LANE(alike, i) = (float)region->errors[y * region->width + x];
        }
        pairs.wanted = wanted > 0;
        error = pick((error < (float)LARGE_ERROR) & (alike < LARGE_PLAIN_ERROR),
                     vsqrt(error) * (unit / ERROR_SCALE), splat(FAR));
        error = vmax(error, ALIKE_SHARE * unit * alike) + 2 * ROUNDING * vabs(sum);
        if (state.weight > 0) {
            struct chord top = top_chord(pass, region, node, &state, &pairs);
            sum += top.length * state.weight;
            error += top.error * state.weight;
        }
        if (pass->output.image.measure == MEASURE_TRANSMISSION) {
            in_doubt |= unless(pairs.wanted, error <= TRUSTED_ERROR * sum);
            FOR_LANES (i)
                LANE(sum, i) = expf(-LANE(sum, i));
        } else {
            errors += error;
        }
        total += sum;
    }
    in_doubt |= unless(pairs.wanted, errors <= TRUSTED_ERROR * total);
    FOR_SET_LANES (i, unless(pairs.wanted, in_doubt))
        pixel_write(pass, tile_pixel(pass, tile, first + i), LANE(total, i) / (float)(n * n));
    return in_doubt;
}

/* Returns a bit for each pixel that is left to double precision. */
TRACE uint32_t resolve_tile(const struct pass *pass, const struct region *region, uint32_t tile)
{
    uint32_t left = 0;
    ROLLED
    for (uint32_t first = 0; first < TILE_PIXELS; first += LANES)
        left |= lane_bits(resolve_packet(pass, region, tile, first)) << first;
    return left;
}
