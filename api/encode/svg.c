#include "api/encode/svg.h"

#include <nettle/base64.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/index/names.h"
#include "gpu/base/affine.h"

/* In px. */
enum {
    LEFT = 88,
    TOP = 62,
    BOTTOM = 58,
    GAP = 24, /* on both sides of the legend */
    LEGEND_LINE = 21,
    WARNING_LINE = 17,
    SWATCH = 14,
    TICK = 7,
    TICK_SPACING = 70, /* at least, between numbers */
    LETTER_WIDTH = 8,  /* ample for the legend's font */
};

enum { LEGEND_MAX_LETTERS = 44, HEADING_MAX_LETTERS = 120, WARNING_MAX_LETTERS = 100 };

/* Cuts a long text in the middle, since names tend to differ at their ends. */
static void add_words(struct text_buffer *svg, const char *words, size_t size, size_t max_letters)
{
    struct text_buffer clean = {0};
    text_add_printable(&clean, words, size);
    svg->failed |= clean.failed;
    size_t letters = text_utf8_count(clean.bytes.items, clean.bytes.count), letter = 0;
    for (size_t i = 0; i < clean.bytes.count; i++) {
        const char *c = &clean.bytes.items[i];
        bool starts = text_utf8_count(c, 1);
        letter += starts;
        if (letters > max_letters && letter >= max_letters / 2 && letter <= letters - max_letters / 2)
            text_add(svg, starts && letter == max_letters / 2 ? "…" : "");
        else if (*c == '<' || *c == '>' || *c == '&')
            text_add(svg, *c == '<' ? "&lt;" : *c == '>' ? "&gt;" : "&amp;");
        else
            text_append(svg, c, 1);
    }
    free(clean.bytes.items);
}

