#include "server/formats/gdml/materials.h"

#include <stdlib.h>

#include "server/formats/gdml/attributes.h"
#include "server/formats/gdml/define.h"
#include "server/formats/gdml/loop.h"

enum { HINT_BYTES = 512, SOUGHT_HINTS = 64 };

struct material_parts {
    double density, molar_mass;
    bool has_density, has_fractions, has_composites;
    double fraction_sum;
    struct mixture mixture;
};

const struct model_material *gdml_material_find(struct gdml_reader *reader, const char *name)
{
    struct model_material *named = model_names_get(&reader->materials, name);
    const struct nist_material *nist = named ? NULL : matter_find_nist(name, model_stem_length(name));
    if (!nist)
        return named;
    struct material material = matter_from_nist(nist);
    for (size_t i = 0; i < material.constituent_count; i++)
        gdml_element_use_natural(reader, &material.constituents[i]);
    named = model_keep(reader->builder, &(struct model_material){{nist->name, reader->builder->at, NULL}, 0},
                       1, sizeof *named);
    bool ok = named && model_add_material(reader->builder, named, material) &&
              model_allocated(reader->builder, model_names_put(&reader->materials, &named->definition));
    return ok ? named : NULL;
}

static void offer_all(const struct model_names *names, struct nearest *nearest)
{
    for (size_t i = 0; i < names->all.count; i++)
        nearest_offer(nearest, names->all.items[i]->name);
}

/* The candidates are in several tables, so the nearest is sought at once, but only for the first faults. */
static bool fail_unknown_matter(struct gdml_reader *reader, const struct xml_element *element,
                                const char *name, bool may_be_element)
{
    struct nearest nearest = nearest_start(name);
    if (!gdml_failed(reader) && reader->material_hints++ < SOUGHT_HINTS) {
        offer_all(&reader->materials, &nearest);
        if (may_be_element)
            offer_all(&reader->elements, &nearest);
        for (size_t i = 0; i < matter_nist_count; i++)
            nearest_offer(&nearest, matter_nist[i].name);
    }
    char hint[HINT_BYTES];
    return gdml_fail(reader, element, "the %s \"%.160s\" is not defined%s%s",
                     may_be_element ? "element or material" : "material", name,
                     may_be_element                             ? " before this"
                     : model_names_get(&reader->elements, name) ? ", only an element of that name"
                                                                : "",
                     nearest_hint(&nearest, hint, sizeof hint));
}

bool gdml_material_fail_unknown(struct gdml_reader *reader, const struct xml_element *element,
                                const char *name)
{
    return fail_unknown_matter(reader, element, name, false);
}

static void add_material(struct gdml_reader *reader, struct xml_element *child, struct material_parts *recipe,
                         const char *name, double mass)
{
    const struct model_material *named = gdml_material_find(reader, name);
    if (!named) {
        fail_unknown_matter(reader, child, name, true);
        return;
    }
    if (!model_inherit_fault(reader->builder, &named->definition))
        return;
    const struct material *material = &reader->builder->model->materials.items[named->index];
    if (gdml_has_tag(child, "composite") && material->constituent_count != 1) {
        gdml_fail(reader, child, "it counts atoms, but \"%.160s\" is a material, not an element", name);
        return;
    }
    if (gdml_has_tag(child, "composite")) {
        gdml_warn(reader, WARNING_NOT_GEANT4, child,
                  "\"%.160s\" is a material, which Geant4 refuses here; its element is used", name);
        mass *= material->constituents[0].molar_mass;
    }
    if (material->constituent_count == 0 && material->density > 0)
        recipe->mixture.unknown_mass += mass;
    for (size_t i = 0; i < material->constituent_count; i++)
        mixture_add(reader->builder, &recipe->mixture, material->constituents[i], mass);
}

static void take_component(struct gdml_reader *reader, struct xml_element *child,
                           struct material_parts *recipe)
{
    bool by_atoms = gdml_has_tag(child, "composite");
    struct name_buffer buffer;
    const char *name = gdml_name(reader, child, "ref", &buffer);
    double n = gdml_share(reader, child);
    recipe->has_composites |= by_atoms;
    recipe->has_fractions |= !by_atoms;
    recipe->fraction_sum += n;
    if (recipe->has_composites && recipe->has_fractions)
        gdml_fail(reader, child, "the material mixes <fraction>, by mass, with <composite>, by atoms");
    if (gdml_failed(reader))
        return;
    if (by_atoms && n != round(n))
        gdml_warn(reader, WARNING_NOT_GEANT4, child, "n is %g; Geant4 takes only whole atoms", n);
    struct constituent element;
    if (gdml_element_find(reader, child, name, &element))
        mixture_add(reader->builder, &recipe->mixture, element, by_atoms ? n * element.molar_mass : n);
    else
        add_material(reader, child, recipe, name, n);
    if (recipe->mixture.parts.count > 2 * (size_t)MODEL_MAX_CONSTITUENTS)
        mixture_merge(reader->builder, gdml_site(child), &recipe->mixture);
}

static void take_density(struct gdml_reader *reader, struct xml_element *child, struct material_parts *recipe)
{
    if (gdml_has_tag(child, "D")) {
        recipe->density =
            gdml_number(reader, child, "value") *
            (gdml_unit(reader, child, "unit", DIMENSION_DENSITY, UNIT_G_PER_CM3) / UNIT_G_PER_CM3);
        gdml_warn_unused_attributes(reader, child);
    } else {
        const struct gdml_constant *quantity =
            gdml_reference(reader, child, "ref", &reader->scope->numbers, "quantity");
        recipe->density = quantity ? quantity->value / UNIT_G_PER_CM3 : 0;
        if (quantity && quantity->value > 1e-6 && quantity->value < MODEL_UNLIKELY_DENSITY)
            gdml_warn(reader, WARNING_DENSITY, child,
                      "the density is %g g/cm3, as in Geant4; does \"%.160s\" lack a unit?", recipe->density,
                      quantity->definition.name);
    }
    recipe->has_density = true;
    model_check_density(reader->builder, gdml_site(child), recipe->density);
}

