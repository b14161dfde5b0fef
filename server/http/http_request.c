#include "server/http/http_request.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/base/nearest.h"

const char *http_request_header(const struct http_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const struct parameter *http_request_parameter(const struct http_request *request, const char *key)
{
    for (size_t i = 0; i < request->parameters.count; i++)
        if (strcmp(request->parameters.items[i].key, key) == 0)
            return &request->parameters.items[i];
    return NULL;
}

static bool check_known(const char *key, const char *const *known, struct error *err)
{
    struct nearest nearest = nearest_start(key);
    char list[64] = "none", hint[256];
    for (size_t i = 0, used = 0; known[i]; i++, used = strlen(list)) {
        if (strcmp(known[i], key) == 0)
            return true;
        nearest_offer(&nearest, known[i]);
        snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", known[i]);
    }
    return error_set(err, ERROR_PARAMETER, "unknown parameter \"%.100s\"%s (this route takes %s)", key,
                     nearest_hint(&nearest, hint, sizeof hint), list);
}

bool http_request_check_parameters(const struct http_request *request, const char *const *known,
                                   struct error *err)
{
    for (size_t i = 0; i < request->parameters.count; i++) {
        const struct parameter *parameter = &request->parameters.items[i];
        if (!check_known(parameter->key, known, err))
            return false;
        if (http_request_parameter(request, parameter->key) != parameter)
            return error_set(err, ERROR_PARAMETER, "%s is given more than once", parameter->key);
        if (!parameter->value || !*parameter->value)
            return error_set(err, ERROR_PARAMETER, "%s needs a value", parameter->key);
    }
    return true;
}

bool http_request_has_etag(const struct http_request *request, const char *etag)
{
    /* Tags are quoted, so this also finds one in a list, or one that a proxy has marked weak. */
    const char *known = http_request_header(request, MHD_HTTP_HEADER_IF_NONE_MATCH);
    return known && strstr(known, etag);
}

void http_request_drop_body(struct http_request *request)
{
    free(request->body.items);
    request->body.items = NULL;
    request->body.count = request->body.capacity = 0;
    memory_budget_set(&request->service->buffers, &request->held, 0);
}
