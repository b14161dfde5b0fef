#include "server/formats/gdml/gdml.h"

#include <stdlib.h>

#include "server/formats/gdml/document.h"
#include "server/formats/gdml/operands.h"
#include "server/formats/gdml/structure.h"

static void free_scope(struct gdml_scope *scope)
{
    struct model_names *tables[] = {&scope->numbers, &scope->positions,  &scope->rotations,
                                    &scope->scales,  &scope->assemblies, &scope->shadowed};
    for (size_t i = 0; i < COUNT(tables); i++)
        model_names_free(tables[i]);
    free(scope->setups.items);
}

static void free_reader(struct gdml_reader *reader)
{
    for (size_t i = 0; i < reader->scopes.all.count; i++)
        free_scope((struct gdml_scope *)reader->scopes.all.items[i]);
    struct model_names *tables[] = {&reader->scopes,   &reader->isotopes,  &reader->elements,
                                    &reader->formulas, &reader->materials, &reader->solids,
                                    &reader->units};
    for (size_t i = 0; i < COUNT(tables); i++)
        model_names_free(tables[i]);
}

static const struct model_format format = {
    .placement_tag = "physvol",
    .replica_tag = "replicavol",
    .division_tag = "divisionvol",
    .parameterised_tag = "paramvol",
    .reference_tag = "volumeref",
    .resolve_volume = gdml_resolve_volume,
    .resolve_daughter = gdml_resolve_daughter,
    .is_resizable = gdml_takes_dimensions,
};

struct model *gdml_read(const struct upload *upload, struct error *err)
{
    struct model_builder builder;
    struct gdml_reader reader = {
        .upload = upload,
        .builder = &builder,
        .isotopes.cuts_suffix = true,
        .elements.cuts_suffix = true,
        .formulas.cuts_suffix = true,
        .materials.cuts_suffix = true,
    };
    struct gdml_scope *scope =
        model_builder_init(&builder, &format, &reader, err) ? gdml_document_read_main(&reader) : NULL;
    gdml_operands_resolve(&reader);
    struct model *model = model_builder_finish(&builder, scope ? gdml_setup_world(&reader, scope) : NULL);
    free_reader(&reader);
    model_builder_free(&builder);
    return model;
}
