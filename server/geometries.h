/* What can be done with geometries, on disk and in memory together. Safe from any thread. */
#pragma once

#include "server/service.h"

struct submission {
    const void *bytes;
    size_t size;
    const char *name, *entry; /* each may be NULL */
};

/* Parses, stores and loads an upload, and returns its description. `created` says whether it was unknown. */
json_t *geometries_add(struct service *service, const struct submission *submission,
                       struct deadline *deadline, bool *created, struct error *err);
bool geometries_remove(struct service *service, const char *reference, char id[STORE_ID_SIZE],
                       struct error *err);

/* A stored geometry, read from the disk if need be. Pass it to scene_cache_release(). */
struct scene_cache_entry *geometries_acquire(struct service *service, const char *id,
                                             struct deadline *deadline, struct error *err);
json_t *geometries_describe(struct service *service, const char *id, struct deadline *deadline,
                            struct error *err);
/* {"geometries": [descriptions, newest first], "damaged": [{"id", "names", "detail"}]} */
json_t *geometries_list(struct service *service, struct deadline *deadline, struct error *err);

/* At start: logs what is damaged, and loads what the settings ask for. */
bool geometries_prepare(struct service *service, struct deadline *deadline, struct error *err);
