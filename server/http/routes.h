/* Which handler answers which request. */
#pragma once

#include "server/http/access.h"

struct route {
    const char *method;
    const char *pattern; /* may hold {id} and {endpoint}; {asset} is the path of any built-in file */
    const char *name;    /* in the metrics */
    enum right right;
    bool has_body; /* else one that is sent is thrown away */
    /* Gives the request its reply, or fails. */
    bool (*handle)(struct http_request *request, struct error *err);
    /* May refuse a request before its body is sent. Optional. */
    bool (*check_headers)(struct http_request *request, struct error *err);
};

/* From the request's headers, sets either its route or its reply. */
void routes_choose(const struct access *access, struct http_request *request);
