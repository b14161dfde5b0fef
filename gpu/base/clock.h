/* A steady clock, for durations. */
#pragma once

#include <pthread.h>
#include <time.h>

/* Milliseconds since some fixed moment. */
static inline double clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static inline double clock_seconds(void)
{
    return clock_ms() / 1e3;
}

static inline void monotonic_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

/* Waits until signalled, or for at most so long. */
static inline void monotonic_cond_wait(pthread_cond_t *cond, pthread_mutex_t *lock, double ms)
{
    double end = (clock_ms() + ms) / 1e3;
    struct timespec until = {.tv_sec = (time_t)end};
    until.tv_nsec = (long)((end - (double)until.tv_sec) * 1e9);
    pthread_cond_timedwait(cond, lock, &until);
}
