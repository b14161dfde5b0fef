/* Changing the data directory. One writer at a time, among all daemons, prepares files in the scratch folder,
 * syncs them and renames them into place. A delete is the rename of a geometry's folder into the scratch
 * folder, where it stays until its names are gone, so that the next writer can finish after a crash. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpu/base/clock.h"
#include "server/store/file.h"
#include "server/store/layout.h"

#define NEW_GEOMETRY SCRATCH_DIR "/geometry"
#define NEW_NAME SCRATCH_DIR "/name"

enum { LOCK_TIMEOUT_SECONDS = 60 };

/* In the order of a repair: the record goes last, since it vouches for the others. */
static const char *const geometry_files[] = {UPLOAD_FILE, DESCRIPTION_FILE, RECORD_FILE};

static bool remove_names_of(struct store *store, const char *id)
{
    struct error ignored;
    store_names names = {0};
    bool ok = store_list_names(store, &names, &ignored);
    for (size_t i = 0; ok && i < names.count; i++)
        if (strcmp(names.items[i].id, id) == 0)
            ok = file_remove(store->dir, store_path(NAMES_DIR, names.items[i].name, NULL).text);
    free(names.items);
    return ok && file_sync_directory(store->dir, NAMES_DIR);
}

/* Fails only if a delete cannot be finished. Anything else that stays is in nobody's way. */
static bool clear_scratch_entry(void *context, const char *name)
{
    struct store *store = context;
    bool deleted = store_is_id(name) && store_lacks(store, name);
    if (deleted && !remove_names_of(store, name))
        return false;
    file_remove(store->dir, store_path(SCRATCH_DIR, name, NULL).text);
    return true;
}

static bool clear_scratch(struct store *store)
{
    return file_list_directory(store->dir, SCRATCH_DIR, clear_scratch_entry, store);
}

static bool create_folders(struct store *store)
{
    static const char *const folders[] = {GEOMETRIES_DIR, NAMES_DIR, SCRATCH_DIR};
    for (size_t i = 0; i < COUNT(folders); i++)
        if (!file_exists(store->dir, folders[i]) &&
            (mkdirat(store->dir, folders[i], 0777) != 0 || !file_sync_directory(store->dir, ".")))
            return false;
    return true;
}

