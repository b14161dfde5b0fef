/* Changing the data directory. One writer at a time, among all daemons, prepares files in the scratch folder,
 * syncs them and renames them into place. A delete is the rename of a geometry's folder into the scratch
 * folder, where it stays until its names are gone, so that the next writer can finish after a crash. */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpu/base/clock.h"
#include "gpu/base/load_budget.h"
#include "server/store/file.h"
#include "server/store/layout.h"

#define NEW_GEOMETRY SCRATCH_DIR "/geometry"
#define NEW_NAME SCRATCH_DIR "/name"

enum { LOCK_TIMEOUT_SECONDS = 60, LARGE_UPLOAD_BYTES = 4 << 20 };

/* In the order of a repair: the record goes last, since it vouches for the others. */
static const char *const geometry_files[] = {UPLOAD_FILE, DESCRIPTION_FILE, RECORD_FILE};

static bool remove_name(struct store *store, const char *name)
{
    store_index_begin(store, &store->index.names);
    bool ok = file_remove(store->dir, store_path(NAMES_DIR, name, NULL).text);
    store_index_end(store, &store->index.names, name);
    return ok;
}

static bool remove_names_of(struct store *store, const char *id)
{
    struct error ignored;
    store_names names = {0};
    bool ok = store_index_names_of(store, id, &names, &ignored);
    for (size_t i = 0; ok && i < names.count; i++) {
        char named[STORE_ID_SIZE]; /* the index misses a file that was edited in place */
        if (store_read_name(store, names.items[i].name, named) && strcmp(named, id) == 0)
            ok = remove_name(store, names.items[i].name);
    }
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

/* Between two tries to lock. They poll, because a daemon that hangs with the lock must not hang the others.
 */
static bool may_try_again(double give_up, struct deadline *deadline, struct error *err)
{
    if (clock_seconds() > give_up)
        return error_set(err, ERROR_BUSY, "another process has held the data directory's lock for %d s",
                         LOCK_TIMEOUT_SECONDS);
    return deadline_check(deadline, err);
}

static bool take_mutex(pthread_mutex_t *mutex, double give_up, struct deadline *deadline, struct error *err)
{
    enum { BILLION = 1000000000, WAIT_NS = BILLION / 10 };
    struct timespec until;
    do {
        if (!may_try_again(give_up, deadline, err))
            return false;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + WAIT_NS) / BILLION;
        until.tv_nsec = (until.tv_nsec + WAIT_NS) % BILLION;
    } while (pthread_mutex_timedlock(mutex, &until) != 0);
    return true;
}

