/* Time: a steady clock for durations and deadlines, and the calendar for people. */
#pragma once

#include <pthread.h>

/* Seconds since some fixed moment. */
double clock_now(void);

struct timestamp {
    char text[sizeof "2000-01-01T00:00:00.000Z"];
};

/* Now, in UTC, as RFC 3339 writes it. */
struct timestamp clock_timestamp(void);

/* pthread_cond_wait() for at most that long. */
void clock_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, double seconds);
