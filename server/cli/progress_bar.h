/* A bar on standard error that appears once the work has taken a while. */
#pragma once

#include "gpu/job.h"

struct progress_bar {
    const char *label;
    double started_ms, next_ms; /* when it is next drawn */
    bool drawn;
};

/* Does nothing unless standard error is a terminal. */
struct progress progress_bar_start(struct progress_bar *bar, const char *label);
/* Wipes it. Accepts a zeroed one. */
void progress_bar_end(struct progress_bar *bar);
