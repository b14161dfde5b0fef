#include "server/http/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void listener_address_text(const struct sockaddr *address, char text[INET6_ADDRSTRLEN])
{
    const void *number = &((const struct sockaddr_in *)address)->sin_addr;
    if (address->sa_family == AF_INET6)
        number = &((const struct sockaddr_in6 *)address)->sin6_addr;
    if (!inet_ntop(address->sa_family, number, text, INET6_ADDRSTRLEN))
        text[0] = '\0';
}

static int bind_to(const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), on = 1, off = 0;
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on); /* which connections inherit */
    if (address->ai_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    if (bind(fd, address->ai_addr, address->ai_addrlen) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static void describe(struct listener *listener)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address = {0};
    socklen_t size = sizeof address;
    char host[INET6_ADDRSTRLEN];
    getsockname(listener->socket, &address.any, &size);
    listener_address_text(&address.any, host);
    bool v6 = address.any.sa_family == AF_INET6;
    snprintf(listener->authority, sizeof listener->authority, v6 ? "[%s]:%u" : "%s:%u", host,
             (unsigned)ntohs(v6 ? address.v6.sin6_port : address.v4.sin_port));
    listener->is_loopback = v6 ? IN6_IS_ADDR_LOOPBACK(&address.v6.sin6_addr)
                               : ntohl(address.v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool listener_bind(struct listener *listener, const char *host, unsigned port, struct error *err)
{
    char service[16], bare[NI_MAXHOST];
    snprintf(service, sizeof service, "%u", port);
    snprintf(bare, sizeof bare, "%.*s", (int)strcspn(host + (*host == '['), "]"), host + (*host == '['));
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int fault = getaddrinfo(bare, service, &hints, &found);
    if (fault)
        return error_set(err, ERROR_PARAMETER, "cannot listen on \"%s\": %s", host, gai_strerror(fault));
    /* Of a name's addresses, such as localhost's two, more clients reach the IPv4 one. */
    const struct addrinfo *address = found;
    while (address->ai_family != AF_INET && address->ai_next)
        address = address->ai_next;
    listener->socket = bind_to(address->ai_family == AF_INET ? address : found);
    if (listener->socket < 0)
        error_set(err, ERROR_INTERNAL, "cannot listen on %s port %u: %m", host, port);
    else
        describe(listener);
    freeaddrinfo(found);
    return listener->socket >= 0;
}
