#include "server/timestamp.h"

#include <stdio.h>
#include <time.h>

struct timestamp timestamp_now(void)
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
