/* Giving a request its reply. When out of memory there is none, and the connection is closed. */
#pragma once

#include <nettle/sha2.h>

#include "server/http/http_request.h"

/* Takes `body`, which is from malloc(), and sends it without a copy. */
void reply_take(struct http_request *request, unsigned status, const char *content_type, void *body,
                size_t size);
/* 200 with bytes that outlive the request. */
void reply_static(struct http_request *request, const char *content_type, const void *body, size_t size);
void reply_empty(struct http_request *request, unsigned status);
/* Takes the document. */
void reply_json(struct http_request *request, unsigned status, json_t *document);

/* The problem document of RFC 9457, with the status that the error's kind calls for. */
void reply_error(struct http_request *request, const struct error *err);
/* The same for what no kind of error covers. Returns false. */
bool reply_problem(struct http_request *request, unsigned status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* These two add to a reply that is made already. */
void reply_header(struct http_request *request, const char *name, const char *value);
/* Tags it, and turns it into a 304 if the client has that version. */
void reply_tag(struct http_request *request, const char *etag);

/* Ends a hash, and writes it as an entity tag. */
void reply_make_etag(struct sha256_ctx *hash, char etag[ETAG_SIZE]);
void reply_etag_of(const void *bytes, size_t size, char etag[ETAG_SIZE]);
