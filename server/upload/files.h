/* What the parts of the unpacker share. */
#pragma once

#include "gpu/base/memory.h"
#include "server/upload/upload.h"

struct loose_path {
    const char *key;
    const struct upload_file *file;
};

struct upload {
    struct arena arena;              /* paths, and the bytes of an archive's files */
    char *inflated;                  /* the bytes of a gzipped file */
    ARRAY(struct upload_file) files; /* sorted by path, each path once */
    struct loose_path *loose;        /* one for each file, sorted by key */
    const struct upload_file *main;
    bool is_archive;
    size_t unpacked_size;
    char id[UPLOAD_ID_LENGTH + 1];
};

/* Always false, with the error of an upload that unpacks to more than `limit` bytes. */
bool unpacked_too_large(size_t limit, struct error *err);

/* gzip.c */
bool is_gzip(const char *bytes, size_t size);
/* Replaces `size` and returns bytes that the caller frees. Past `limit` bytes it is ERROR_TOO_LARGE. */
char *gzip_inflate(const char *bytes, size_t *size, size_t limit, struct error *err);

/* archive.c */
bool is_archive(const char *bytes, size_t size);
/* Fills the upload's files and unpacked_size. */
bool archive_unpack(struct upload *upload, const char *bytes, size_t size, size_t limit, struct error *err);

/* path.c */
/* Writes `path`, taken from the folder of the file `beside` (NULL: the root), without "." or "..". False if
 * it leaves the archive or is too long. */
bool path_join(const char *beside, const char *path, char joined[UPLOAD_MAX_PATH]);
bool path_index(struct upload *upload);
const struct upload_file *path_find_exact(const struct upload *upload, const char *path);
/* Tries `path` beside each of two files (NULL: not there), then from the root. A path that differs only in
 * case or in how accents are stored will do, if just one does and none is exact. */
const struct upload_file *path_find(const struct upload *upload, const char *first, const char *second,
                                    const char *path);
/* Writes a "did you mean" with the files nearest to `path`. */
const char *path_hint(const struct upload *upload, const char *path, char *text, size_t size);

/* entry.c */
/* The one GDML file of an archive that no other includes. */
const struct upload_file *entry_find(const struct upload *upload, struct error *err);
