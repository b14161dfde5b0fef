#include "server/limits/patience.h"

#include <poll.h>

#include "gpu/base/clock.h"

#define LOOK_SECONDS 0.002
#define WAIT_MS 50

static bool has_left(int socket)
{
    struct pollfd watch = {.fd = socket, .events = POLLRDHUP};
    return poll(&watch, 1, 0) > 0;
}

bool patience_lasts(struct patience *patience, struct error *err)
{
    if (!patience)
        return true;
    double spent = clock_seconds() - patience->start;
    if (spent > patience->timeout)
        return error_set(
            err, ERROR_BUSY,
            "the request passed its deadline of %g s (--request-timeout): ask for less, or try again "
            "when the server is less busy",
            patience->timeout);
    if (patience->abandoned && *patience->abandoned)
        return error_set(err, ERROR_BUSY, "the server is shutting down");
    if (spent < patience->last_look + LOOK_SECONDS)
        return true;
    if (has_left(patience->socket))
        return error_set(err, ERROR_CANCELLED, "the client closed the connection");
    patience->last_look = spent;
    return true;
}

void patience_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    monotonic_cond_wait(condition, mutex, WAIT_MS);
}
