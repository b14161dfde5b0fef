/* /v1/geometries/{id}/{endpoint}: parses the request, loads its geometries, waits in the queue, and executes
 * it. */
#include <string.h>

#include "gpu/base/clock.h"
#include "server/geometries.h"
#include "server/http/handlers.h"
#include "server/http/reply.h"

/* The largest part of --buffer-memory that work on a spare place may take is one in so many. */
enum { SPARE_MEMORY_PARTS = 60 };

struct endpoint_call {
    struct http_request *request;
    struct request parsed;
    size_t count; /* of geometries: the one in the path, and then the one that `minus` names, if any */
    char ids[2][STORE_ID_SIZE];
    struct scene_cache_entry *entries[2];
    struct admission_ticket *ticket; /* NULL for an endpoint that is not queued */
    bool has_begun;
    struct response response;
};

static bool resolve(struct http_request *request, struct endpoint_call *call, struct error *err)
{
    struct store *store = request->service->store;
    if (!store_resolve(store, request->reference, call->ids[0], err))
        return false;
    memcpy(request->id, call->ids[0], sizeof request->id);
    const struct query_value *minus = &call->parsed.filter.minus;
    call->count = minus->given ? 2 : 1;
    if (!minus->given || store_resolve(store, minus->text, call->ids[1], err))
        return true;
    struct error cause = *err;
    return error_set(err, cause.kind, "minus: %s", cause.message);
}

static void hash_text(struct sha256_ctx *hash, const char *text)
{
    sha256_update(hash, strlen(text) + 1, (const uint8_t *)text);
}

/* A response depends on nothing else, so a client's copy is known to be current without tracing. */
static void make_etag(const struct http_request *request, const struct endpoint_call *call,
                      char etag[ETAG_SIZE])
{
    struct sha256_ctx hash;
    sha256_init(&hash);
    hash_text(&hash, request->service->build);
    hash_text(&hash, request->service->host);
    hash_text(&hash, request->endpoint->name);
    hash_text(&hash, call->ids[0]);
    hash_text(&hash, call->ids[1]);
    for (size_t i = 0; i < request->parameters.count; i++) {
        const struct parameter *parameter = &request->parameters.items[i];
        hash_text(&hash, parameter->key);
        hash_text(&hash, parameter->value ? parameter->value : "");
    }
    reply_make_etag(&hash, etag);
}

static bool reserve(void *owner, size_t bytes, struct error *err)
{
    const struct endpoint_call *call = owner;
    struct memory_budget *buffers = &call->request->service->buffers;
    size_t *held = &call->request->held;
    bool is_large = *held + bytes > buffers->limit / SPARE_MEMORY_PARTS && bytes <= buffers->limit;
    if (call->ticket && is_large && !admission_ticket_require_place(call->ticket, err))
        return false;
    return memory_budget_take(buffers, held, bytes, err);
}

static bool proceed(void *context, double done)
{
    const struct endpoint_call *call = context;
    struct error ignored;
    if (call->ticket)
        admission_ticket_report(call->ticket, done);
    return deadline_check(&call->request->deadline, &ignored);
}

static bool execute(struct endpoint_call *call, struct error *err)
{
    struct http_request *request = call->request;
    struct response *response = &call->response;
    const struct service *service = request->service;
    struct request_context context = {
        .engine = service->engine,
        .threads = service->config->threads,
        .reserve = reserve,
        .reserve_owner = call,
        .progress = {proceed, call},
    };
    for (size_t i = 0; i < call->count; i++) {
        context.geometries[i] = scene_cache_geometry(call->entries[i]);
        if (request->endpoint->needs_engine)
            context.geometries[i].resident = scene_cache_resident(call->entries[i]);
    }
    double waited_ms = 1e3 * (clock_seconds() - request->deadline.start);
    if (!request_execute(&call->parsed, &context, response, err)) {
        if (err->kind == ERROR_CANCELLED)
            deadline_check(&request->deadline, err); /* replaces the error with its cause */
        return false;
    }
    response->timing.queue_ms += waited_ms;
    return true;
}

static bool parse(struct endpoint_call *call, struct error *err)
{
    const struct http_request *request = call->request;
    call->parsed = (struct request){
        .endpoint = request->endpoint,
        .parameters = request->parameters.items,
        .parameter_count = request->parameters.count,
        .body = request->body.items ? request->body.items : "",
        .body_size = request->body.count,
        .max_pixels = request->service->config->max_pixels,
    };
    return request_parse(&call->parsed, err);
}

/* The turn and the place on the device are given up before the response is sent, so a slow reader holds
 * neither. After a failure nothing is held but the body, since the request may have to wait and start again.
 */
static bool execute_in_turn(void *context, struct admission_ticket *ticket, struct error *err)
{
    struct endpoint_call *call = context;
    struct http_request *request = call->request;
    struct service *service = request->service;
    size_t pins = request->endpoint->needs_engine ? call->count : 0;
    call->ticket = ticket;
    bool ok = (!call->has_begun || parse(call, err)) &&
              (!pins || scene_cache_pin(service->scenes, call->entries, pins, &request->deadline, err));
    call->has_begun = true;
    if (ok) {
        ok = execute(call, err);
        scene_cache_unpin(service->scenes, call->entries, pins);
    }
    if (!ok) {
        request_free(&call->parsed);
        response_free(&call->response);
        memory_budget_set(&service->buffers, &request->held, request->body.count);
    }
    return ok;
}

static void reply_with(struct http_request *request, struct response *response)
{
    char timing[128];
    request->ms[STAGE_QUEUE] = response->timing.queue_ms;
    request->ms[STAGE_TRACE] = response->timing.trace_ms;
    request->ms[STAGE_ENCODE] = response->encode_ms;
    snprintf(timing, sizeof timing, "queue;dur=%.3f, trace;dur=%.3f, encode;dur=%.3f",
             response->timing.queue_ms, response->timing.trace_ms, response->encode_ms);
    reply_take(request, MHD_HTTP_OK, response->content_type, response->body, response->size);
    response->body = NULL;
    reply_header(request, "Server-Timing", timing);
    for (size_t i = 0; i < response->headers.count; i++)
        reply_header(request, response->headers.items[i].name, response->headers.items[i].value);
}

static bool load_and_execute(struct http_request *request, struct endpoint_call *call, struct error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < call->count; i++) {
        call->entries[i] = geometries_acquire(request->service, call->ids[i], &request->deadline, err);
        ok = call->entries[i] != NULL;
    }
    if (ok && request->endpoint->queued)
        ok = admission_queue_run(&request->service->renders, &request->deadline, execute_in_turn, call, err);
    else if (ok)
        ok = execute_in_turn(call, NULL, err);
    if (ok)
        reply_with(request, &call->response);
    response_free(&call->response);
    for (size_t i = 0; i < call->count; i++)
        scene_cache_release(request->service->scenes, call->entries[i]);
    return ok;
}

static bool execute_unless_cached(struct http_request *request, struct endpoint_call *call, struct error *err)
{
    char etag[ETAG_SIZE];
    make_etag(request, call, etag);
    if (!http_request_has_etag(request, etag) && !load_and_execute(request, call, err))
        return false;
    reply_tag(request, etag);
    return true;
}

bool handle_endpoint(struct http_request *request, struct error *err)
{
    struct endpoint_call call = {.request = request};
    /* The ETag leaves the body out, so a POST has none. */
    bool ok = parse(&call, err) && resolve(request, &call, err) &&
              (request->endpoint->has_body ? load_and_execute : execute_unless_cached)(request, &call, err);
    request_free(&call.parsed);
    return ok;
}
