#include "server/registry.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "gpu/base/clock.h"
#include "server/limits/heap.h"
#include "server/store/store.h"

/* How long one request may hold up the others while it waits for room on the device. */
#define CROWDED_SECONDS 2.0

struct registry_entry {
    TAILQ_ENTRY(registry_entry) link;
    char id[STORE_ID_SIZE];
    struct scene *scene; /* NULL while it is being built */
    struct catalog *catalog;
    struct resident *resident;
    unsigned users, pins; /* whoever pins is a user */
    bool forgotten;       /* nobody finds it any more, and its last user frees it */
};

/* Building, copying and freeing are slow, so the mutex is dropped for them: a function marked "unlocks"
 * returns with the mutex held, but the list may have changed. */
struct registry {
    struct engine *engine;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    TAILQ_HEAD(entry_list, registry_entry) entries; /* the most recently used is last */
    struct registry_usage usage;
    bool placing; /* one thread at a time copies to the device, so that two never each hold half the room */
    bool crowded; /* that thread waits for room, and new pins wait for it, so that it does not starve */
};

struct registry *registry_open(struct engine *engine, size_t host_budget, size_t device_budget)
{
    struct registry *registry = calloc(1, sizeof *registry);
    if (!registry)
        return NULL;
    registry->engine = engine;
    registry->usage.host.budget = host_budget;
    registry->usage.device.budget = device_budget;
    pthread_mutex_init(&registry->mutex, NULL);
    monotonic_cond_init(&registry->changed);
    TAILQ_INIT(&registry->entries);
    return registry;
}

static void count_in(struct registry_level *level, size_t bytes)
{
    level->geometries++;
    level->bytes += bytes;
    level->loads++;
}

static void count_out(struct registry_level *level, size_t bytes)
{
    level->geometries--;
    level->bytes -= bytes;
}

/* Of an entry that has no users. Unlocks. */
static void destroy(struct registry *registry, struct registry_entry *entry)
{
    TAILQ_REMOVE(&registry->entries, entry, link);
    if (entry->resident)
        count_out(&registry->usage.device, scene_device_bytes(entry->scene));
    if (entry->scene)
        count_out(&registry->usage.host, scene_host_bytes(entry->scene));
    pthread_mutex_unlock(&registry->mutex);
    engine_unload(registry->engine, entry->resident);
    if (entry->scene) {
        catalog_free(entry->catalog);
        scene_free(entry->scene);
        heap_trim();
    }
    free(entry);
    pthread_mutex_lock(&registry->mutex);
    pthread_cond_broadcast(&registry->changed);
}

void registry_close(struct registry *registry)
{
    if (!registry)
        return;
    pthread_mutex_lock(&registry->mutex);
    while (!TAILQ_EMPTY(&registry->entries))
        destroy(registry, TAILQ_FIRST(&registry->entries));
    pthread_mutex_unlock(&registry->mutex);
    pthread_cond_destroy(&registry->changed);
    pthread_mutex_destroy(&registry->mutex);
    free(registry);
}

static struct registry_entry *find(struct registry *registry, const char *id)
{
    struct registry_entry *entry;
    TAILQ_FOREACH_REVERSE (entry, &registry->entries, entry_list, link)
        if (!entry->forgotten && strcmp(entry->id, id) == 0)
            return entry;
    return NULL;
}

/* Unlocks. */
static void fit_host_budget(struct registry *registry)
{
    while (registry->usage.host.bytes > registry->usage.host.budget) {
        struct registry_entry *entry = TAILQ_FIRST(&registry->entries);
        while (entry && entry->users)
            entry = TAILQ_NEXT(entry, link);
        if (!entry || !TAILQ_NEXT(entry, link))
            return;
        registry->usage.host.evictions++;
        registry->usage.device.evictions += entry->resident != NULL;
        destroy(registry, entry);
    }
}

/* Unlocks. */
static void drop_user(struct registry *registry, struct registry_entry *entry)
{
    if (--entry->users == 0 && entry->forgotten)
        destroy(registry, entry);
}

