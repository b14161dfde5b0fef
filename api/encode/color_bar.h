/* The colour bar of an SVG figure. */
#pragma once

#include "api/encode/colors.h"
#include "api/encode/svg.h"
#include "gpu/job.h"

enum { COLOR_BAR_ROOM = 130 }; /* px; the figure's `aside` */

/* Draws it at the right of the area. The tone is settled, and `label` is the program's own text. */
void color_bar_add(struct text_buffer *svg, const struct figure *figure, const struct tone *tone,
                   enum colormap colormap, const char *label);
