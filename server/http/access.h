/* Who may ask: bearer tokens or, without them, the Host and Origin headers. Also CORS. */
#pragma once

#include <limits.h>
#include <nettle/sha2.h>

#include "server/http/http_request.h"

enum right {
    RIGHT_NONE,  /* anyone: health checks */
    RIGHT_VISIT, /* no token is needed, but without tokens another site's page is kept out */
    RIGHT_READ,
    RIGHT_WRITE,
};

/* Tokens are kept only as hashes, which are compared in constant time whatever the tokens' lengths. */
struct access {
    const struct config *config;
    uint8_t token[SHA256_DIGEST_SIZE], read_token[SHA256_DIGEST_SIZE];
    char host_name[HOST_NAME_MAX + 1];
};

bool access_init(struct access *access, const struct config *config, struct error *err);
/* False after giving the request its refusal. */
bool access_check(const struct access *access, struct http_request *request, enum right needed);
/* Adds to a reply what tells a browser which sites may see it. */
void access_add_headers(const struct access *access, struct http_request *request);
