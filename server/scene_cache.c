#include "server/scene_cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "gpu/base/clock.h"
#include "gpu/base/hash.h"
#include "server/limits/heap.h"
#include "server/store/store.h"

/* How long one request may hold up the others while it waits for room on the device. */
#define CROWDED_SECONDS 2.0

enum { BUCKETS = 4096 };

LIST_HEAD(bucket, scene_cache_entry);

struct scene_cache_entry {
    TAILQ_ENTRY(scene_cache_entry) link;
    LIST_ENTRY(scene_cache_entry) bucket_link;
    char id[STORE_ID_SIZE];
    struct scene *scene; /* NULL while it is being built */
    struct scene_index *index;
    struct resident *resident;
    unsigned users, pins; /* whoever pins is a user */
    bool forgotten;       /* nobody finds it any more, and its last user frees it */
};

/* Building, copying and freeing are slow, so the mutex is dropped for them: a function marked "unlocks"
 * returns with the mutex held, but the list may have changed. */
struct scene_cache {
    struct engine *engine;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    TAILQ_HEAD(entry_list, scene_cache_entry) entries; /* the most recently used is last */
    struct bucket buckets[BUCKETS];                    /* the same, by the hash of the id */
    struct scene_cache_usage usage;
    bool placing; /* one thread at a time copies to the device, so that two never each hold half the room */
    bool crowded; /* that thread waits for room, and new pins wait for it, so that it does not starve */
};

struct scene_cache *scene_cache_open(struct engine *engine, size_t host_budget, size_t device_budget)
{
    struct scene_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    cache->engine = engine;
    cache->usage.host.budget = host_budget;
    cache->usage.device.budget = device_budget;
    pthread_mutex_init(&cache->mutex, NULL);
    monotonic_cond_init(&cache->changed);
    TAILQ_INIT(&cache->entries);
    return cache;
}

static void count_in(struct scene_cache_level *level, size_t bytes)
{
    level->geometries++;
    level->bytes += bytes;
    level->loads++;
}

static void count_out(struct scene_cache_level *level, size_t bytes)
{
    level->geometries--;
    level->bytes -= bytes;
}

/* Of an entry that has no users. Unlocks. */
static void destroy(struct scene_cache *cache, struct scene_cache_entry *entry)
{
    TAILQ_REMOVE(&cache->entries, entry, link);
    LIST_REMOVE(entry, bucket_link);
    if (entry->resident)
        count_out(&cache->usage.device, scene_device_bytes(entry->scene));
    if (entry->scene)
        count_out(&cache->usage.host, scene_host_bytes(entry->scene));
    pthread_mutex_unlock(&cache->mutex);
    engine_unload(cache->engine, entry->resident);
    if (entry->scene) {
        size_t bytes = scene_host_bytes(entry->scene);
        scene_index_free(entry->index);
        scene_free(entry->scene);
        heap_trim_after(bytes);
    }
    free(entry);
    pthread_mutex_lock(&cache->mutex);
    pthread_cond_broadcast(&cache->changed);
}

void scene_cache_close(struct scene_cache *cache)
{
    if (!cache)
        return;
    pthread_mutex_lock(&cache->mutex);
    while (!TAILQ_EMPTY(&cache->entries))
        destroy(cache, TAILQ_FIRST(&cache->entries));
    pthread_mutex_unlock(&cache->mutex);
    pthread_cond_destroy(&cache->changed);
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}

static struct bucket *bucket_of(struct scene_cache *cache, const char *id)
{
    return &cache->buckets[hash_bytes(id, strlen(id)) % BUCKETS];
}

static struct scene_cache_entry *find(struct scene_cache *cache, const char *id)
{
    struct scene_cache_entry *entry;
    LIST_FOREACH(entry, bucket_of(cache, id), bucket_link)
    if (!entry->forgotten && strcmp(entry->id, id) == 0)
        return entry;
    return NULL;
}

/* Unlocks. */
static void fit_host_budget(struct scene_cache *cache)
{
    while (cache->usage.host.bytes > cache->usage.host.budget) {
        struct scene_cache_entry *entry = TAILQ_FIRST(&cache->entries);
        while (entry && entry->users)
            entry = TAILQ_NEXT(entry, link);
        if (!entry || !TAILQ_NEXT(entry, link))
            return;
        cache->usage.host.evictions++;
        cache->usage.device.evictions += entry->resident != NULL;
        destroy(cache, entry);
    }
}

