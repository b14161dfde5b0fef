/* What the rounding of a walk may have done to its sum. */
#pragma once

#include "gpu/trace/crossing.h"

/* Single precision stands where the rounding expected of it is below this share of the value. */
#define TRUSTED_ERROR ((scalar)5e-5)

TRACE struct interval no_blur(void)
{
    return interval_of(splat(0), splat(0));
}

/* How far an end of a crossing may be off, if its solid reaches `beyond` the mother's end. */
TRACE real end_blur(const struct crossing *c, real end, real beyond, real mothers)
{
    real own = c->slack + c->offset / 4;
    return pick((beyond > own) & (c->shared <= 0), ROUNDING * (vabs(end) + vabs(c->shift)), own) +
           pick(beyond > 0, mothers, splat(0));
}

TRACE struct interval crossing_blur(const struct crossing *c, const struct level *level)
{
    if (TRACE_DOUBLE)
        return no_blur();
    return interval_of(end_blur(c, c->lo, c->early, level->blur.lo),
                       end_blur(c, c->hi, c->late, level->blur.hi));
}

/* Whether the ray runs along a face of the solid: far, or so that it may as well be outside as inside, for a
 * stretch that matters. */
TRACE mask crossing_grazes(const struct crossing *c, const struct tolerance *tolerance)
{
    return (c->slack > 4096 * tolerance->offset) |
           ((4 * c->slack > c->hi - c->lo) & (c->slack > (scalar)1e-4 * tolerance->size));
}

/* The slack leaves out what moves both faces of a plate alike. Across a corner, nothing does; there the
 * middle of the chord is off the plate's middle plane. Returns how many times the ray's error counts, or 0.
 */
TRACE real corner_rate(const struct crossing *c)
{
    real across = across_plate(c->record.traits, c->ray.d);
    real height = 2 * across_plate(c->record.traits, c->ray.p) + across * (c->lo + c->hi);
    return pick(cuts_a_corner(height, across * (c->hi - c->lo), c->record.code == OP_SLICE, c->offset),
                plate_rate_of(across), splat(0));
}

/* The error to expect of a crossing's length. Unless the walk was aimed, `aside` is the size of the
 * coordinates in which its packet was rounded. */
TRACE real crossing_error(const struct crossing *c, const struct level *level, real aside)
{
    real scale = vabs(c->lo) + vabs(c->hi), size = c->record.reach + vabs(c->shift);
    if (c->record.traits & TRAIT_ROUGH)
        scale += c->record.reach / 2;
    if (c->record.traits & TRAIT_PLATE)
        scale += size * pick(c->clipped, splat(1), corner_rate(c));
    real missed = c->record.traits & TRAIT_THIN
                      ? pick(level->lo < level->hi, splat(c->record.reach), splat(0))
                      : splat(0);
    real drift = pick(aside > 0, ROUNDING * aside * vinverse(c->offset), splat(0));
    real moved = pick(4 * c->slack > c->hi - c->lo, splat(1), (scalar)0.75 + drift);
    /* What the mother cuts off a daughter that is flush with it is all rounding. */
    real cut = vmin(vmax(c->early, splat(0)), level->blur.lo) + vmin(vmax(c->late, splat(0)), level->blur.hi);
    return vmax(ROUNDING * pick(c->hit, scale, missed), moved * c->slack) + cut;
}

/* From the sums of the errors' squares and of the errors. Most are independent, but those of like volumes in
 * a row agree. */
TRACE real rounding_noise(real squares, real errors)
{
    return vmax(vsqrt(squares), errors / 2);
}

/* What rounding leaves of a mother that its daughters fill reads 0. */
TRACE real above_noise(real sum, real noise)
{
    return pick(sum > 64 * noise, sum, splat(0));
}
