#include "server/formats/gather.h"

#include <dirent.h>
#include <fts.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { READ_BYTES = 1 << 16 };

char *gather_read(const char *disk_path, size_t limit, size_t head, size_t *size, struct error *err)
{
    FILE *file = fopen(disk_path, "rbe");
    struct stat status;
    bool ok = file && fstat(fileno(file), &status) == 0, fits = true;
    ARRAY(char) bytes = {0};
    size_t step = head ? head : READ_BYTES;
    if (ok && !head && S_ISREG(status.st_mode)) {
        step = (size_t)status.st_size + 1;
        fits = step - 1 <= limit;
    }
    while (ok && fits && !feof(file) && !(head && bytes.count > 0)) {
        ok = ARRAY_RESERVE(bytes, step);
        bytes.count += ok ? fread(bytes.items + bytes.count, 1, step, file) : 0;
        ok = ok && !ferror(file);
        fits = bytes.count <= limit;
        step = READ_BYTES;
    }
    if (!ok)
        error_set(err, ERROR_PARAMETER, "cannot read %s: %m", disk_path);
    else if (!fits)
        error_set(err, ERROR_TOO_LARGE, "%s is past the limit of %zu bytes", disk_path, limit);
    if (file)
        fclose(file);
    *size = bytes.count;
    if (ok && fits)
        return bytes.items;
    free(bytes.items);
    return NULL;
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct upload_file *)a)->path, ((const struct upload_file *)b)->path);
}

struct gathered *gather_get(const struct gathering *gathering, const char *path)
{
    void **found = (void **)tfind(&(struct upload_file){.path = path}, &gathering->by_path, by_path);
    return found ? *found : NULL;
}

static void free_gathered(void *item)
{
    struct gathered *gathered = item;
    free((char *)gathered->file.bytes);
    free(gathered->disk_path);
    free(gathered);
}

static bool has_room(const struct gathering *gathering, size_t size)
{
    if (gathering->files.count == UPLOAD_MAX_FILES)
        return error_set(gathering->err, ERROR_TOO_LARGE, "there are more than the limit of %d files",
                         UPLOAD_MAX_FILES);
    return size <= gathering->limit - gathering->size ||
           error_set(gathering->err, ERROR_TOO_LARGE, "the files hold more than the limit of %zu bytes",
                     gathering->limit);
}

struct gathered *gather_bytes(struct gathering *gathering, const char *path, const char *disk_path,
                              char *bytes, size_t size)
{
    if (upload_is_compressed(bytes, size)) {
        char *packed = bytes;
        bytes = upload_decompress(packed, &size, gathering->limit, gathering->err);
        free(packed);
        if (!bytes) {
            error_locate(gathering->err, disk_path, 1);
            return NULL;
        }
    }
    struct gathered *gathered = calloc(1, sizeof *gathered);
    if (!gathered) {
        free(bytes);
        error_no_memory(gathering->err);
        return NULL;
    }
    snprintf(gathered->path, sizeof gathered->path, "%s", path);
    gathered->file = (struct upload_file){.path = gathered->path, .bytes = bytes, .size = size};
    gathered->disk_path = strdup(disk_path);
    if (!has_room(gathering, size) || !((gathered->disk_path && ARRAY_RESERVE(gathering->files, 1) &&
                                         tsearch(gathered, &gathering->by_path, by_path)) ||
                                        error_no_memory(gathering->err))) {
        free_gathered(gathered);
        return NULL;
    }
    gathering->size += size;
    return gathering->files.items[gathering->files.count++] = gathered;
}

struct gathered *gather_file(struct gathering *gathering, const char *path, const char *disk_path,
                             size_t head)
{
    struct gathered *known = gather_get(gathering, path);
    if (known)
        return known;
    size_t size;
    char *bytes = gather_read(disk_path, gathering->limit, head, &size, gathering->err);
    if (bytes && head && upload_is_compressed(bytes, size))
        size = 0;
    return bytes ? gather_bytes(gathering, path, disk_path, bytes, size) : NULL;
}

/* Appends the one entry of the folder whose name, in any case and compressed or not, is `name`. */
static bool append_alike(char folder[UPLOAD_MAX_PATH], const char *name, size_t length)
{
    DIR *listing = opendir(folder);
    size_t used = strlen(folder), found = 0;
    bool is_exact = false;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this thread's own */
    for (const struct dirent *entry; listing && !is_exact && (entry = readdir(listing));) {
        if ((strlen(entry->d_name) != length && upload_plain_length(entry->d_name) != length) ||
            strncasecmp(entry->d_name, name, length) != 0 ||
            used + strlen(entry->d_name) + 2 > UPLOAD_MAX_PATH)
            continue;
        snprintf(folder + used, UPLOAD_MAX_PATH - used, "%s", entry->d_name);
        is_exact = strncmp(entry->d_name, name, length) == 0 && !entry->d_name[length];
        found++;
    }
    if (listing)
        closedir(listing);
    return is_exact || found == 1;
}

bool gather_locate(const char *path, char disk_path[UPLOAD_MAX_PATH])
{
    size_t used = 0;
    struct stat status = {0};
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (used + length + 2 > UPLOAD_MAX_PATH)
            return false;
        snprintf(disk_path + used, UPLOAD_MAX_PATH - used, "/%.*s", (int)length, path);
        if (stat(disk_path, &status) != 0) {
            disk_path[used + 1] = '\0';
            if (!append_alike(disk_path, path, length) || stat(disk_path, &status) != 0)
                return false;
        }
        used = strlen(disk_path);
    }
    return S_ISREG(status.st_mode);
}

/* A plain file comes before its compressed copy. */
static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool gather_walk(struct gathering *gathering, const char *folder,
                 bool (*visit)(void *context, const char *path, const char *disk_path), void *context)
{
    char start[UPLOAD_MAX_PATH + 1], path[UPLOAD_MAX_PATH];
    snprintf(start, sizeof start, "/%s", folder);
    /* Links to folders are not followed: they may lead to a whole file system. */
    FTS *tree = fts_open((char *[]){start, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    bool ok = tree || error_set(gathering->err, ERROR_PARAMETER, "cannot read %s: %m", start);
    for (FTSENT *entry; ok && (entry = fts_read(tree));) {
        struct stat status;
        if (entry->fts_level > 0 && (entry->fts_name[0] == '.' || strcmp(entry->fts_name, "__MACOSX") == 0)) {
            fts_set(tree, entry, FTS_SKIP);
        } else if (entry->fts_pathlen < UPLOAD_MAX_PATH && stat(entry->fts_path, &status) == 0 &&
                   S_ISREG(status.st_mode)) {
            snprintf(path, sizeof path, "%.*s", (int)upload_plain_length(entry->fts_path + 1),
                     entry->fts_path + 1);
            ok = visit(context, path, entry->fts_path);
        }
    }
    if (tree)
        fts_close(tree);
    return ok;
}

struct upload *gather_as_upload(const struct gathering *gathering, size_t skipped)
{
    struct upload_file *files = calloc(gathering->files.count + 1, sizeof *files);
    if (!files) {
        error_no_memory(gathering->err);
        return NULL;
    }
    for (size_t i = 0; i < gathering->files.count; i++) {
        files[i] = gathering->files.items[i]->file;
        files[i].path += skipped;
    }
    struct upload *upload = upload_of_files(files, gathering->files.count, gathering->err);
    free(files);
    return upload;
}

void gather_free(struct gathering *gathering)
{
    tdestroy(gathering->by_path, free_gathered);
    free((void *)gathering->files.items);
}
