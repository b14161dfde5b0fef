#include "server/clock.h"

#include <stdio.h>
#include <time.h>

double clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

struct timestamp clock_timestamp(void)
{
    struct timespec now;
    struct tm date;
    struct timestamp stamp;
    clock_gettime(CLOCK_REALTIME, &now);
    size_t length =
        strftime(stamp.text, sizeof stamp.text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &date));
    snprintf(stamp.text + length, sizeof stamp.text - length, ".%03uZ",
             (unsigned)(now.tv_nsec / 1000000) % 1000);
    return stamp;
}

void clock_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, double seconds)
{
    double end = clock_now() + seconds;
    struct timespec until = {.tv_sec = (time_t)end};
    until.tv_nsec = (long)(1e9 * (end - (double)until.tv_sec));
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
}
