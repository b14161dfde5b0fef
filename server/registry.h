/* The geometries in memory, by id: as scenes on the host, and as copies on the device. Each place has a
 * budget, and the least recently used geometry that is not in use leaves it. Safe from any thread. */
#pragma once

#include "api/answer.h"
#include "server/limits/patience.h"

struct registry;
struct registry_entry;

/* In bytes. The geometries in use, and the last one used, stay on the host even beyond its budget. */
struct registry *registry_open(struct engine *engine, size_t host_budget, size_t device_budget);
/* When nothing is acquired. Accepts NULL. */
void registry_close(struct registry *registry);

struct scene_source {
    struct scene *(*build)(void *context, struct error *err);
    void *context;
};

/* If the geometry is not in memory, one caller builds it and the others wait for that one. The entry is valid
 * until registry_release(), even if it is forgotten meanwhile. */
struct registry_entry *registry_acquire(struct registry *registry, const char *id, struct scene_source source,
                                        struct patience *patience, struct error *err);
/* Accepts NULL. */
void registry_release(struct registry *registry, struct registry_entry *entry);
/* Without `resident`, which only a pin gives. */
struct geometry registry_geometry(const struct registry_entry *entry);

/* ERROR_TOO_LARGE if these geometries could never be on the device together. */
bool registry_check_fit(const struct registry *registry, struct registry_entry *const *entries, size_t count,
                        struct error *err);
/* Puts acquired geometries on the device, all or none, and keeps them there until registry_unpin(). If those
 * in use leave no room, it waits a little for them, and then fails with ERROR_BUSY. */
bool registry_pin(struct registry *registry, struct registry_entry *const *entries, size_t count,
                  struct patience *patience, struct error *err);
void registry_unpin(struct registry *registry, struct registry_entry *const *entries, size_t count);
/* Of a pinned entry. */
const struct resident *registry_resident(const struct registry_entry *entry);

/* Frees a geometry, as soon as it is not in use. */
void registry_forget(struct registry *registry, const char *id);
/* Forgets each geometry for which `is_gone` says so. That may be slow: it is called without the lock. */
void registry_sweep(struct registry *registry, bool (*is_gone)(void *context, const char *id), void *context);

struct registry_level {
    size_t geometries, bytes, budget;
    unsigned long loads, evictions; /* ever */
};

struct registry_usage {
    struct registry_level host, device;
};

struct registry_usage registry_usage(struct registry *registry);
bool registry_is_resident(struct registry *registry, const char *id);
