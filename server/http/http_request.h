/* One HTTP request and its reply. Only its connection's thread touches it. */
#pragma once

#include <microhttpd.h>

#include "api/endpoints/endpoint.h"
#include "server/service.h"

enum { STATUS_CLIENT_LEFT = 499 }; /* nginx's convention; it reaches logs and metrics */
enum { ETAG_SIZE = sizeof "\"0123456789abcdef0123456789abcdef\"" };

struct http_request {
    struct service *service;
    struct MHD_Connection *connection;
    struct deadline deadline;
    size_t held; /* its share of the service's buffers */

    char *target; /* as it was sent */
    char method[24];
    const char *path; /* decoded; NULL until the headers are complete */
    ARRAY(struct parameter) parameters;
    ARRAY(char) body;
    size_t received; /* also counts a body that is not kept */

    const struct route *route;
    const char *label;                   /* the route's name, or the endpoint's */
    char reference[2 * STORE_NAME_SIZE]; /* the geometry in the path; cut short if it is too long to be one */
    const struct endpoint *endpoint;

    unsigned status; /* 0 until there is a reply */
    struct MHD_Response *response;
    size_t response_size;

    /* For the log and the metrics. */
    double start, ms[STAGE_COUNT];
    char id[STORE_ID_SIZE], detail[256];
};

/* NULL if it is absent. */
const char *http_request_header(const struct http_request *request, const char *name);
/* The first parameter of that name, or NULL. */
const struct parameter *http_request_parameter(const struct http_request *request, const char *key);
/* Fails for a parameter that is not in `known`, which ends with NULL, or is given twice or has no value. */
bool http_request_check_parameters(const struct http_request *request, const char *const *known,
                                   struct error *err);
/* Whether If-None-Match holds that tag. */
bool http_request_has_etag(const struct http_request *request, const char *etag);
/* Frees the body, and gives back its share of the buffers. */
void http_request_drop_body(struct http_request *request);
