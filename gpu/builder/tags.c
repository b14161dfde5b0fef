#include "gpu/builder/tags.h"

#include <stdlib.h>

#include "gpu/builder/built.h"
#include "gpu/job.h"

/* Tag indices of members, or 0, which no member has. */
struct tag_indexer {
    struct scene *scene;
    uint32_t *imprinted; /* for each placement in an assembly: that of its copies in imprints */
    uint32_t *newest;    /* for each tag index: that of the last member to have it as `inner` */
};

static const struct assembly_member *member_of(const struct scene *scene, uint32_t tag_index)
{
    return &scene->members.items[tag_index - scene->model->volumes.count];
}

static bool add_member(struct tag_indexer *indexer, struct assembly_member member, struct error *err)
{
    struct scene *scene = indexer->scene;
    const struct volume *assembly = &scene->model->volumes.items[member.assembly];
    if (scene_tag_count(scene) == MODEL_MAX_VOLUMES) {
        error_set(err, ERROR_TOO_LARGE,
                  "with those in assembly '%s' there are more than the limit of %d volumes, counting each "
                  "again for each assembly that it is in",
                  assembly->name, MODEL_MAX_VOLUMES);
        return error_locate(err, assembly->source.file, assembly->source.line);
    }
    indexer->newest[member.inner] = (uint32_t)scene_tag_count(scene);
    return ARRAY_PUSH(scene->members, member) || error_no_memory(err);
}

static bool index_imprint(struct tag_indexer *indexer, uint32_t first, uint32_t index, struct error *err)
{
    struct scene *scene = indexer->scene;
    const struct volume *assembly = &scene->model->volumes.items[index];
    struct record *records = scene->tables.records.items;
    for (uint32_t i = 0, own = assembly->first_daughter; i < assembly->daughter_count; i++, own++) {
        if (!indexer->imprinted[own]) {
            uint32_t inner = records[own].tag_index, newest = indexer->newest[inner];
            bool known = newest && member_of(scene, newest)->assembly == index;
            if (!known && !add_member(indexer, (struct assembly_member){index, inner}, err))
                return false;
            indexer->imprinted[own] = indexer->newest[inner];
        }
        records[first + i].tag_index = indexer->imprinted[own];
    }
    return true;
}

bool tags_assign(struct scene *scene, struct error *err)
{
    const struct model *model = scene->model;
    for (size_t i = 0; i < model->placements.count; i++)
        scene->tables.records.items[i].tag_index = model->placements.items[i].volume;
    if (!model->imprints.count || !model->placements.count)
        return true;
    struct tag_indexer indexer = {scene, calloc(model->placements.count, sizeof(uint32_t)),
                                  calloc(model->volumes.count + model->placements.count, sizeof(uint32_t))};
    bool ok = indexer.imprinted && indexer.newest;
    if (!ok)
        error_no_memory(err);
    for (uint32_t i = 0, last = 0; ok && i < model->placements.count; i++) {
        uint32_t imprint = model->placements.items[i].imprint;
        if (imprint && imprint != last)
            ok = index_imprint(&indexer, i, model->imprints.items[imprint - 1].volume, err);
        last = imprint;
    }
    free(indexer.imprinted);
    free(indexer.newest);
    return ok;
}

size_t scene_tag_count(const struct scene *scene)
{
    return scene->model->volumes.count + scene->members.count;
}

uint32_t scene_tag_index(const struct scene *scene, uint32_t placement)
{
    return scene->tables.records.items[placement].tag_index;
}

void scene_spread_tags(const struct scene *scene, uint16_t *tags, bool outermost_wins)
{
    const struct model *model = scene->model;
    for (size_t i = 0; i < model->volumes.count; i++)
        tags[i] = tags[model->volumes.items[i].principal];
    for (uint32_t i = (uint32_t)model->volumes.count; i < scene_tag_count(scene); i++) {
        uint16_t outer = tags[member_of(scene, i)->assembly], inner = tags[member_of(scene, i)->inner];
        bool takes_outer = outer == TAG_HIDDEN || inner == TAG_NONE ||
                           (outermost_wins && outer != TAG_NONE && inner != TAG_HIDDEN);
        tags[i] = takes_outer ? outer : inner;
    }
}
