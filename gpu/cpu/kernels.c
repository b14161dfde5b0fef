/* The build sets TRACE_DOUBLE, the instruction set, and KERNEL_SET to the prefix of the names. */
#include "gpu/cpu/kernels.h"

#include "gpu/trace/tile.h"

correct_kernel KERNEL(correct);

/* Apart from the default rule's code, which would otherwise be the slower for it. */
TRACE_RARE uint32_t image_by_geant4(const struct pass *pass, uint32_t tile, uint32_t wanted)
{
    struct windows windows;
    uint32_t needs_double = image_tile(pass, tile, wanted, team_of_one(), &windows).needs_double;
    if (!TRACE_DOUBLE && windows.count)
        needs_double |= KERNEL(correct)(pass, tile, ~needs_double, &windows);
    return needs_double;
}

TRACE uint32_t image_by_rule(const struct pass *pass, uint32_t tile, uint32_t wanted)
{
    return pass->overlap == OVERLAP_GEANT4 ? image_by_geant4(pass, tile, wanted)
                                           : image_tile(pass, tile, wanted, team_of_one(), NULL).needs_double;
}

#if TRACE_DOUBLE
uint32_t KERNEL(image64)(const struct pass *pass, uint32_t tile, uint32_t wanted)
{
    return image_by_rule(pass, tile, wanted);
}

uint32_t KERNEL(correct)(const struct pass *pass, uint32_t tile, uint32_t wanted, struct windows *windows)
{
    return correct_tile(pass, tile, wanted, windows);
}

void KERNEL(tally)(const struct pass *pass, uint32_t tile)
{
    struct windows windows;
    tally_tile(pass, tile, pass->overlap == OVERLAP_GEANT4 ? &windows : NULL);
}
#else
uint32_t KERNEL(image32)(const struct pass *pass, uint32_t tile, uint32_t wanted)
{
    return image_by_rule(pass, tile, wanted);
}
#endif
