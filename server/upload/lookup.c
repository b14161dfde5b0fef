/* Finds a file of an archive by the path that another file, or the user, gives for it. */
#include "server/upload/lookup.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "gpu/base/nearest.h"
#include "server/upload/files.h"

enum { MAX_CODE_POINTS = 2 * UPLOAD_MAX_PATH };

/* A zip from Windows, or an old tar, spells its paths in the maker's code page and does not say which. */
static const char *const code_pages[] = {"CP737",  "CP775",  "CP850", "CP852", "CP857", "CP866", "CP1250",
                                         "CP1251", "CP1252", "CP932", "CP936", "CP949", "CP950"};

/* Hashes the path's NFD in lower case. Full case folding would take a sharp s for "ss". */
static bool alias_key(const char *path, uint64_t *key)
{
    utf8proc_int32_t points[MAX_CODE_POINTS];
    utf8proc_ssize_t count = utf8proc_decompose((const utf8proc_uint8_t *)path, 0, points, MAX_CODE_POINTS,
                                                UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE);
    if (count < 0 || count > MAX_CODE_POINTS)
        return false;
    for (utf8proc_ssize_t i = 0; i < count; i++)
        points[i] = utf8proc_tolower(points[i]);
    *key = upload_hash(points, (size_t)count * sizeof *points);
    return true;
}

/* The key of a path's last part. No file's path has it too, since none starts with a slash. */
static bool name_key(const char *path, size_t length, uint64_t *key)
{
    size_t start = length;
    while (start > 0 && path[start - 1] != '/' && path[start - 1] != '\\')
        start--;
    char name[UPLOAD_MAX_PATH + 1];
    return length - start < UPLOAD_MAX_PATH &&
           snprintf(name, sizeof name, "/%.*s", (int)(length - start), path + start) > 0 &&
           alias_key(name, key);
}

static bool add_alias(struct upload *upload, const char *path, const struct upload_file *file)
{
    struct upload_alias by_path = {.file = file}, by_name = {.file = file};
    return (!alias_key(path, &by_path.key) || ARRAY_PUSH(upload->aliases, by_path)) &&
           (!name_key(path, strlen(path), &by_name.key) || ARRAY_PUSH(upload->aliases, by_name));
}

static bool add_legacy_aliases(struct upload *upload, const char *code_page)
{
    iconv_t converter = iconv_open("UTF-8", code_page);
    if ((intptr_t)converter == -1)
        return true;
    bool ok = true;
    for (size_t i = 0; ok && i < upload->files.count; i++) {
        const struct upload_file *file = &upload->files.items[i];
        char path[UPLOAD_MAX_PATH], joined[UPLOAD_MAX_PATH];
        if (file->legacy_path && upload_path_convert(converter, file->legacy_path, path) &&
            upload_path_join(NULL, path, joined))
            ok = add_alias(upload, joined, file);
    }
    iconv_close(converter);
    return ok;
}

static int by_key(const void *a, const void *b)
{
    uint64_t first = ((const struct upload_alias *)a)->key, second = ((const struct upload_alias *)b)->key;
    return (first > second) - (first < second);
}

/* Leaves one alias for each key, without a file if several files have that key. */
static void merge_aliases(struct upload *upload)
{
    struct upload_alias *aliases = upload->aliases.items;
    qsort(aliases, upload->aliases.count, sizeof *aliases, by_key);
    size_t kept = 0;
    for (size_t i = 0; i < upload->aliases.count; i++) {
        if (kept == 0 || aliases[kept - 1].key != aliases[i].key)
            aliases[kept++] = aliases[i];
        else if (aliases[kept - 1].file != aliases[i].file)
            aliases[kept - 1].file = NULL;
    }
    upload->aliases.count = kept;
}

bool upload_index(struct upload *upload)
{
    bool ok = ARRAY_RESERVE(upload->aliases, upload->files.count), any_legacy = false;
    for (size_t i = 0; ok && i < upload->files.count; i++) {
        const struct upload_file *file = &upload->files.items[i];
        any_legacy |= file->legacy_path != NULL;
        ok = add_alias(upload, file->path, file);
    }
    for (size_t i = 0; ok && any_legacy && i < COUNT(code_pages); i++)
        ok = add_legacy_aliases(upload, code_pages[i]);
    if (ok)
        merge_aliases(upload);
    return ok;
}

static int path_against_file(const void *path, const void *file)
{
    return strcmp(path, ((const struct upload_file *)file)->path);
}

static const struct upload_file *find_exact(const struct upload *upload, const char *path)
{
    return bsearch(path, upload->files.items, upload->files.count, sizeof *upload->files.items,
                   path_against_file);
}

static const struct upload_file *find_key(const struct upload *upload, uint64_t key)
{
    struct upload_alias wanted = {.key = key};
    const struct upload_alias *found =
        upload->aliases.count > 0
            ? bsearch(&wanted, upload->aliases.items, upload->aliases.count, sizeof wanted, by_key)
            : NULL;
    return found ? found->file : NULL;
}

static const struct upload_file *find_alias(const struct upload *upload, const char *path)
{
    uint64_t key;
    return alias_key(path, &key) ? find_key(upload, key) : NULL;
}

/* A URL's scheme, or a drive letter. */
static bool has_scheme(const char *path)
{
    const char *end = path;
    while (isalnum((unsigned char)*end))
        end++;
    return end > path && end[0] == ':' && (end[1] == '/' || end[1] == '\\');
}

bool upload_path_is_absolute(const char *path)
{
    return (path[0] && strchr("/\\$", path[0])) || (path[0] == '~' && strchr(path, '/')) || has_scheme(path);
}

const struct upload_file *upload_find_by_name(const struct upload *upload, const char *path)
{
    uint64_t key;
    return name_key(path, strstr(path, "://") ? strcspn(path, "?#") : strlen(path), &key)
               ? find_key(upload, key)
               : NULL;
}

const struct upload_file *upload_find(const struct upload *upload, const char *first, const char *second,
                                      const char *path)
{
    const char *places[] = {first ? first : second, second ? second : first, NULL};
    for (int loose = 0; loose <= 1; loose++) {
        for (size_t i = 0; i < COUNT(places); i++) {
            char joined[UPLOAD_MAX_PATH];
            if (!upload_path_join(places[i], path, joined))
                continue;
            const struct upload_file *file = loose ? find_alias(upload, joined) : find_exact(upload, joined);
            if (file)
                return file;
        }
    }
    return NULL;
}

const char *upload_hint(const struct upload *upload, const char *path, char *text, size_t size)
{
    struct nearest same_name = nearest_start(path), any = nearest_start(path);
    same_name.however_far = true;
    for (size_t i = 0; i < upload->files.count; i++) {
        const char *candidate = upload->files.items[i].path;
        nearest_offer(strcmp(basename(candidate), basename(path)) == 0 ? &same_name : &any, candidate);
    }
    return nearest_hint(same_name.count > 0 ? &same_name : &any, text, size);
}
