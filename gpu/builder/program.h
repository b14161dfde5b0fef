/* Writes a tree of nodes as the ops that gpu/trace/solid.h runs. */
#pragma once

#include "gpu/builder/csg.h"

/* Returns the first op. */
uint32_t program_write(struct tables *tables, struct csg_node *node);

enum flatness program_flatness(const struct tables *tables, uint32_t first_op);
