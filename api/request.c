#include "api/request.h"

#include <stdlib.h>

#include "api/encode/output.h"
#include "api/endpoints/endpoint.h"
#include "gpu/base/clock.h"

static void locate_at_volume(const struct filter_side *side, struct error *err)
{
    struct source source =
        side ? side->model->volumes.items[side->selection.volume].source : (struct source){0};
    error_locate(err, source.file, source.line);
}

bool request_parse(struct request *request, struct error *err)
{
    const struct endpoint *endpoint = request->endpoint;
    request->state = calloc(1, endpoint->state_size);
    if (!request->state)
        return error_no_memory(err);
    struct query_group groups[ENDPOINT_MAX_TABLES + 3] = {0},
                                                    *group = groups; /* and the two below, and an end */
    for (size_t i = 0; i < ENDPOINT_MAX_TABLES && endpoint->tables[i].rules; i++)
        *group++ = (struct query_group){endpoint->tables[i].rules,
                                        (char *)request->state + endpoint->tables[i].offset};
    if (endpoint->compares)
        *group++ = (struct query_group){filter_minus_rules, &request->filter};
    *group = (struct query_group){filter_rules, &request->filter};
    return query_parse(endpoint->name, request->parameters, request->parameter_count, groups, err) &&
           filter_check(&request->filter, err) &&
           (!endpoint->parse || endpoint->parse(request, request->state, err));
}

static bool add_backend_header(const struct request_context *context, struct error *err)
{
    return output_header(context->response, "X-Xray-Backend", err, "%s",
                         engine_info(context->engine)->backend);
}

bool request_execute(const struct request *request, struct request_context *context,
                     struct response *response, struct error *err)
{
    const struct endpoint *endpoint = request->endpoint;
    double start = clock_ms();
    context->request = request;
    context->response = response;
    bool ok = filter_resolve(&request->filter, context->geometries, &context->filter, err);
    if (ok && endpoint->needs_engine)
        filter_hide_unshown(&context->filter);
    ok = ok && endpoint->compute(context, request->state, err) &&
         endpoint->encode(context, request->state, err) &&
         (!endpoint->needs_engine || add_backend_header(context, err));
    if (!ok && err->kind == ERROR_GEOMETRY && !*err->file)
        locate_at_volume(context->filter.leading, err);
    filter_free(&context->filter);
    response->encode_ms =
        max_of(clock_ms() - start - response->timing.queue_ms - response->timing.trace_ms, 0);
    return ok;
}

void request_free(struct request *request)
{
    if (request->state && request->endpoint->release)
        request->endpoint->release(request->state);
    free(request->state);
    request->state = NULL;
}

void response_free(struct response *response)
{
    for (size_t i = 0; i < response->headers.count; i++)
        free(response->headers.items[i].value);
    free(response->headers.items);
    for (size_t i = 0; i < response->warnings.count; i++)
        free(response->warnings.items[i].message);
    free(response->warnings.items);
    free(response->body);
    *response = (struct response){0};
}
