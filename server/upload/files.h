/* What the files of this folder share. */
#pragma once

#include <iconv.h>
#include <stdint.h>

#include "gpu/base/memory.h"
#include "server/upload/upload.h"

struct upload_alias {
    uint64_t key; /* a hash of a path, the same in any case and Unicode normal form */
    const struct upload_file *file;
};

struct upload {
    struct arena arena;                 /* paths, and the bytes of an archive's files */
    char *inflated;                     /* the bytes of a gzipped file */
    ARRAY(struct upload_file) files;    /* sorted by path, each path once */
    ARRAY(struct upload_alias) aliases; /* sorted by key */
    const struct upload_file *main;
    struct upload_options options;
    bool is_archive;
    size_t unpacked_size;
    char id[UPLOAD_ID_LENGTH + 1];
};

/* Always false, with the error of an upload that unpacks to more than `limit` bytes. */
bool upload_too_large(size_t limit, struct error *err);
/* The first bytes of the SHA-256: long enough to stand for what is hashed. */
uint64_t upload_hash(const void *bytes, size_t size);

/* gzip.c */
bool upload_gzip_recognise(const char *bytes, size_t size);
/* Replaces `size` and returns bytes that the caller frees. Past `limit` bytes it is ERROR_TOO_LARGE. */
char *upload_gzip_inflate(const char *bytes, size_t *size, size_t limit, struct error *err);

/* archive.c */
bool upload_archive_recognise(const char *bytes, size_t size);
/* Fills the upload's files and unpacked_size. */
bool upload_archive_unpack(struct upload *upload, const char *bytes, size_t size, size_t limit,
                           struct error *err);

/* path.c */
/* False if `raw` is not in the converter's encoding, or is too long. */
bool upload_path_convert(iconv_t converter, const char *raw, char path[UPLOAD_MAX_PATH]);
/* Writes a member's name as UTF-8. One that is not UTF-8 is read as CP437, the zip format's default, and
 * sets `is_legacy`. */
bool upload_path_decode(const char *raw, char path[UPLOAD_MAX_PATH], bool *is_legacy, struct error *err);
/* Writes `path`, taken from the folder of the file `beside` (NULL: the root), without "." or "..". False if
 * it leaves the archive or is too long. */
bool upload_path_join(const char *beside, const char *path, char joined[UPLOAD_MAX_PATH]);

/* lookup.c */
/* Fills the upload's aliases. False when out of memory. */
bool upload_index(struct upload *upload);
