/* The open connections, so that idle and slow ones can be closed. Safe from any thread. */
#pragma once

#include <netinet/in.h>
#include <sys/queue.h>

#include "server/service.h"

/* Beyond --max-connections: for health checks, for saying that the limit is reached, and for those that have
 * been dropped but are not yet gone. */
enum { CONNECTIONS_SPARE = 256 };

enum phase {
    PHASE_FRESH, /* before the end of its first request's headers */
    PHASE_IDLE,  /* between a response and the end of the next headers */
    PHASE_RECEIVING,
    PHASE_WORKING,
    PHASE_SENDING,
    PHASE_DROPPED,
};

struct connection {
    TAILQ_ENTRY(connection) link;
    int socket;
    char client[INET6_ADDRSTRLEN];
    bool surplus; /* it came when all the others were busy */
    enum phase phase;
    double since;
    size_t bytes; /* received so far, or to be sent: each earns the client more time */
};

struct connections {
    struct service *service;
    pthread_mutex_t mutex;
    TAILQ_HEAD(, connection) open;
    unsigned count; /* without those dropped */
};

void connections_init(struct connections *connections, struct service *service);
/* At the limit, the one that has been idle longest makes way. NULL when out of memory. */
struct connection *connections_add(struct connections *connections, int socket,
                                   const struct sockaddr *client);
/* Call before the socket is closed. Accepts NULL. */
void connections_remove(struct connections *connections, struct connection *connection);
/* The phase's clock starts only if the phase is new. */
void connections_set_phase(struct connections *connections, struct connection *connection, enum phase phase,
                           size_t bytes);
/* Shuts the sockets of clients that have run out of time. */
void connections_drop_slow(struct connections *connections);
/* How many have a request under way, or are so new that one is probably about to arrive. */
unsigned connections_busy(struct connections *connections);
/* Whether there is something to read on its socket, now or within so long. */
bool connections_has_input(const struct connection *connection, int wait_ms);
