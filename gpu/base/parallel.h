/* Shares independent tasks among threads that last for one call. */
#pragma once

#include <stddef.h>

enum { PARALLEL_MAX_THREADS = 64 };

/* Calls run(context, task, thread) for each task below `count`, where `thread` is below `threads`. Thread 0
 * is the caller's, so threads that cannot be started only make it slower. */
void parallel_for(size_t count, unsigned threads, void (*run)(void *context, size_t task, unsigned thread),
                  void *context);
