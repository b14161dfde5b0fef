#include "server/limits/deadline.h"

#include <poll.h>

#include "gpu/base/clock.h"

#define POLL_SECONDS 0.002
#define WAIT_MS 50

static bool has_left(int socket)
{
    struct pollfd watch = {.fd = socket, .events = POLLRDHUP};
    return poll(&watch, 1, 0) > 0;
}

bool deadline_check(struct deadline *deadline, struct error *err)
{
    double spent = clock_seconds() - deadline->start;
    if (spent > deadline->timeout)
        return error_set(
            err, ERROR_BUSY,
            "the request passed its deadline of %g s (--request-timeout): ask for less, or try again "
            "when the server is less busy",
            deadline->timeout);
    if (deadline->abandoned && *deadline->abandoned)
        return error_set(err, ERROR_BUSY, "the server is shutting down");
    if (deadline->may_continue && !deadline->may_continue(deadline->turn, err))
        return false;
    if (spent < deadline->last_poll + POLL_SECONDS)
        return true;
    if (has_left(deadline->socket))
        return error_set(err, ERROR_CANCELLED, "the client closed the connection");
    deadline->last_poll = spent;
    return true;
}

void deadline_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    monotonic_cond_wait(condition, mutex, WAIT_MS);
}
