/* From a model's shapes to the tracer's programs. */
#pragma once

#include "gpu/builder/csg.h"

/* A part of a solid, or all of it, with its program. */
struct piece {
    const struct csg_node *node;
    uint32_t first_op;
};

/* The earlier pieces that may overlap one. What they share is theirs. */
struct piece_overlaps {
    const uint16_t *earlier;
    uint32_t count;
};

struct pieces {
    const struct piece *items;
    const struct piece_overlaps *overlaps; /* for each; NULL for sections, which are apart */
    uint32_t count;                        /* 0 if the solid stays whole */
    uint32_t overlap_count;
};

struct solid {
    const struct csg_node *node; /* NULL if it is empty */
    uint32_t first_op;
    bool made, split;
    bool thin;            /* the rounding of single precision may lose a whole crossing */
    struct pieces pieces; /* once it is split */
    double thinnest;      /* mm: its least wall */
    double excess; /* mm to add to its reach, for operands that are far larger than itself, or have a gain */
};

int solids_thinnest_axis(const struct csg_node *node);
/* As for TRAIT_PLATE. */
bool solids_is_plate(const struct csg_node *node);

/* Fills solids[shape] for each shape that a volume has. Nodes go into the arena. */
bool solids_build(const struct model *model, struct solid *solids, struct arena *arena, struct tables *tables,
                  struct error *err);
