#include "api/catalog/catalog.h"

#include <stdlib.h>

#include "api/answer.h"

static bool index_names(struct catalog *catalog, const struct model *model)
{
    catalog->volumes.kind = "volume";
    catalog->materials.kind = "material";
    for (uint32_t i = 0; i < model->volumes.count; i++) {
        const struct volume *volume = &model->volumes.items[i];
        if (volume->principal == i && !ARRAY_PUSH(catalog->volumes.entries, (struct name){volume->name, i}))
            return false;
    }
    for (uint32_t i = 0; i < model->materials.count; i++)
        if (!ARRAY_PUSH(catalog->materials.entries, (struct name){model->materials.items[i].name, i}))
            return false;
    names_sort(&catalog->volumes);
    names_sort(&catalog->materials);
    return true;
}

struct catalog *catalog_build(const struct scene *scene, struct error *err)
{
    const struct model *model = scene_model(scene);
    struct catalog *catalog = calloc(1, sizeof *catalog);
    if (catalog && index_names(catalog, model) && frame_find(scene, model->world, &catalog->world_frame, err))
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
    free(catalog);
}