/* Unlocks. */
static struct registry_entry *build(struct registry *registry, const char *id, struct scene_source source,
                                    struct error *err)
{
    struct registry_entry *entry = calloc(1, sizeof *entry);
    if (!entry) {
        error_no_memory(err);
        return NULL;
    }
    snprintf(entry->id, sizeof entry->id, "%s", id);
    entry->users = 1;
    TAILQ_INSERT_TAIL(&registry->entries, entry, link);

    pthread_mutex_unlock(&registry->mutex);
    struct scene *scene = source.build(source.context, err);
    struct catalog *catalog = scene ? catalog_build(scene, err) : NULL;
    if (scene && !catalog)
        scene_free(scene);
    pthread_mutex_lock(&registry->mutex);

    if (!catalog) {
        destroy(registry, entry);
        return NULL;
    }
    entry->scene = scene;
    entry->catalog = catalog;
    count_in(&registry->usage.host, scene_host_bytes(scene));
    pthread_cond_broadcast(&registry->changed);
    fit_host_budget(registry);
    return entry;
}

struct registry_entry *registry_acquire(struct registry *registry, const char *id, struct scene_source source,
                                        struct patience *patience, struct error *err)
{
    struct registry_entry *entry;
    pthread_mutex_lock(&registry->mutex);
    while ((entry = find(registry, id)) && !entry->scene && patience_lasts(patience, err))
        patience_wait(&registry->changed, &registry->mutex);
    if (!entry) {
        entry = build(registry, id, source, err);
    } else if (entry->scene) {
        entry->users++;
        TAILQ_REMOVE(&registry->entries, entry, link);
        TAILQ_INSERT_TAIL(&registry->entries, entry, link);
    } else {
        entry = NULL;
    }
    pthread_mutex_unlock(&registry->mutex);
    return entry;
}

void registry_release(struct registry *registry, struct registry_entry *entry)
{
    if (!entry)
        return;
    pthread_mutex_lock(&registry->mutex);
    drop_user(registry, entry);
    fit_host_budget(registry);
    pthread_mutex_unlock(&registry->mutex);
}

struct geometry registry_geometry(const struct registry_entry *entry)
{
    return (struct geometry){.scene = entry->scene, .catalog = entry->catalog};
}

const struct resident *registry_resident(const struct registry_entry *entry)
{
    return entry->resident;
}

bool registry_check_fit(const struct registry *registry, struct registry_entry *const *entries, size_t count,
                        struct error *err)
{
    size_t bytes = 0, budget = registry->usage.device.budget;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || entries[i] != entries[0])
            bytes += scene_device_bytes(entries[i]->scene);
    return bytes <= budget ||
           error_set(err, ERROR_TOO_LARGE,
                     "%s %zu bytes of device memory, and the budget is %zu (--device-memory)",
                     count > 1 ? "these geometries together need" : "this geometry needs", bytes, budget);
}

/* False if all that is on the device is pinned. Unlocks. */
static bool evict_from_device(struct registry *registry)
{
    struct registry_entry *entry = TAILQ_FIRST(&registry->entries);
    while (entry && (!entry->resident || entry->pins))
        entry = TAILQ_NEXT(entry, link);
    if (!entry)
        return false;
    struct resident *resident = entry->resident;
    entry->resident = NULL;
    entry->users++; /* the scene must outlive its copy */
    count_out(&registry->usage.device, scene_device_bytes(entry->scene));
    registry->usage.device.evictions++;
    pthread_mutex_unlock(&registry->mutex);
    engine_unload(registry->engine, resident);
    pthread_mutex_lock(&registry->mutex);
    drop_user(registry, entry);
    return true;
}

/* ERROR_NO_MEMORY if the budget or the device has no room. Unlocks. */
static bool copy_to_device(struct registry *registry, struct registry_entry *entry, struct error *err)
{
    struct registry_level *device = &registry->usage.device;
    size_t bytes = scene_device_bytes(entry->scene);
    if (bytes > device->budget - device->bytes)
        return error_no_memory(err);
    pthread_mutex_unlock(&registry->mutex);
    struct resident *resident = engine_load(registry->engine, entry->scene, err);
    pthread_mutex_lock(&registry->mutex);
    entry->resident = resident;
    if (resident)
        count_in(device, bytes);
    return resident != NULL;
}

