/* The files of one upload, unpacked in memory: GDML, gzipped GDML, or a zip, tar or tar.gz. */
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
    const char *path; /* from the archive's root, with "/" between its parts; "upload.gdml" if alone */
    const char *bytes;
    size_t size;
};

/* Recognises the format by its bytes, which must outlive the result. `entry` is an archive's main file, or
 * NULL to find it. More than `max_unpacked` bytes of files is ERROR_TOO_LARGE. */
struct upload *upload_open(const void *bytes, size_t size, const char *entry, size_t max_unpacked,
                           struct error *err);
void upload_free(struct upload *upload);

/* Hex digits of a hash of the unpacked files and the entry; wrapping does not change it. */
const char *upload_id(const struct upload *upload);
/* The main file's path in the archive; NULL if the upload is a single file. */
const char *upload_entry(const struct upload *upload);

const struct upload_file *upload_main_file(const struct upload *upload);
/* The sum of the files' sizes. */
size_t upload_unpacked_size(const struct upload *upload);

enum include_kind {
    INCLUDE_ENTITY, /* tried from the including file's folder, the main file's, then the root */
    INCLUDE_MODULE, /* tried from the main file's folder, the including file's, then the root */
};

/* The file that the one at `including` means by `path`. Fills `err`, without a place, if there is none. */
const struct upload_file *upload_include(const struct upload *upload, enum include_kind kind,
                                         const char *including, const char *path, struct error *err);
