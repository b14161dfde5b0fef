/* The build sets TRACE_DOUBLE, the instruction set, and KERNEL_SET to the prefix of the names. */
#include "gpu/cpu/kernels.h"

#include "gpu/trace/tile.h"

correct_kernel KERNEL(correct);

/* Apart from the default rule's code, which would otherwise be the slower for it. */
TRACE_RARE uint32_t image_with_notes(const struct pass *pass, uint32_t tile, uint32_t wanted,
                                     struct windows windows[TILE_PIXELS], bool defers)
{
    return image_tile(pass, tile, wanted, team_of_one(), (struct window_notes){windows, defers}).needs_double;
}

TRACE uint32_t image_by_rule(const struct pass *pass, uint32_t tile, uint32_t wanted)
{
    if (pass->overlap != OVERLAP_GEANT4)
        return image_tile(pass, tile, wanted, team_of_one(), no_notes()).needs_double;
    struct windows windows[TILE_PIXELS];
    bool defers = !TRACE_DOUBLE && pass_is_correctable(pass);
    uint32_t needs_double = image_with_notes(pass, tile, wanted, windows, defers);
    return defers ? KERNEL(correct)(pass, tile, needs_double, windows) : needs_double;
}

#if TRACE_DOUBLE
uint32_t KERNEL(image64)(const struct pass *pass, uint32_t tile, uint32_t wanted)
{
    return image_by_rule(pass, tile, wanted);
}

uint32_t KERNEL(correct)(const struct pass *pass, uint32_t tile, uint32_t doubtful,
                         struct windows windows[TILE_PIXELS])
{
    struct windows refined[TILE_PIXELS];
    if (doubtful)
        image_with_notes(pass, tile, doubtful, refined, true);
    uint32_t noted = 0;
    for (uint32_t i = 0; i < TILE_PIXELS; i++) {
        if (doubtful >> i & 1)
            windows[i] = refined[i];
        noted |= (uint32_t)(windows[i].count > 0) << i;
    }
    navigate_tile(pass, tile, noted, windows);
    return retract_tile(pass, tile, noted, windows);
}

void KERNEL(tally)(const struct pass *pass, uint32_t tile)
{
    struct windows windows[LANES];
    tally_tile(pass, tile, pass->overlap == OVERLAP_GEANT4 ? windows : NULL);
}
#else
uint32_t KERNEL(image32)(const struct pass *pass, uint32_t tile, uint32_t wanted)
{
    return image_by_rule(pass, tile, wanted);
}
#endif
