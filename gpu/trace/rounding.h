/* What the rounding of a walk may have done to its sum. */
#pragma once

#include "gpu/trace/crossing.h"

/* Single precision stands where the rounding expected of it is below this share of the value. */
#define TRUSTED_ERROR ((scalar)5e-5)

/* The error to expect of a crossing's length, from its own ends and from the way that the ray has come. */
TRACE real crossing_error(const struct crossing *c, const struct level *level, real aside)
{
    real scale = vabs(c->lo) + vabs(c->hi), way = aside + vabs(level->offset + c->shift);
    if (c->record.traits & TRAIT_ROUGH)
        scale += c->record.reach / 2;
    else
        scale += pick(c->clipped, c->record.reach + vabs(c->shift), splat(0));
    real missed = c->record.traits & TRAIT_THIN
                      ? pick(level->lo < level->hi, splat(c->record.reach), splat(0))
                      : splat(0);
    real slack = tolerance_error(c->slack, c->offset);
    /* What the levels above added is too little to widen a wide bracket. */
    slack *= pick(c->slack > 64 * c->offset, splat(1), (scalar)0.5 + ROUNDING * way * vinverse(c->offset));
    return ROUNDING * pick(c->hit, scale, missed) + slack;
}

/* From the sums of the errors' squares and of the errors. Most are independent, but those of like volumes in
 * a row agree. */
TRACE real rounding_noise(real squares, real errors)
{
    return vmax(vsqrt(squares), errors / 4);
}
