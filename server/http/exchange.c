#include "server/http/exchange.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "gpu/base/clock.h"
#include "server/http/reply.h"
#include "server/http/routes.h"
#include "server/log.h"

/* Most clients read nothing until they have sent everything, so a refused body is read and thrown away, up to
 * this much beyond the upload limit. */
#define DISCARD_BYTES ((size_t)1 << 30)

enum { LARGE_BODY_BYTES = 1 << 20 /* more than can arrive with the headers */, BODY_WAIT_MS = 1000 };

static struct connection *tracked(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void set_phase(struct exchanges *exchanges, struct http_request *request, enum phase phase,
                      size_t bytes)
{
    connections_set_phase(&exchanges->connections, tracked(request->connection), phase, bytes);
}

void *exchange_begin(void *context, const char *target, struct MHD_Connection *connection)
{
    const struct exchanges *exchanges = context;
    struct http_request *request = tracked(connection) ? malloc(sizeof *request) : NULL;
    char *copy = request ? strdup(target ? target : "") : NULL;
    if (!copy) {
        free(request);
        return NULL;
    }
    *request = (struct http_request){
        .service = exchanges->service,
        .connection = connection,
        .target = copy,
        .label = "other",
        .start = clock_seconds(),
        .ms = {NAN, NAN, NAN, NAN},
    };
    return request;
}

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *key,
                                     const char *value)
{
    (void)kind;
    struct http_request *request = context;
    if (*key || value) /* "a=1&&b=2" and a last '&' are harmless */
        request->parameters.items[request->parameters.count++] = (struct parameter){key, value};
    return MHD_YES;
}

static bool read_query(struct http_request *request, struct error *err)
{
    if (strstr(request->target, "%00"))
        return error_set(err, ERROR_PARAMETER, "the URL holds a zero byte (%%00)");
    int count = MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, NULL, NULL);
    if (!ARRAY_RESERVE(request->parameters, (size_t)count))
        return error_no_memory(err);
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_parameter, request);
    return true;
}

/* 0 if it is not known in advance. */
static size_t announced_length(const struct http_request *request)
{
    const char *length = http_request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length ? (size_t)strtoull(length, NULL, 10) : 0;
}

static bool check_body_size(const struct http_request *request, size_t size, struct error *err)
{
    size_t limit = request->service->config->max_upload;
    if (size > limit && request->endpoint)
        return error_set(err, ERROR_TOO_LARGE,
                         "the body is larger than the limit of %zu bytes (--max-upload)", limit);
    return size <= limit ||
           error_set(err, ERROR_TOO_LARGE,
                     "the upload is larger than the limit of %zu bytes (--max-upload): GDML may "
                     "be sent gzipped",
                     limit);
}

static bool admit(struct http_request *request, struct error *err)
{
    const struct route *route = request->route;
    bool is_api = route->right == RIGHT_READ || route->right == RIGHT_WRITE;
    if (is_api)
        request->service->metrics.api_requests++;
    if (is_api && tracked(request->connection)->surplus)
        return error_set(err, ERROR_BUSY,
                         "all %u connections are busy (--max-connections): try again shortly",
                         request->service->config->max_connections);
    return read_query(request, err) && (!route->check_headers || route->check_headers(request, err)) &&
           (!route->has_body || check_body_size(request, announced_length(request), err));
}

/* An upload is recognised by its bytes, so it may be compressed whatever the header says. A form or an
 * endpoint's body may not. */
static bool check_encoding(struct http_request *request)
{
    const char *encoding = http_request_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    const char *type = http_request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    if (!request->route->has_body || !encoding || !*encoding || strcasecmp(encoding, "identity") == 0)
        return true;
    bool is_bare_upload = !request->endpoint && !(type && strcasestr(type, "multipart/"));
    static const char *const recognised[] = {"gzip", "x-gzip", "zstd"};
    for (size_t i = 0; is_bare_upload && i < COUNT(recognised); i++)
        if (strcasecmp(encoding, recognised[i]) == 0)
            return true;
    reply_problem(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                  "cannot read this body with the Content-Encoding \"%.50s\": send it without one%s",
                  encoding, request->endpoint ? "" : "; the file itself may be gzipped");
    reply_header(request, MHD_HTTP_HEADER_ACCEPT_ENCODING, is_bare_upload ? "gzip, zstd" : "identity");
    return false;
}

/* Memory is counted as it arrives, so that merely announcing a large body takes none from others. */
static bool keep_body(struct http_request *request, const char *bytes, size_t size, struct error *err)
{
    if (!check_body_size(request, request->received, err) ||
        !memory_budget_take(&request->service->buffers, &request->held, size, err))
        return false;
    size_t announced = request->body.count ? 0 : announced_length(request);
    if (!ARRAY_RESERVE(request->body, announced > size ? announced : size))
        return error_no_memory(err);
    memcpy(request->body.items + request->body.count, bytes, size);
    request->body.count += size;
    return true;
}

