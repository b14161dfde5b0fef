/* The body and the .npz of POST /rays. */
#pragma once

#include "api/endpoints/endpoint.h"
#include "gpu/batch/rays.h"

enum { RAYS_MAX_ROWS = 1 << 24, RAYS_MAX_REPLY_BYTES = 1 << 30 };

struct ray_rows {
    ARRAY(struct ray_row) list;
};

/* Reads and checks the request's body. `field` is in tesla. The caller frees the list, on failure too. */
bool rays_read_body(const struct request_context *context, double field, struct ray_rows *rows,
                    struct error *err);

/* Traces the segments of `count` rows, and makes them the response. */
bool rays_output_segments(struct request_context *context, struct rays *rays, size_t count,
                          struct error *err);
