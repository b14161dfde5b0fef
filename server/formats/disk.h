/* Makes an upload of a geometry that lies on disk, for the command line and --preload. */
#pragma once

#include "server/upload/upload.h"

struct formats_packed {
    char *bytes; /* the file itself if it needs no other, else a tar of those that are needed */
    size_t size;
    char *inflated; /* `bytes` after decompression, if that had to be done here; else NULL */
    size_t inflated_size;
    char *entry;  /* the option for formats_open_with(), or NULL */
    char *folder; /* what to put before a file's path, here or in an error, to find it on disk; or NULL */
};

/* `path` is a main file, an archive or a folder. `entry`, unless NULL, names the main file in one of the last
 * two. More than `limit` bytes is ERROR_TOO_LARGE, and a path that cannot be read is ERROR_PARAMETER. Free
 * the result after a failure too. */
bool formats_pack(const char *path, const char *entry, size_t limit, struct formats_packed *packed,
                  struct error *err);
void formats_packed_free(struct formats_packed *packed);
