/* What the lanes of a warp do together. */
#pragma once

#include "gpu/trace/lanes.h"

TRACE unsigned own_lane(void)
{
    return threadIdx.x % LANES;
}

TRACE uint32_t lanes_before(void)
{
    uint32_t lanes;
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lanes));
    return lanes;
}

TRACE uint32_t warp_or(uint32_t bits)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_or_sync(WHOLE_WARP, bits);
#else
    for (int step = LANES / 2; step; step /= 2)
        bits |= __shfl_xor_sync(WHOLE_WARP, bits, step);
    return UNIFORM(bits);
#endif
}

/* Adds once for the warp, and gives every lane what was there before. */
template <typename Number, typename Amount> TRACE Number warp_add(Number *counter, Amount amount)
{
    Number before = 0;
    if (own_lane() == 0)
        before = atomicAdd(counter, (Number)amount);
    return UNIFORM(before);
}

/* atomicAdd() knows 64 bits by another name. */
template <typename Amount> TRACE uint64_t warp_add(uint64_t *counter, Amount amount)
{
    return warp_add((unsigned long long *)counter, amount);
}

/* The inclusive prefix sum over the lanes. */
template <typename Number> TRACE Number warp_scan(Number value)
{
    UNROLLED
    for (unsigned step = 1; step < LANES; step *= 2) {
        Number other = __shfl_up_sync(WHOLE_WARP, value, step);
        value += own_lane() >= step ? other : 0;
    }
    return value;
}

/* The first lane whose prefix sum is above `number`, by binary search. */
TRACE unsigned warp_owner(int32_t sums, int32_t number)
{
    unsigned owner = 0;
    UNROLLED
    for (unsigned step = LANES / 2; step; step /= 2)
        owner += __shfl_sync(WHOLE_WARP, sums, owner + step - 1) <= number ? step : 0;
    return owner;
}