static bool take_lock(int lock, double give_up, struct deadline *deadline, struct error *err)
{
    while (flock(lock, LOCK_EX | LOCK_NB) != 0) {
        if (errno == ENOSYS || errno == ENOLCK || errno == EOPNOTSUPP)
            return error_set(err, ERROR_INTERNAL,
                             "this file system cannot lock files (flock: %m): give a --data-dir on a local "
                             "disk, such as one under /tmp");
        if (errno != EWOULDBLOCK)
            return store_failed(err, "lock the data directory");
        if (!may_try_again(give_up, deadline, err))
            return false;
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
static int begin_change(struct store *store, struct deadline *deadline, struct error *err)
{
    double give_up = clock_seconds() + LOCK_TIMEOUT_SECONDS;
    if (!take_mutex(&store->writing, give_up, deadline, err))
        return -1;
    int lock = openat(store->dir, LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    bool ok = lock >= 0 ? take_lock(lock, give_up, deadline, err)
                        : store_failed(err, "write to the data directory");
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
    store_index_init(&store->index);
    store->quota = quota;
    store->dir = file_create_directory(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (store->dir < 0)
        store_failed(err, "open the data directory");
    int lock = store->dir < 0 ? -1 : begin_change(store, &DEADLINE_NONE, err);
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
    store_index_free(&store->index);
    free(store);
}

size_t store_folder_bytes(struct store *store, const char *folder)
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
    size_t used;
    bool ok = store_index_bytes(store, false, &used, err) &&
              (used + wanted <= store->quota || store_index_bytes(store, true, &used, err));
    if (ok && used + wanted > store->quota)
        return error_set(
            err, ERROR_NO_SPACE,
            "this geometry needs %zu bytes, and %zu of the disk quota of %zu are in use: delete a "
            "geometry, or raise --disk-quota",
            wanted, used, store->quota);
    return ok;
}

static bool move_into_place(struct store *store, const char *folder, bool repair)
{
    if (!repair)
        return renameat(store->dir, NEW_GEOMETRY, store->dir, folder) == 0;
    for (size_t i = 0; i < COUNT(geometry_files); i++)
        if (renameat(store->dir, store_path(NEW_GEOMETRY, geometry_files[i], NULL).text, store->dir,
                     store_path(folder, geometry_files[i], NULL).text) != 0)
            return false;
    return file_sync_directory(store->dir, folder);
}

static bool publish_geometry(struct store *store, const char *id, bool repair)
{
    store_index_begin(store, &store->index.geometries);
    bool ok = move_into_place(store, store_path(GEOMETRIES_DIR, id, NULL).text, repair);
    store_index_end(store, &store->index.geometries, id);
    return ok;
}

static bool publish_name(struct store *store, const char *name)
{
    store_index_begin(store, &store->index.names);
    bool ok = renameat(store->dir, NEW_NAME, store->dir, store_path(NAMES_DIR, name, NULL).text) == 0;
    store_index_end(store, &store->index.names, name);
    return ok;
}

/* The slow parts of an addition, done before the lock is taken so that nobody waits for them. What fails here
 * is tried again under the lock. */
struct groundwork {
    bool is_sound; /* the content is stored, and has been checked */
    int staged;    /* the upload, from file_stage(); or -1 */
};

static bool check_deadline(void *deadline, size_t bytes, struct error *err)
{
    (void)bytes;
    return deadline_check(deadline, err);
}

static bool lay_groundwork(struct store *store, const struct store_addition *addition,
                           struct deadline *deadline, struct groundwork *groundwork, struct error *err)
{
    struct error ignored;
    struct load_budget budget = {.limit = SIZE_MAX, .proceed = check_deadline, .context = deadline};
    *groundwork = (struct groundwork){.staged = -1};
    load_budget_begin(&budget);
    if (!store_lacks(store, upload_id(addition->files)))
        store_verify_record(store, addition, &groundwork->is_sound, &ignored);
    if (!groundwork->is_sound && addition->size >= LARGE_UPLOAD_BYTES)
        groundwork->staged = file_stage(store->dir, addition->bytes, addition->size);
    return load_budget_end(&budget, err);
}

/* All that needs space is written before anything is renamed, so a full disk changes nothing. */
static bool add_locked(struct store *store, const struct store_addition *addition,
                       const struct groundwork *groundwork, bool *created, struct error *err)
{
    const char *id = upload_id(addition->files);
    char line[STORE_ID_SIZE + 1];
    *created = store_lacks(store, id);
    bool sound = !*created && groundwork->is_sound;
    if (!*created && !sound && !store_verify_record(store, addition, &sound, err))
        return false;
    if (!sound && !store_write_record(store, NEW_GEOMETRY, addition, groundwork->staged))
        return store_failed(err, "store the upload");
    if (*created && store->quota && !check_quota(store, store_folder_bytes(store, NEW_GEOMETRY), err))
        return false;
    bool renames = addition->name && !(store_read_name(store, addition->name, line) && strcmp(line, id) == 0);
    snprintf(line, sizeof line, "%s\n", id);
    if (renames && !file_write(store->dir, NEW_NAME, line, strlen(line)))
        return store_failed(err, "store the name");

    /* What is there already is synced too: whoever put it there may have died before doing so. */
    if ((!sound && !publish_geometry(store, id, !*created)) ||
        !file_sync_directory(store->dir, GEOMETRIES_DIR))
        return store_failed(err, "store the upload");
    if (renames && !publish_name(store, addition->name))
        return store_failed(err, "store the name");
    return !addition->name || file_sync_directory(store->dir, NAMES_DIR) ||
           store_failed(err, "store the name");
}

bool store_add(struct store *store, const struct store_addition *addition, struct deadline *deadline,
               struct store_receipt *receipt, struct error *err)
{
    const char *id = upload_id(addition->files);
    struct groundwork groundwork;
    int lock =
        lay_groundwork(store, addition, deadline, &groundwork, err) ? begin_change(store, deadline, err) : -1;
    bool ok = lock >= 0 && add_locked(store, addition, &groundwork, &receipt->created, err) &&
              store_read_record(store, id, &receipt->record, err) &&
              store_index_names_of(store, id, &receipt->names, err);
    if (lock >= 0) {
        clear_scratch(store);
        end_change(store, lock);
    }
    if (groundwork.staged >= 0)
        close(groundwork.staged);
    return ok;
}

void store_receipt_free(struct store_receipt *receipt)
{
    store_record_free(&receipt->record);
    free(receipt->names.items);
}

static bool withdraw_geometry(struct store *store, const char *id)
{
    store_index_begin(store, &store->index.geometries);
    bool ok = renameat(store->dir, store_path(GEOMETRIES_DIR, id, NULL).text, store->dir,
                       store_path(SCRATCH_DIR, id, NULL).text) == 0;
    store_index_end(store, &store->index.geometries, id);
    return ok;
}

static bool remove_locked(struct store *store, const char *reference, char id[STORE_ID_SIZE],
                          struct error *err)
{
    if (store_resolve(store, reference, id, err))
        return (withdraw_geometry(store, id) && file_sync_directory(store->dir, SCRATCH_DIR) &&
                file_sync_directory(store->dir, GEOMETRIES_DIR) && clear_scratch(store)) ||
               store_failed(err, "delete the geometry");
    if (err->kind != ERROR_GEOMETRY)
        return false;
    id[0] = '\0';
    return (remove_name(store, reference) && file_sync_directory(store->dir, NAMES_DIR)) ||
           store_failed(err, "delete the name");
}

bool store_remove(struct store *store, const char *reference, char id[STORE_ID_SIZE],
                  struct deadline *deadline, struct error *err)
{
    int lock = begin_change(store, deadline, err);
    if (lock < 0)
        return false;
    bool ok = remove_locked(store, reference, id, err);
    end_change(store, lock);
    return ok;
}
