/* Shares a few things, such as slots, among the jobs that want one. The job that has had least time goes
 * first, and long jobs never hold them all. Safe from any thread. */
#pragma once

#include "gpu/control.h"

/* A job's standing. It starts zeroed. */
struct claim {
    bool is_long; /* it is cut into pieces, and takes a turn for each */
    double used_ms;
};

struct turns;

/* Of `count` things, long jobs hold `for_long` at most. NULL when out of memory. */
struct turns *turns_open(unsigned count, unsigned for_long);
/* Accepts NULL. */
void turns_close(struct turns *turns);

/* Which thing is the job's, or -1 if it was cancelled while it waited. The wait before any work is `done` is
 * its queue time. */
int turns_take(struct turns *turns, const struct claim *claim, struct job_control *control, double done);
void turns_give_back(struct turns *turns, struct claim *claim, int turn);
