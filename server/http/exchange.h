/* The life of one request, as libmicrohttpd's callbacks drive it: headers, body, reply, and the log line. */
#pragma once

#include "server/http/access.h"
#include "server/http/connections.h"

/* What the callbacks share; each takes it as `context`. */
struct exchanges {
    struct service *service;
    struct access access;
    struct connections connections;
};

/* Returns the request's `state`. */
void *exchange_begin(void *context, const char *target, struct MHD_Connection *connection);
enum MHD_Result exchange_advance(void *context, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *bytes, size_t *size,
                                 void **state);
void exchange_end(void *context, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode code);
