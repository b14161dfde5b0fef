/* How the doubtful tiles of a queue are shared out. Each gets a whole block for its team. A few tiles take as
 * long as the slowest, and so get large teams; many are quicker with small ones, which repeat less of the top
 * of the tree. The host does not wait for the count: it launches both, and one finds nothing to do. */
#pragma once

#include "gpu/cuda/grid.cuh"

enum {
    FEW_TILES_PER_MULTIPROCESSOR = 3,
    SMALL_TEAM = 4,
    SMALL_TEAMS_PER_MULTIPROCESSOR = 16 * MAX_TEAM / SMALL_TEAM
};

TRACE struct team block_team(void)
{
    struct team team = {blockDim.x / LANES, warp_in_block()};
    return team;
}

/* The tiles that this launch is to trace. Up to `few` are for large teams. */
TRACE uint32_t refine_count(const struct refine_queue *queue, uint32_t few)
{
    uint32_t count = queue->counts.tiles;
    return (count <= few) == (block_team().size == MAX_TEAM) ? count : 0;
}

template <typename... Parameters, typename... Arguments>
static void launch_teams(void (*kernel)(uint32_t, Parameters...), unsigned multiprocessors,
                         cudaStream_t stream, Arguments... arguments)
{
    uint32_t few = FEW_TILES_PER_MULTIPROCESSOR * multiprocessors;
    kernel<<<few, MAX_TEAM * LANES, 0, stream>>>(few, arguments...);
    kernel<<<SMALL_TEAMS_PER_MULTIPROCESSOR * multiprocessors, SMALL_TEAM * LANES, 0, stream>>>(few,
                                                                                                arguments...);
}
