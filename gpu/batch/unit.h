/* The work of a batch kernel: the packets of one unit. One walk serves every source and output, since each
 * copy of it takes long to compile. */
#pragma once

#include "gpu/batch/outputs.h"
#include "gpu/batch/sources.h"

enum { PACKETS_BETWEEN_POLLS = 64 };

/* Each of its lanes traces one line for each step. */
struct unit {
    uint32_t index, lanes, steps;
    uint32_t row;                /* its first in the results */
    uint32_t tile, first_sample; /* of a grid or a sheet */
    uint32_t sheet;
};

TRACE const struct batch_helix *unit_helix(const struct batch_work *work, const struct unit *unit)
{
    return (const struct batch_helix *)work->items + unit->index;
}

/* A helix gets `chord_lanes` chords at a time. */
TRACE struct unit unit_of(const struct batch_work *work, uint32_t index, uint32_t chord_lanes)
{
    struct unit unit = {index, BATCH_LANES, 1, index * work->width, 0, 0, 0};
    if (work->source == BATCH_LINES) {
        unit.lanes = work->item_count - unit.row < work->width ? work->item_count - unit.row : work->width;
    } else if (work->source == BATCH_HELICES) {
        unit.lanes = chord_lanes;
        unit.steps = unit_helix(work, &unit)->chords / chord_lanes;
    } else if (work->source == BATCH_CELLS) {
        uint32_t number = work->items ? ((const uint32_t *)work->items)[index] : work->first_unit + index;
        uint32_t runs = batch_grid_runs(&work->grid);
        unit.row = index * BATCH_LANES;
        unit.tile = number / runs;
        unit.first_sample = number % runs * BATCH_CELL_SAMPLES;
        uint32_t left = work->grid.samples - unit.first_sample;
        unit.steps = WRAPPED_PIECES * (left < BATCH_CELL_SAMPLES ? left : (uint32_t)BATCH_CELL_SAMPLES);
    } else {
        const struct batch_tile *tiles = (const struct batch_tile *)work->items;
        unit.sheet = tiles[index].sheet;
        unit.tile = tiles[index].tile;
        unit.row = unit.sheet - tiles[0].sheet;
        unit.steps = WRAPPED_PIECES;
    }
    return unit;
}

TRACE struct weighted_line unit_line(const struct pass *pass, const struct batch_work *work,
                                     const struct unit *unit, uint32_t lane, uint32_t step)
{
    struct weighted_line line = line_none();
    double range = 1;
    if (work->source == BATCH_LINES && lane < unit->lanes) {
        const struct batch_line *row = (const struct batch_line *)work->items + unit->row + lane;
        line = line_of_row(row);
        range = batch_line_range(row, pass);
    } else if (work->source == BATCH_HELICES && lane < unit->lanes) {
        const struct batch_helix *helix = unit_helix(work, unit);
        line = line_of_chord(helix, step * unit->lanes + lane);
        range = helix->chords * helix->step;
    } else if (work->source == BATCH_CELLS) {
        line = line_of_cell(&work->grid, unit->tile, lane, unit->first_sample + step / WRAPPED_PIECES,
                            step % WRAPPED_PIECES);
    } else if (TRACE_DOUBLE && work->source == BATCH_SHEETS) {
        line = line_of_sheet((const struct batch_sheet *)work->table + unit->sheet, unit->tile, lane, step);
    }
    if (TRACE_DOUBLE && work->output == BATCH_PARTS)
        line.factor *= BATCH_RANGE / range;
    return line;
}

/* A user's row may lie in a face; a sampling line never does. */
TRACE bool source_is_rows(const struct batch_work *work)
{
    return work->source == BATCH_LINES || work->source == BATCH_HELICES;
}

