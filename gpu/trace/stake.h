/* What an overlap puts at stake on a ray. This estimate ranks the rays of a job; gpu/hint.h then works out
 * the worst ones' exactly. */
#pragma once

#include "gpu/trace/walk.h"

/* With all that the volume holds, spread evenly through it. */
TRACE scalar record_mean_weight(const struct pass *pass, uint32_t item)
{
    const struct record *record = &pass->scene.records[item];
    if (pass->mean_weights)
        return pass->mean_weights[record->tag_index];
    bool hidden = pass->tags && pass->tags[record->tag_index] == TAG_HIDDEN;
    return hidden ? 0 : WEIGHTS(pass)[record->head.material];
}

/* What a crossing loses to a sibling, times the difference of their weights, and what it loses outside its
 * mother, times its own. It is 0 unless the crossing is clipped. */
TRACE real crossing_stake(const struct pass *pass, const struct crossing *c, const struct level *level,
                          const struct packet *packet)
{
    real least = vmax(splat((scalar)PASS_LEAST_OVERLAP),
                      splat((scalar)(TRACE_DOUBLE ? 1e-12 : 1e-5) * c->record.reach));
    struct interval out = crossing_protrusion(c, level, packet);
    real outside = pick(out.lo > least, out.lo, splat(0)) + pick(out.hi > least, out.hi, splat(0));
    real shared = pick(c->shared > least, c->shared, splat(0));
    if (!any_lane(outside + shared > 0) || c->record.gives_way)
        return splat(0);
    scalar own = record_mean_weight(pass, c->item);
    scalar other = c->candidate == NO_INDEX ? own : record_mean_weight(pass, c->candidate);
    return outside * own + shared * vabs(splat(own - other));
}

/* The estimate can be far too high where envelopes overlap. So that one such volume cannot hide all others,
 * volumes are grouped by a hash of their mean weight. */
TRACE uint32_t stake_group(float mean_weight)
{
    uint32_t bits;
    memcpy(&bits, &mean_weight, sizeof bits);
    return (bits ^ bits >> 15) * 0x9e3779b9U >> (32 - STAKE_GROUP_BITS);
}

/* A stake carries its group in its last bits, and 0 stays 0. */
TRACE float stake_in_group(float stake, uint32_t group)
{
    uint32_t bits;
    memcpy(&bits, &stake, sizeof bits);
    bits = stake > 0 ? bits - bits % STAKE_GROUPS + group : 0;
    memcpy(&stake, &bits, sizeof stake);
    return stake;
}

/* Keeps each lane's greatest, in its group. `stake` is a crossing_stake(). */
TRACE void stake_note(real *greatest, const struct pass *pass, const struct crossing *c, real stake)
{
    FOR_SET_LANES (i, stake > *greatest)
        LANE(*greatest, i) =
            stake_in_group((float)LANE(stake, i), stake_group((float)record_mean_weight(pass, c->item)));
}

/* For one lane, of a stake in its group. */
TRACE void stake_offer(const struct pass *pass, uint32_t ray_number, float stake)
{
    uint32_t bits;
    memcpy(&bits, &stake, sizeof bits);
    if (stake > 0)
        shared_raise(&pass->output.board->best[bits % STAKE_GROUPS], (uint64_t)bits << 32 | ray_number);
}
