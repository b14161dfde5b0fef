#include "server/http/reply.h"

#include <nettle/base16.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "api/encode/jsonx.h"
#include "server/sha256.h"

static void set_reply(struct http_request *request, unsigned status, const char *content_type, void *body,
                      size_t size, enum MHD_ResponseMemoryMode mode)
{
    if (request->response)
        MHD_destroy_response(request->response);
    http_request_drop_body(request);
    request->status = status;
    request->response_size = size;
    request->response = MHD_create_response_from_buffer(size, body, mode);
    if (mode == MHD_RESPMEM_MUST_FREE && request->response)
        memory_budget_set(&request->service->buffers, &request->held, size);
    else if (mode == MHD_RESPMEM_MUST_FREE)
        free(body);
    if (content_type)
        reply_header(request, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
}

void reply_take(struct http_request *request, unsigned status, const char *content_type, void *body,
                size_t size)
{
    set_reply(request, status, content_type, body, size, MHD_RESPMEM_MUST_FREE);
}

void reply_static(struct http_request *request, const char *content_type, const void *body, size_t size)
{
    set_reply(request, MHD_HTTP_OK, content_type, (void *)body, size, MHD_RESPMEM_PERSISTENT);
}

void reply_empty(struct http_request *request, unsigned status)
{
    set_reply(request, status, NULL, NULL, 0, MHD_RESPMEM_PERSISTENT);
}

void reply_header(struct http_request *request, const char *name, const char *value)
{
    if (request->response)
        MHD_add_response_header(request->response, name, value);
}

void reply_make_etag(struct sha256_ctx *hash, char etag[ETAG_SIZE])
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    char digits[BASE16_ENCODE_LENGTH(SHA256_DIGEST_SIZE)];
    sha256_finish(hash, digest);
    base16_encode_update(digits, sizeof digest, digest);
    snprintf(etag, ETAG_SIZE, "\"%.32s\"", digits);
}

void reply_etag_of(const void *bytes, size_t size, char etag[ETAG_SIZE])
{
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, size, bytes);
    reply_make_etag(&hash, etag);
}

/* libmicrohttpd 0.9 gives a 304 a Content-Length of 0, which caches must ignore (RFC 9111, 3.2). It can be
 * made to leave it out only by closing the connection or by sending a stray chunk. */
static void reply_not_modified(struct http_request *request)
{
    reply_empty(request, MHD_HTTP_NOT_MODIFIED);
#if MHD_VERSION >= 0x01000000
    if (request->response)
        MHD_set_response_options(request->response, MHD_RF_HEAD_ONLY_RESPONSE, MHD_RO_END);
#endif
}

void reply_tag(struct http_request *request, const char *etag)
{
    const char *known = http_request_header(request, MHD_HTTP_HEADER_IF_NONE_MATCH);
    if (http_request_has_etag(request, etag) || (known && strcmp(known, "*") == 0))
        reply_not_modified(request);
    reply_header(request, MHD_HTTP_HEADER_ETAG, etag);
}

static void reply_document(struct http_request *request, unsigned status, const char *content_type,
                           json_t *document)
{
    char *text = document ? json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) : NULL;
    json_decref(document);
    if (!text) {
        reply_empty(request, MHD_HTTP_SERVICE_UNAVAILABLE);
        return;
    }
    size_t size = strlen(text);
    text[size++] = '\n';
    bool tagged = status == MHD_HTTP_OK && strcmp(request->method, MHD_HTTP_METHOD_POST) != 0;
    char etag[ETAG_SIZE];
    if (tagged)
        reply_etag_of(text, size, etag);
    reply_take(request, status, content_type, text, size);
    if (tagged)
        reply_tag(request, etag);
}

void reply_json(struct http_request *request, unsigned status, json_t *document)
{
    reply_document(request, status, "application/json", document);
}

static void reply_fault(struct http_request *request, unsigned status, const struct error *err)
{
    const char *title =
        status == STATUS_CLIENT_LEFT ? "Client Closed Request" : MHD_get_reason_phrase_for(status);
    json_t *problem = json_pack("{s:s, s:s, s:i, s:o}", "type", "about:blank", "title", title, "status",
                                (int)status, "detail", jsonx_text(err->message));
    if (*err->file)
        json_object_set_new(problem, "file", jsonx_text(err->file));
    if (err->line)
        json_object_set_new(problem, "line", json_integer(err->line));
    reply_document(request, status, "application/problem+json", problem);
    if (status >= MHD_HTTP_INTERNAL_SERVER_ERROR)
        snprintf(request->detail, sizeof request->detail, "%.*s", (int)sizeof request->detail - 1,
                 err->message);
}

void reply_error(struct http_request *request, const struct error *err)
{
    static const unsigned statuses[] = {
        [ERROR_NONE] = 500,      [ERROR_PARAMETER] = 400, [ERROR_NOT_FOUND] = 404,
        [ERROR_TOO_LARGE] = 413, [ERROR_GEOMETRY] = 422,  [ERROR_BUSY] = 503,
        [ERROR_NO_MEMORY] = 503, [ERROR_NO_SPACE] = 507,  [ERROR_CANCELLED] = STATUS_CLIENT_LEFT,
        [ERROR_DEVICE] = 503,    [ERROR_INTERNAL] = 500,
    };
    reply_fault(request, statuses[err->kind], err);
}

bool reply_problem(struct http_request *request, unsigned status, const char *format, ...)
{
    struct error err = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err.message, sizeof err.message, format, arguments);
    va_end(arguments);
    reply_fault(request, status, &err);
    return false;
}
