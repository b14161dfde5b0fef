#include "server/formats/gdml/materials.h"

#include <stdlib.h>

#include "server/formats/gdml/attributes.h"
#include "server/formats/gdml/define.h"
#include "server/formats/gdml/loop.h"
#include "server/formats/gdml/matter.h"

/* In g/cm3. */
#define LEAST_DENSITY 1e-25
#define VACUUM_DENSITY 1e-5 /* below any gas at room conditions */
#define UNLIKELY_DENSITY 100
#define MAX_DENSITY 1e20

enum { HINT_BYTES = 512, SOUGHT_HINTS = 64 };

struct recipe {
    double density, molar_mass;
    bool has_density, has_fractions, has_composites;
    double fraction_sum;
    double unknown_mass; /* of components that have no composition */
    bool has_zero_z;
    ARRAY(struct constituent) parts; /* with masses that are not normalised yet */
};

static bool add_to_model(struct reader *reader, struct named_material *named, struct material material)
{
    if (reader->model->materials.count == MODEL_MAX_MATERIALS)
        return stop(reader, ERROR_TOO_LARGE, reader->at, "more than the limit of %d materials",
                    MODEL_MAX_MATERIALS);
    material.name = keep_string_in_model(reader, named->definition.name);
    material.constituents =
        keep_in_model(reader, material.constituents, material.constituent_count, sizeof(struct constituent));
    if (reader->stopped)
        return false;
    material_compute_lengths(&material);
    named->index = (uint32_t)reader->model->materials.count;
    return allocated(reader, ARRAY_PUSH(reader->model->materials, material));
}

const struct named_material *material_find(struct reader *reader, const char *name)
{
    struct named_material *named = names_get(&reader->materials, name);
    const struct builtin *builtin = named ? NULL : builtin_find(name, stem_length(name));
    if (!builtin)
        return named;
    struct material material = {.density = builtin->density, .constituents = builtin->constituents};
    while (material.constituents[material.constituent_count].z > 0)
        element_use_natural(reader, &material.constituents[material.constituent_count++]);
    named = keep(reader, &(struct named_material){{builtin->name, reader->at, NULL}, 0}, 1, sizeof *named);
    bool ok = named && add_to_model(reader, named, material) &&
              allocated(reader, names_put(&reader->materials, &named->definition));
    return ok ? named : NULL;
}

static void offer_all(const struct names *names, struct nearest *nearest)
{
    for (size_t i = 0; i < names->all.count; i++)
        nearest_offer(nearest, names->all.items[i]->name);
}

/* The candidates are in several tables, so the nearest is sought at once, but only for the first faults. */
static bool fail_unknown_matter(struct reader *reader, const struct element *element, const char *name,
                                bool may_be_element)
{
    struct nearest nearest = nearest_start(name);
    if (!failed(reader) && reader->material_hints++ < SOUGHT_HINTS) {
        offer_all(&reader->materials, &nearest);
        if (may_be_element)
            offer_all(&reader->elements, &nearest);
        for (size_t i = 0; i < builtin_count; i++)
            nearest_offer(&nearest, builtins[i].name);
    }
    char hint[HINT_BYTES];
    return fail(reader, element, "the %s \"%.160s\" is not defined%s%s",
                may_be_element ? "element or material" : "material", name,
                may_be_element                       ? " before this"
                : names_get(&reader->elements, name) ? ", only an element of that name"
                                                     : "",
                nearest_hint(&nearest, hint, sizeof hint));
}

bool material_fail_unknown(struct reader *reader, const struct element *element, const char *name)
{
    return fail_unknown_matter(reader, element, name, false);
}

static int by_atom(const void *a, const void *b)
{
    const struct constituent *left = a, *right = b;
    if (left->z != right->z)
        return left->z < right->z ? -1 : 1;
    return (left->molar_mass > right->molar_mass) - (left->molar_mass < right->molar_mass);
}

static void merge_parts(struct reader *reader, const struct element *element, struct recipe *recipe)
{
    struct constituent *parts = recipe->parts.items;
    if (recipe->parts.count > 1)
        qsort(parts, recipe->parts.count, sizeof *parts, by_atom);
    size_t kept = 0;
    for (size_t i = 0; i < recipe->parts.count; i++) {
        if (kept > 0 && by_atom(&parts[kept - 1], &parts[i]) == 0)
            parts[kept - 1].mass_fraction += parts[i].mass_fraction;
        else
            parts[kept++] = parts[i];
    }
    recipe->parts.count = kept;
    if (kept > GDML_MAX_CONSTITUENTS)
        fail_limit(reader, element, "more than the limit of %d elements", GDML_MAX_CONSTITUENTS);
}

