/* Compressed files inside an archive. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/upload/files.h"

static bool ends_with(const char *path, size_t length, const char *ending)
{
    return length >= strlen(ending) &&
           strncasecmp(path + length - strlen(ending), ending, strlen(ending)) == 0;
}

static int path_against_file(const void *path, const void *file)
{
    return strcmp(path, ((const struct upload_file *)file)->path);
}

/* An archive in the archive stays as it is, and so does a file whose plain copy lies beside it. */
static bool is_to_expand(const struct upload *upload, const struct upload_file *file)
{
    size_t length = upload_plain_length(file->path);
    if (!upload_is_compressed(file->bytes, file->size) || ends_with(file->path, length, ".tar") ||
        ends_with(file->path, length, ".tgz"))
        return false;
    char plain[UPLOAD_MAX_PATH];
    snprintf(plain, sizeof plain, "%.*s", (int)length, file->path);
    return !file->path[length] ||
           !bsearch(plain, upload->files.items, upload->files.count, sizeof *file, path_against_file);
}

bool upload_has_compressed_members(const struct upload *upload)
{
    for (size_t i = 0; upload->is_archive && i < upload->files.count; i++)
        if (is_to_expand(upload, &upload->files.items[i]))
            return true;
    return false;
}

static const char *keep_plain_path(struct upload *upload, const char *path)
{
    char *plain = arena_string(&upload->arena, path);
    if (plain)
        plain[upload_plain_length(path)] = '\0';
    return plain;
}

static bool expand(struct upload *upload, struct upload_file *file, size_t limit, struct error *err)
{
    if (!ARRAY_RESERVE(upload->buffers, 1))
        return error_no_memory(err);
    upload->unpacked_size -= file->size;
    char *bytes = upload_decompress_part(file->bytes, &file->size, limit - upload->unpacked_size, limit, err);
    if (!bytes)
        return error_locate(err, file->path, 1);
    file->bytes = upload->buffers.items[upload->buffers.count++] = bytes;
    upload->unpacked_size += file->size;
    file->path = keep_plain_path(upload, file->path);
    if (file->legacy_path)
        file->legacy_path = keep_plain_path(upload, file->legacy_path);
    return file->path || error_no_memory(err);
}

bool upload_expand_members(struct upload *upload, size_t limit, struct error *err)
{
    size_t count = upload->files.count;
    bool *chosen = arena_take(&upload->arena, count, sizeof *chosen);
    if (!chosen)
        return error_no_memory(err);
    for (size_t i = 0; i < count; i++)
        chosen[i] = is_to_expand(upload, &upload->files.items[i]);
    for (size_t i = 0; i < count; i++)
        if (chosen[i] && !expand(upload, &upload->files.items[i], limit, err))
            return false;
    upload->needs_more_than_gzip = true;
    return upload_sort_files(upload, err);
}

const struct upload_file *upload_find_member(const struct upload *upload, const char *first,
                                             const char *second, const char *path)
{
    const struct upload_file *file = upload_find(upload, first, second, path);
    size_t length = upload_plain_length(path);
    if ((file && !upload_is_compressed(file->bytes, file->size)) || !path[length] ||
        length >= UPLOAD_MAX_PATH)
        return file;
    char plain[UPLOAD_MAX_PATH];
    snprintf(plain, sizeof plain, "%.*s", (int)length, path);
    const struct upload_file *copy = upload_find(upload, first, second, plain);
    return copy ? copy : file;
}