static void add_common_headers(struct exchanges *exchanges, struct http_request *request)
{
    if (request->status == MHD_HTTP_SERVICE_UNAVAILABLE)
        reply_header(request, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    access_add_headers(&exchanges->access, request);
    /* A name can move, so a cache must always ask; the ETag makes that cheap. */
    reply_header(request, MHD_HTTP_HEADER_CACHE_CONTROL, "private, no-cache");
    reply_header(request, "X-Content-Type-Options", "nosniff");
    /* For an image or a plot opened on its own. A browser's frame around an image uses inline styles. */
    if (!MHD_get_response_header(request->response, "Content-Security-Policy"))
        reply_header(
            request, "Content-Security-Policy",
            "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'; frame-ancestors 'none'");
    if (request->service->draining || tracked(request->connection)->surplus)
        reply_header(request, MHD_HTTP_HEADER_CONNECTION, "close");
}

static enum MHD_Result send_reply(struct exchanges *exchanges, struct http_request *request)
{
    if (!request->response)
        return MHD_NO;
    add_common_headers(exchanges, request);
    set_phase(exchanges, request, PHASE_SENDING, request->response_size);
    enum MHD_Result result = MHD_queue_response(request->connection, request->status, request->response);
    MHD_destroy_response(request->response); /* the connection has its own reference */
    request->response = NULL;
    return result;
}

/* A reply before the body closes the connection, so it comes only if the client waits for one, whether or not
 * it says so, or if the body is too large to throw away. */
static bool refuses_at_once(const struct http_request *request)
{
    const char *expect = http_request_header(request, MHD_HTTP_HEADER_EXPECT);
    size_t length = announced_length(request);
    return (expect && strcasecmp(expect, "100-continue") == 0) ||
           length > request->service->config->max_upload + DISCARD_BYTES ||
           (length > LARGE_BODY_BYTES && !connections_has_input(tracked(request->connection), BODY_WAIT_MS));
}

static enum MHD_Result on_headers(struct exchanges *exchanges, struct http_request *request)
{
    struct error err;
    set_phase(exchanges, request, PHASE_RECEIVING, 0);
    routes_choose(&exchanges->access, request);
    if (request->route && check_encoding(request) && !admit(request, &err))
        reply_error(request, &err);
    return request->status && refuses_at_once(request) ? send_reply(exchanges, request) : MHD_YES;
}

static enum MHD_Result on_body(struct exchanges *exchanges, struct http_request *request, const char *bytes,
                               size_t size)
{
    struct error err;
    request->received += size;
    set_phase(exchanges, request, PHASE_RECEIVING, request->received);
    if (!request->status && request->route->has_body && !keep_body(request, bytes, size, &err))
        reply_error(request, &err);
    return request->received > request->service->config->max_upload + DISCARD_BYTES ? MHD_NO : MHD_YES;
}

static enum MHD_Result on_complete(struct exchanges *exchanges, struct http_request *request)
{
    struct service *service = request->service;
    struct error err;
    if (!request->status) {
        set_phase(exchanges, request, PHASE_WORKING, 0);
        request->deadline = (struct deadline){.start = clock_seconds(),
                                              .timeout = service->config->request_timeout,
                                              .socket = tracked(request->connection)->socket,
                                              .abandoned = &service->abandoned};
        if (!request->route->handle(request, &err)) {
            if (err.kind == ERROR_INTERNAL || err.kind == ERROR_NOT_FOUND)
                store_check_present(service->store, &err); /* replaces the error with its cause */
            reply_error(request, &err);
        }
    }
    return send_reply(exchanges, request);
}

/* A target may be a whole URL (RFC 9112, 3.2.2). */
static const char *path_of(const char *target)
{
    if (strncasecmp(target, "http://", strlen("http://")) != 0 &&
        strncasecmp(target, "https://", strlen("https://")) != 0)
        return target;
    const char *path = strchr(strstr(target, "//") + 2, '/');
    return path ? path : "/";
}

enum MHD_Result exchange_advance(void *context, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *bytes, size_t *size,
                                 void **state)
{
    (void)connection, (void)version;
    struct http_request *request = *state;
    if (!request)
        return MHD_NO;
    if (!request->path) {
        snprintf(request->method, sizeof request->method, "%s", method);
        request->path = path_of(path);
        return on_headers(context, request);
    }
    size_t count = *size;
    *size = 0;
    return count ? on_body(context, request, bytes, count) : on_complete(context, request);
}

/* The API takes no token in a URL, but someone will try. */
static void hide_tokens(char *target)
{
    for (char *key = strchr(target, '?'); key; key = strchr(key + 1, '&')) {
        char *value = key + 1 + strcspn(key + 1, "=&"), *word = strcasestr(key, "token");
        if (*value == '=' && word && word < value) {
            char *rest = value + 1 + strcspn(value + 1, "&");
            memmove(value + 1, rest, strlen(rest) + 1);
        }
    }
}

static void record(struct http_request *request, enum MHD_RequestTerminationCode code)
{
    bool delivered = code == MHD_REQUEST_TERMINATED_COMPLETED_OK && request->status;
    /* Without a path, libmicrohttpd refused the headers itself or never got their end. */
    unsigned status = delivered ? request->status : request->path ? STATUS_CLIENT_LEFT : MHD_HTTP_BAD_REQUEST;
    request->ms[STAGE_REQUEST] = 1e3 * (clock_seconds() - request->start);
    metrics_record(&request->service->metrics, request->label, status, request->ms);
    hide_tokens(request->target);
    log_request(&(struct log_request){
        .client = tracked(request->connection)->client,
        .method = request->method,
        .target = request->target,
        .status = status,
        .received = request->received,
        .sent = delivered && strcmp(request->method, "HEAD") != 0 ? request->response_size : 0,
        .ms = request->ms[STAGE_REQUEST],
        .geometry = request->id,
        .detail = request->detail,
    });
}

void exchange_end(void *context, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode code)
{
    (void)connection;
    struct http_request *request = *state;
    if (!request)
        return;
    *state = NULL;
    http_request_drop_body(request);
    set_phase(context, request, PHASE_IDLE, 0);
    record(request, code);
    if (request->response)
        MHD_destroy_response(request->response);
    free(request->parameters.items);
    free(request->target);
    free(request);
}
