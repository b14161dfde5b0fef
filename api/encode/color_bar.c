#include "api/encode/color_bar.h"

enum { GAP = 20, WIDTH = 18, TICK = 5, BANDS = 128, MOST_TICKS = 12 }; /* px, but for the last two */

static void add_tick(struct text_buffer *svg, const struct figure *figure, const struct tone *tone,
                     double value)
{
    double share = tone->scale == TONE_LOG ? log(value / tone->low) / log(tone->high / tone->low)
                                           : (value - tone->low) / (tone->high - tone->low);
    if (!(share >= -1e-9 && share <= 1 + 1e-9))
        return;
    double x = figure->width + GAP + WIDTH, y = figure->height * (1 - share);
    text_format(svg, "<path d=\"M%g %.2fh%d\" stroke=\"#000\"/><text x=\"%g\" y=\"%.1f\">%s%.7g</text>\n", x,
                y, TICK, x + TICK + 3, y + 5, svg_sign(value), fabs(value));
}

/* At powers of ten, and at 2 and 5 times those if there are few. A narrow range gets even steps. */
static void add_ticks(struct text_buffer *svg, const struct figure *figure, const struct tone *tone)
{
    double decades = tone->scale == TONE_LOG ? log10(tone->high / tone->low) : 0;
    if (decades < 1) {
        double step = svg_tick_step(&(struct svg_axis){.low = tone->low, .high = tone->high}, figure->height);
        for (int i = 0; i <= MOST_TICKS; i++)
            add_tick(svg, figure, tone, (ceil(tone->low / step - 1e-9) + i) * step);
        return;
    }
    for (int i = 0; i <= MOST_TICKS + 1; i++) {
        double power = pow(10, floor(log10(tone->low)) + i * ceil(decades / MOST_TICKS));
        add_tick(svg, figure, tone, power);
        if (decades < 2.5) {
            add_tick(svg, figure, tone, 2 * power);
            add_tick(svg, figure, tone, 5 * power);
        }
    }
}

void color_bar_add(struct text_buffer *svg, const struct figure *figure, const struct tone *tone,
                   enum colormap colormap, const char *label)
{
    double x = figure->width + GAP;
    /* Each band reaches to the bottom, so that no seams show between them. */
    for (int band = 0; band < BANDS; band++) {
        double y = figure->height * band / BANDS;
        text_format(svg, "<rect x=\"%g\" y=\"%.2f\" width=\"%d\" height=\"%.2f\" fill=\"#%06x\"/>\n", x, y,
                    WIDTH, figure->height - y, colormap_at(colormap, 1 - (band + 0.5) / BANDS));
    }
    text_format(svg, "<rect x=\"%g\" width=\"%d\" height=\"%g\" fill=\"none\" stroke=\"#000\"/>\n", x, WIDTH,
                figure->height);
    add_ticks(svg, figure, tone);
    text_format(svg,
                "<text x=\"%g\" y=\"%g\" font-size=\"16\" text-anchor=\"middle\" transform=\"rotate(-90)\">%s"
                "</text>\n",
                -figure->height / 2, figure->width + COLOR_BAR_ROOM, label);
}
