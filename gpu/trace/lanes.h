/* A packet of rays, one in each lane. On a GPU a packet is a warp and a `real` is one thread's number; on a
 * CPU a `real` is a vector. Arithmetic and comparisons are the plain operators on both.
 *
 * All lanes take one path: a branch may depend on the scene, or on a vote by any_lane(), never on one lane.
 * The including file sets TRACE_DOUBLE to 0 or 1. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if TRACE_DOUBLE
typedef double scalar;
#define ROUNDING 1.2e-16 /* the relative error of one operation */
#define DIGITS 53
#else
typedef float scalar;
#define ROUNDING 6e-8f
#define DIGITS 24
#endif

/* The packets that trace the same rays, each through its share of the tree. A warp on its own is slow, and a
 * launch lasts as long as its slowest. */
struct team {
    uint32_t size, rank;
};

enum { MAX_TEAM = 12, MAX_UNIFORM_WORDS = 6 };

#ifdef __CUDACC__
#include "gpu/trace/lanes_cuda.h"
#else
#include "gpu/trace/lanes_cpu.h"
#endif

TRACE struct team team_of_one(void)
{
    struct team team = {1, 0};
    return team;
}

/* Beyond every length. It is finite, so that sums and products with it stay numbers. */
#define FAR ((scalar)1e30)

TRACE mask no_lanes(void)
{
    return splat(0) > 0;
}

TRACE real clamp_far(real t)
{
    return vmax(vmin(t, splat(FAR)), splat(-FAR));
}

/* 1 / d, and huge for 0: the bias is far below any angle that matters. */
TRACE real reciprocal(real d)
{
    return vinverse(d + (scalar)3.3e-17);
}
