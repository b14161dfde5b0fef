/* The materials of meshes: NIST's, and the mixtures that parts.json defines. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/base/nearest.h"
#include "server/formats/mesh/reader.h"

enum { MAX_NESTING = 32 }; /* of materials made of one another */

#define FRACTIONS_SLACK 1e-3

static struct model_material *begin(struct meshes_reader *reader, const char *name)
{
    struct model_builder *builder = &reader->builder;
    return model_define(builder, MODEL_SITE("material", builder->at), name, sizeof(struct model_material));
}

static bool end(struct meshes_reader *reader, struct model_material *named, struct material material)
{
    struct model_builder *builder = &reader->builder;
    if (!model_failed(builder))
        model_add_material(builder, named, material);
    model_end_definition(builder, &named->definition);
    return meshes_is_sound(reader, &named->definition) &&
           model_allocated(builder, model_names_put(&reader->materials, &named->definition));
}

static void fail_unknown(struct meshes_reader *reader, const char *name, const char *where, const char *what,
                         enum error_kind kind)
{
    char prefixed[MESHES_NAME_BYTES], hint[MESHES_HINT_BYTES];
    snprintf(prefixed, sizeof prefixed, "G4_%s", name);
    struct nearest nearest = nearest_start(matter_find_nist(prefixed, strlen(prefixed)) ? prefixed : name);
    for (size_t i = 0; i < reader->materials.all.count; i++)
        nearest_offer(&nearest, reader->materials.all.items[i]->name);
    for (size_t i = 0; i < matter_nist_count; i++)
        nearest_offer(&nearest, matter_nist[i].name);
    model_stop(&reader->builder, kind, reader->builder.at,
               "%s: \"%.160s\" is not %sa G4_ material, or one that parts.json defines%s", where, name, what,
               nearest_hint(&nearest, hint, sizeof hint));
}

const struct model_material *meshes_find_material(struct meshes_reader *reader, const char *name,
                                                  const char *where, enum error_kind kind)
{
    struct model_material *named = model_names_get(&reader->materials, name);
    if (named)
        return named;
    const struct nist_material *nist = matter_find_nist(name, strlen(name));
    if (!nist) {
        fail_unknown(reader, name, where, "", kind);
        return NULL;
    }
    named = begin(reader, name);
    return named && end(reader, named, matter_from_nist(nist)) ? named : NULL;
}

static bool add_component(struct meshes_reader *reader, struct mixture *mixture, const char *where,
                          const char *name, double mass)
{
    const struct model_material *named = model_names_get(&reader->materials, name);
    const struct nist_material *nist = matter_find_nist(name, strlen(name));
    struct material part = {.constituents = matter_element_by_symbol(name, strlen(name)),
                            .constituent_count = 1};
    if (named) {
        part = reader->builder.model->materials.items[named->index];
    } else if (nist) {
        part = matter_from_nist(nist);
    } else if (!part.constituents) {
        fail_unknown(reader, name, where, "an element's symbol, ", ERROR_GEOMETRY);
        return false;
    }
    if (part.constituent_count == 0)
        mixture->unknown_mass += mass;
    for (size_t i = 0; i < part.constituent_count; i++)
        mixture_add(&reader->builder, mixture, part.constituents[i], mass);
    return model_count_steps(&reader->builder, 100 * part.constituent_count);
}

static bool add_components(struct meshes_reader *reader, struct mixture *mixture, const char *where,
                           json_t *fractions)
{
    const char *name;
    json_t *fraction;
    double sum = 0;
    json_object_foreach (fractions, name, fraction) {
        double mass = json_number_value(fraction);
        if (!json_is_number(fraction) || mass < 0 || mass > 1e9)
            return MESHES_FAIL(reader, "%s: the fraction of \"%.160s\" must be a number from 0 to 1", where,
                               name);
        if (!add_component(reader, mixture, where, name, mass))
            return false;
        sum += mass;
    }
    if (fractions && !(sum > 1e-9))
        return MESHES_FAIL(reader, "%s: \"fractions\" must be an object of names and shares of the mass",
                           where);
    if (fractions && fabs(sum - 1) > FRACTIONS_SLACK)
        model_warn(&reader->builder, WARNING_FRACTIONS, MODEL_SITE("material", reader->builder.at),
                   "its fractions add up to %g; they are scaled to 1", sum);
    return true;
}

static bool define(struct meshes_reader *reader, const char *name, json_t *recipe)
{
    struct model_builder *builder = &reader->builder;
    char where[MESHES_NAME_BYTES];
    snprintf(where, sizeof where, "material \"%.160s\"", name);
    if (!parts_check_keys(reader, recipe, where, (const char *const[]){"density", "fractions", NULL}))
        return false;
    if (!*name || strpbrk(name, ",*"))
        return MESHES_FAIL(reader, "%s: a name must not be empty, or hold a comma or a star", where);
    json_t *density = json_object_get(recipe, "density");
    if (!json_is_number(density))
        return MESHES_FAIL(reader, "%s: it needs a \"density\", as a number of g/cm3", where);
    struct model_material *named = begin(reader, name);
    struct model_site site = MODEL_SITE("material", builder->at);
    struct mixture mixture = {0};
    model_check_density(builder, site, json_number_value(density));
    bool ok = named && add_components(reader, &mixture, where, json_object_get(recipe, "fractions")) &&
              end(reader, named, mixture_finish(builder, site, &mixture, json_number_value(density)));
    free(mixture.parts.items);
    return ok;
}

/* A JSON object has no order, so a material's components are defined first. In its own fractions, its name
 * means the element or the G4_ material. */
static bool define_after_components(struct meshes_reader *reader, json_t *materials, const char *name,
                                    int depth)
{
    json_t *recipe = json_object_get(materials, name), *fraction;
    if (!recipe || model_names_get(&reader->materials, name))
        return true;
    if (depth == MAX_NESTING)
        return MESHES_FAIL(reader,
                           "material \"%.160s\" is made of itself, or of others nested more than %d deep",
                           name, MAX_NESTING);
    const char *component;
    json_object_foreach (json_object_get(recipe, "fractions"), component, fraction) {
        if (strcmp(component, name) != 0 && !define_after_components(reader, materials, component, depth + 1))
            return false;
    }
    return define(reader, name, recipe);
}

bool parts_define_materials(struct meshes_reader *reader, json_t *materials)
{
    if (materials && !json_is_object(materials))
        return MESHES_FAIL(reader, "\"materials\" must be an object, with a key for each material");
    const char *name;
    json_t *recipe;
    json_object_foreach (materials, name, recipe) {
        if (!define_after_components(reader, materials, name, 0))
            return false;
    }
    return true;
}
