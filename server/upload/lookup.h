/* Finding a file by its name alone, for a path that was written for another machine. */
#pragma once

#include "server/upload/upload.h"

/* A URL, or a path from a root, a drive, a home folder or an environment variable. */
bool upload_path_is_absolute(const char *path);
/* The file, in any folder, with the name that ends `path`. NULL unless there is just one. */
const struct upload_file *upload_find_by_name(const struct upload *upload, const char *path);
