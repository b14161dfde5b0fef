#include "server/http/routes.h"

#include <string.h>

#include "api/assets.h"
#include "server/http/handlers.h"
#include "server/http/reply.h"

static const struct route routes[] = {
    {"GET", "/v1/geometries/{id}/{endpoint}", "endpoint", RIGHT_READ, false, handle_endpoint, NULL},
    {"POST", "/v1/geometries/{id}/{endpoint}", "endpoint", RIGHT_READ, true, handle_endpoint, NULL},
    {"GET", "/v1/geometries/{id}", "describe", RIGHT_READ, false, handle_describe, NULL},
    {"DELETE", "/v1/geometries/{id}", "delete", RIGHT_WRITE, false, handle_delete, NULL},
    {"GET", "/v1/geometries", "list", RIGHT_READ, false, handle_list, NULL},
    {"POST", "/v1/geometries", "upload", RIGHT_WRITE, true, handle_upload, handle_upload_headers},
    {"GET", "/healthz", "healthz", RIGHT_NONE, false, handle_health, NULL},
    {"GET", "/readyz", "readyz", RIGHT_NONE, false, handle_readiness, NULL},
    {"GET", "/metrics", "metrics", RIGHT_VISIT, false, handle_metrics, NULL},
    {"GET", "{asset}", "asset", RIGHT_VISIT, false, handle_asset, NULL},
};

static bool skip(const char **text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0)
        return false;
    *text += length;
    return true;
}

/* Fills in the request's reference and endpoint on the way. */
static bool path_matches(const struct route *route, struct http_request *request)
{
    const char *pattern = route->pattern;
    for (const char *path = request->path;; pattern++, path++) {
        if (skip(&pattern, "{asset}"))
            return asset_find(path) != NULL;
        if (skip(&pattern, "{endpoint}")) {
            request->endpoint = endpoint_find(path);
            return request->endpoint && request->endpoint->has_body == route->has_body;
        }
        if (skip(&pattern, "{id}")) {
            size_t length = strcspn(path, "/");
            if (!length)
                return false;
            snprintf(request->reference, sizeof request->reference, "%.*s", (int)length, path);
            path += length;
        }
        if (*pattern != *path || !*path)
            return *pattern == *path;
    }
}

/* NULL if none takes the request's method; `allowed` then lists those that its path does take. */
static const struct route *find_route(struct http_request *request, char *allowed, size_t size)
{
    const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
    size_t length = 0;
    for (const struct route *route = routes; route < routes + COUNT(routes); route++) {
        if (!path_matches(route, request))
            continue;
        if (strcmp(route->method, method) == 0)
            return route;
        length += (size_t)snprintf(allowed + length, size - length, "%s, ",
                                   strcmp(route->method, "GET") == 0 ? "GET, HEAD" : route->method);
    }
    snprintf(allowed + length, size - length, "%s", length ? "OPTIONS" : "");
    return NULL;
}

static void reply_without_route(const struct access *access, struct http_request *request,
                                const char *allowed)
{
    /* A browser's preflight never carries a token. */
    bool preflight = strcmp(request->method, "OPTIONS") == 0;
    bool is_api = strncmp(request->path, "/v1/", 4) == 0 || strcmp(request->path, "/v1") == 0;
    if (!access_check(access, request, is_api && !preflight ? RIGHT_READ : RIGHT_VISIT))
        return;
    if (!*allowed) {
        const char *last = basename(request->path);
        char hint[64];
        reply_problem(request, MHD_HTTP_NOT_FOUND, "there is no route %.300s%s (/openapi.yaml lists them)",
                      request->path,
                      *request->reference && !endpoint_find(last) ? endpoint_hint(last, hint, sizeof hint)
                                                                  : "");
        return;
    }
    if (preflight)
        reply_empty(request, MHD_HTTP_NO_CONTENT);
    else
        reply_problem(request, MHD_HTTP_METHOD_NOT_ALLOWED, "this route takes %s, not %.20s", allowed,
                      request->method);
    reply_header(request, MHD_HTTP_HEADER_ALLOW, allowed);
}

void routes_choose(const struct access *access, struct http_request *request)
{
    char allowed[64];
    const struct route *route = find_route(request, allowed, sizeof allowed);
    if (!route) {
        reply_without_route(access, request, allowed);
        return;
    }
    request->label = request->endpoint ? request->endpoint->name : route->name;
    if (access_check(access, request, route->right))
        request->route = route;
}
