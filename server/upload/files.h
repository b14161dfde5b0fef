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
    char *inflated;                     /* the bytes of a compressed file */
    ARRAY(char *) buffers;              /* those of compressed members */
    ARRAY(struct upload_file) files;    /* sorted by path, each path once */
    ARRAY(struct upload_alias) aliases; /* sorted by key */
    const struct upload_file *main;
    struct upload_options options;
    upload_source *source; /* or NULL */
    void *source_context;
    bool is_archive, needs_more_than_gzip;
    size_t unpacked_size, limit;
    char id[UPLOAD_ID_LENGTH + 1];
};

/* Always false, with the error of an upload that unpacks to more than `limit` bytes. */
bool upload_too_large(size_t limit, struct error *err);
/* The first bytes of the SHA-256: long enough to stand for what is hashed. */
uint64_t upload_hash(const void *bytes, size_t size);
/* Sorts and indexes the files. Two of one path are an error. */
bool upload_sort_files(struct upload *upload, struct error *err);

/* decompress.c */
/* As upload_decompress(), with `room` bytes left of the `limit` that the error names. */
char *upload_decompress_part(const char *bytes, size_t *size, size_t room, size_t limit, struct error *err);

/* archive.c */
/* Fills the upload's files and unpacked_size. */
bool upload_archive_unpack(struct upload *upload, const char *bytes, size_t size, size_t limit,
                           struct error *err);

/* path.c */
/* False if `raw` is not in the converter's encoding, or is too long. */
bool upload_path_convert(iconv_t converter, const char *raw, char path[UPLOAD_MAX_PATH]);
/* Writes a member's name as UTF-8. One that is not UTF-8 is read as CP437, the zip format's default, and
 * sets `is_legacy`. */
bool upload_path_decode(const char *raw, char path[UPLOAD_MAX_PATH], bool *is_legacy, struct error *err);

/* lookup.c */
/* Fills the upload's aliases. False when out of memory. */
bool upload_index(struct upload *upload);
