/* Operations across the lanes of a packet that only the ordered walk and the tallies need. */
#pragma once

#include "gpu/trace/lanes.h"

#ifdef __CUDACC__
/* Before a statement that is to run once for the packet. */
#define ONE_LANE if (threadIdx.x % LANES == 0)

/* A lane's own, of an array with an item for each. Here a thread holds only that one. */
#define OWN_ITEM(items, i) (items)[0]

TRACE scalar lane_least(real a)
{
    for (int step = LANES / 2; step; step /= 2)
        a = vmin(a, __shfl_xor_sync(WHOLE_WARP, a, step));
    return UNIFORM(a);
}

TRACE mask lanes_of_bits(uint32_t bits)
{
    return bits >> threadIdx.x % LANES & 1;
}

/* For one lane. Returns the total before. */
TRACE uint64_t shared_fetch_add(uint64_t *total, uint64_t amount)
{
    return atomicAdd((unsigned long long *)total, amount);
}
#else
#define ONE_LANE
#define OWN_ITEM(items, i) (items)[i]

TRACE scalar lane_least(real a)
{
    scalar least = a[0];
    FOR_LANES (i)
        least = a[i] < least ? a[i] : least;
    return least;
}

TRACE mask lanes_of_bits(uint32_t bits)
{
    mask lanes = {0};
    FOR_LANES (i)
        lanes[i] = bits >> i & 1 ? -1 : 0;
    return lanes;
}

TRACE uint64_t shared_fetch_add(uint64_t *total, uint64_t amount)
{
    return __atomic_fetch_add(total, amount, __ATOMIC_RELAXED);
}
#endif
