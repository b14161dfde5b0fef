#include "server/cli/progress_bar.h"

#include <stdio.h>
#include <unistd.h>

#include "gpu/base/clock.h"

enum { FIRST_DRAW_MS = 400, REDRAW_MS = 100 };

static const char full_bar[] = "##############################";

static bool draw(void *context, double done)
{
    struct progress_bar *bar = context;
    double now = clock_ms();
    if (now < bar->next_ms)
        return true;
    int width = (int)sizeof full_bar - 1;
    fprintf(stderr, "\r%s [%-*.*s] %3.0f%%", bar->label, width, (int)(done * width), full_bar, 100 * done);
    if (done > 0)
        fprintf(stderr, ", %.0f s left", 1e-3 * (now - bar->started_ms) * (1 - done) / done);
    fputs("\033[K", stderr);
    bar->next_ms = now + REDRAW_MS;
    bar->drawn = true;
    return true;
}

struct progress progress_bar_start(struct progress_bar *bar, const char *label)
{
    double now = clock_ms();
    *bar = (struct progress_bar){.label = label, .started_ms = now, .next_ms = now + FIRST_DRAW_MS};
    return (struct progress){isatty(STDERR_FILENO) ? draw : NULL, bar};
}

void progress_bar_end(struct progress_bar *bar)
{
    if (bar->drawn)
        fputs("\r\033[K", stderr);
    bar->drawn = false;
}
