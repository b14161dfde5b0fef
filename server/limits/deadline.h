/* When a request's work must stop: at its timeout, when its client disconnects, or when the daemon cancels
 * all. */
#pragma once

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

#include "gpu/base/error.h"

/* Used by one thread.  */
struct deadline {
    double start, timeout;        /* seconds; `start` is from clock_seconds() */
    int socket;                   /* the client's, or -1 */
    const atomic_bool *abandoned; /* may be NULL */
    double last_poll;             /* of the socket, in seconds after `start` */
    /* While an admission queue runs the work: false if it must give way to other work. */
    bool (*may_continue)(void *turn, struct error *err);
    void *turn;
};

#define DEADLINE_NONE ((struct deadline){.timeout = INFINITY, .socket = -1})

/* False once the work must stop: with ERROR_CANCELLED if the client left, and otherwise ERROR_BUSY. Cheap. */
bool deadline_check(struct deadline *deadline, struct error *err);
/* Waits on a condition from monotonic_cond_init(), but returns in time for the caller to ask deadline_check()
 * again. */
void deadline_wait(pthread_cond_t *condition, pthread_mutex_t *mutex);
