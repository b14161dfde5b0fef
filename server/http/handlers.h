/* The handlers that the table in routes.c names. */
#pragma once

#include "server/http/http_request.h"

/* handle_geometries.c */
bool handle_upload_headers(struct http_request *request, struct error *err);
bool handle_upload(struct http_request *request, struct error *err);
bool handle_list(struct http_request *request, struct error *err);
bool handle_describe(struct http_request *request, struct error *err);
bool handle_delete(struct http_request *request, struct error *err);

/* handle_endpoint.c */
bool handle_endpoint(struct http_request *request, struct error *err);

/* handle_pages.c */
bool handle_health(struct http_request *request, struct error *err);
bool handle_readiness(struct http_request *request, struct error *err);
bool handle_metrics(struct http_request *request, struct error *err);
bool handle_asset(struct http_request *request, struct error *err);
