/* Builds the draw graph (gpu/raster/data.h) of a scene whose records are finished. */
#pragma once

#include "gpu/builder/built.h"

/* Sets each volume's `draw_run`, `draw_height`, `holds_daughters` and `has_no_overlaps`. False when out of
 * memory. */
bool graph_build(struct scene *scene);
