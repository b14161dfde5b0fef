/* An endpoint that returns its body, to test how bodies get to an endpoint. */
#include <string.h>

#include "api/encode/output.h"
#include "api/endpoints/endpoint.h"

#define WRAP(function) extern __typeof__(function) __real_##function, __wrap_##function
WRAP(endpoint_find);

struct echo_state {
    struct text_buffer copy;
};

static bool parse(const struct request *request, void *state, struct error *err)
{
    (void)state;
    return request->body_size > 0 || error_set(err, ERROR_PARAMETER, "the body is empty");
}

static bool compute(struct request_context *context, void *state, struct error *err)
{
    struct echo_state *echo = state;
    text_append(&echo->copy, context->request->body, context->request->body_size);
    return !echo->copy.failed || error_no_memory(err);
}

static bool encode(struct request_context *context, void *state, struct error *err)
{
    struct echo_state *echo = state;
    return output_text(context->response, "application/octet-stream", &echo->copy, err);
}

static const struct endpoint endpoint_echo = {
    .name = "echo",
    .has_body = true,
    .queued = true,
    .state_size = sizeof(struct echo_state),
    .parse = parse,
    .compute = compute,
    .encode = encode,
};

const struct endpoint *__wrap_endpoint_find(const char *name)
{
    return strcmp(name, endpoint_echo.name) == 0 ? &endpoint_echo : __real_endpoint_find(name);
}
