/* Looks up the names that were used before they were defined, once all has been read. */
#include "server/formats/gdml/materials.h"
#include "server/formats/gdml/solids.h"
#include "server/formats/gdml/structure.h"

static void take_later_target(struct gdml_reader *reader, struct model_reference *reference, const char *tag,
                              const void *target)
{
    reference->target = (struct model_definition *)target;
    if (target)
        gdml_warn(reader, WARNING_NOT_GEANT4, GDML_ELEMENT_AT(tag, reference->source),
                  "\"%.160s\" is defined only later, which Geant4 refuses", reference->name);
}

static bool resolve_material(struct gdml_reader *reader, struct model_logical *volume)
{
    struct model_reference *material = &volume->material;
    if (!material->target)
        take_later_target(reader, material, "materialref", gdml_material_find(reader, material->name));
    if (!material->target)
        return gdml_material_fail_unknown(reader, GDML_ELEMENT_AT("materialref", material->source),
                                          material->name);
    return true;
}

/* An unknown solid is given a stand-in that holds the fault, as a faulty one does. */
static bool resolve_solid(struct gdml_reader *reader, struct model_logical *volume)
{
    struct model_reference *solid = &volume->solid;
    if (!solid->target)
        take_later_target(reader, solid, "solidref", model_names_get(&reader->solids, solid->name));
    if (solid->target)
        return true;
    gdml_fail_unknown(reader, GDML_ELEMENT_AT("solidref", solid->source), &reader->solids, solid->name,
                      "the solid \"%.160s\" is not defined", solid->name);
    struct model_solid stand_in = {{solid->name, solid->source, model_take_fault(reader->builder)}, 0};
    solid->target = model_keep(reader->builder, &stand_in, 1, sizeof stand_in);
    return !reader->builder->stopped;
}

bool gdml_resolve_volume(void *context, struct model_logical *volume)
{
    struct gdml_reader *reader = context;
    return resolve_material(reader, volume) &&
           model_inherit_fault(reader->builder, volume->material.target) && resolve_solid(reader, volume);
}

bool gdml_resolve_daughter(void *context, const struct model_logical *mother, struct model_daughter *daughter)
{
    struct gdml_reader *reader = context;
    struct model_reference *reference = &daughter->logical;
    take_later_target(reader, reference, "volumeref",
                      gdml_logical_find(reader, gdml_logical_of(mother)->scope, reference->name));
    return reference->target || gdml_fail_unknown(reader, GDML_ELEMENT_AT("volumeref", reference->source),
                                                  &reader->builder->volumes, reference->name,
                                                  "the volume \"%.160s\" is not defined", reference->name);
}
