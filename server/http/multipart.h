/* The parts of a multipart/form-data body (RFC 7578), found in place so that an upload is not copied. */
#pragma once

#include <stddef.h>

#include "gpu/base/error.h"

enum { MULTIPART_MAX_PARTS = 8 };

struct multipart_part {
    char name[64]; /* cut short if it is longer */
    bool has_filename;
    const char *bytes; /* inside the body */
    size_t size;
};

struct multipart {
    struct multipart_part parts[MULTIPART_MAX_PARTS];
    size_t count;
};

/* Leaves `count` 0 for a body that is not multipart, whatever `content_type` claims. That may be NULL. */
bool multipart_split(const char *content_type, const char *body, size_t size, struct multipart *form,
                     struct error *err);
