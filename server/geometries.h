/* What can be done with geometries, on disk and in memory together. Safe from any thread. */
#pragma once

#include "server/service.h"

struct submission {
    const void *bytes;
    size_t size;
    const char *name; /* may be NULL */
    struct upload_options options;
};

/* Parses, stores and loads an upload, and returns its description. `created` says whether it was unknown. */
json_t *geometries_add(struct service *service, const struct submission *submission,
                       struct deadline *deadline, bool *created, struct error *err);
bool geometries_remove(struct service *service, const char *reference, char id[STORE_ID_SIZE],
                       struct deadline *deadline, struct error *err);

/* A stored geometry, read from the disk if need be. Pass it to scene_cache_release(). */
struct scene_cache_entry *geometries_acquire(struct service *service, const char *id,
                                             struct deadline *deadline, struct error *err);
/* Copies it to the device if there is room just now. Otherwise its first render tries again. */
void geometries_warm(struct service *service, struct scene_cache_entry *entry, struct deadline *deadline);
json_t *geometries_describe(struct service *service, const char *id, struct deadline *deadline,
                            struct error *err);

struct list_page {
    size_t limit;
    const char *after; /* the "next" of the page before, or NULL */
};

/* {"geometries": [descriptions, newest first], "damaged": [{"id", "names", "detail"}]}. A `page`, unless it
 * is NULL, adds "total" and "next". */
json_t *geometries_list(struct service *service, const struct list_page *page, struct deadline *deadline,
                        struct error *err);