/* Unlocks. */
static void drop_user(struct scene_cache *cache, struct scene_cache_entry *entry)
{
    if (--entry->users == 0 && entry->forgotten)
        destroy(cache, entry);
}

/* Unlocks. */
static struct scene_cache_entry *build(struct scene_cache *cache, const char *id, struct scene_source source,
                                       struct error *err)
{
    struct scene_cache_entry *entry = calloc(1, sizeof *entry);
    if (!entry) {
        error_no_memory(err);
        return NULL;
    }
    snprintf(entry->id, sizeof entry->id, "%s", id);
    entry->users = 1;
    TAILQ_INSERT_TAIL(&cache->entries, entry, link);
    LIST_INSERT_HEAD(bucket_of(cache, id), entry, bucket_link);

    pthread_mutex_unlock(&cache->mutex);
    struct built_scene built = {0};
    bool ok = source.build(source.context, &built, err);
    pthread_mutex_lock(&cache->mutex);

    if (!ok) {
        destroy(cache, entry);
        return NULL;
    }
    entry->scene = built.scene;
    entry->index = built.index;
    count_in(&cache->usage.host, scene_host_bytes(built.scene));
    pthread_cond_broadcast(&cache->changed);
    fit_host_budget(cache);
    return entry;
}

struct scene_cache_entry *scene_cache_acquire(struct scene_cache *cache, const char *id,
                                              struct scene_source source, struct deadline *deadline,
                                              struct error *err)
{
    struct scene_cache_entry *entry;
    pthread_mutex_lock(&cache->mutex);
    while ((entry = find(cache, id)) && !entry->scene && deadline_check(deadline, err))
        deadline_wait(&cache->changed, &cache->mutex);
    if (!entry) {
        entry = build(cache, id, source, err);
    } else if (entry->scene) {
        entry->users++;
        TAILQ_REMOVE(&cache->entries, entry, link);
        TAILQ_INSERT_TAIL(&cache->entries, entry, link);
    } else {
        entry = NULL;
    }
    pthread_mutex_unlock(&cache->mutex);
    return entry;
}

void scene_cache_release(struct scene_cache *cache, struct scene_cache_entry *entry)
{
    if (!entry)
        return;
    pthread_mutex_lock(&cache->mutex);
    drop_user(cache, entry);
    fit_host_budget(cache);
    pthread_mutex_unlock(&cache->mutex);
}

struct geometry scene_cache_geometry(const struct scene_cache_entry *entry)
{
    return (struct geometry){.scene = entry->scene, .index = entry->index};
}

const struct resident *scene_cache_resident(const struct scene_cache_entry *entry)
{
    return entry->resident;
}

bool scene_cache_check_fit(const struct scene_cache *cache, struct scene_cache_entry *const *entries,
                           size_t count, struct error *err)
{
    size_t bytes = 0, budget = cache->usage.device.budget;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || entries[i] != entries[0])
            bytes += scene_device_bytes(entries[i]->scene);
    return bytes <= budget ||
           error_set(err, ERROR_TOO_LARGE,
                     "%s %zu bytes of device memory, and the budget is %zu (--device-memory)",
                     count > 1 ? "these geometries together need" : "this geometry needs", bytes, budget);
}

/* False if all that is on the device is pinned. Unlocks. */
static bool evict_from_device(struct scene_cache *cache)
{
    struct scene_cache_entry *entry = TAILQ_FIRST(&cache->entries);
    while (entry && (!entry->resident || entry->pins))
        entry = TAILQ_NEXT(entry, link);
    if (!entry)
        return false;
    struct resident *resident = entry->resident;
    entry->resident = NULL;
    entry->users++; /* the scene must outlive its copy */
    count_out(&cache->usage.device, scene_device_bytes(entry->scene));
    cache->usage.device.evictions++;
    pthread_mutex_unlock(&cache->mutex);
    engine_unload(cache->engine, resident);
    pthread_mutex_lock(&cache->mutex);
    drop_user(cache, entry);
    return true;
}

/* ERROR_NO_MEMORY if the budget or the device has no room. Unlocks. */
static bool copy_to_device(struct scene_cache *cache, struct scene_cache_entry *entry, struct error *err)
{
    struct scene_cache_level *device = &cache->usage.device;
    size_t bytes = scene_device_bytes(entry->scene);
    if (bytes > device->budget - device->bytes)
        return error_no_memory(err);
    pthread_mutex_unlock(&cache->mutex);
    struct resident *resident = engine_load(cache->engine, entry->scene, err);
    pthread_mutex_lock(&cache->mutex);
    entry->resident = resident;
    if (resident)
        count_in(device, bytes);
    return resident != NULL;
}