/* `own` geometries on the device are the caller's, and will not leave however long it waits. Unlocks. */
static bool place(struct registry *registry, struct registry_entry *entry, size_t own,
                  struct patience *patience, struct error *err)
{
    double give_up = clock_seconds() + CROWDED_SECONDS;
    while (!copy_to_device(registry, entry, err)) {
        if (err->kind != ERROR_NO_MEMORY)
            return false;
        if (evict_from_device(registry))
            continue;
        if (registry->usage.device.geometries <= own)
            return error_set(err, ERROR_NO_MEMORY, "the device is out of memory for this geometry");
        if (clock_seconds() > give_up)
            return error_set(err, ERROR_BUSY,
                             "the device's memory is full of geometries in use: try again shortly");
        if (!patience_lasts(patience, err))
            return false;
        registry->crowded = true;
        patience_wait(&registry->changed, &registry->mutex);
    }
    return true;
}

static size_t count_resident(struct registry_entry *const *entries, size_t count)
{
    size_t resident = 0;
    for (size_t i = 0; i < count; i++)
        resident += entries[i]->resident != NULL;
    return resident;
}

static bool must_wait(const struct registry *registry, struct registry_entry *const *entries, size_t count)
{
    return count_resident(entries, count) == count ? registry->crowded : registry->placing;
}

bool registry_pin(struct registry *registry, struct registry_entry *const *entries, size_t count,
                  struct patience *patience, struct error *err)
{
    bool ok = registry_check_fit(registry, entries, count, err);
    pthread_mutex_lock(&registry->mutex);
    while (ok && must_wait(registry, entries, count) && (ok = patience_lasts(patience, err)))
        patience_wait(&registry->changed, &registry->mutex);
    for (size_t i = 0; i < count; i++)
        entries[i]->pins++;
    if (ok && count_resident(entries, count) < count) {
        registry->placing = true;
        for (size_t i = 0; ok && i < count; i++)
            ok = entries[i]->resident ||
                 place(registry, entries[i], count_resident(entries, count), patience, err);
        registry->placing = registry->crowded = false;
        pthread_cond_broadcast(&registry->changed);
    }
    pthread_mutex_unlock(&registry->mutex);
    if (!ok)
        registry_unpin(registry, entries, count);
    return ok;
}

void registry_unpin(struct registry *registry, struct registry_entry *const *entries, size_t count)
{
    pthread_mutex_lock(&registry->mutex);
    for (size_t i = 0; i < count; i++)
        if (--entries[i]->pins == 0 && registry->crowded)
            pthread_cond_broadcast(&registry->changed);
    pthread_mutex_unlock(&registry->mutex);
}

void registry_forget(struct registry *registry, const char *id)
{
    pthread_mutex_lock(&registry->mutex);
    struct registry_entry *entry = find(registry, id);
    if (entry)
        entry->forgotten = true;
    if (entry && !entry->users)
        destroy(registry, entry);
    pthread_mutex_unlock(&registry->mutex);
}

void registry_sweep(struct registry *registry, bool (*is_gone)(void *context, const char *id), void *context)
{
    store_ids ids = {0};
    struct registry_entry *entry;
    pthread_mutex_lock(&registry->mutex);
    TAILQ_FOREACH (entry, &registry->entries, link)
        if (!entry->users && ARRAY_RESERVE(ids, 1)) /* one in use may be an upload on its way to the disk */
            memcpy(ids.items[ids.count++].text, entry->id, sizeof entry->id);
    pthread_mutex_unlock(&registry->mutex);
    for (size_t i = 0; i < ids.count; i++)
        if (is_gone(context, ids.items[i].text))
            registry_forget(registry, ids.items[i].text);
    free(ids.items);
}

struct registry_usage registry_usage(struct registry *registry)
{
    pthread_mutex_lock(&registry->mutex);
    struct registry_usage usage = registry->usage;
    pthread_mutex_unlock(&registry->mutex);
    return usage;
}

bool registry_is_resident(struct registry *registry, const char *id)
{
    pthread_mutex_lock(&registry->mutex);
    const struct registry_entry *entry = find(registry, id);
    bool resident = entry && entry->resident;
    pthread_mutex_unlock(&registry->mutex);
    return resident;
}
