/* The files of one upload, unpacked in memory: GDML, gzipped GDML, or a zip, tar or tar.gz. */
#pragma once

#include <stddef.h>

#include "gpu/base/error.h"

enum { UPLOAD_ID_LENGTH = 32 };

struct upload;

/* Recognises the format by its bytes, which must outlive the result. `entry` is an archive's main file, or
 * NULL to find it. More than `max_unpacked` bytes of files is ERROR_TOO_LARGE. */
struct upload *upload_open(const void *bytes, size_t size, const char *entry, size_t max_unpacked,
                           struct error *err);
void upload_free(struct upload *upload);

/* Hex digits of a hash of the unpacked files and the entry; wrapping does not change it. */
const char *upload_id(const struct upload *upload);
/* The main file's path in the archive; NULL if the upload is a single file. */
const char *upload_entry(const struct upload *upload);
