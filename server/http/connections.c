#include "server/http/connections.h"

#include <poll.h>
#include <stdlib.h>

#include "gpu/base/clock.h"
#include "server/http/listener.h"

#define FRESH_SECONDS 1.0

void connections_init(struct connections *connections, struct service *service)
{
    *connections = (struct connections){.service = service};
    pthread_mutex_init(&connections->mutex, NULL);
    TAILQ_INIT(&connections->open);
}

/* The connection's own thread sees the end of the stream and cleans up. */
static void drop(struct connections *connections, struct connection *connection)
{
    shutdown(connection->socket, SHUT_RDWR);
    connection->phase = PHASE_DROPPED;
    connections->count--;
    connections->service->metrics.dropped_connections++;
}

static bool is_busy(const struct connection *connection, double now)
{
    if (connection->phase == PHASE_FRESH)
        return now < connection->since + FRESH_SECONDS;
    return connection->phase != PHASE_IDLE && connection->phase != PHASE_DROPPED;
}

bool connections_has_input(const struct connection *connection, int wait_ms)
{
    return poll(&(struct pollfd){.fd = connection->socket, .events = POLLIN}, 1, wait_ms) > 0;
}

/* In a flood even new connections go, or silent ones would use up the spare places and shut out health
 * checks. */
static void drop_longest_idle(struct connections *connections, bool flooded, double now)
{
    struct connection *each, *oldest = NULL;
    TAILQ_FOREACH (each, &connections->open, link) {
        bool idle =
            each->phase == PHASE_IDLE || (each->phase == PHASE_FRESH && (flooded || !is_busy(each, now)));
        if (idle && (!oldest || each->since < oldest->since) && !connections_has_input(each, 0))
            oldest = each;
    }
    if (oldest)
        drop(connections, oldest);
}

struct connection *connections_add(struct connections *connections, int socket, const struct sockaddr *client)
{
    struct connection *connection = malloc(sizeof *connection);
    if (!connection)
        return NULL;
    *connection = (struct connection){.socket = socket, .phase = PHASE_FRESH, .since = clock_seconds()};
    listener_address_text(client, connection->client);
    unsigned limit = connections->service->config->max_connections;
    pthread_mutex_lock(&connections->mutex);
    if (connections->count >= limit)
        drop_longest_idle(connections, connections->count >= limit + CONNECTIONS_SPARE / 4,
                          connection->since);
    connection->surplus = connections->count++ >= limit;
    TAILQ_INSERT_TAIL(&connections->open, connection, link);
    pthread_mutex_unlock(&connections->mutex);
    connections->service->metrics.connections++;
    return connection;
}

void connections_remove(struct connections *connections, struct connection *connection)
{
    if (!connection)
        return;
    pthread_mutex_lock(&connections->mutex);
    TAILQ_REMOVE(&connections->open, connection, link);
    connections->count -= connection->phase != PHASE_DROPPED;
    pthread_mutex_unlock(&connections->mutex);
    connections->service->metrics.connections--;
    free(connection);
}

void connections_set_phase(struct connections *connections, struct connection *connection, enum phase phase,
                           size_t bytes)
{
    pthread_mutex_lock(&connections->mutex);
    if (connection->phase != phase && connection->phase != PHASE_DROPPED) {
        connection->phase = phase;
        connection->since = clock_seconds();
    }
    connection->bytes = bytes;
    pthread_mutex_unlock(&connections->mutex);
}

void connections_drop_slow(struct connections *connections)
{
    const struct config *config = connections->service->config;
    double now = clock_seconds();
    struct connection *each;
    pthread_mutex_lock(&connections->mutex);
    TAILQ_FOREACH (each, &connections->open, link) {
        double allowed = config->idle_timeout + (double)each->bytes / (double)config->min_rate;
        if (each->surplus && each->phase == PHASE_FRESH)
            allowed = FRESH_SECONDS;
        if (each->phase != PHASE_WORKING && each->phase != PHASE_DROPPED && now > each->since + allowed)
            drop(connections, each);
    }
    pthread_mutex_unlock(&connections->mutex);
}

unsigned connections_busy(struct connections *connections)
{
    unsigned busy = 0;
    double now = clock_seconds();
    const struct connection *each;
    pthread_mutex_lock(&connections->mutex);
    TAILQ_FOREACH (each, &connections->open, link)
        busy += is_busy(each, now);
    pthread_mutex_unlock(&connections->mutex);
    return busy;
}
