/* Writes programs without nesting as the steps of gpu/raster/steps.h. */
#pragma once

#include "gpu/builder/trimmed.h"

/* Returns how many steps it appended: none if the programs are too long or too deep for that. */
uint32_t steps_write(struct tables *tables, const struct trimmed *trimmed);