static void add_part(struct reader *reader, struct recipe *recipe, struct constituent part, double mass)
{
    part.mass_fraction *= mass;
    recipe->has_zero_z |= part.z == 0;
    if (part.z > 0 && part.mass_fraction > 0)
        allocated(reader, ARRAY_PUSH(recipe->parts, part));
}

static void add_material(struct reader *reader, struct element *child, struct recipe *recipe,
                         const char *name, double mass)
{
    const struct named_material *named = material_find(reader, name);
    if (!named) {
        fail_unknown_matter(reader, child, name, true);
        return;
    }
    if (!inherit(reader, &named->definition))
        return;
    const struct material *material = &reader->model->materials.items[named->index];
    if (has_tag(child, "composite") && material->constituent_count != 1) {
        fail(reader, child, "it counts atoms, but \"%.160s\" is a material, not an element", name);
        return;
    }
    if (has_tag(child, "composite")) {
        warn(reader, WARNING_NOT_GEANT4, child,
             "\"%.160s\" is a material, which Geant4 refuses here; its element is used", name);
        mass *= material->constituents[0].molar_mass;
    }
    if (material->constituent_count == 0 && material->density > 0)
        recipe->unknown_mass += mass;
    for (size_t i = 0; i < material->constituent_count; i++)
        add_part(reader, recipe, material->constituents[i], mass);
}

static void take_component(struct reader *reader, struct element *child, struct recipe *recipe)
{
    bool by_atoms = has_tag(child, "composite");
    struct name_buffer buffer;
    const char *name = name_of(reader, child, "ref", &buffer);
    double n = share_of(reader, child);
    recipe->has_composites |= by_atoms;
    recipe->has_fractions |= !by_atoms;
    recipe->fraction_sum += n;
    if (recipe->has_composites && recipe->has_fractions)
        fail(reader, child, "the material mixes <fraction>, by mass, with <composite>, by atoms");
    if (failed(reader))
        return;
    if (by_atoms && n != round(n))
        warn(reader, WARNING_NOT_GEANT4, child, "n is %g; Geant4 takes only whole atoms", n);
    struct constituent element;
    if (element_find(reader, name, &element))
        add_part(reader, recipe, element, by_atoms ? n * element.molar_mass : n);
    else
        add_material(reader, child, recipe, name, n);
    if (recipe->parts.count > 2 * (size_t)GDML_MAX_CONSTITUENTS)
        merge_parts(reader, child, recipe);
}

static void take_density(struct reader *reader, struct element *child, struct recipe *recipe)
{
    if (has_tag(child, "D")) {
        recipe->density =
            number_of(reader, child, "value") *
            (unit_of(reader, child, "unit", DIMENSION_DENSITY, UNIT_G_PER_CM3) / UNIT_G_PER_CM3);
        warn_unused_attributes(reader, child);
    } else {
        const struct number *quantity =
            reference_of(reader, child, "ref", &reader->scope->numbers, "quantity");
        recipe->density = quantity ? quantity->value / UNIT_G_PER_CM3 : 0;
        if (quantity && quantity->value > 1e-6 && quantity->value < UNLIKELY_DENSITY)
            warn(reader, WARNING_DENSITY, child,
                 "the density is %g g/cm3, as in Geant4; does \"%.160s\" lack a unit?", recipe->density,
                 quantity->definition.name);
    }
    recipe->has_density = true;
    if (recipe->density < 0 || recipe->density > MAX_DENSITY)
        fail(reader, child, "%g g/cm3 is not a density between 0 and %g g/cm3", recipe->density, MAX_DENSITY);
    else if (recipe->density > UNLIKELY_DENSITY)
        warn(reader, WARNING_DENSITY, child,
             "the density is %g g/cm3, more than any ordinary matter's; check its unit", recipe->density);
}

static void take_ingredient(struct reader *reader, struct element *child, void *context)
{
    struct recipe *recipe = context;
    if (has_tag(child, "fraction") || has_tag(child, "composite"))
        take_component(reader, child, recipe);
    else if (has_tag(child, "D") || has_tag(child, "Dref"))
        take_density(reader, child, recipe);
    else if (!take_molar_mass(reader, child, &recipe->molar_mass))
        warn_unknown_element(reader, child);
}

