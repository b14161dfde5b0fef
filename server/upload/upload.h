/* The files of one upload, unpacked in memory: a file, a gzipped file, or a zip, tar or tar.gz.
 * What they hold is for server/formats to say. */
#pragma once

#include <stddef.h>

#include "gpu/base/error.h"

enum {
    UPLOAD_ID_LENGTH = 32,
    UPLOAD_MAX_FILES = 10000, /* members of an archive, folders included */
    UPLOAD_MAX_PATH = 1024,   /* bytes, with the final 0 */
};

struct upload;

struct upload_file {
    const char *path; /* UTF-8, from the archive's root, with "/" between its parts */
    const char *bytes;
    size_t size;
    const char *legacy_path; /* as the archive spells it, if that is not UTF-8; else NULL */
};

/* What a user may say about an upload. NULL is not given. */
struct upload_options {
    const char *entry;    /* an archive's main file */
    const char *material; /* of a mesh */
    const char *unit;     /* of the lengths in a mesh or a ROOT file */
    const char *object;   /* which geometry of a ROOT file */
};

/* The bytes must outlive the result. More than `max_unpacked` bytes of files is ERROR_TOO_LARGE. */
struct upload *upload_unpack(const void *bytes, size_t size, size_t max_unpacked, struct error *err);
void upload_free(struct upload *upload);

bool upload_is_archive(const struct upload *upload);
/* At least one, in bytewise order of their paths. */
const struct upload_file *upload_files(const struct upload *upload, size_t *count);
/* The sum of the files' sizes. */
size_t upload_unpacked_size(const struct upload *upload);

/* Tries `path` beside each of two files (NULL: not there), then from the root. If none is exact, a path that
 * differs only in case, Unicode normal form or code page will do, provided that just one does. */
const struct upload_file *upload_find(const struct upload *upload, const char *first, const char *second,
                                      const char *path);
/* Writes a "did you mean" with the files nearest to `path`. */
const char *upload_hint(const struct upload *upload, const char *path, char *text, size_t size);

/* Chooses one of the files, copies the options and computes the id; everything below needs it. A file that
 * came without an archive gets the path `single_path`, which must outlive the upload. */
bool upload_set_main_file(struct upload *upload, const struct upload_file *file, const char *single_path,
                          const struct upload_options *options, struct error *err);

/* Hex digits of a hash of the unpacked files, the entry and the options; wrapping does not change it. */
const char *upload_id(const struct upload *upload);
/* The options that open the same bytes as the same upload again. Their entry is upload_entry(). */
const struct upload_options *upload_options(const struct upload *upload);
/* The main file's path in the archive; NULL if the upload is a single file. */
const char *upload_entry(const struct upload *upload);
const struct upload_file *upload_main_file(const struct upload *upload);

enum upload_search_order {
    UPLOAD_INCLUDER_FIRST, /* tried from the including file's folder, the main file's, then the root */
    UPLOAD_MAIN_FIRST,     /* tried from the main file's folder, the including file's, then the root */
};

/* The file that the one at `including` means by `path`. Fills `err`, without a place, if there is none. */
const struct upload_file *upload_include(const struct upload *upload, enum upload_search_order order,
                                         const char *including, const char *path, struct error *err);