static void take_ingredient(struct gdml_reader *reader, struct xml_element *child, void *context)
{
    struct material_parts *recipe = context;
    if (gdml_has_tag(child, "fraction") || gdml_has_tag(child, "composite"))
        take_component(reader, child, recipe);
    else if (gdml_has_tag(child, "D") || gdml_has_tag(child, "Dref"))
        take_density(reader, child, recipe);
    else if (!gdml_take_molar_mass(reader, child, &recipe->molar_mass))
        gdml_warn_unknown_element(reader, child);
}

/* A material without components is the natural element nearest to its Z, whatever its <atom> says. */
static void add_natural_element(struct gdml_reader *reader, struct xml_element *element,
                                struct material_parts *recipe)
{
    double z = gdml_atomic_number(reader, element);
    const struct constituent *natural = matter_element_by_z(lrint(z));
    struct constituent part = natural ? *natural : (struct constituent){rint(z), recipe->molar_mass, 1};
    if (!gdml_has_value(element, "Z"))
        return;
    if (natural)
        gdml_element_use_natural(reader, natural);
    if (part.molar_mass < part.z)
        gdml_fail(reader, element, "Z = %g has no tabulated mass; give one with <atom>", z);
    else if (natural && recipe->molar_mass > 0 && recipe->density > MODEL_VACUUM_DENSITY &&
             (fabs(recipe->molar_mass / part.molar_mass - 1) > 0.02 || fabs(z / part.z - 1) > 0.02))
        gdml_warn(
            reader, WARNING_MOLAR_MASS, element,
            "Z = %g and A = %g are read as the natural element Z = %g, A = %g, as in Geant4; to keep them, "
            "put "
            "them in an <element> and refer to it with a <fraction>",
            z, recipe->molar_mass, part.z, part.molar_mass);
    mixture_add(reader->builder, &recipe->mixture, part, 1);
}

static void warn_of_fractions(struct gdml_reader *reader, const struct xml_element *element,
                              struct material_parts *recipe)
{
    if (recipe->has_fractions && recipe->fraction_sum > 0 && fabs(recipe->fraction_sum - 1) > 5e-4)
        gdml_warn(reader, WARNING_FRACTIONS, element,
                  "its fractions add up to %.6g; they are scaled to add up to 1", recipe->fraction_sum);
}

static bool same_matter(const struct material *a, struct material b)
{
    matter_compute_lengths(&b);
    return a->density == b.density && (a->x0 == b.x0 || fabs(a->x0 / b.x0 - 1) < 1e-9);
}

static void end_material(struct gdml_reader *reader, struct model_material *named, struct material material)
{
    const struct model_material *first = model_names_get(&reader->materials, named->definition.name);
    if (!gdml_failed(reader) && !first)
        model_add_material(reader->builder, named, material);
    /* Exporters write one material many times, each with another suffix. */
    bool is_copy = !gdml_failed(reader) && first && !first->definition.fault &&
                   strcmp(first->definition.name, named->definition.name) != 0 &&
                   same_matter(&reader->builder->model->materials.items[first->index], material);
    if (!is_copy)
        gdml_end_definition(reader, &reader->materials, &named->definition);
}

static bool only_names_a_built_in(struct xml_element *element, const char *name,
                                  const struct material_parts *recipe)
{
    return !recipe->has_density && !recipe->has_fractions && !recipe->has_composites &&
           !gdml_has_value(element, "Z") && matter_find_nist(name, model_stem_length(name));
}

static void material_read(struct gdml_reader *reader, struct xml_element *element)
{
    struct model_material *named = gdml_begin_definition(reader, element, sizeof *named);
    if (!named)
        return;
    struct material_parts recipe = {0};
    gdml_each_child(reader, element, take_ingredient, &recipe);
    if (!gdml_failed(reader) && only_names_a_built_in(element, named->definition.name, &recipe)) {
        gdml_warn(reader, WARNING_NOT_GEANT4, element,
                  "it has no density or composition, which Geant4 refuses; the built-in material is used");
        return;
    }
    if (!recipe.has_fractions && !recipe.has_composites)
        add_natural_element(reader, element, &recipe);
    mixture_merge(reader->builder, gdml_site(element), &recipe.mixture);
    if (!gdml_failed(reader) && !recipe.has_density)
        gdml_warn(reader, WARNING_DENSITY, element, "it has no density (<D>), so it counts 0");
    if (!gdml_failed(reader))
        warn_of_fractions(reader, element, &recipe);
    end_material(reader, named,
                 mixture_finish(reader->builder, gdml_site(element), &recipe.mixture, recipe.density));
    free(recipe.mixture.parts.items);
}

void gdml_materials_read(struct gdml_reader *reader, struct xml_element *element)
{
    if (gdml_has_tag(element, "material"))
        material_read(reader, element);
    else if (gdml_has_tag(element, "element"))
        gdml_element_read(reader, element);
    else if (gdml_has_tag(element, "isotope"))
        gdml_isotope_read(reader, element);
    else
        gdml_warn_unknown_element(reader, element);
}
