/* The build sets TRACE_DOUBLE, the instruction set, and KERNEL_SET to the prefix of the names. */
#include "gpu/cpu/kernels.h"

#include "gpu/trace/tile.h"

#if TRACE_DOUBLE
uint32_t KERNEL(image64)(const struct pass *pass, uint32_t tile, uint32_t wanted)
{
    return image_tile(pass, tile, wanted, team_of_one()).needs_double;
}

void KERNEL(tally)(const struct pass *pass, uint32_t tile)
{
    tally_tile(pass, tile);
}
#else
uint32_t KERNEL(image32)(const struct pass *pass, uint32_t tile, uint32_t wanted)
{
    return image_tile(pass, tile, wanted, team_of_one()).needs_double;
}
#endif
