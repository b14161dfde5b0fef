/* The readers of STL, OBJ and PLY, and of an archive of them with parts.json. They read nothing but the
 * upload. Safe from several threads at once. */
#pragma once

#include "gpu/model/model.h"
#include "server/upload/upload.h"

enum meshes_format { MESHES_NONE, MESHES_STL, MESHES_OBJ, MESHES_PLY };

/* By its bytes, or else by its path's ending, so that a damaged mesh is not passed over. */
enum meshes_format meshes_format_of(const struct upload_file *file);
enum meshes_format meshes_format_of_path(const char *path);
/* Reads the main file, with the options `material` and `unit`. */
struct model *meshes_read(const struct upload *upload, struct error *err);

/* A binary STL's header is free text, and may look like any other format. */
bool stl_is_whole_binary(const char *bytes, size_t size);

bool parts_recognise(const struct upload_file *file);
struct model *parts_read(const struct upload *upload, struct error *err);
/* Calls `visit` with each "file" of a parts.json, until it returns false. Broken JSON has none. */
bool parts_visit_files(const struct upload_file *file, bool (*visit)(void *context, const char *pattern),
                       void *context);
