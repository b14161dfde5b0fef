/* Files built into the program: "/openapi.yaml", "/" (the viewer's page) and "/viewer/NAME". */
#pragma once

#include <stddef.h>

struct asset {
    const char *path, *content_type;
    const unsigned char *bytes;
    size_t size;
};

/* NULL if there is none at that path. */
const struct asset *asset_find(const char *path);
