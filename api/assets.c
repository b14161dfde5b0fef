#include "api/assets.h"

#include <string.h>

#include "gpu/base/memory.h"

/* Written by embed.cmake: the bytes of each file, and the table `assets`. */
#include "assets.inc"

const struct asset *asset_find(const char *path)
{
    if (strcmp(path, "/") == 0)
        path = "/viewer/index.html";
    for (size_t i = 0; i < COUNT(assets); i++)
        if (strcmp(assets[i].path, path) == 0)
            return &assets[i];
    return NULL;
}
