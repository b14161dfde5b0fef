/* The routes under a geometry, each of which is also a command. To add one, define its struct endpoint in a
 * file of this folder, and add its name to ENDPOINTS in endpoint.c. */
#pragma once

#include "api/request.h"

enum { ENDPOINT_MAX_TABLES = 8 };

/* Rules, and where the struct that they fill lies in an endpoint's state. */
struct endpoint_table {
    const struct query_rule *rules;
    size_t offset;
};

struct endpoint {
    const char *name;
    const char *summary, *example; /* for the command line's help */
    bool has_body;                 /* a POST, which the read-only token may send; else a GET */
    bool needs_engine;             /* and so a resident scene */
    bool queued;                   /* it waits in the render queue */
    bool compares;                 /* it takes `minus` */
    bool makes_images;             /* else it has format=text */

    /* Each request has a zeroed state of this size, which the tables fill and the steps below share. */
    size_t state_size;
    struct endpoint_table tables[ENDPOINT_MAX_TABLES]; /* every endpoint also takes the filter's parameters */

    /* Checks the body and how the parameters combine, with no geometry. Optional. */
    bool (*parse)(const struct request *request, void *state, struct error *err);
    /* Does the work, and leaves the result in the state. */
    bool (*compute)(struct request_context *context, void *state, struct error *err);
    /* Writes the result into the context's response. */
    bool (*encode)(struct request_context *context, void *state, struct error *err);
    /* Frees what the state owns, whichever step was the last. Optional. */
    void (*release)(void *state);
};

extern const struct endpoint *const endpoint_list[]; /* NULL after the last */

/* NULL if there is none of that name. */
const struct endpoint *endpoint_find(const char *name);
/* For a name that is none, as nearest_hint(). */
const char *endpoint_hint(const char *name, char *text, size_t size);

/* `format` alone, into a struct query_value. Its choice is an enum table_format. */
extern const struct query_rule endpoint_format_rules[];

/* Charges the caller's memory budget for buffers that are about to be allocated. */
bool endpoint_reserve(const struct request_context *context, size_t bytes, struct error *err);