static void add_label(struct text_buffer *svg, double x, double y, const char *attributes, const char *words)
{
    text_format(svg, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    add_words(svg, words, strlen(words), HEADING_MAX_LETTERS);
    text_add(svg, "</text>\n");
}

/* The bytes of a name to show: without its suffix, unless that is all that tells it from another. */
static size_t shown_size(const struct figure *figure, size_t entry)
{
    const char *name = figure->legend[entry].name;
    size_t stem = names_stem_length(name);
    for (size_t i = 0; i < figure->legend_count; i++)
        if (i != entry && strncmp(figure->legend[i].name, name, stem) == 0 &&
            names_stem_length(figure->legend[i].name) == stem)
            return strlen(name);
    return stem;
}

static size_t legend_rows(const struct figure *figure)
{
    return (size_t)max_of(figure->height / LEGEND_LINE, 20);
}

static double legend_column_width(const struct figure *figure)
{
    double letters = 0;
    for (size_t i = 0; i < figure->legend_count; i++)
        letters = max_of(letters, (double)text_utf8_count(figure->legend[i].name, shown_size(figure, i)));
    return SWATCH + LETTER_WIDTH * (1 + min_of(letters, LEGEND_MAX_LETTERS)) + GAP / 2.0;
}

static void add_legend(struct text_buffer *svg, const struct figure *figure)
{
    size_t rows = legend_rows(figure);
    double column_width = legend_column_width(figure);
    for (size_t i = 0; i < figure->legend_count; i++) {
        size_t column = i / rows, row = i % rows;
        double x = figure->width + GAP + (double)column * column_width, y = (double)row * LEGEND_LINE;
        int height = figure->legend[i].is_line ? 3 : SWATCH;
        text_format(svg,
                    "<rect x=\"%.1f\" y=\"%.1f\" width=\"%d\" height=\"%d\" fill=\"#%06x\" stroke=\"#444\" "
                    "stroke-width=\"0.5\"/><text x=\"%.1f\" y=\"%.1f\" font-size=\"13\">",
                    x, y + (SWATCH - height) / 2.0, SWATCH, height, figure->legend[i].color,
                    x + SWATCH + LETTER_WIDTH, y + SWATCH - 2);
        add_words(svg, figure->legend[i].name, shown_size(figure, i), LEGEND_MAX_LETTERS);
        text_add(svg, "</text>\n");
    }
}

/* The bytes of the first line of a text that is wrapped at spaces. */
static size_t line_size(const char *words)
{
    size_t size = strcspn(words, " ");
    while (words[size]) {
        size_t longer = size + 1 + strcspn(words + size + 1, " ");
        if (text_utf8_count(words, longer) > WARNING_MAX_LETTERS)
            break;
        size = longer;
    }
    return size;
}

/* Returns where they end, below the top of the area. With `svg` NULL it only measures. */
static double add_warnings(struct text_buffer *svg, const struct figure *figure)
{
    double y = figure->height + BOTTOM;
    for (size_t i = 0; i < figure->warning_count; i++) {
        for (const char *words = figure->warnings[i].message; *words; words += strspn(words, " ")) {
            size_t size = line_size(words);
            y += WARNING_LINE;
            if (svg) {
                text_format(svg, "<text y=\"%.1f\" font-size=\"13\" fill=\"#a32c1b\">", y);
                add_words(svg, words, size, WARNING_MAX_LETTERS);
                text_add(svg, "</text>\n");
            }
            words += size;
        }
        y += WARNING_LINE / 2.0;
    }
    return y;
}

double svg_x(const struct figure *figure, double value)
{
    return figure->width * ((value - figure->x.low) / (figure->x.high - figure->x.low));
}

double svg_y(const struct figure *figure, double value)
{
    return figure->height * ((figure->y.high - value) / (figure->y.high - figure->y.low));
}

double svg_tick_step(const struct svg_axis *axis, double length)
{
    static const double decimal[] = {1, 2, 5, 10}, degrees[] = {15, 30, 45, 90, 180};
    double least = (axis->high - axis->low) / max_of(length / TICK_SPACING, 2);
    for (size_t i = 0; axis->in_degrees && least > 10 && i < COUNT(degrees); i++)
        if (degrees[i] >= least)
            return degrees[i];
    double power = pow(10, floor(log10(least)));
    size_t i = 0;
    while (i + 1 < COUNT(decimal) && decimal[i] * power < least)
        i++;
    return decimal[i] * power;
}

const char *svg_sign(double value)
{
    return value < 0 ? "−" : "";
}

static void add_number(struct text_buffer *svg, const struct figure *figure, bool upright, double at,
                       double value)
{
    char number[40];
    snprintf(number, sizeof number, "%s%.9g", svg_sign(value), fabs(value));
    if (upright)
        add_label(svg, -8, at + 5, "text-anchor=\"end\"", number);
    else
        add_label(svg, at, figure->height + 21, "text-anchor=\"middle\"", number);
}

/* Ticks point inwards from both sides. Every so many is longer and has a number. */
static void add_ticks(struct text_buffer *svg, const struct figure *figure, bool upright)
{
    const struct svg_axis *axis = upright ? &figure->y : &figure->x;
    double length = upright ? figure->height : figure->width,
           across = upright ? figure->width : figure->height;
    double step = svg_tick_step(axis, length),
           leading = round(step / pow(10, floor(log10(step) + 1e-9)) * 10);
    int minors = fmod(leading, 3) == 0 ? 3 : leading == 20 ? 4 : 5;
    double first = ceil(axis->low / step * minors - 1e-9), last = floor(axis->high / step * minors + 1e-9);
    for (int i = 0; i <= last - first && i < length; i++) {
        double value = (first + i) * step / minors,
               at = upright ? svg_y(figure, value) : svg_x(figure, value);
        bool major = fmod(first + i, minors) == 0;
        double size = major ? TICK : TICK / 2.0;
        if (upright)
            text_format(svg, "<path d=\"M0 %.2fh%gM%g %.2fh-%g\" stroke=\"#000\"/>\n", at, size, across, at,
                        size);
        else
            text_format(svg, "<path d=\"M%.2f 0v%gM%.2f %gv-%g\" stroke=\"#000\"/>\n", at, size, at, across,
                        size);
        if (major)
            add_number(svg, figure, upright, at, value);
    }
}

void svg_begin(struct text_buffer *svg, const struct figure *figure)
{
    size_t rows = legend_rows(figure), columns = (figure->legend_count + rows - 1) / rows;
    double heading = 0.8 * LETTER_WIDTH * min_of((double)strlen(figure->subtitle), HEADING_MAX_LETTERS);
    double width =
        LEFT + GAP +
        max_of(figure->width + figure->aside + (double)columns * legend_column_width(figure), heading);
    double legend_height = LEGEND_LINE * min_of((double)rows, (double)figure->legend_count);
    double height = TOP + max_of(add_warnings(NULL, figure), legend_height + GAP);
    text_format(svg,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" "
                "width=\"%.0f\" height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\" font-family=\"Helvetica, Arial, "
                "sans-serif\" "
                "font-size=\"14\" role=\"img\">\n<title>",
                width, height, width, height);
    add_words(svg, figure->title, strlen(figure->title), HEADING_MAX_LETTERS);
    text_format(svg,
                "</title>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n<g "
                "transform=\"translate(%d %d)\">\n",
                LEFT, TOP);
}

void svg_end(struct text_buffer *svg, const struct figure *figure)
{
    text_format(svg, "<rect width=\"%g\" height=\"%g\" fill=\"none\" stroke=\"#000\"/>\n", figure->width,
                figure->height);
    add_ticks(svg, figure, false);
    add_ticks(svg, figure, true);
    add_label(svg, 0, -32, "font-size=\"18\" font-weight=\"bold\"", figure->title);
    add_label(svg, 0, -12, "font-size=\"12\" fill=\"#555\"", figure->subtitle);
    add_label(svg, figure->width / 2, figure->height + 46, "font-size=\"16\" text-anchor=\"middle\"",
              figure->x.label);
    add_label(svg, -figure->height / 2, 24 - LEFT,
              "font-size=\"16\" text-anchor=\"middle\" transform=\"rotate(-90)\"", figure->y.label);
    add_legend(svg, figure);
    add_warnings(svg, figure);
    text_add(svg, "</g>\n</svg>\n");
}

void svg_add_picture(struct text_buffer *svg, const struct figure *figure, const struct text_buffer *png)
{
    svg->failed |= png->failed;
    text_format(
        svg,
        "<image width=\"%g\" height=\"%g\" preserveAspectRatio=\"none\" image-rendering=\"optimizeSpeed\" "
        "xlink:href=\"data:image/png;base64,",
        figure->width, figure->height);
    char *digits = text_extend(svg, BASE64_ENCODE_RAW_LENGTH(png->bytes.count));
    if (digits)
        base64_encode_raw(digits, png->bytes.count, (const uint8_t *)png->bytes.items);
    text_add(svg, "\"/>\n");
}
