#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/base/nearest.h"
#include "server/upload/files.h"

static size_t without_last_part(const char *path, size_t length)
{
    const char *slash = memrchr(path, '/', length);
    return slash ? (size_t)(slash - path) : 0;
}

bool path_join(const char *beside, const char *path, char joined[UPLOAD_MAX_PATH])
{
    size_t length = 0;
    if (beside && path[0] != '/') {
        length = without_last_part(beside, strlen(beside));
        memcpy(joined, beside, length);
    }
    while (*path) {
        size_t part = strcspn(path, "/\\");
        if (part == 2 && path[0] == '.' && path[1] == '.') {
            if (length == 0)
                return false;
            length = without_last_part(joined, length);
        } else if (part > 1 || (part == 1 && path[0] != '.')) {
            if (length + 1 + part >= UPLOAD_MAX_PATH)
                return false;
            if (length > 0)
                joined[length++] = '/';
            memcpy(joined + length, path, part);
            length += part;
        }
        path += part + (path[part] != '\0');
    }
    joined[length] = '\0';
    return length > 0;
}

/* Lowers the case and makes each run of accented letters a "?", be they stored as one character each or, as
 * on macOS, as a letter and a combining mark. The key is no longer than the path. */
static void loose_key(const char *path, char *key)
{
    size_t length = 0;
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        bool before_mark = at[1] == 0xcc || at[1] == 0xcd;
        if (*at < 0x80 && !before_mark)
            key[length++] = (char)tolower(*at);
        else if (length == 0 || key[length - 1] != '?')
            key[length++] = '?';
    }
    key[length] = '\0';
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct loose_path *)a)->key, ((const struct loose_path *)b)->key);
}

bool path_index(struct upload *upload)
{
    upload->loose = arena_take(&upload->arena, upload->files.count, sizeof *upload->loose);
    if (!upload->loose)
        return false;
    for (size_t i = 0; i < upload->files.count; i++) {
        const struct upload_file *file = &upload->files.items[i];
        char *key = arena_string(&upload->arena, file->path);
        if (!key)
            return false;
        loose_key(file->path, key);
        upload->loose[i] = (struct loose_path){key, file};
    }
    qsort(upload->loose, upload->files.count, sizeof *upload->loose, by_key);
    return true;
}

static int path_against_file(const void *path, const void *file)
{
    return strcmp(path, ((const struct upload_file *)file)->path);
}

const struct upload_file *path_find_exact(const struct upload *upload, const char *path)
{
    return bsearch(path, upload->files.items, upload->files.count, sizeof *upload->files.items,
                   path_against_file);
}

static const struct upload_file *find_loose(const struct upload *upload, const char *path)
{
    char key[UPLOAD_MAX_PATH];
    loose_key(path, key);
    const struct loose_path wanted = {.key = key}, *first = upload->loose;
    const struct loose_path *found = bsearch(&wanted, first, upload->files.count, sizeof *first, by_key);
    if (!found || (found > first && by_key(found - 1, found) == 0) ||
        (found + 1 < first + upload->files.count && by_key(found, found + 1) == 0))
        return NULL;
    return found->file;
}

const struct upload_file *path_find(const struct upload *upload, const char *first, const char *second,
                                    const char *path)
{
    const char *places[] = {first ? first : second, second ? second : first, NULL};
    for (int loose = 0; loose <= 1; loose++) {
        for (size_t i = 0; i < COUNT(places); i++) {
            char joined[UPLOAD_MAX_PATH];
            if (!path_join(places[i], path, joined))
                continue;
            const struct upload_file *file =
                loose ? find_loose(upload, joined) : path_find_exact(upload, joined);
            if (file)
                return file;
        }
    }
    return NULL;
}

const char *path_hint(const struct upload *upload, const char *path, char *text, size_t size)
{
    struct nearest same_name = nearest_start(path), any = nearest_start(path);
    same_name.however_far = true;
    for (size_t i = 0; i < upload->files.count; i++) {
        const char *candidate = upload->files.items[i].path;
        nearest_offer(strcmp(basename(candidate), basename(path)) == 0 ? &same_name : &any, candidate);
    }
    return nearest_hint(same_name.count > 0 ? &same_name : &any, text, size);
}