/* `own` geometries on the device are the caller's, and will not leave however long it waits. Unlocks. */
static bool place(struct scene_cache *cache, struct scene_cache_entry *entry, size_t own,
                  struct deadline *deadline, struct error *err)
{
    double give_up = clock_seconds() + CROWDED_SECONDS;
    while (!copy_to_device(cache, entry, err)) {
        if (err->kind != ERROR_NO_MEMORY)
            return false;
        if (evict_from_device(cache))
            continue;
        if (cache->usage.device.geometries <= own)
            return error_set(err, ERROR_NO_MEMORY, "the device is out of memory for this geometry");
        if (clock_seconds() > give_up)
            return error_set(err, ERROR_BUSY,
                             "the device's memory is full of geometries in use: try again shortly");
        if (!deadline_check(deadline, err))
            return false;
        cache->crowded = true;
        deadline_wait(&cache->changed, &cache->mutex);
    }
    return true;
}

static size_t count_resident(struct scene_cache_entry *const *entries, size_t count)
{
    size_t resident = 0;
    for (size_t i = 0; i < count; i++)
        resident += entries[i]->resident != NULL;
    return resident;
}

static bool must_wait(const struct scene_cache *cache, struct scene_cache_entry *const *entries, size_t count)
{
    return count_resident(entries, count) == count ? cache->crowded : cache->placing;
}

bool scene_cache_pin(struct scene_cache *cache, struct scene_cache_entry *const *entries, size_t count,
                     struct deadline *deadline, struct error *err)
{
    bool ok = scene_cache_check_fit(cache, entries, count, err);
    pthread_mutex_lock(&cache->mutex);
    while (ok && must_wait(cache, entries, count) && (ok = deadline_check(deadline, err)))
        deadline_wait(&cache->changed, &cache->mutex);
    for (size_t i = 0; i < count; i++)
        entries[i]->pins++;
    if (ok && count_resident(entries, count) < count) {
        cache->placing = true;
        for (size_t i = 0; ok && i < count; i++)
            ok = entries[i]->resident ||
                 place(cache, entries[i], count_resident(entries, count), deadline, err);
        cache->placing = cache->crowded = false;
        pthread_cond_broadcast(&cache->changed);
    }
    pthread_mutex_unlock(&cache->mutex);
    if (!ok)
        scene_cache_unpin(cache, entries, count);
    return ok;
}

void scene_cache_unpin(struct scene_cache *cache, struct scene_cache_entry *const *entries, size_t count)
{
    pthread_mutex_lock(&cache->mutex);
    for (size_t i = 0; i < count; i++)
        if (--entries[i]->pins == 0 && cache->crowded)
            pthread_cond_broadcast(&cache->changed);
    pthread_mutex_unlock(&cache->mutex);
}

void scene_cache_forget(struct scene_cache *cache, const char *id)
{
    pthread_mutex_lock(&cache->mutex);
    struct scene_cache_entry *entry = find(cache, id);
    if (entry)
        entry->forgotten = true;
    if (entry && !entry->users)
        destroy(cache, entry);
    pthread_mutex_unlock(&cache->mutex);
}

void scene_cache_sweep(struct scene_cache *cache, bool (*is_gone)(void *context, const char *id),
                       void *context)
{
    store_ids ids = {0};
    struct scene_cache_entry *entry;
    pthread_mutex_lock(&cache->mutex);
    TAILQ_FOREACH (entry, &cache->entries, link)
        if (!entry->users && ARRAY_RESERVE(ids, 1)) /* one in use may be an upload on its way to the disk */
            memcpy(ids.items[ids.count++].text, entry->id, sizeof entry->id);
    pthread_mutex_unlock(&cache->mutex);
    for (size_t i = 0; i < ids.count; i++)
        if (is_gone(context, ids.items[i].text))
            scene_cache_forget(cache, ids.items[i].text);
    free(ids.items);
}

struct scene_cache_usage scene_cache_usage(struct scene_cache *cache)
{
    pthread_mutex_lock(&cache->mutex);
    struct scene_cache_usage usage = cache->usage;
    pthread_mutex_unlock(&cache->mutex);
    return usage;
}

bool scene_cache_is_resident(struct scene_cache *cache, const char *id)
{
    pthread_mutex_lock(&cache->mutex);
    const struct scene_cache_entry *entry = find(cache, id);
    bool resident = entry && entry->resident;
    pthread_mutex_unlock(&cache->mutex);
    return resident;
}
