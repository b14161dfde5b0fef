/* Writes a tree of parts as the ops that gpu/trace/solid.h runs. */
#pragma once

#include "gpu/builder/part.h"

/* Returns the first op. */
uint32_t program_write(struct tables *tables, struct part *part);
