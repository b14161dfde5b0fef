/* Arithmetic for lanes that each have an instance, or a cell of one. It takes no votes, so on a GPU the lanes
 * may go different ways. */
#pragma once

#include "gpu/base/affine.h"
#include "gpu/trace/lanes.h"

#ifdef __CUDACC__
/* Whether a branch is needed. What it computes must still be picked by the same mask. */
TRACE bool in_some_lane(mask lanes)
{
    return lanes;
}

TRACE integer whole(int32_t x)
{
    return x;
}

TRACE integer ipick(mask which, integer yes, integer no)
{
    return which ? yes : no;
}

TRACE wide wide_of(integer a)
{
    return a;
}

TRACE real vfloor(real a)
{
    return floorf(a);
}

TRACE real vcopysign(real size, real sign)
{
    return copysignf(size, sign);
}

TRACE real vlog(real a)
{
    return logf(a);
}

TRACE real vatan(real a)
{
    return atanf(a);
}

TRACE real vatan2(real y, real x)
{
    return atan2f(y, x);
}
#else
TRACE bool in_some_lane(mask lanes)
{
    return any_lane(lanes);
}

TRACE integer whole(int32_t x)
{
    return x - (integer){0};
}

TRACE integer ipick(mask which, integer yes, integer no)
{
    return (which & yes) | (~which & no);
}

TRACE wide wide_of(integer a)
{
    return __builtin_convertvector(a, wide);
}

/* Of a number that an integer can hold. */
TRACE real vfloor(real a)
{
    real towards_zero = real_of(truncated(a));
    return pick(towards_zero > a, towards_zero - 1, towards_zero);
}

TRACE real vcopysign(real size, real sign)
{
    return pick((mask)splat(-0.0F), sign, size);
}

/* The sum of x^k / (2k + 1) for k below `terms`, as in the series of atanh and atan. */
TRACE real odd_series(real x, int terms)
{
    real sum = splat(0);
    UNROLLED
    for (int k = terms - 1; k >= 0; k--)
        sum = sum * x + 1 / (float)(2 * k + 1);
    return sum;
}

/* These three are good to a few roundings. This one takes 1 or more, and gives 89 for infinity. */
TRACE real vlog(real a)
{
    enum { FRACTION_BITS = 23 };
    integer exponent = ((integer)a - (integer)splat((float)M_SQRT1_2)) >> FRACTION_BITS;
    real near_one = (real)((integer)a - (exponent << FRACTION_BITS)), s = (near_one - 1) / (near_one + 1);
    return 2 * s * odd_series(s * s, 5) + real_of(exponent) * (float)M_LN2;
}

TRACE real vatan2(real y, real x)
{
    real low = vmin(vabs(x), vabs(y)), high = vmax(vabs(x), vabs(y));
    mask is_steep = low > (float)(M_SQRT2 - 1) * high;
    real t = pick(is_steep, low - high, low) / pick(is_steep, low + high, high);
    real angle = t * odd_series(-t * t, 8) + pick(is_steep, splat((float)(PI / 4)), splat(0));
    angle = pick(vabs(y) > vabs(x), (float)(PI / 2) - angle, angle);
    return vcopysign(pick(x < 0, (float)PI - angle, angle), y);
}

TRACE real vatan(real a)
{
    return vatan2(a, splat(1));
}
#endif

/* Of numbers that are the same in all lanes. */
TRACE float least(float a, float b)
{
    return a < b ? a : b;
}

TRACE float most(float a, float b)
{
    return a > b ? a : b;
}

TRACE integer fewer(integer a, integer b)
{
    return ipick(a < b, a, b);
}

TRACE integer more(integer a, integer b)
{
    return ipick(a > b, a, b);
}

struct turn {
    real sine, cosine;
};

/* Good to 1e-6, for an angle of two turns at most. */
TRACE struct turn turn_of(real angle)
{
    real half = angle / 2 - (float)PI * vfloor(angle * (float)(0.5 / PI) + 0.5F), square = half * half;
    real sine = splat(1), cosine = splat(1);
    UNROLLED
    for (int k = 12; k > 0; k -= 2) {
        sine = 1 - square * sine * (1 / (float)(k * (k + 1)));
        cosine = 1 - square * cosine * (1 / (float)(k * (k - 1)));
    }
    sine *= half;
    struct turn turn = {2 * sine * cosine, 1 - 2 * sine * sine};
    return turn;
}

struct wide3 {
    wide x, y, z;
};

TRACE void wide3_set(struct wide3 *lanes, unsigned lane, struct vec3 v)
{
    LANE(lanes->x, lane) = v.x;
    LANE(lanes->y, lane) = v.y;
    LANE(lanes->z, lane) = v.z;
}

TRACE wide wide_dot(struct wide3 a, struct wide3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

TRACE struct wide3 wide_advance(struct wide3 p, struct wide3 d, wide t)
{
    struct wide3 sum = {p.x + d.x * t, p.y + d.y * t, p.z + d.z * t};
    return sum;
}

TRACE struct wide3 wide3_splat(struct vec3 v)
{
    struct wide3 all = {wide_splat(v.x), wide_splat(v.y), wide_splat(v.z)};
    return all;
}

TRACE struct wide3 wide3_of(const float *numbers)
{
    struct vec3 v = {numbers[0], numbers[1], numbers[2]};
    return wide3_splat(v);
}

TRACE void store_rounded(real *rounded, struct wide3 v)
{
    rounded[0] = narrowed(v.x);
    rounded[1] = narrowed(v.y);
    rounded[2] = narrowed(v.z);
}

TRACE real length_of(real x, real y, real z)
{
    return vsqrt(x * x + y * y + z * z);
}
