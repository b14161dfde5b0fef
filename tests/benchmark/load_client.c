/* Sends the HTTP request on standard input again and again over keep-alive connections, and prints the rate
 * as JSON. Python cannot keep up with a GPU. Needs nothing but libc:
 *
 *     load_client HOST PORT CLIENTS SECONDS < request
 */
#include <netdb.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { MAX_CLIENTS = 256, BUFFER_BYTES = 1 << 16 };

struct load {
    struct addrinfo *addresses;
    char request[4096];
    size_t request_size;
    double until;
};

struct client {
    const struct load *load;
    pthread_t thread;
    long answered, refused;
    double slowest;
    bool broken;
};

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static int connect_to(const struct addrinfo *address)
{
    for (; address; address = address->ai_next) {
        int peer = socket(address->ai_family, address->ai_socktype, address->ai_protocol);
        if (peer < 0)
            continue;
        setsockopt(peer, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 120}, sizeof(struct timeval));
        if (connect(peer, address->ai_addr, address->ai_addrlen) == 0)
            return peer;
        close(peer);
    }
    return -1;
}

/* Reads one response and returns its status, or 0 if the connection broke. */
static long read_response(int peer)
{
    char buffer[BUFFER_BYTES];
    const char *blank_line = NULL;
    long size = 0;
    while (!blank_line) {
        ssize_t got = recv(peer, buffer + size, BUFFER_BYTES - 1 - size, 0);
        if (got <= 0)
            return 0;
        size += got;
        buffer[size] = '\0';
        blank_line = strstr(buffer, "\r\n\r\n");
    }
    const char *length = strcasestr(buffer, "\r\nContent-Length:");
    if (!length)
        return 0;
    long status = strtol(buffer + strlen("HTTP/1.1"), NULL, 10);
    long left = strtol(strchr(length, ':') + 1, NULL, 10) - (buffer + size - (blank_line + 4));
    while (left > 0) {
        ssize_t got = recv(peer, buffer, BUFFER_BYTES, 0);
        if (got <= 0)
            return 0;
        left -= got;
    }
    return status;
}

static void *run_client(void *context)
{
    struct client *client = context;
    const struct load *load = client->load;
    int peer = connect_to(load->addresses);
    client->broken = peer < 0;
    while (!client->broken && seconds_now() < load->until) {
        double start = seconds_now();
        bool sent =
            send(peer, load->request, load->request_size, MSG_NOSIGNAL) == (ssize_t)load->request_size;
        long status = sent ? read_response(peer) : 0;
        double took = seconds_now() - start;
        client->slowest = took > client->slowest ? took : client->slowest;
        client->broken = status == 0;
        *(status == 200 ? &client->answered : &client->refused) += 1;
    }
    if (peer >= 0)
        close(peer);
    return NULL;
}

int main(int argc, char **argv)
{
    static struct load load;
    static struct client clients[MAX_CLIENTS];
    long count = argc == 5 ? strtol(argv[3], NULL, 10) : 0;
    if (count < 1 || count > MAX_CLIENTS) {
        fputs("usage: load_client HOST PORT CLIENTS SECONDS < request\n", stderr);
        return 2;
    }
    int failure =
        getaddrinfo(argv[1], argv[2], &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &load.addresses);
    if (failure) {
        fprintf(stderr, "load_client: %s: %s\n", argv[1], gai_strerror(failure));
        return 1;
    }
    load.request_size = fread(load.request, 1, sizeof load.request, stdin);
    double start = seconds_now();
    load.until = start + strtod(argv[4], NULL);

    struct client all = {0};
    for (long i = 0; i < count; i++) {
        clients[i].load = &load;
        if (pthread_create(&clients[i].thread, NULL, run_client, &clients[i]) != 0) {
            fputs("load_client: cannot start a thread\n", stderr);
            return 1;
        }
    }
    for (long i = 0; i < count; i++) {
        pthread_join(clients[i].thread, NULL);
        all.answered += clients[i].answered;
        all.refused += clients[i].refused;
        all.broken |= clients[i].broken;
        all.slowest = clients[i].slowest > all.slowest ? clients[i].slowest : all.slowest;
    }
    freeaddrinfo(load.addresses);
    if (all.broken) {
        fputs("load_client: a connection failed\n", stderr);
        return 1;
    }
    printf("{\"requests/s\": %.1f, \"worst ms\": %.3f, \"refused\": %ld}\n",
           all.answered / (seconds_now() - start), 1e3 * all.slowest, all.refused);
    return 0;
}
