/* Finding things in the data directory. Readers take no lock: every change is one rename. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/base/nearest.h"
#include "server/store/file.h"
#include "server/store/layout.h"

struct store_path store_path(const char *folder, const char *name, const char *file)
{
    struct store_path path;
    snprintf(path.text, sizeof path.text, "%s/%s%s%s", folder, name, file ? "/" : "", file ? file : "");
    return path;
}

bool store_failed(struct error *err, const char *action)
{
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        return error_set(err, ERROR_NO_SPACE, "cannot %s: the server's disk is full (%m)", action);
    bool passing = errno == ENOMEM || errno == EMFILE || errno == ENFILE;
    return error_set(err, passing ? ERROR_BUSY : ERROR_INTERNAL, "cannot %s: %m", action);
}

bool store_check_present(struct store *store, struct error *err)
{
    return file_exists(store->dir, GEOMETRIES_DIR) || (errno != ENOENT && errno != ESTALE) ||
           error_set(err, ERROR_BUSY, STORE_GONE);
}

bool store_is_id(const char *text)
{
    return strlen(text) == UPLOAD_ID_LENGTH && strspn(text, "0123456789abcdefABCDEF") == UPLOAD_ID_LENGTH;
}

bool store_is_name(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (length && text[length] && strchr("._-", text[length])))
        length++;
    return length && length < STORE_NAME_SIZE && !text[length] && !store_is_id(text);
}

bool store_check_name(const char *text, struct error *err)
{
    return store_is_name(text) ||
           error_set(
               err, ERROR_PARAMETER,
               "\"%.100s\" cannot be a name: use 1 to 64 of A-Z, a-z, 0-9, '.', '_' and '-', starting with a "
               "letter or digit, and not 32 hex digits",
               text);
}

bool store_read_name(struct store *store, const char *name, char id[STORE_ID_SIZE])
{
    size_t size;
    id[0] = '\0';
    char *text = file_read(store->dir, store_path(NAMES_DIR, name, NULL).text, STORE_ID_SIZE, &size);
    if (!text)
        return errno == EFBIG || errno == EISDIR || errno == EIO || errno == EACCES;
    text[strcspn(text, "\n")] = '\0';
    if (store_is_id(text))
        memcpy(id, text, STORE_ID_SIZE);
    free(text);
    return true;
}

bool store_lacks(struct store *store, const char *id)
{
    return !file_exists(store->dir, store_path(GEOMETRIES_DIR, id, NULL).text) && errno == ENOENT;
}

static bool collect_name(void *names, const char *name)
{
    struct store_name item = {0};
    if (!store_is_name(name))
        return true;
    memcpy(item.name, name, strlen(name));
    return ARRAY_PUSH(*(store_names *)names, item);
}

static bool not_found(struct store *store, const char *reference, struct error *err)
{
    store_names names = {0};
    struct nearest nearest = nearest_start(reference);
    if (!store_is_id(reference) && file_list_directory(store->dir, NAMES_DIR, collect_name, &names))
        for (size_t i = 0; i < names.count; i++)
            if (strcmp(names.items[i].name, reference) != 0)
                nearest_offer(&nearest, names.items[i].name);
    char hint[256];
    error_set(err, ERROR_NOT_FOUND, "there is no geometry \"%.100s\"%s", reference,
              nearest_hint(&nearest, hint, sizeof hint));
    free(names.items);
    return false;
}

static bool resolve_name(struct store *store, const char *name, char id[STORE_ID_SIZE], struct error *err)
{
    for (char before[STORE_ID_SIZE] = "";; memcpy(before, id, STORE_ID_SIZE)) {
        if (!store_read_name(store, name, id))
            return errno == ENOENT ? not_found(store, name, err) : store_failed(err, "read a name");
        if (!*id)
            return error_set(err, ERROR_GEOMETRY,
                             "the stored name \"%s\" is damaged: upload its geometry again under that name",
                             name);
        if (!store_lacks(store, id))
            return true;
        /* A delete takes the geometry before its names, and the name may have moved on meanwhile. */
        if (file_exists(store->dir, store_path(SCRATCH_DIR, id, NULL).text))
            return not_found(store, name, err);
        if (strcmp(before, id) == 0)
            return error_set(
                err, ERROR_GEOMETRY,
                "\"%s\" names geometry %s, which is missing from the data directory: upload it again", name,
                id);
    }
}

bool store_resolve(struct store *store, const char *reference, char id[STORE_ID_SIZE], struct error *err)
{
    if (store_is_name(reference))
        return resolve_name(store, reference, id, err);
    if (!store_is_id(reference))
        return not_found(store, reference, err);
    for (size_t i = 0; i < STORE_ID_SIZE; i++)
        id[i] = (char)tolower((unsigned char)reference[i]);
    return !store_lacks(store, id) || not_found(store, reference, err);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct store_name *)a)->name, ((const struct store_name *)b)->name);
}

void store_sort_names(store_names *names, size_t first)
{
    if (names->count > first)
        qsort(names->items + first, names->count - first, sizeof *names->items, compare_names);
}

bool store_list_names(struct store *store, store_names *names, struct error *err)
{
    if (!file_list_directory(store->dir, NAMES_DIR, collect_name, names))
        return store_failed(err, "list the names");
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++) {
        if (store_read_name(store, names->items[i].name, names->items[i].id))
            names->items[kept++] = names->items[i];
        else if (errno != ENOENT)
            return store_failed(err, "read a name");
    }
    names->count = kept;
    store_sort_names(names, 0);
    return true;
}

static bool collect_id(void *ids, const char *name)
{
    struct store_id id;
    if (!store_is_id(name))
        return true;
    memcpy(id.text, name, sizeof id.text);
    return ARRAY_PUSH(*(store_ids *)ids, id);
}

bool store_list_ids(struct store *store, store_ids *ids, struct error *err)
{
    return file_list_directory(store->dir, GEOMETRIES_DIR, collect_id, ids) ||
           store_failed(err, "list the geometries");
}
