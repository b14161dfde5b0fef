/* Writes a tree of nodes as the ops that gpu/trace/solid.h runs. */
#pragma once

#include "gpu/builder/csg.h"

/* Returns the first op. */
uint32_t program_write(struct tables *tables, struct csg_node *node);

/* Whether a program is a short list of shells and quadrics, and how they are combined. */
enum flatness {
    FLAT_NOT,
    FLAT_PRIMITIVE,
    FLAT_INTERSECTION,
    FLAT_UNION,
    FLAT_CUT_UNION, /* a union, which further operands then cut */
};

enum flatness program_flatness(const struct tables *tables, uint32_t first_op);
