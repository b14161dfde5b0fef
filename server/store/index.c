#include "server/store/index.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "server/store/layout.h"

/* Two changes within one tick of the file system's clock get the same time, so a time is trusted only once it
 * is older than a tick. Some file systems count whole seconds. */
#define TICK_SECONDS 0.05
#define COARSE_TICK_SECONDS 2.0

void store_index_init(struct store_index *index)
{
    *index = (struct store_index){.names.path = NAMES_DIR, .geometries.path = GEOMETRIES_DIR};
    pthread_mutex_init(&index->names.mutex, NULL);
    pthread_mutex_init(&index->geometries.mutex, NULL);
}

void store_index_free(struct store_index *index)
{
    json_decref(index->names.entries);
    json_decref(index->names_by_id);
    json_decref(index->geometries.entries);
    pthread_mutex_destroy(&index->names.mutex);
    pthread_mutex_destroy(&index->geometries.mutex);
}

/* Zero if it cannot be told. */
static struct timespec modification_time(const struct store *store, const struct indexed_folder *folder)
{
    struct stat status;
    return fstatat(store->dir, folder->path, &status, 0) == 0 ? status.st_mtim : (struct timespec){0};
}

static bool is_current(const struct store *store, const struct indexed_folder *folder)
{
    struct timespec now = modification_time(store, folder);
    return folder->is_trusted && now.tv_sec == folder->modified.tv_sec &&
           now.tv_nsec == folder->modified.tv_nsec;
}

static bool is_older_than_a_tick(struct timespec time)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double age = (double)(now.tv_sec - time.tv_sec) + 1e-9 * (double)(now.tv_nsec - time.tv_nsec);
    return time.tv_sec && age > (time.tv_nsec ? TICK_SECONDS : COARSE_TICK_SECONDS);
}

/* The holder of the lock need not wait for a tick: it gives the folder a time to the nanosecond, which no
 * later change will repeat. That works if the folder is its user's, and the file system keeps nanoseconds. */
static void stamp(const struct store *store, struct indexed_folder *folder)
{
    clock_gettime(CLOCK_REALTIME, &folder->modified);
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, folder->modified};
    folder->is_trusted = utimensat(store->dir, folder->path, times, 0) == 0;
}

/* An empty `id` only removes the name. False when out of memory. */
static bool set_name(struct store_index *index, const char *name, const char *id)
{
    const char *old_id = json_string_value(json_object_get(index->names.entries, name));
    if (old_id) {
        json_t *others = json_object_get(index->names_by_id, old_id);
        json_object_del(others, name);
        if (!json_object_size(others))
            json_object_del(index->names_by_id, old_id);
        json_object_del(index->names.entries, name);
    }
    return !*id || ((json_object_get(index->names_by_id, id) ||
                     json_object_set_new(index->names_by_id, id, json_object()) == 0) &&
                    json_object_set_new(json_object_get(index->names_by_id, id), name, json_true()) == 0 &&
                    json_object_set_new(index->names.entries, name, json_string(id)) == 0);
}

static bool read_name(struct store *store, const char *name)
{
    char id[STORE_ID_SIZE];
    return (store_read_name(store, name, id) || errno == ENOENT) && set_name(&store->index, name, id);
}

static bool read_geometry(struct store *store, const char *id)
{
    struct store_index *index = &store->index;
    json_t *entries = index->geometries.entries;
    index->bytes -= (size_t)json_integer_value(json_object_get(json_object_get(entries, id), "bytes"));
    json_object_del(entries, id);
    size_t bytes = store_folder_bytes(store, store_path(GEOMETRIES_DIR, id, NULL).text);
    index->bytes += bytes;
    return (!bytes && store_lacks(store, id)) ||
           json_object_set_new(entries, id, json_pack("{s:I}", "bytes", (json_int_t)bytes)) == 0;
}

static bool read_names(struct store *store, struct error *err)
{
    store_names names = {0};
    json_decref(store->index.names_by_id);
    store->index.names_by_id = json_object();
    bool ok = store_list_names(store, &names, err);
    for (size_t i = 0; ok && i < names.count; i++)
        ok = set_name(&store->index, names.items[i].name, names.items[i].id) || error_no_memory(err);
    free(names.items);
    return ok;
}

static bool read_geometries(struct store *store, struct error *err)
{
    store_ids ids = {0};
    store->index.bytes = 0;
    bool ok = store_list_ids(store, &ids, err);
    for (size_t i = 0; ok && i < ids.count; i++)
        ok = read_geometry(store, ids.items[i].text) || error_no_memory(err);
    free(ids.items);
    return ok;
}

/* With the folder's mutex held. */
static bool refresh(struct store *store, struct indexed_folder *folder, bool holds_lock, struct error *err)
{
    if (is_current(store, folder))
        return true;
    folder->modified = modification_time(store, folder);
    folder->is_trusted = is_older_than_a_tick(folder->modified);
    if (!folder->is_trusted && holds_lock)
        stamp(store, folder);
    json_decref(folder->entries);
    folder->entries = json_object();
    bool ok = (folder == &store->index.names ? read_names : read_geometries)(store, err);
    folder->is_trusted = folder->is_trusted && ok && folder->entries;
    return ok;
}

void store_index_begin(struct store *store, struct indexed_folder *folder)
{
    int cause = errno;
    pthread_mutex_lock(&folder->mutex);
    folder->is_trusted = is_current(store, folder);
    errno = cause;
}

