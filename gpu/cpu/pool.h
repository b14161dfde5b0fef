/* Threads that share their time among jobs, by stride scheduling. A job's share is inverse to the time that
 * it is expected to take in all, so a small job hardly waits for large ones, and none starves. */
#pragma once

#include "gpu/control.h"

struct pool;

struct pool *pool_open(unsigned threads, struct error *err);
void pool_close(struct pool *pool);

/* Calls run(context, task) for each task below `count`, and returns when they are done or cancelled. */
bool pool_run(struct pool *pool, void (*run)(const void *context, size_t task), const void *context,
              size_t count, struct job_control *control);
