#include "server/http/http.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "server/http/exchange.h"
#include "server/http/listener.h"
#include "server/log.h"
#include "server/store/file.h"

enum {
    CONNECTION_BYTES = 128 << 10, /* holds a request's line and headers, and then pieces of its body */
    STACK_BYTES = 8 << 20,        /* the reader recurses as deep as it may on the main thread */
    MAX_PEM_BYTES = 1 << 20,
};

struct http {
    const struct config *config;
    struct exchanges exchanges;
    struct listener listener;
    char *certificate, *key;
    struct MHD_Daemon *daemon; /* which owns the listening socket until it is quiesced */
    bool quiesced;
};

static bool read_pem(const char *path, char **text, struct error *err)
{
    size_t size;
    return !path || (*text = file_read(AT_FDCWD, path, MAX_PEM_BYTES, &size)) ||
           error_set(err, ERROR_PARAMETER, "cannot read %s for TLS: %m", path);
}

static bool check_exposure(const struct http *http, struct error *err)
{
    const struct config *config = http->config;
    if (http->listener.is_loopback || config->token_file || config->allow_unauthenticated)
        return true;
    return error_set(err, ERROR_PARAMETER,
                     "on %s, beyond loopback, anyone could upload and delete: give --token-file, or "
                     "--allow-unauthenticated if the network is trusted",
                     config->bind);
}

struct http *http_open(const struct config *config, struct service *service, struct error *err)
{
    struct http *http = calloc(1, sizeof *http);
    if (!http) {
        error_no_memory(err);
        return NULL;
    }
    http->config = config;
    http->listener.socket = -1;
    http->exchanges.service = service;
    connections_init(&http->exchanges.connections, service);
    if (access_init(&http->exchanges.access, config, err) &&
        read_pem(config->tls_cert, &http->certificate, err) && read_pem(config->tls_key, &http->key, err) &&
        listener_bind(&http->listener, config->bind, config->port, err) && check_exposure(http, err))
        return http;
    http_close(http);
    return NULL;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode code)
{
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        connections_remove(context, *state);
        return;
    }
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    *state =
        connections_add(context, socket,
                        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
}

/* Mostly about clients that misbehave, so only of interest when debugging. */
static void on_library_message(void *context, const char *format, va_list arguments)
{
    (void)context;
    char text[512];
    vsnprintf(text, sizeof text, format, arguments);
    log_message(LOG_LEVEL_DEBUG, "libmicrohttpd: %.*s", (int)strcspn(text, "\n"), text);
}

static void allow_open_files(unsigned connections)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_max < 2 * (rlim_t)connections)
        log_message(LOG_LEVEL_WARNING, "the limit of %lu open files may be too low for --max-connections",
                    (unsigned long)limit.rlim_max);
}

bool http_start(struct http *http, struct error *err)
{
    const struct config *config = http->config;
    struct exchanges *exchanges = &http->exchanges;
    allow_open_files(config->max_connections);
    if (listen(http->listener.socket, SOMAXCONN) != 0)
        return error_set(err, ERROR_INTERNAL, "cannot listen on %s: %m", http->listener.authority);
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_EXTERNAL_LOGGER, (intptr_t)on_library_message, NULL},
        {MHD_OPTION_LISTEN_SOCKET, http->listener.socket, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, config->max_connections + CONNECTIONS_SPARE, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)ceil(config->idle_timeout), NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES, NULL},
        {MHD_OPTION_THREAD_STACK_SIZE, STACK_BYTES, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, &exchanges->connections},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)exchange_begin, exchanges},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)exchange_end, exchanges},
        {http->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, http->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, http->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     MHD_USE_ERROR_LOG | (http->key ? MHD_USE_TLS : 0);
    http->daemon = MHD_start_daemon(flags, 0, NULL, NULL, exchange_advance, exchanges, MHD_OPTION_ARRAY,
                                    options, MHD_OPTION_END);
    if (!http->daemon && http->key)
        return error_set(err, ERROR_PARAMETER,
                         "cannot start TLS: %s and %s must be a PEM certificate and its key",
                         config->tls_cert, config->tls_key);
    if (!http->daemon)
        return error_set(err, ERROR_INTERNAL, "cannot start the HTTP server: --log-level debug says why");
    char url[96], notice[128];
    snprintf(url, sizeof url, "%s://%s", http->key ? "https" : "http", http->listener.authority);
    snprintf(notice, sizeof notice, "listening on %s", url);
    log_notice(notice);
    if (config->print_url)
        dprintf(STDOUT_FILENO, "%s\n", url);
    return true;
}

void http_drop_slow_clients(struct http *http)
{
    connections_drop_slow(&http->exchanges.connections);
}

void http_stop_accepting(struct http *http)
{
    /* Shutting the socket resets the connections that are still in its backlog, so let those in first. */
    struct pollfd backlog = {.fd = http->listener.socket, .events = POLLIN};
    for (int tries = 0; tries < 100 && poll(&backlog, 1, 0) > 0; tries++)
        usleep(1000);
    http->quiesced = MHD_quiesce_daemon(http->daemon) != MHD_INVALID_SOCKET;
    shutdown(http->listener.socket, SHUT_RDWR);
}

bool http_is_busy(struct http *http)
{
    return connections_busy(&http->exchanges.connections) > 0;
}

void http_close(struct http *http)
{
    if (!http)
        return;
    if (http->daemon)
        MHD_stop_daemon(http->daemon);
    if (http->listener.socket >= 0 && (!http->daemon || http->quiesced))
        close(http->listener.socket);
    free(http->certificate);
    free(http->key);
    free(http);
}