/* A material without components is the natural element nearest to its Z, whatever its <atom> says. */
static void add_natural_element(struct reader *reader, struct element *element, struct recipe *recipe)
{
    double z = atomic_number_of(reader, element);
    const struct constituent *natural = element_by_z(lrint(z));
    struct constituent part = natural ? *natural : (struct constituent){rint(z), recipe->molar_mass, 1};
    if (!has_value(element, "Z"))
        return;
    if (natural)
        element_use_natural(reader, natural);
    if (part.molar_mass < part.z)
        fail(reader, element, "Z = %g has no tabulated mass; give one with <atom>", z);
    else if (natural && recipe->molar_mass > 0 && recipe->density > VACUUM_DENSITY &&
             (fabs(recipe->molar_mass / part.molar_mass - 1) > 0.02 || fabs(z / part.z - 1) > 0.02))
        warn(reader, WARNING_MOLAR_MASS, element,
             "Z = %g and A = %g are read as the natural element Z = %g, A = %g, as in Geant4; to keep them, "
             "put "
             "them in an <element> and refer to it with a <fraction>",
             z, recipe->molar_mass, part.z, part.molar_mass);
    add_part(reader, recipe, part, 1);
}

static void settle_composition(struct reader *reader, const struct element *element, struct recipe *recipe)
{
    if (recipe->has_fractions && recipe->fraction_sum > 0 && fabs(recipe->fraction_sum - 1) > 5e-4)
        warn(reader, WARNING_FRACTIONS, element,
             "its fractions add up to %.6g; they are scaled to add up to 1", recipe->fraction_sum);
    if (recipe->unknown_mass > 0)
        recipe->parts.count = 0;
    if (recipe->parts.count > 0 && recipe->has_zero_z) {
        warn(reader, WARNING_VACUUM, element, "an element of Z = 0, which Geant4 refuses, is left out of it");
    } else if (recipe->parts.count == 0 && recipe->has_zero_z && recipe->density < VACUUM_DENSITY) {
        warn(reader, WARNING_VACUUM, element,
             "this vacuum has Z = 0, which Geant4 refuses; it is read as hydrogen");
        add_part(reader, recipe, *element_by_z(1), 1);
    } else if (recipe->parts.count == 0 && recipe->density > 0) {
        warn(reader, WARNING_NO_COMPOSITION, element,
             "it has a density but no composition%s, so it has no X0 or lambda",
             recipe->has_zero_z ? " (Z = 0)" : "");
    }
    double mass = 0;
    for (size_t i = 0; i < recipe->parts.count; i++)
        mass += recipe->parts.items[i].mass_fraction;
    for (size_t i = 0; i < recipe->parts.count; i++)
        recipe->parts.items[i].mass_fraction /= mass;
}

static bool same_matter(const struct material *a, struct material b)
{
    material_compute_lengths(&b);
    return a->density == b.density && (a->x0 == b.x0 || fabs(a->x0 / b.x0 - 1) < 1e-9);
}

static void end_material(struct reader *reader, struct named_material *named, const struct recipe *recipe)
{
    struct material material = {.density = recipe->density > 0 ? max_of(recipe->density, LEAST_DENSITY) : 0,
                                .constituents = recipe->parts.items,
                                .constituent_count = recipe->parts.count};
    const struct named_material *first = names_get(&reader->materials, named->definition.name);
    if (!failed(reader) && !first)
        add_to_model(reader, named, material);
    /* Exporters write one material many times, each with another suffix. */
    bool is_copy = !failed(reader) && first && !first->definition.fault &&
                   strcmp(first->definition.name, named->definition.name) != 0 &&
                   same_matter(&reader->model->materials.items[first->index], material);
    if (!is_copy)
        end_definition(reader, &reader->materials, &named->definition);
}

static void material_read(struct reader *reader, struct element *element)
{
    struct named_material *named = begin_definition(reader, element, sizeof *named);
    if (!named)
        return;
    struct recipe recipe = {0};
    each_child(reader, element, take_ingredient, &recipe);
    if (!recipe.has_fractions && !recipe.has_composites)
        add_natural_element(reader, element, &recipe);
    merge_parts(reader, element, &recipe);
    if (!failed(reader) && !recipe.has_density)
        warn(reader, WARNING_DENSITY, element, "it has no density (<D>), so it counts 0");
    if (!failed(reader))
        settle_composition(reader, element, &recipe);
    end_material(reader, named, &recipe);
    free(recipe.parts.items);
}

void materials_read(struct reader *reader, struct element *element)
{
    if (has_tag(element, "material"))
        material_read(reader, element);
    else if (has_tag(element, "element"))
        element_read(reader, element);
    else if (has_tag(element, "isotope"))
        isotope_read(reader, element);
    else
        warn_unknown_element(reader, element);
}
