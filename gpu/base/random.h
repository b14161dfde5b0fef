/* Seeded random numbers (SplitMix64): the same sequence on every machine. */
#pragma once

#include <stdint.h>

#include "gpu/base/affine.h"

/* Any state is a good seed. */
struct random {
    uint64_t state;
};

static inline uint64_t random_bits(struct random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static inline uint32_t random_below(struct random *random, uint32_t limit)
{
    return (uint32_t)((random_bits(random) >> 32) * limit >> 32);
}

static inline double random_between(struct random *random, double low, double high)
{
    return low + (high - low) * 0x1p-53 * (double)(random_bits(random) >> 11);
}

static inline struct vec3 random_point(struct random *random, struct bounds box)
{
    double x = random_between(random, box.min.x, box.max.x);
    double y = random_between(random, box.min.y, box.max.y);
    double z = random_between(random, box.min.z, box.max.z);
    return (struct vec3){x, y, z};
}

/* Of unit length, and equally likely to point anywhere. */
static inline struct vec3 random_direction(struct random *random)
{
    for (;;) {
        struct vec3 p = random_point(random, (struct bounds){{-1, -1, -1}, {1, 1, 1}});
        double square = vec3_dot(p, p);
        if (square <= 1 && square > 1e-6)
            return vec3_scale(p, 1 / sqrt(square));
    }
}
