/* What a batch makes of the intervals that its lines spend in volumes. */
#pragma once

#include "gpu/batch/work.h"
#include "gpu/trace/rounding.h"
#include "gpu/trace/tally.h"
#include "gpu/trace/walk.h"

/* A cell's lines are a sample, whose own error is larger than this. */
#define TRUSTED_CELL_ERROR ((scalar)1e-3)

/* What the lanes' lines count, as in a struct weighted_line whose t of 0 is the packet's `zero`. */
struct lane_weights {
    real zero, factor, slope, start;
    uint32_t row;    /* of the results; of the first lane, if each has its own */
    bool shares_row; /* all lanes add to one */
};

/* An interval in the packet's t, which goes to one volume and is taken from another. */
struct transfer {
    mask hit;
    real lo, length;
    scalar weight, old_weight; /* the pass's; 0 for what does not count */
    uint32_t label, old_label; /* the part, or for boundaries the depth */
    uint32_t record;
};

struct sums {
    real values[BATCH_CHANNELS], lost[BATCH_CHANNELS], variances[BATCH_CHANNELS], errors[BATCH_CHANNELS];
    mask doubtful;
};

TRACE struct sums sums_start(void)
{
    struct sums sums;
    UNROLLED
    for (int i = 0; i < BATCH_CHANNELS; i++)
        sums.values[i] = sums.lost[i] = sums.variances[i] = sums.errors[i] = splat(0);
    sums.doubtful = no_lanes();
    return sums;
}

TRACE real transfer_factor(const struct transfer *transfer, const struct lane_weights *lanes)
{
    real middle = transfer->lo - lanes->zero + transfer->length / 2;
    return lanes->factor + pick(transfer->hit, lanes->slope * middle, splat(0));
}

/* `error` is what rounding may have done to the length. */
TRACE void sums_add(struct sums *sums, const struct batch_work *work, const struct transfer *transfer,
                    const struct lane_weights *lanes, real error)
{
    const quad *table = (const quad *)work->table;
    quad gained = table[(uint32_t)transfer->weight], lost = table[(uint32_t)transfer->old_weight];
    scalar gains[BATCH_CHANNELS] = {gained.x - lost.x, gained.y - lost.y, gained.z - lost.z,
                                    gained.w - lost.w};
    real factor = transfer_factor(transfer, lanes);
    real length = pick(transfer->hit, factor * transfer->length, splat(0));
    UNROLLED
    for (int i = 0; i < BATCH_CHANNELS; i++) {
        real term = gains[i] * length - sums->lost[i], total = sums->values[i] + term;
        sums->lost[i] = (total - sums->values[i]) - term; /* Kahan's compensation */
        sums->values[i] = total;
        real noise = vabs(gains[i] * factor) * error;
        sums->variances[i] += noise * noise;
        sums->errors[i] += noise;
    }
}

/* Writes the rows of the first `count` lanes, or the one that they share. */
TRACE void sums_store(const struct sums *sums, const struct batch_work *work,
                      const struct lane_weights *lanes, uint32_t count)
{
    float *rows = (float *)work->results + (size_t)lanes->row * work->columns;
    scalar trusted = work->source == BATCH_CELLS ? TRUSTED_CELL_ERROR : TRUSTED_ERROR;
    mask doubtful = lanes->shares_row ? splat(any_lane(sums->doubtful)) > 0 : sums->doubtful;
    UNROLLED
    for (uint32_t channel = BATCH_CHANNELS; channel-- > 0;) {
        if (channel >= work->columns)
            continue;
        real value = sums->values[channel], variance = sums->variances[channel];
        real errors = sums->errors[channel];
        if (lanes->shares_row) {
            value = splat(lane_sum(value));
            variance = splat(lane_sum(variance));
            errors = vsqrt(splat(lane_sum(errors * errors))); /* no row of volumes runs through many chords */
        }
        real noise = rounding_noise(variance, errors);
        doubtful |= unless(splat(1) > 0, noise <= trusted * value);
        value = pick(value > 64 * noise, value, splat(0));
        if (!TRACE_DOUBLE && channel == 0)
            value = pick(doubtful, splat(NAN), value);
        FOR_LANES (i)
            if (i < (lanes->shares_row ? 1 : count))
                rows[i * work->columns + channel] = (float)LANE(value, i);
    }
}

