/* Threads that share out the tasks of several jobs in turn, so that a small job does not wait for a large
 * one. */
#pragma once

#include "gpu/control.h"

struct pool;

struct pool *pool_open(unsigned threads, struct error *err);
void pool_close(struct pool *pool);

/* Calls run(context, task) for each task below `count`, and returns when they are done or cancelled. */
bool pool_run(struct pool *pool, void (*run)(const void *context, size_t task), const void *context,
              size_t count, struct job_control *control);
