/* What instances inherit on the way down the draw graph. */
#pragma once

#include "gpu/raster/region.h"

/* The same for all instances of a run in one parent. Above the top volume it is all zeros. */
struct draw_state {
    float weight, mother_weight;
    float mean_weight;          /* with all that it holds */
    float slop;                 /* the greatest of the runs above it */
    uint16_t part, mother_part; /* of a tally */
    bool placed;                /* it is not above the top volume */
    bool is_top, hidden;
    bool shown; /* it, or something that holds it */
};
