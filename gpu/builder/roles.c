#include "gpu/builder/roles.h"

#include <stdlib.h>

#include "gpu/builder/built.h"
#include "gpu/job.h"

/* Roles of members, or 0, which no member has. */
struct casting {
    struct scene *scene;
    uint32_t *imprinted; /* for each placement in an assembly: that of its copies in imprints */
    uint32_t *newest;    /* for each role: that of the last member to have it as `inner` */
};

static const struct member *member_of(const struct scene *scene, uint32_t role)
{
    return &scene->members.items[role - scene->model->volumes.count];
}

static bool add_member(struct casting *casting, struct member member, struct error *err)
{
    struct scene *scene = casting->scene;
    const struct volume *assembly = &scene->model->volumes.items[member.assembly];
    if (scene_roles(scene) == MODEL_MAX_VOLUMES) {
        error_set(err, ERROR_TOO_LARGE,
                  "with those in assembly '%s' there are more than the limit of %d volumes, counting each "
                  "again for each assembly that it is in",
                  assembly->name, MODEL_MAX_VOLUMES);
        return error_locate(err, assembly->source.file, assembly->source.line);
    }
    casting->newest[member.inner] = (uint32_t)scene_roles(scene);
    return ARRAY_PUSH(scene->members, member) || error_no_memory(err);
}

static bool cast_imprint(struct casting *casting, uint32_t first, uint32_t index, struct error *err)
{
    struct scene *scene = casting->scene;
    const struct volume *assembly = &scene->model->volumes.items[index];
    struct record *records = scene->tables.records.items;
    for (uint32_t i = 0, own = assembly->first_daughter; i < assembly->daughter_count; i++, own++) {
        if (!casting->imprinted[own]) {
            uint32_t inner = records[own].role, newest = casting->newest[inner];
            bool known = newest && member_of(scene, newest)->assembly == index;
            if (!known && !add_member(casting, (struct member){index, inner}, err))
                return false;
            casting->imprinted[own] = casting->newest[inner];
        }
        records[first + i].role = casting->imprinted[own];
    }
    return true;
}

bool roles_assign(struct scene *scene, struct error *err)
{
    const struct model *model = scene->model;
    for (size_t i = 0; i < model->placements.count; i++)
        scene->tables.records.items[i].role = model->placements.items[i].volume;
    if (!model->imprints.count || !model->placements.count)
        return true;
    struct casting casting = {scene, calloc(model->placements.count, sizeof(uint32_t)),
                              calloc(model->volumes.count + model->placements.count, sizeof(uint32_t))};
    bool ok = casting.imprinted && casting.newest;
    if (!ok)
        error_no_memory(err);
    for (uint32_t i = 0, last = 0; ok && i < model->placements.count; i++) {
        uint32_t imprint = model->placements.items[i].imprint;
        if (imprint && imprint != last)
            ok = cast_imprint(&casting, i, model->imprints.items[imprint - 1].volume, err);
        last = imprint;
    }
    free(casting.imprinted);
    free(casting.newest);
    return ok;
}

size_t scene_roles(const struct scene *scene)
{
    return scene->model->volumes.count + scene->members.count;
}

uint32_t scene_role(const struct scene *scene, uint32_t placement)
{
    return scene->tables.records.items[placement].role;
}

void scene_spread_tags(const struct scene *scene, uint16_t *tags, bool outermost_wins)
{
    const struct model *model = scene->model;
    for (size_t i = 0; i < model->volumes.count; i++)
        tags[i] = tags[model->volumes.items[i].principal];
    for (uint32_t i = (uint32_t)model->volumes.count; i < scene_roles(scene); i++) {
        uint16_t outer = tags[member_of(scene, i)->assembly], inner = tags[member_of(scene, i)->inner];
        bool takes_outer = outer == TAG_HIDDEN || inner == TAG_NONE ||
                           (outermost_wins && outer != TAG_NONE && inner != TAG_HIDDEN);
        tags[i] = takes_outer ? outer : inner;
    }
}