/* Returns the lanes whose lines are too short for the precision. */
TRACE mask unit_aim(const struct pass *pass, const struct batch_work *work, const struct unit *unit,
                    uint32_t first, uint32_t step, struct packet *packet, walk_stack stack,
                    struct lane_weights *lanes)
{
    real length = splat(0);
    FOR_LANES (i) {
        struct weighted_line line = unit_line(pass, work, unit, first + i, step);
        double shift = world_ray_prepare(&line.ray, pass, TRACE_DOUBLE && source_is_rows(work));
        packet_set(packet, i, &line.ray);
        walk_aim(stack, i, &line.ray);
        LANE(length, i) = (scalar)(line.ray.far - line.ray.near);
        LANE(lanes->zero, i) = (scalar)-shift;
        LANE(lanes->factor, i) = (scalar)line.factor;
        LANE(lanes->slope, i) = (scalar)line.slope;
        LANE(lanes->start, i) = (scalar)line.start;
    }
    return unless(length > 0, packet->near < packet->far);
}

#if TRACE_DOUBLE
TRACE void unit_record(const struct pass *pass, const struct batch_work *work, const struct unit *unit,
                       const struct transfer *transfer, const struct lane_weights *lanes)
{
    if (work->output == BATCH_PARTS)
        parts_add_transfer(work, transfer, lanes);
    else
        boundaries_add_transfer(work, transfer, lanes, lanes->shares_row ? unit_helix(work, unit)->step : 0,
                                pass_least_step(pass));
}
#endif

TRACE void unit_walk(const struct pass *pass, const struct batch_work *work, const struct unit *unit,
                     const struct packet *packet, const struct lane_weights *lanes, walk_stack stack,
                     struct sums *sums)
{
    bool summing = !TRACE_DOUBLE || work->output == BATCH_SUMS;
    struct walk walk = walk_start(pass, packet, summing);
    walk.is_aimed = true;
    uint32_t label = 0;
    for (struct crossing c; walk_next(&walk, stack, pass, &c); walk_enter(&walk, stack, pass, &c, label)) {
        const struct level *level = &walk.now.level;
        struct transfer transfer = {
            c.hit, level->offset + c.shift + c.lo, c.hi - c.lo, c.weight, level->weight, 0, level->label,
            c.item};
        if (summing) {
            if (c.weight != level->weight)
                sums_add(sums, work, &transfer, lanes, crossing_error(&c, level, splat(0)));
            continue;
        }
#if TRACE_DOUBLE
        if (work->output == BATCH_BOUNDARIES)
            transfer.hit = c.hit &= transfer.length > pass_least_step(pass);
        transfer.label = label = work->output == BATCH_PARTS
                                     ? tally_part(pass, &pass->scene.records[c.item], level->label)
                                     : level->label + 1;
        unit_record(pass, work, unit, &transfer, lanes);
#else
        (void)unit;
#endif
    }
    if (source_is_rows(work))
        sums->doubtful |= walk.grazes;
}

/* For the lanes from `first`; unit_aim() fills in the rest. */
TRACE struct lane_weights unit_weights(const struct batch_work *work, const struct unit *unit, uint32_t first)
{
    bool shares_row = work->source == BATCH_HELICES || work->source == BATCH_SHEETS;
    struct lane_weights lanes = {
        splat(0), splat(0), splat(0), splat(0), unit->row + (shares_row ? 0 : first), shares_row};
    return lanes;
}

TRACE bool unit_is_halted(const struct pass *pass, uint32_t step)
{
    return (step + 1) % PACKETS_BETWEEN_POLLS == 0 && shared_read(pass->halt) != HALT_NONE;
}

TRACE void batch_trace_unit(const struct pass *pass, const struct batch_work *work, uint32_t index)
{
    walk_stack stack;
    struct unit unit = unit_of(work, index, LANES);
    ROLLED
    for (uint32_t first = 0; first < unit.lanes; first += LANES) {
        struct sums sums = sums_start();
        struct lane_weights lanes = unit_weights(work, &unit, first);
        ROLLED
        for (uint32_t step = 0; step < unit.steps; step++) {
            if (unit_is_halted(pass, step))
                return;
            struct packet packet;
            mask collapsed = unit_aim(pass, work, &unit, first, step, &packet, stack, &lanes);
            if (source_is_rows(work))
                sums.doubtful |= collapsed;
            if (any_lane(packet.near < packet.far))
                unit_walk(pass, work, &unit, &packet, &lanes, stack, &sums);
        }
        if (!TRACE_DOUBLE || work->output == BATCH_SUMS)
            sums_store(&sums, work, &lanes, unit.lanes - first);
    }
}
