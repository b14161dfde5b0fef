/* What can be done with geometries, on disk and in memory together. Safe from any thread. */
#pragma once

#include "server/service.h"

struct submission {
    const void *bytes;
    size_t size;
    const char *name, *entry; /* each may be NULL */
};

/* Parses, stores and loads an upload, and returns its description. `created` says whether it was unknown. */
json_t *library_add(struct service *service, const struct submission *submission, struct patience *patience,
                    bool *created, struct error *err);
bool library_remove(struct service *service, const char *reference, char id[STORE_ID_SIZE],
                    struct error *err);

/* A stored geometry, read from the disk if need be. Pass it to registry_release(). */
struct registry_entry *library_acquire(struct service *service, const char *id, struct patience *patience,
                                       struct error *err);
json_t *library_describe(struct service *service, const char *id, struct patience *patience,
                         struct error *err);
/* {"geometries": [descriptions, newest first], "damaged": [{"id", "names", "detail"}]} */
json_t *library_list(struct service *service, struct patience *patience, struct error *err);

/* At start: logs what is damaged, and loads what the settings ask for. */
bool library_prepare(struct service *service, struct error *err);
