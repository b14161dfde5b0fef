/* An LRU cache of the geometries in memory, by id: as scenes on the host, and as copies on the device. Each
 * place has a budget, and the least recently used geometry that is not in use leaves it. Safe from any
 * thread. */
#pragma once

#include "api/geometry.h"
#include "server/limits/deadline.h"

struct scene_cache;
struct scene_cache_entry;

/* In bytes. The geometries in use, and the last one used, stay on the host even beyond its budget. */
struct scene_cache *scene_cache_open(struct engine *engine, size_t host_budget, size_t device_budget);
/* When nothing is acquired. Accepts NULL. */
void scene_cache_close(struct scene_cache *cache);

struct built_scene {
    struct scene *scene;
    struct scene_index *index;
};

struct scene_source {
    bool (*build)(void *context, struct built_scene *built, struct error *err);
    void *context;
};

/* If the geometry is not in memory, one caller builds it and the others wait for that one. The entry is valid
 * until scene_cache_release(), even if it is forgotten meanwhile. */
struct scene_cache_entry *scene_cache_acquire(struct scene_cache *cache, const char *id,
                                              struct scene_source source, struct deadline *deadline,
                                              struct error *err);
/* Accepts NULL. */
void scene_cache_release(struct scene_cache *cache, struct scene_cache_entry *entry);
/* Without `resident`, which only a pin gives. */
struct geometry scene_cache_geometry(const struct scene_cache_entry *entry);

/* ERROR_TOO_LARGE if these geometries could never be on the device together. */
bool scene_cache_check_fit(const struct scene_cache *cache, struct scene_cache_entry *const *entries,
                           size_t count, struct error *err);
/* Puts acquired geometries on the device, all or none, and keeps them there until scene_cache_unpin(). If
 * those in use leave no room, it waits a little for them, and then fails with ERROR_BUSY. */
bool scene_cache_pin(struct scene_cache *cache, struct scene_cache_entry *const *entries, size_t count,
                     struct deadline *deadline, struct error *err);
void scene_cache_unpin(struct scene_cache *cache, struct scene_cache_entry *const *entries, size_t count);
/* Of a pinned entry. */
const struct resident *scene_cache_resident(const struct scene_cache_entry *entry);

/* Frees a geometry, as soon as it is not in use. */
void scene_cache_forget(struct scene_cache *cache, const char *id);
/* Forgets each geometry for which `is_gone` says so. That may be slow: it is called without the lock. */
void scene_cache_sweep(struct scene_cache *cache, bool (*is_gone)(void *context, const char *id),
                       void *context);

struct scene_cache_level {
    size_t geometries, bytes, budget;
    unsigned long loads, evictions; /* ever */
};

struct scene_cache_usage {
    struct scene_cache_level host, device;
};

struct scene_cache_usage scene_cache_usage(struct scene_cache *cache);
bool scene_cache_is_resident(struct scene_cache *cache, const char *id);
