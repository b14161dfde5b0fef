/* The readers, behind one table. Safe from several threads at once. */
#pragma once

#include "gpu/model/model.h"
#include "server/upload/upload.h"

/* Unpacks an upload and finds its main file, unless `entry` names it. The bytes must outlive the result. */
struct upload *formats_open(const void *bytes, size_t size, const char *entry, size_t max_unpacked,
                            struct error *err);
/* The model does not refer to the upload. */
struct model *formats_read(const struct upload *upload, struct error *err);
