/* The listening socket. */
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include "gpu/base/error.h"

struct listener {
    int socket;
    bool is_loopback;
    char authority[INET6_ADDRSTRLEN + sizeof "[]:65535"]; /* as in a URL, with the port that it got */
};

/* Binds, but does not yet listen. `host` is a name or an address. */
bool listener_bind(struct listener *listener, const char *host, unsigned port, struct error *err);
/* An IPv4 or IPv6 address without its port. */
void listener_address_text(const struct sockaddr *address, char text[INET6_ADDRSTRLEN]);
