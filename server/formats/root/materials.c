/* TGeoMaterial and TGeoMixture. X0 and lambda follow from the composition, as for any other format. */
#include <stdlib.h>
#include <string.h>

#include "server/formats/root/reader.h"

#define LEAST_MOLAR_MASS 1e-6 /* g/mol; files write 0 or 1e-16 for none */
#define WEIGHT_SLACK 1e-2
#define RADLEN_SLACK 0.15 /* ROOT's X0 is up to 8% from Geant4's */

/* A density without a molar mass is usable, though it has no X0. */
static void add_part(struct root_reader *reader, struct mixture *mixture, double z, double molar_mass,
                     double weight)
{
    if (z > 0.5 && molar_mass >= 0 && molar_mass < LEAST_MOLAR_MASS && weight > 0)
        mixture->unknown_mass += weight;
    else if (weight != 0)
        mixture_add(reader->builder, mixture, (struct constituent){z, molar_mass, 1}, weight);
}

static void add_elements(struct root_reader *reader, const struct root_object *object,
                         struct mixture *mixture)
{
    struct root_numbers weights = root_object_numbers(object, "fWeights", 0);
    struct root_numbers z = root_object_numbers(object, "fZmixture", weights.count);
    struct root_numbers molar_masses = root_object_numbers(object, "fAmixture", weights.count);
    double total = 0;
    for (size_t i = 0; i < weights.count && !model_failed(reader->builder); i++) {
        double weight = root_checked(reader, root_number_at(weights, i), "fWeights");
        add_part(reader, mixture, root_number_at(z, i),
                 root_checked(reader, root_number_at(molar_masses, i), "fAmixture"), weight);
        total += weight;
    }
    if (total > 0 && fabs(total - 1) > WEIGHT_SLACK)
        model_warn(reader->builder, WARNING_FRACTIONS, root_site(reader),
                   "its weights add up to %g; they are scaled to add up to 1", total);
}

/* fRadLen is in the file's unit of length, and is the only sign of what that is. */
static void note_unit(struct root_reader *reader, const struct root_object *object,
                      const struct material *material)
{
    double ratio = root_object_number(object, "fRadLen") / material->x0;
    if (material->density < MODEL_VACUUM_DENSITY || !(ratio > 0))
        return;
    if (fabs(ratio - 1) < RADLEN_SLACK)
        reader->materials_in_mm++;
    else
        reader->other_materials++;
}

/* `object` is NULL for one of no density. */
static struct model_material *define(struct root_reader *reader, const struct root_object *object,
                                     const char *name)
{
    struct model_builder *builder = reader->builder;
    struct model_material *named =
        model_define(builder, MODEL_SITE("material", builder->at), name, sizeof *named);
    if (!named)
        return NULL;
    struct mixture mixture = {0};
    double density = object ? root_object_number(object, "fDensity") : 0;
    model_check_density(builder, root_site(reader), density);
    if (density > 0 && root_object_is(object, "TGeoMixture")) {
        add_elements(reader, object, &mixture);
    } else if (density > 0) {
        double z = root_object_number(object, "fZ");
        add_part(reader, &mixture, z, root_real(reader, object, "fA"), 1);
    } else if (strcmp(name, "dummy") == 0) {
        model_warn(
            builder, WARNING_DENSITY, root_site(reader),
            "it has no density, so its volumes count as empty; ROOT puts it in place of a material that it "
            "lacks, such as a G4_ one from GDML");
    }
    struct material material = mixture_finish(builder, root_site(reader), &mixture, density);
    if (!model_failed(builder) && model_add_material(builder, named, material) && object)
        note_unit(reader, object, &builder->model->materials.items[named->index]);
    free(mixture.parts.items);
    return root_end_definition(reader, &named->definition) ? named : NULL;
}

const struct model_material *root_material_of(struct root_reader *reader, uint32_t medium, const char *volume)
{
    struct root_object object;
    char name[ROOT_MAX_NAME_BYTES + 1];
    uint32_t tag = ROOT_NULL;
    if (medium != ROOT_NULL && root_object_open(&object, reader->stream, medium, "TGeoMedium"))
        tag = root_object_pointer(&object, "fMaterial");
    if (tag == ROOT_NULL)
        model_warn_about(reader->builder, WARNING_DENSITY, volume, reader->builder->at,
                         "volume \"%.160s\": it has no material, so it counts as empty", volume);
    const struct model_material **known = root_memo_get(&reader->material_memo, tag);
    if (known)
        return *known;
    known = root_memo_add(reader, &reader->material_memo, tag, sizeof *known);
    if (!known || model_failed(reader->builder))
        return NULL;
    if (tag == ROOT_NULL)
        *known = define(reader, NULL, "none");
    else if (root_object_open(&object, reader->stream, tag, "TGeoMaterial"))
        *known = define(reader, &object, root_name_of(reader, &object, name));
    return *known;
}
