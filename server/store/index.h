/* What would otherwise take a walk through the whole data directory: each geometry's names, and the bytes of
 * all. It is kept in memory, and read again when a folder's modification time shows that someone else has
 * changed it. So daemons of any release, and people, may change the directory without knowing of it. */
#pragma once

#include <pthread.h>
#include <time.h>

#include "server/store/store.h"

struct indexed_folder {
    const char *path;
    pthread_mutex_t mutex;
    struct timespec modified; /* when it was read */
    bool is_trusted;          /* any later change gives another time */
    json_t *entries;          /* an object, used as a hash table */
};

struct store_index {
    struct indexed_folder names;      /* name: id */
    json_t *names_by_id;              /* id: {name: true}; under the mutex of `names` */
    struct indexed_folder geometries; /* id: {"bytes", and "created" once it has been read} */
    size_t bytes;                     /* under the mutex of `geometries` */
};

void store_index_init(struct store_index *index);
void store_index_free(struct store_index *index);

/* The rest is for the holder of the directory's lock. */

bool store_index_names_of(struct store *store, const char *id, store_names *names, struct error *err);
/* `recount` also finds files that were altered in place. */
bool store_index_bytes(struct store *store, bool recount, size_t *bytes, struct error *err);

/* A pair of these goes around each change to one entry of a folder, whether or not it succeeds. They keep
 * errno. */
void store_index_begin(struct store *store, struct indexed_folder *folder);
void store_index_end(struct store *store, struct indexed_folder *folder, const char *entry);
