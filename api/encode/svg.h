/* A figure in SVG: a plot area with two axes, a heading, and a legend at its right. It has no scripts or
 * style sheets, and names in it stay text. */
#pragma once

#include "api/encode/text.h"
#include "api/request.h"

#define SVG_CONTENT_TYPE "image/svg+xml"

struct svg_axis {
    const char *label;
    double low, high; /* at the left and the right, or the bottom and the top */
    bool in_degrees;  /* so that ticks fall on parts of a right angle */
};

struct legend_entry {
    const char *name;
    uint32_t color;
    bool is_line; /* else an area */
};

struct figure {
    const char *title, *subtitle;
    double width, height; /* of the area, in px. What is drawn in it has its origin at the top left */
    double aside;         /* room at its right for what the caller draws there, in px */
    struct svg_axis x, y;
    const struct legend_entry *legend;
    size_t legend_count;
    const struct response_warning *warnings; /* written under the area */
    size_t warning_count;
};

/* Draw the area's content between these two. */
void svg_begin(struct text_buffer *svg, const struct figure *figure);
void svg_end(struct text_buffer *svg, const struct figure *figure);
/* Fills the area with a PNG file. */
void svg_add_picture(struct text_buffer *svg, const struct figure *figure, const struct text_buffer *png);

double svg_x(const struct figure *figure, double value);
double svg_y(const struct figure *figure, double value);
/* A typographer's minus for a negative value, else nothing. */
const char *svg_sign(double value);
/* A round distance between ticks. */
double svg_tick_step(const struct svg_axis *axis, double length);
