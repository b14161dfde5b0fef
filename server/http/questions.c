/* GET /v1/geometries/{id}/{topic}: finds the geometries, waits its turn, and passes the question to api/. */
#include <string.h>

#include "gpu/base/clock.h"
#include "server/http/handlers.h"
#include "server/http/reply.h"
#include "server/library.h"

/* The geometry in the path, and then the one that `minus` names, if any. */
struct subjects {
    size_t count;
    char ids[2][STORE_ID_SIZE];
    struct registry_entry *entries[2];
};

static bool resolve(struct request *request, struct subjects *subjects, struct error *err)
{
    struct store *store = request->service->store;
    if (!store_resolve(store, request->reference, subjects->ids[0], err))
        return false;
    memcpy(request->id, subjects->ids[0], sizeof request->id);
    const struct parameter *minus = request_parameter(request, "minus");
    bool compares = minus && minus->value && *minus->value && request->topic->compares;
    subjects->count = compares ? 2 : 1;
    if (!compares || store_resolve(store, minus->value, subjects->ids[1], err))
        return true;
    struct error cause = *err;
    return error_set(err, cause.kind, "minus: %s", cause.message);
}

static void hash_text(struct sha256_ctx *hash, const char *text)
{
    sha256_update(hash, strlen(text) + 1, (const uint8_t *)text);
}

/* An answer depends on nothing else, so a client's copy is known to be current without tracing. */
static void tag_question(const struct request *request, const struct subjects *subjects, char etag[ETAG_SIZE])
{
    struct sha256_ctx hash;
    sha256_init(&hash);
    hash_text(&hash, request->service->build);
    hash_text(&hash, engine_info(request->service->engine)->backend);
    hash_text(&hash, request->topic->name);
    hash_text(&hash, subjects->ids[0]);
    hash_text(&hash, subjects->ids[1]);
    for (size_t i = 0; i < request->parameters.count; i++) {
        const struct parameter *parameter = &request->parameters.items[i];
        hash_text(&hash, parameter->key);
        hash_text(&hash, parameter->value ? parameter->value : "");
    }
    reply_make_etag(&hash, etag);
}

static bool reserve(void *context, size_t bytes, struct error *err)
{
    struct request *request = context;
    return allowance_take(&request->service->buffers, &request->held, bytes, err);
}

static bool proceed(void *patience, double done)
{
    (void)done;
    struct error ignored;
    return patience_lasts(patience, &ignored);
}

static bool ask(struct request *request, const struct subjects *subjects, struct answer *answer,
                struct error *err)
{
    const struct service *service = request->service;
    struct geometry geometries[2] = {0};
    for (size_t i = 0; i < subjects->count; i++) {
        geometries[i] = registry_geometry(subjects->entries[i]);
        if (request->topic->needs_engine)
            geometries[i].resident = registry_resident(subjects->entries[i]);
    }
    struct question question = {
        .topic = request->topic,
        .parameters = request->parameters.items,
        .parameter_count = request->parameters.count,
        .geometry = geometries[0],
        .minus = subjects->count > 1 ? &geometries[1] : NULL,
        .engine = service->engine,
        .max_pixels = service->config->max_pixels,
        .threads = service->config->threads,
        .reserve = reserve,
        .reserve_context = request,
        .progress = {proceed, &request->patience},
    };
    double waited_ms = 1e3 * (clock_seconds() - request->patience.start);
    if (!answer_question(&question, answer, err)) {
        if (err->kind == ERROR_CANCELLED)
            patience_lasts(&request->patience, err); /* which knows why */
        return false;
    }
    answer->timing.queue_ms += waited_ms;
    return true;
}

/* The turn and the place on the device are given up before the response is sent, so a slow reader holds
 * neither. */
static bool ask_in_turn(struct request *request, const struct subjects *subjects, struct answer *answer,
                        struct error *err)
{
    struct service *service = request->service;
    const struct topic *topic = request->topic;
    if (topic->heavy && !gate_enter(&service->renders, &request->patience, err))
        return false;
    bool ok = !topic->needs_engine ||
              registry_pin(service->registry, subjects->entries, subjects->count, &request->patience, err);
    if (ok) {
        ok = ask(request, subjects, answer, err);
        if (topic->needs_engine)
            registry_unpin(service->registry, subjects->entries, subjects->count);
    }
    if (topic->heavy)
        gate_leave(&service->renders);
    return ok;
}

static void reply_answer(struct request *request, struct answer *answer)
{
    char timing[128];
    request->ms[STAGE_QUEUE] = answer->timing.queue_ms;
    request->ms[STAGE_TRACE] = answer->timing.trace_ms;
    request->ms[STAGE_ENCODE] = answer->encode_ms;
    snprintf(timing, sizeof timing, "queue;dur=%.3f, trace;dur=%.3f, encode;dur=%.3f",
             answer->timing.queue_ms, answer->timing.trace_ms, answer->encode_ms);
    reply_take(request, MHD_HTTP_OK, answer->content_type, answer->body, answer->size);
    answer->body = NULL;
    reply_header(request, "Server-Timing", timing);
    for (size_t i = 0; i < answer->headers.count; i++)
        reply_header(request, answer->headers.items[i].name, answer->headers.items[i].value);
}

static bool load_and_answer(struct request *request, struct subjects *subjects, struct error *err)
{
    struct answer answer = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < subjects->count; i++) {
        subjects->entries[i] = library_acquire(request->service, subjects->ids[i], &request->patience, err);
        ok = subjects->entries[i] != NULL;
    }
    ok = ok && ask_in_turn(request, subjects, &answer, err);
    if (ok)
        reply_answer(request, &answer);
    answer_free(&answer);
    for (size_t i = 0; i < subjects->count; i++)
        registry_release(request->service->registry, subjects->entries[i]);
    return ok;
}

bool handle_question(struct request *request, struct error *err)
{
    struct subjects subjects = {0};
    char etag[ETAG_SIZE];
    if (!resolve(request, &subjects, err))
        return false;
    tag_question(request, &subjects, etag);
    if (!request_has_etag(request, etag) && !load_and_answer(request, &subjects, err))
        return false;
    reply_tag(request, etag);
    return true;
}