/* Polls, because a daemon that hangs with the lock must not hang the others. */
static bool take_lock(int lock, double deadline, struct error *err)
{
    while (flock(lock, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return store_failed(err, "lock the data directory");
        if (clock_seconds() > deadline)
            return error_set(err, ERROR_BUSY, "another process has held the data directory's lock for %d s",
                             LOCK_TIMEOUT_SECONDS);
        usleep(1000);
    }
    return true;
}

static void end_change(struct store *store, int lock)
{
    if (lock >= 0)
        close(lock);
    pthread_mutex_unlock(&store->writing);
}

/* Returns the lock, or -1. The kernel drops it if the daemon dies. */
static int begin_change(struct store *store, struct error *err)
{
    double deadline = clock_seconds() + LOCK_TIMEOUT_SECONDS;
    pthread_mutex_lock(&store->writing);
    int lock = openat(store->dir, LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    bool ok = lock >= 0 ? take_lock(lock, deadline, err) : store_failed(err, "write to the data directory");
    if (ok &&
        ((create_folders(store) && clear_scratch(store)) || store_failed(err, "prepare the data directory")))
        return lock;
    end_change(store, lock);
    return -1;
}

struct store *store_open(const char *path, size_t quota, struct error *err)
{
    struct store *store = calloc(1, sizeof *store);
    if (!store) {
        error_no_memory(err);
        return NULL;
    }
    pthread_mutex_init(&store->writing, NULL);
    store->quota = quota;
    store->dir = file_create_directory(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (store->dir < 0)
        store_failed(err, "open the data directory");
    int lock = store->dir < 0 ? -1 : begin_change(store, err);
    if (lock < 0) {
        struct error cause = *err;
        error_set(err, cause.kind, "%s: %s", path, cause.message);
        store_close(store);
        return NULL;
    }
    end_change(store, lock);
    return store;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    if (store->dir >= 0)
        close(store->dir);
    pthread_mutex_destroy(&store->writing);
    free(store);
}

static size_t folder_bytes(struct store *store, const char *folder)
{
    size_t bytes = 0;
    struct stat status;
    for (size_t i = 0; i < COUNT(geometry_files); i++)
        if (fstatat(store->dir, store_path(folder, geometry_files[i], NULL).text, &status, 0) == 0)
            bytes += (size_t)status.st_size;
    return bytes;
}

static bool check_quota(struct store *store, size_t wanted, struct error *err)
{
    store_ids ids = {0};
    size_t used = 0;
    bool ok = store_list_ids(store, &ids, err);
    for (size_t i = 0; ok && i < ids.count; i++)
        used += folder_bytes(store, store_path(GEOMETRIES_DIR, ids.items[i].text, NULL).text);
    free(ids.items);
    if (ok && used + wanted > store->quota)
        return error_set(
            err, ERROR_NO_SPACE,
            "this geometry needs %zu bytes, and %zu of the disk quota of %zu are in use: delete a "
            "geometry, or raise --disk-quota",
            wanted, used, store->quota);
    return ok;
}

static bool publish_geometry(struct store *store, const char *id, bool repair)
{
    struct store_path folder = store_path(GEOMETRIES_DIR, id, NULL);
    if (!repair)
        return renameat(store->dir, NEW_GEOMETRY, store->dir, folder.text) == 0;
    for (size_t i = 0; i < COUNT(geometry_files); i++)
        if (renameat(store->dir, store_path(NEW_GEOMETRY, geometry_files[i], NULL).text, store->dir,
                     store_path(folder.text, geometry_files[i], NULL).text) != 0)
            return false;
    return file_sync_directory(store->dir, folder.text);
}

/* All that needs space is written before anything is renamed, so a full disk changes nothing. */
static bool add_locked(struct store *store, const struct store_addition *addition, bool *created,
                       struct error *err)
{
    const char *id = upload_id(addition->files);
    char line[STORE_ID_SIZE + 1];
    bool sound = false;
    *created = store_lacks(store, id);
    if (!*created && !store_verify_record(store, addition, &sound, err))
        return false;
    if (!sound && !store_write_record(store, NEW_GEOMETRY, addition))
        return store_failed(err, "store the upload");
    if (*created && store->quota && !check_quota(store, folder_bytes(store, NEW_GEOMETRY), err))
        return false;
    bool renames = addition->name && !(store_read_name(store, addition->name, line) && strcmp(line, id) == 0);
    snprintf(line, sizeof line, "%s\n", id);
    if (renames && !file_write(store->dir, NEW_NAME, line, strlen(line)))
        return store_failed(err, "store the name");

    /* What is there already is synced too: whoever put it there may have died before doing so. */
    if ((!sound && !publish_geometry(store, id, !*created)) ||
        !file_sync_directory(store->dir, GEOMETRIES_DIR))
        return store_failed(err, "store the upload");
    if (renames &&
        renameat(store->dir, NEW_NAME, store->dir, store_path(NAMES_DIR, addition->name, NULL).text) != 0)
        return store_failed(err, "store the name");
    return !addition->name || file_sync_directory(store->dir, NAMES_DIR) ||
           store_failed(err, "store the name");
}

bool store_add(struct store *store, const struct store_addition *addition, struct store_receipt *receipt,
               struct error *err)
{
    int lock = begin_change(store, err);
    if (lock < 0)
        return false;
    bool ok = add_locked(store, addition, &receipt->created, err) &&
              store_read_record(store, upload_id(addition->files), &receipt->record, err) &&
              store_list_names(store, &receipt->names, err);
    clear_scratch(store);
    end_change(store, lock);
    return ok;
}

void store_receipt_free(struct store_receipt *receipt)
{
    store_record_free(&receipt->record);
    free(receipt->names.items);
}

static bool remove_locked(struct store *store, const char *reference, char id[STORE_ID_SIZE],
                          struct error *err)
{
    if (store_resolve(store, reference, id, err))
        return (renameat(store->dir, store_path(GEOMETRIES_DIR, id, NULL).text, store->dir,
                         store_path(SCRATCH_DIR, id, NULL).text) == 0 &&
                file_sync_directory(store->dir, SCRATCH_DIR) &&
                file_sync_directory(store->dir, GEOMETRIES_DIR) && clear_scratch(store)) ||
               store_failed(err, "delete the geometry");
    if (err->kind != ERROR_GEOMETRY)
        return false;
    id[0] = '\0';
    return (file_remove(store->dir, store_path(NAMES_DIR, reference, NULL).text) &&
            file_sync_directory(store->dir, NAMES_DIR)) ||
           store_failed(err, "delete the name");
}

bool store_remove(struct store *store, const char *reference, char id[STORE_ID_SIZE], struct error *err)
{
    int lock = begin_change(store, err);
    if (lock < 0)
        return false;
    bool ok = remove_locked(store, reference, id, err);
    end_change(store, lock);
    return ok;
}
