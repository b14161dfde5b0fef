/* What the rounding of a walk may have done to its sum. */
#pragma once

#include "gpu/trace/crossing.h"

/* Single precision stands where the rounding expected of it is below this share of the value. */
#define TRUSTED_ERROR ((scalar)5e-5)

/* How far the ends of a crossing may be off. */
TRACE real crossing_blur(const struct crossing *c, const struct level *level)
{
    if (TRACE_DOUBLE)
        return splat(0);
    return c->slack + c->offset / 4 + pick(c->clipped, level->blur, splat(0));
}

/* The slack leaves out what moves both faces of a plate alike. Across a corner, nothing does; there the
 * middle of the chord is off the plate's middle plane. Returns how many times the ray's error counts, or 0.
 */
TRACE real corner_rate(const struct crossing *c)
{
    real across = across_plate(c->record.traits, c->ray.d);
    real height = 2 * across_plate(c->record.traits, c->ray.p) + across * (c->lo + c->hi);
    return pick(vabs(height) > vabs(across) * (c->hi - c->lo) / 16, plate_rate_of(across), splat(0));
}

/* The error to expect of a crossing's length. Unless the walk was aimed, `aside` is the size of the
 * coordinates in which its packet was rounded. */
TRACE real crossing_error(const struct crossing *c, const struct level *level, real aside)
{
    real scale = vabs(c->lo) + vabs(c->hi), size = c->record.reach + vabs(c->shift);
    if (c->record.traits & TRAIT_ROUGH)
        scale += c->record.reach / 2;
    else
        scale += size * pick(c->clipped, splat(1), corner_rate(c));
    real missed = c->record.traits & TRAIT_THIN
                      ? pick(level->lo < level->hi, splat(c->record.reach), splat(0))
                      : splat(0);
    real moved =
        pick(4 * c->slack > c->hi - c->lo, splat(1), (scalar)0.75 + ROUNDING * aside * vinverse(c->offset));
    /* What the mother cuts off a daughter that is flush with it is all rounding. */
    real cut = vmin(vmax(c->early, splat(0)) + vmax(c->late, splat(0)), level->blur);
    return vmax(ROUNDING * pick(c->hit, scale, missed), moved * c->slack) + cut;
}

/* From the sums of the errors' squares and of the errors. Most are independent, but those of like volumes in
 * a row agree. */
TRACE real rounding_noise(real squares, real errors)
{
    return vmax(vsqrt(squares), errors / 2);
}
