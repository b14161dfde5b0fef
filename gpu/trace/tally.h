/* Adding to the cells of a tally. Sums are in fixed point, so they do not depend on the order of the
 * additions. */
#pragma once

#include "gpu/trace/lane_ops.h"
#include "gpu/trace/pass.h"

TRACE uint32_t tally_part(const struct pass *pass, const struct record *record, uint32_t mothers_part)
{
    if (pass->output.tally.split == TALLY_BY_MATERIAL)
        return record->head.material;
    uint32_t tag = pass->tags ? pass->tags[record->tag_index] : (uint32_t)TAG_NONE;
    uint32_t part = tag & ~(uint32_t)pass->shown;
    bool inherits = tag == TAG_HIDDEN || part == TAG_NONE || part >= pass->output.tally.parts ||
                    (pass->output.tally.split == TALLY_BY_OUTERMOST_TAG && mothers_part);
    return inherits ? mothers_part : part;
}

/* What a mm adds to a part. By material that is its bare length, so that the thinnest gas keeps its digits
 * beside lead. */
TRACE double tally_weight(const struct pass *pass, double weight)
{
    return pass->output.tally.split == TALLY_BY_MATERIAL ? weight > 0 : weight;
}

/* Once for the packet. A wide cell is one number of 128 bits in two's complement. */
TRACE void tally_add_units(const struct pass *pass, uint32_t bin, uint32_t column, double units)
{
    uint64_t *cell = pass->output.tally.cells + pass_cell(pass, bin, column);
    double size = fabs(units);
    uint64_t whole = (uint64_t)size;
    if (!pass->output.tally.wide) {
        shared_add(cell, units < 0 ? 0 - whole : whole);
        return;
    }
    uint64_t fraction = (uint64_t)((size - (double)whole) * TALLY_FRACTIONS);
    if (units < 0) {
        whole = ~whole + (fraction == 0);
        fraction = 0 - fraction;
    }
    ONE_LANE
    {
        bool carry = shared_fetch_add(cell + 1, fraction) + fraction < fraction;
        shared_fetch_add(cell, whole + carry);
    }
}

/* Once for the packet. `amount` is a length times tally_weight(), and may be negative. */
TRACE void tally_add(const struct pass *pass, uint32_t bin, uint32_t part, double amount)
{
    tally_add_units(pass, bin, part, amount * pass->output.tally.scale);
}

/* Once for the packet, with a sum of crossing_stake(). */
TRACE void tally_add_stake(const struct pass *pass, uint32_t bin, double stake)
{
    if (stake > 0)
        tally_add_units(pass, bin, pass->output.tally.parts, stake * pass->output.tally.stake_scale);
}
