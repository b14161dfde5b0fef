#include "api/index/scene_index.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/base/hash.h"

enum { CACHED_VOLUMES = 61 };

struct cached_content {
    bool known;
    uint32_t volume;
    struct bounds content;
};

/* A direct-mapped cache: finding the bounds can take longer than a GPU takes to draw them. */
struct content_cache {
    pthread_mutex_t mutex;
    struct cached_content slots[CACHED_VOLUMES];
};

static bool index_names(struct scene_index *index, const struct model *model)
{
    index->volumes.kind = "volume";
    index->materials.kind = "material";
    for (uint32_t i = 0; i < model->volumes.count; i++) {
        const struct volume *volume = &model->volumes.items[i];
        if (volume->principal == i &&
            !ARRAY_PUSH(index->volumes.entries, (struct sorted_name){volume->name, i}))
            return false;
    }
    for (uint32_t i = 0; i < model_named_materials(model); i++)
        if (!ARRAY_PUSH(index->materials.entries, (struct sorted_name){model->materials.items[i].name, i}))
            return false;
    names_sort(&index->volumes);
    names_sort(&index->materials);
    return true;
}

const char *scene_index_placement_name(const struct model *model, const struct placement *placement)
{
    return placement->name ? placement->name : model->volumes.items[placement->volume].name;
}

/* `slots` has room for twice the daughters. It becomes a hash table of their indices, plus 1. */
static void find_duplicates_in(const struct model *model, const struct volume *mother, uint32_t *slots,
                               bool *found)
{
    const struct placement *placements = model->placements.items;
    size_t size = 2 * (size_t)mother->daughter_count;
    memset(slots, 0, size * sizeof *slots);
    for (uint32_t i = mother->first_daughter; i < mother->first_daughter + mother->daughter_count; i++) {
        const char *name = scene_index_placement_name(model, &placements[i]);
        size_t at =
            (hash_bytes(name, strlen(name)) ^ hash_bytes(&placements[i].copy, sizeof(int32_t))) % size;
        for (; slots[at]; at = (at + 1) % size) {
            const struct placement *other = &placements[slots[at] - 1];
            if (other->copy == placements[i].copy &&
                strcmp(scene_index_placement_name(model, other), name) == 0)
                break;
        }
        if (slots[at])
            found[i] = found[slots[at] - 1] = true;
        slots[at] = i + 1;
    }
}

static bool find_duplicate_names(struct scene_index *index, const struct model *model)
{
    size_t count = model->placements.count + 1;
    index->has_duplicate_name = calloc(count, sizeof *index->has_duplicate_name);
    bool *done = calloc(count, sizeof *done); /* by the first daughter, since variants share theirs */
    uint32_t *slots = malloc(2 * count * sizeof *slots);
    bool ok = index->has_duplicate_name && done && slots;
    for (size_t i = 0; ok && i < model->volumes.count; i++) {
        const struct volume *mother = &model->volumes.items[i];
        if (mother->daughter_count > 1 && !done[mother->first_daughter]) {
            find_duplicates_in(model, mother, slots, index->has_duplicate_name);
            done[mother->first_daughter] = true;
        }
    }
    free(done);
    free(slots);
    return ok;
}

bool scene_index_content_bounds(const struct scene_index *index, const struct scene *scene, uint32_t volume,
                                struct bounds *content, struct error *err)
{
    *content = index->world_content;
    if (volume == scene_model(scene)->world)
        return true;
    struct content_cache *cache = index->cache;
    struct cached_content *slot = &cache->slots[volume % CACHED_VOLUMES];
    pthread_mutex_lock(&cache->mutex);
    if (!slot->known || slot->volume != volume) {
        slot->volume = volume;
        slot->known = content_bounds_find(scene, volume, &slot->content, err);
    }
    bool known = slot->known;
    *content = slot->content;
    pthread_mutex_unlock(&cache->mutex);
    return known;
}

static bool start_cache(struct scene_index *index, const struct scene *scene, struct error *err)
{
    index->cache = calloc(1, sizeof *index->cache);
    if (!index->cache)
        return false;
    pthread_mutex_init(&index->cache->mutex, NULL);
    return content_bounds_find(scene, scene_model(scene)->world, &index->world_content, err);
}

struct scene_index *scene_index_build(const struct scene *scene, struct error *err)
{
    const struct model *model = scene_model(scene);
    struct scene_index *index = calloc(1, sizeof *index);
    if (index && index_names(index, model) && find_duplicate_names(index, model) &&
        start_cache(index, scene, err))
        return index;
    scene_index_free(index);
    error_no_memory(err);
    return NULL;
}

void scene_index_free(struct scene_index *index)
{
    if (!index)
        return;
    free(index->volumes.entries.items);
    free(index->materials.entries.items);
    free(index->has_duplicate_name);
    if (index->cache)
        pthread_mutex_destroy(&index->cache->mutex);
    free(index->cache);
    free(index);
}
