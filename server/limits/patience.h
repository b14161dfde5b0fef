/* How long a piece of work is wanted: until its deadline, its client leaves or the daemon gives up. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "gpu/base/error.h"

/* Used by one thread. Where a function takes a pointer to one, NULL waits for ever. */
struct patience {
    double start, timeout;        /* seconds; `start` is from clock_seconds() */
    int socket;                   /* the client's, or -1 */
    const atomic_bool *abandoned; /* may be NULL */
    double last_look;             /* at the socket, in seconds after `start` */
};

/* False once it has run out: with ERROR_CANCELLED if the client left, and otherwise ERROR_BUSY. Cheap. */
bool patience_lasts(struct patience *patience, struct error *err);
/* Waits on a condition from monotonic_cond_init(), but returns in time for the caller to ask patience_lasts()
 * again. */
void patience_wait(pthread_cond_t *condition, pthread_mutex_t *mutex);
