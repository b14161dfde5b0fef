/* A flat node's solid and cuts, as one list of steps. Each keeps or takes away one convex body, so the kernel
 * has each surface's code once: a larger one would not fit a multiprocessor's instruction cache.
 *
 * A step is a head, and then these quads, as far as its flags call for them:
 *
 *   STEP_MOVED       the `reach`, `radial_reach` and `tilt` of a struct draw_cut
 *   STEP_TURNED      a frame, from the node's
 *   STEP_BOX         its centre; its half lengths
 *   STEP_QUADRIC     as for OP_QUADRIC
 *   STEP_SLAB, STEP_ROUND   z0, z1, the radius at z0, and its slope
 *   and its planes, as for OP_PLANES */
#pragma once

#include <string.h>

#include "gpu/trace/data.h"

enum step_flag {
    STEP_MOVED = 1 << 0,
    STEP_TURNED = 1 << 1,
    STEP_BOX = 1 << 2,
    STEP_QUADRIC = 1 << 3,
    STEP_SLAB = 1 << 4,
    STEP_ROUND = 1 << 5,

    /* What is done with the body. With none of these, it is kept. */
    STEP_REMOVES = 1 << 6,
    STEP_HOLDS = 1 << 7,  /* for the next step, */
    STEP_AROUND = 1 << 8, /* which is its bore: the rest of what was held is taken away */
    /* The steps of a group start afresh on the range that is left. What they leave of it is taken away by the
     * step that ends them, which has no body. Groups do not nest. */
    STEP_BEGINS = 1 << 9,
    STEP_ENDS = 1 << 10,
    STEP_JOINS = 1 << 11, /* it is in a group that keeps a union, by taking its operands away */

    STEP_OPENS = 1 << 12,    /* all that was left before was a range */
    STEP_OF_CUT = 1 << 13,   /* and not of the node's own solid */
    STEP_AT_STAKE = 1 << 14, /* what it takes from the node is */
    STEP_OF_MOTHER = 1 << 15,
    STEP_LAST = 1 << 16,
};

struct ALIGNED step {
    uint32_t flags;
    uint16_t planes;
    uint16_t to_end;              /* in a group, the quads from this head to that of the step that ends it */
    uint32_t tag_index, material; /* as in a struct draw_cut */
};

HOST_DEVICE struct step step_at(const struct quad32 *at)
{
    struct quad32 head = *at;
    struct step step;
    memcpy(&step, &head, sizeof step);
    return step;
}

/* In quads, with its head. */
HOST_DEVICE uint32_t step_size(struct step step)
{
    uint32_t own = step.flags & (STEP_BOX | STEP_QUADRIC) ? 2 : step.flags & (STEP_SLAB | STEP_ROUND) ? 1 : 0;
    return 1 + (step.flags & STEP_MOVED ? 1 : 0) + (step.flags & STEP_TURNED ? FRAME_QUADS : 0) + own +
           step.planes;
}
