/* The link between a running job and the thread that waits for it: progress, cancellation and timing. */
#pragma once

#include "gpu/base/error.h"
#include "gpu/job.h"

struct job_control {
    struct progress progress;
    struct timing timing;
    struct error *err;
    uint32_t *halt; /* the enum halt of the passes under way, or NULL */
    double pool_ms; /* that the CPU pool's threads have spent on the job */
};

enum { PROGRESS_INTERVAL_MS = 20 };

/* False, with the error set and the passes told to halt, if the job is no longer wanted or has overrun. */
bool control_proceed(struct job_control *control, double done);
/* False, with the error set, if a walk met more volumes than the limit. */
bool control_check_halt(const uint32_t *halt, struct error *err);
