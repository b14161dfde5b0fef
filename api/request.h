/* A request about a geometry and its response. The daemon and the command line both take these steps:
 * request_parse(), which needs no geometry; load what the request names; request_execute(). */
#pragma once

#include "api/query/filter.h"

/* The caller fills in the first group and zeroes the rest. What it points at must outlive the request. */
struct request {
    const struct endpoint *endpoint;
    const struct parameter *parameters;
    size_t parameter_count;
    const void *body; /* for an endpoint that has one; not aligned */
    size_t body_size;
    size_t max_pixels;

    struct filter_query filter; /* the parameters that all endpoints share */
    void *state;                /* the endpoint's own */
};

struct response_header {
    const char *name;
    char *value; /* printable ASCII */
};

/* Why an answer may not be what its reader takes it for. */
struct response_warning {
    const char *kind;
    char *message;
};

/* Starts zeroed. */
struct response {
    const char *content_type;
    void *body; /* from malloc(); a caller that takes it leaves NULL */
    size_t size;
    ARRAY(struct response_header) headers;   /* X-Xray-* and the like; not ETag or Server-Timing */
    ARRAY(struct response_warning) warnings; /* for the command line; the body has them if it can */
    struct timing timing;
    double encode_ms;
    bool found_overlaps;
};

/* What a request is executed with. The caller fills in the first group and zeroes the rest. */
struct request_context {
    struct geometry geometries[2]; /* the second is the one that `minus` names, if that is given */
    struct engine *engine;
    unsigned threads; /* for work on the host; 0 for all cores */
    /* Called before large buffers are allocated; false, with `err` set, refuses. May be NULL. */
    bool (*reserve)(void *owner, size_t bytes, struct error *err);
    void *reserve_owner;
    struct progress progress;

    const struct request *request;
    struct filter filter;
    struct response *response;
};

/* Checks all that needs no geometry. Free the request on failure too. */
bool request_parse(struct request *request, struct error *err);
/* Computes and encodes a parsed request, once. The same request to the same release and back end gets the
 * same bytes. Free the response on failure too. */
bool request_execute(const struct request *request, struct request_context *context,
                     struct response *response, struct error *err);
/* Accepts a zeroed one. */
void request_free(struct request *request);
void response_free(struct response *response);
