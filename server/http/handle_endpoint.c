/* /v1/geometries/{id}/{endpoint}: parses the request, loads its geometries, waits in the queue, and executes
 * it. */
#include <string.h>

#include "gpu/base/clock.h"
#include "server/geometries.h"
#include "server/http/handlers.h"
#include "server/http/reply.h"

struct endpoint_call {
    struct request parsed;
    size_t count; /* of geometries: the one in the path, and then the one that `minus` names, if any */
    char ids[2][STORE_ID_SIZE];
    struct scene_cache_entry *entries[2];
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
    struct http_request *request = owner;
    return memory_budget_take(&request->service->buffers, &request->held, bytes, err);
}

static bool proceed(void *deadline, double done)
{
    (void)done;
    struct error ignored;
    return deadline_check(deadline, &ignored);
}

static bool execute(struct http_request *request, const struct endpoint_call *call, struct response *response,
                    struct error *err)
{
    const struct service *service = request->service;
    struct request_context context = {
        .engine = service->engine,
        .threads = service->config->threads,
        .reserve = reserve,
        .reserve_owner = request,
        .progress = {proceed, &request->deadline},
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

/* The turn and the place on the device are given up before the response is sent, so a slow reader holds
 * neither. */
static bool execute_in_turn(struct http_request *request, const struct endpoint_call *call,
                            struct response *response, struct error *err)
{
    struct service *service = request->service;
    const struct endpoint *endpoint = request->endpoint;
    if (endpoint->queued && !admission_queue_enter(&service->renders, &request->deadline, err))
        return false;
    bool ok = !endpoint->needs_engine ||
              scene_cache_pin(service->scenes, call->entries, call->count, &request->deadline, err);
    if (ok) {
        ok = execute(request, call, response, err);
        if (endpoint->needs_engine)
            scene_cache_unpin(service->scenes, call->entries, call->count);
    }
    if (endpoint->queued)
        admission_queue_leave(&service->renders);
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
    struct response response = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < call->count; i++) {
        call->entries[i] = geometries_acquire(request->service, call->ids[i], &request->deadline, err);
        ok = call->entries[i] != NULL;
    }
    ok = ok && execute_in_turn(request, call, &response, err);
    if (ok)
        reply_with(request, &response);
    response_free(&response);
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
    struct endpoint_call call = {0};
    call.parsed = (struct request){
        .endpoint = request->endpoint,
        .parameters = request->parameters.items,
        .parameter_count = request->parameters.count,
        .body = request->body.items ? request->body.items : "",
        .body_size = request->body.count,
        .max_pixels = request->service->config->max_pixels,
    };
    /* The ETag leaves the body out, so a POST has none. */
    bool ok = request_parse(&call.parsed, err) && resolve(request, &call, err) &&
              (request->endpoint->has_body ? load_and_execute : execute_unless_cached)(request, &call, err);
    request_free(&call.parsed);
    return ok;
}
