#include "api/catalog/catalog.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "api/answer.h"
#include "gpu/base/hash.h"

enum { KEPT_FRAMES = 61 };

struct kept_frame {
    bool known;
    uint32_t volume;
    struct bounds frame;
};

/* Finding a frame can take longer than a GPU takes to draw it. */
struct kept_frames {
    pthread_mutex_t mutex;
    struct kept_frame slots[KEPT_FRAMES];
};

static bool index_names(struct catalog *catalog, const struct model *model)
{
    catalog->volumes.kind = "volume";
    catalog->materials.kind = "material";
    for (uint32_t i = 0; i < model->volumes.count; i++) {
        const struct volume *volume = &model->volumes.items[i];
        if (volume->principal == i && !ARRAY_PUSH(catalog->volumes.entries, (struct name){volume->name, i}))
            return false;
    }
    for (uint32_t i = 0; i < model_named_materials(model); i++)
        if (!ARRAY_PUSH(catalog->materials.entries, (struct name){model->materials.items[i].name, i}))
            return false;
    names_sort(&catalog->volumes);
    names_sort(&catalog->materials);
    return true;
}

const char *placement_name(const struct model *model, const struct placement *placement)
{
    return placement->name ? placement->name : model->volumes.items[placement->volume].name;
}

/* `slots` has room for twice the daughters. It becomes a hash table of their indices, plus 1. */
static void find_namesakes_in(const struct model *model, const struct volume *mother, uint32_t *slots,
                              bool *found)
{
    const struct placement *placements = model->placements.items;
    size_t size = 2 * (size_t)mother->daughter_count;
    memset(slots, 0, size * sizeof *slots);
    for (uint32_t i = mother->first_daughter; i < mother->first_daughter + mother->daughter_count; i++) {
        const char *name = placement_name(model, &placements[i]);
        size_t at =
            (hash_bytes(name, strlen(name)) ^ hash_bytes(&placements[i].copy, sizeof(int32_t))) % size;
        for (; slots[at]; at = (at + 1) % size) {
            const struct placement *other = &placements[slots[at] - 1];
            if (other->copy == placements[i].copy && strcmp(placement_name(model, other), name) == 0)
                break;
        }
        if (slots[at])
            found[i] = found[slots[at] - 1] = true;
        slots[at] = i + 1;
    }
}

static bool find_namesakes(struct catalog *catalog, const struct model *model)
{
    size_t count = model->placements.count + 1;
    catalog->has_namesake = calloc(count, sizeof *catalog->has_namesake);
    bool *done = calloc(count, sizeof *done); /* by the first daughter, since variants share theirs */
    uint32_t *slots = malloc(2 * count * sizeof *slots);
    bool ok = catalog->has_namesake && done && slots;
    for (size_t i = 0; ok && i < model->volumes.count; i++) {
        const struct volume *mother = &model->volumes.items[i];
        if (mother->daughter_count > 1 && !done[mother->first_daughter]) {
            find_namesakes_in(model, mother, slots, catalog->has_namesake);
            done[mother->first_daughter] = true;
        }
    }
    free(done);
    free(slots);
    return ok;
}

bool catalog_frame(const struct catalog *catalog, const struct scene *scene, uint32_t volume,
                   struct bounds *frame, struct error *err)
{
    *frame = catalog->world_frame;
    if (volume == scene_model(scene)->world)
        return true;
    struct kept_frames *kept = catalog->frames;
    struct kept_frame *slot = &kept->slots[volume % KEPT_FRAMES];
    pthread_mutex_lock(&kept->mutex);
    if (!slot->known || slot->volume != volume) {
        slot->volume = volume;
        slot->known = frame_find(scene, volume, &slot->frame, err);
    }
    bool known = slot->known;
    *frame = slot->frame;
    pthread_mutex_unlock(&kept->mutex);
    return known;
}

static bool start_frames(struct catalog *catalog, const struct scene *scene, struct error *err)
{
    catalog->frames = calloc(1, sizeof *catalog->frames);
    if (!catalog->frames)
        return false;
    pthread_mutex_init(&catalog->frames->mutex, NULL);
    return frame_find(scene, scene_model(scene)->world, &catalog->world_frame, err);
}

struct catalog *catalog_build(const struct scene *scene, struct error *err)
{
    const struct model *model = scene_model(scene);
    struct catalog *catalog = calloc(1, sizeof *catalog);
    if (catalog && index_names(catalog, model) && find_namesakes(catalog, model) &&
        start_frames(catalog, scene, err))
        return catalog;
    catalog_free(catalog);
    error_no_memory(err);
    return NULL;
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog)
        return;
    free(catalog->volumes.entries.items);
    free(catalog->materials.entries.items);
    free(catalog->has_namesake);
    if (catalog->frames)
        pthread_mutex_destroy(&catalog->frames->mutex);
    free(catalog->frames);
    free(catalog);
}
