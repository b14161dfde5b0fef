/* Finds the geometry among a file's keys, in all its directories. */
#pragma once

#include "server/formats/root/file.h"

/* `wanted` is a name or a path, perhaps with ";CYCLE". If it is NULL, takes the first manager or else the
 * first volume, and warns if there are others. */
bool root_directory_find(const struct root_file *file, const char *wanted, struct root_key *key);