void store_index_end(struct store *store, struct indexed_folder *folder, const char *entry)
{
    int cause = errno;
    if (folder->is_trusted && (folder == &store->index.names ? read_name : read_geometry)(store, entry))
        stamp(store, folder);
    else
        folder->is_trusted = false;
    pthread_mutex_unlock(&folder->mutex);
    errno = cause;
}

bool store_index_bytes(struct store *store, bool recount, size_t *bytes, struct error *err)
{
    struct indexed_folder *folder = &store->index.geometries;
    pthread_mutex_lock(&folder->mutex);
    folder->is_trusted = folder->is_trusted && !recount;
    bool ok = refresh(store, folder, true, err);
    *bytes = store->index.bytes;
    pthread_mutex_unlock(&folder->mutex);
    return ok;
}

static bool append_names(const struct store_index *index, const char *id, store_names *names,
                         struct error *err)
{
    json_t *own = json_object_get(index->names_by_id, id);
    size_t first = names->count;
    if (!ARRAY_RESERVE(*names, json_object_size(own)))
        return error_no_memory(err);
    for (void *at = json_object_iter(own); at; at = json_object_iter_next(own, at)) {
        struct store_name *name = &names->items[names->count++];
        snprintf(name->name, sizeof name->name, "%s", json_object_iter_key(at));
        snprintf(name->id, sizeof name->id, "%s", id);
    }
    store_sort_names(names, first);
    return true;
}

static bool find_names(struct store *store, const char *id, bool holds_lock, store_names *names,
                       struct error *err)
{
    struct store_index *index = &store->index;
    pthread_mutex_lock(&index->names.mutex);
    bool ok = refresh(store, &index->names, holds_lock, err) && append_names(index, id, names, err);
    pthread_mutex_unlock(&index->names.mutex);
    return ok;
}

bool store_names_of(struct store *store, const char *id, store_names *names, struct error *err)
{
    return find_names(store, id, false, names, err);
}

bool store_index_names_of(struct store *store, const char *id, store_names *names, struct error *err)
{
    return find_names(store, id, true, names, err);
}

/* A geometry's place in the list. As text, CREATED_ID, it is the cursor of a page. */
struct list_place {
    char created[STORE_TIME_SIZE];
    struct store_id id;
};

typedef ARRAY(struct list_place) list_places;

static int compare_newest_first(const void *a, const void *b)
{
    const struct list_place *first = a, *second = b;
    int order = strcmp(second->created, first->created);
    return order ? order : strcmp(first->id.text, second->id.text);
}

static bool read_cursor(const char *text, struct list_place *place, struct error *err)
{
    size_t length = strspn(text, "0123456789TZ:.-");
    if (length >= STORE_TIME_SIZE || text[length] != '_' || !store_is_id(text + length + 1))
        return error_set(err, ERROR_PARAMETER,
                         "after must be the \"next\" of the page before, not \"%.100s\"", text);
    snprintf(place->created, sizeof place->created, "%.*s", (int)length, text);
    memcpy(place->id.text, text + length + 1, STORE_ID_SIZE);
    return true;
}

/* Those that come after `start`, or all if that is NULL. */
static bool collect_places(struct store *store, const struct list_place *start, list_places *places,
                           size_t *total, struct error *err)
{
    struct indexed_folder *folder = &store->index.geometries;
    pthread_mutex_lock(&folder->mutex);
    bool ok = refresh(store, folder, false, err);
    *total = json_object_size(folder->entries);
    for (void *at = json_object_iter(folder->entries); ok && at;
         at = json_object_iter_next(folder->entries, at)) {
        struct list_place place = {0};
        json_t *entry = json_object_iter_value(at);
        const char *created = json_string_value(json_object_get(entry, "created"));
        memcpy(place.id.text, json_object_iter_key(at), STORE_ID_SIZE);
        if (created)
            memcpy(place.created, created, strlen(created) + 1);
        else
            store_read_created(store, place.id.text, place.created);
        if (!created && *place.created)
            json_object_set_new(entry, "created", json_string(place.created));
        if (!start || compare_newest_first(start, &place) < 0)
            ok = ARRAY_PUSH(*places, place) || error_no_memory(err);
    }
    pthread_mutex_unlock(&folder->mutex);
    return ok;
}

bool store_list_page(struct store *store, const char *after, size_t limit, struct store_page *page,
                     struct error *err)
{
    struct store_index *index = &store->index;
    struct list_place start;
    list_places places = {0};
    bool ok = (!after || read_cursor(after, &start, err)) &&
              collect_places(store, after ? &start : NULL, &places, &page->total, err);
    if (places.count)
        qsort(places.items, places.count, sizeof *places.items, compare_newest_first);
    if (places.count > limit) {
        const struct list_place *last = &places.items[limit - 1];
        snprintf(page->next, sizeof page->next, "%s_%s", last->created, last->id.text);
        places.count = limit;
    }
    pthread_mutex_lock(&index->names.mutex);
    ok = ok && refresh(store, &index->names, false, err);
    for (size_t i = 0; ok && i < places.count; i++)
        ok = (ARRAY_PUSH(page->ids, places.items[i].id) || error_no_memory(err)) &&
             append_names(index, places.items[i].id.text, &page->names, err);
    pthread_mutex_unlock(&index->names.mutex);
    free(places.items);
    return ok;
}

void store_page_free(struct store_page *page)
{
    free(page->ids.items);
    free(page->names.items);
}
