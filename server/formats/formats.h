/* The readers, behind one table. Safe from several threads at once. */
#pragma once

#include "gpu/model/model.h"
#include "server/upload/upload.h"

/* Unpacks an upload and finds its main file, unless `entry` names it. The bytes must outlive the result. */
struct upload *formats_open(const void *bytes, size_t size, const char *entry, size_t max_unpacked,
                            struct error *err);
/* The same, with all options. One that the format does not take is ERROR_PARAMETER. */
struct upload *formats_open_with(const void *bytes, size_t size, const struct upload_options *options,
                                 size_t max_unpacked, struct error *err);
/* In any of its encodings. */
bool formats_starts_like_xml(const struct upload_file *file);
/* The file that formats_open() would choose. */
const struct upload_file *formats_find_main_file(const struct upload *upload, const char *entry,
                                                 struct error *err);
/* The model does not refer to the upload. */
struct model *formats_read(const struct upload *upload, struct error *err);

/* "gdml", "root", "stl", "obj", "ply" or "parts". */
const char *formats_name(const struct upload *upload);
/* Whether a daemon that knows only version 1 of the store can read these bytes: GDML, with no compression
 * but gzip around the whole. */
bool formats_fits_version_1(const struct upload *upload);
