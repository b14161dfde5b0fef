/* Collects files from disk, under the paths that they will have in an archive of the whole file system. */
#pragma once

#include "gpu/base/memory.h"
#include "server/upload/upload.h"

/* Starts zeroed but for `limit` and `err`. A path here is absolute, without its first slash. */
struct gathering {
    size_t limit, size; /* of the files' bytes */
    struct error *err;
    ARRAY(struct gathered *) files;
    void *by_path; /* the same, for tsearch() */
};

struct gathered {
    struct upload_file file;
    char path[UPLOAD_MAX_PATH];
    char *disk_path; /* where it was read, which may differ in case, ending or folder */
};

/* Reads a file or a pipe, or just the first `head` bytes unless that is 0. The caller frees the result. */
char *gather_read(const char *disk_path, size_t limit, size_t head, size_t *size, struct error *err);
/* NULL if it has not been gathered. */
struct gathered *gather_get(const struct gathering *gathering, const char *path);
/* Takes the bytes, even if it fails, and decompresses them. */
struct gathered *gather_bytes(struct gathering *gathering, const char *path, const char *disk_path,
                              char *bytes, size_t size);
struct gathered *gather_file(struct gathering *gathering, const char *path, const char *disk_path,
                             size_t head);
/* Writes where a regular file is on disk, perhaps in another case or compressed. False if it is not there. */
bool gather_locate(const char *path, char disk_path[UPLOAD_MAX_PATH]);
/* Calls `visit` for each regular file under a folder, but for hidden ones, until it returns false. `path` is
 * without the ending of a compression. */
bool gather_walk(struct gathering *gathering, const char *folder,
                 bool (*visit)(void *context, const char *path, const char *disk_path), void *context);
/* An archive of the files, with the first `skipped` bytes of each path left out. It borrows their bytes. */
struct upload *gather_as_upload(const struct gathering *gathering, size_t skipped);
void gather_free(struct gathering *gathering);
