/* Whole files and directories. Paths are relative to `dir`, which may be AT_FDCWD. Failures set errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The content, from malloc() and followed by a zero, or NULL. More than `limit` bytes is EFBIG. */
char *file_read(int dir, const char *path, size_t limit, size_t *size);
/* Creates the file and syncs its content. It is not atomic: write elsewhere and rename. */
bool file_write(int dir, const char *path, const void *bytes, size_t size);
/* Writes and syncs a file that has no name yet, and so vanishes in a crash. Returns it open, or -1, as on a
 * file system that has no such files. It polls the load budget. */
int file_stage(int dir, const void *bytes, size_t size);
bool file_link_staged(int staged, int dir, const char *path);
bool file_exists(int dir, const char *path);
/* A file, or a directory with all that is in it. Links are not followed. */
bool file_remove(int dir, const char *path);

/* With its parents, durably. One that exists is fine. */
bool file_create_directory(const char *path);
bool file_sync_directory(int dir, const char *path);
/* Calls `visit` with each entry but "." and "..", and fails as soon as it does. */
bool file_list_directory(int dir, const char *path, bool (*visit)(void *context, const char *name),
                         void *context);