#if TRACE_DOUBLE
/* In fixed point, so that the order of the additions does not matter. The factors hold the scale. */
TRACE void parts_add_transfer(const struct batch_work *work, const struct transfer *transfer,
                              const struct lane_weights *lanes)
{
    if (transfer->label == transfer->old_label && transfer->weight == transfer->old_weight)
        return;
    uint64_t *row = (uint64_t *)work->results + (size_t)lanes->row * work->columns;
    real length = pick(transfer->hit, lanes->factor * transfer->length, splat(0));
    if (lanes->shares_row) {
        double sum = lane_sum(length);
        if (transfer->weight > 0)
            shared_add(row + transfer->label, (uint64_t)(sum * transfer->weight));
        if (transfer->old_weight > 0)
            shared_add(row + transfer->old_label, 0 - (uint64_t)(sum * transfer->old_weight));
        return;
    }
    FOR_LANES (i)
        if (LANE(transfer->hit, i)) {
            uint64_t *own = row + (size_t)i * work->columns;
            own[transfer->label] += (uint64_t)(LANE(length, i) * transfer->weight);
            own[transfer->old_label] -= (uint64_t)(LANE(length, i) * transfer->old_weight);
        }
}

/* Once for the packet: the first of `count` places in the list. */
TRACE uint64_t boundaries_claim(struct batch_boundaries *list, uint32_t count)
{
#ifdef __CUDACC__
    unsigned long long first = 0;
    if (threadIdx.x % LANES == 0)
        first = atomicAdd((unsigned long long *)&list->count, count);
    return UNIFORM(first);
#else
    return __atomic_fetch_add(&list->count, count, __ATOMIC_RELAXED);
#endif
}

TRACE void boundaries_append(const struct batch_work *work, const struct lane_weights *lanes, uint32_t which,
                             real t, uint32_t code)
{
    struct batch_boundaries *list = (struct batch_boundaries *)work->results;
    if (!which)
        return;
    uint64_t first = boundaries_claim(list, (uint32_t)__builtin_popcount(which));
    FOR_LANES (i) {
        uint64_t place = first + (uint32_t)__builtin_popcount(which & ((1U << i) - 1));
        struct batch_boundary boundary = {LANE(t, i), lanes->row + (lanes->shares_row ? 0 : i), code};
        if ((which >> i & 1) && place < work->capacity)
            ((struct batch_boundary *)(list + 1))[place] = boundary;
    }
}

/* `chord` is the arc of each lane of a helix. Where one chord hands a volume on to the next, nothing is
 * listed. */
TRACE void boundaries_add_transfer(const struct batch_work *work, const struct transfer *transfer,
                                   const struct lane_weights *lanes, double chord, double least_step)
{
    real from = lanes->factor * (transfer->lo - lanes->zero), to = from + lanes->factor * transfer->length;
    uint32_t hits = lane_bits(transfer->hit), joins = 0;
    if (lanes->shares_row)
        joins = lane_bits(transfer->hit & (to >= chord - least_step)) &
                lane_bits(transfer->hit & (from <= least_step)) >> 1;
    uint32_t code = transfer->record << BOUNDARY_RECORD_SHIFT | transfer->old_label;
    code |= transfer->weight > 0 ? BOUNDARY_COUNTS : 0;
    boundaries_append(work, lanes, hits & ~(joins << 1), lanes->start + from, code | BOUNDARY_ENTERS);
    boundaries_append(work, lanes, hits & ~joins, lanes->start + to, code);
}
#endif
