#include "gpu/model/materials.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In g/cm3. */
#define LEAST_DENSITY 1e-25
#define MAX_DENSITY 1e20

struct material_name {
    struct model_definition definition;
    uint32_t copies; /* later materials that asked for it */
};

void mixture_add(struct model_builder *builder, struct mixture *mixture, struct constituent part, double mass)
{
    bool is_vacuum = part.z <= 0.5;
    part.mass_fraction *= mass;
    mixture->has_zero_z |= is_vacuum;
    if (!(part.z >= 0 && part.z <= MATTER_MAX_Z && part.mass_fraction >= 0 &&
          isfinite(part.mass_fraction + part.molar_mass) && (is_vacuum || part.molar_mass > 0)))
        model_fail(builder, MODEL_SITE(NULL, builder->at),
                   "a part with Z = %g, A = %g and a weight of %g is out of range", part.z, part.molar_mass,
                   part.mass_fraction);
    else if (!is_vacuum && part.mass_fraction > 0)
        model_allocated(builder, ARRAY_PUSH(mixture->parts, part));
}

static int by_atom(const void *a, const void *b)
{
    const struct constituent *left = a, *right = b;
    if (left->z != right->z)
        return left->z < right->z ? -1 : 1;
    return (left->molar_mass > right->molar_mass) - (left->molar_mass < right->molar_mass);
}

void mixture_merge(struct model_builder *builder, struct model_site site, struct mixture *mixture)
{
    struct constituent *parts = mixture->parts.items;
    if (mixture->parts.count > 1)
        qsort(parts, mixture->parts.count, sizeof *parts, by_atom);
    size_t kept = 0;
    for (size_t i = 0; i < mixture->parts.count; i++) {
        if (kept > 0 && by_atom(&parts[kept - 1], &parts[i]) == 0)
            parts[kept - 1].mass_fraction += parts[i].mass_fraction;
        else
            parts[kept++] = parts[i];
    }
    mixture->parts.count = kept;
    if (kept > MODEL_MAX_CONSTITUENTS)
        model_fail_limit(builder, site, "more than the limit of %d elements", MODEL_MAX_CONSTITUENTS);
}

static void normalise(struct model_builder *builder, struct model_site site, struct mixture *mixture,
                      double density)
{
    if (mixture->unknown_mass > 0)
        mixture->parts.count = 0;
    if (mixture->parts.count > 0 && mixture->has_zero_z) {
        model_warn(builder, WARNING_VACUUM, site,
                   "an element of Z = 0, which Geant4 refuses, is left out of it");
    } else if (mixture->parts.count == 0 && mixture->has_zero_z && density < MODEL_VACUUM_DENSITY) {
        model_warn(builder, WARNING_VACUUM, site,
                   "this vacuum has Z = 0, which Geant4 refuses; it is read as hydrogen");
        mixture_add(builder, mixture, *matter_element_by_z(1), 1);
    } else if (mixture->parts.count == 0 && density > 0) {
        model_warn(builder, WARNING_NO_COMPOSITION, site,
                   "it has a density but no composition%s, so it has no X0 or lambda",
                   mixture->has_zero_z ? " (Z = 0)" : "");
    }
    double mass = 0;
    for (size_t i = 0; i < mixture->parts.count; i++)
        mass += mixture->parts.items[i].mass_fraction;
    for (size_t i = 0; i < mixture->parts.count; i++)
        mixture->parts.items[i].mass_fraction /= mass;
}

struct material mixture_finish(struct model_builder *builder, struct model_site site, struct mixture *mixture,
                               double density)
{
    mixture_merge(builder, site, mixture);
    if (model_failed(builder))
        return (struct material){0};
    normalise(builder, site, mixture, density);
    return (struct material){.density = density > 0 ? max_of(density, LEAST_DENSITY) : 0,
                             .constituents = mixture->parts.items,
                             .constituent_count = mixture->parts.count};
}

void model_check_density(struct model_builder *builder, struct model_site site, double density)
{
    if (!(density >= 0 && density <= MAX_DENSITY))
        model_fail(builder, site, "%g g/cm3 is not a density between 0 and %g g/cm3", density, MAX_DENSITY);
    else if (density > MODEL_UNLIKELY_DENSITY)
        model_warn(builder, WARNING_DENSITY, site,
                   "the density is %g g/cm3, more than any ordinary matter's; check its unit", density);
}

/* In the model's arena. NULL if the build has stopped. */
static const char *unique_name(struct model_builder *builder, const char *name)
{
    struct material_name *first = model_names_get(&builder->material_names, name);
    size_t size = strlen(name) + sizeof "~4294967295";
    char *unique = model_store(builder, NULL, size, 1);
    struct material_name *entry = model_keep(builder, NULL, 1, sizeof *entry);
    if (!unique || !entry)
        return NULL;
    snprintf(unique, size, "%s", name);
    while (first && model_names_get(&builder->material_names, unique))
        snprintf(unique, size, "%s~%u", name, ++first->copies + 1);
    entry->definition.name = unique;
    return model_allocated(builder, model_names_put(&builder->material_names, &entry->definition)) ? unique
                                                                                                   : NULL;
}

bool model_add_material(struct model_builder *builder, struct model_material *named, struct material material)
{
    if (builder->model->materials.count == MODEL_MAX_MATERIALS)
        return model_stop(builder, ERROR_TOO_LARGE, builder->at, "more than the limit of %d materials",
                          MODEL_MAX_MATERIALS);
    material.name = unique_name(builder, named->definition.name);
    material.constituents =
        model_store(builder, material.constituents, material.constituent_count, sizeof(struct constituent));
    if (builder->stopped)
        return false;
    matter_compute_lengths(&material);
    named->index = (uint32_t)builder->model->materials.count;
    return model_allocated(builder, ARRAY_PUSH(builder->model->materials, material));
}
