/* What the files of this folder share: where things are in the data directory. */
#pragma once

#include <pthread.h>

#include "server/store/index.h"
#include "server/store/store.h"

#define GEOMETRIES_DIR "geometries"
#define NAMES_DIR "names"
/* Written only under the lock, so whatever the next holder finds here was left by a crash. */
#define SCRATCH_DIR "tmp"
#define LOCK_FILE "lock"

#define UPLOAD_FILE "upload"
#define RECORD_FILE "record.json"
#define DESCRIPTION_FILE "description.json"

struct store {
    int dir;
    size_t quota;
    pthread_mutex_t writing; /* so that one thread of this daemon at a time asks for the directory's lock */
    struct store_index index;
};

struct store_path {
    char text[384];
};

/* "folder/name", or with a `file`, "folder/name/file". */
struct store_path store_path(const char *folder, const char *name, const char *file);
/* Sets `err` from errno, for a failure to do `action`. Returns false. */
bool store_failed(struct error *err, const char *action);
bool store_is_name(const char *text);
/* Fills `id` from a name's file, or empties it if that is damaged. False, with errno, if it cannot be read.
 */
bool store_read_name(struct store *store, const char *name, char id[STORE_ID_SIZE]);

bool store_list_ids(struct store *store, store_ids *ids, struct error *err);
/* Sorts the names from `first` on. */
void store_sort_names(store_names *names, size_t first);

/* Of the files in a geometry's folder. */
size_t store_folder_bytes(struct store *store, const char *folder);
/* When a geometry was stored; empty if its record does not say. */
void store_read_created(struct store *store, const char *id, char created[STORE_TIME_SIZE]);
/* Writes and syncs a geometry's files in a new `folder`. `staged` is the upload from file_stage(), or -1.
 * Sets errno. */
bool store_write_record(struct store *store, const char *folder, const struct store_addition *addition,
                        int staged);
/* Sets `sound` to whether the stored copy of this content can be used as it is. */
bool store_verify_record(struct store *store, const struct store_addition *addition, bool *sound,
                         struct error *err);
