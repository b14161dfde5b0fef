/* Which handler answers which request. */
#pragma once

#include "server/http/access.h"

struct route {
    const char *method;
    const char *pattern; /* may hold {id} and {topic}; {asset} is the path of any built-in file */
    const char *name;    /* in the metrics */
    enum right right;
    /* Gives the request its reply, or fails. */
    bool (*handle)(struct request *request, struct error *err);
    /* NULL if the route takes no body. Otherwise it may refuse one before it is sent. */
    bool (*admit_body)(struct request *request, struct error *err);
};

/* From the request's headers, sets either its route or its reply. */
void routes_choose(const struct access *access, struct request *request);
