#include "server/formats/gdml/gdml.h"

#include <stdlib.h>

#include "server/formats/gdml/assemble.h"
#include "server/formats/gdml/document.h"

static void free_scope(struct scope *scope)
{
    struct names *tables[] = {&scope->numbers, &scope->positions,  &scope->rotations,
                              &scope->scales,  &scope->assemblies, &scope->shadowed};
    for (size_t i = 0; i < COUNT(tables); i++)
        names_free(tables[i]);
    free(scope->setups.items);
}

static void free_reader(struct reader *reader)
{
    for (size_t i = 0; i < reader->scopes.all.count; i++)
        free_scope((struct scope *)reader->scopes.all.items[i]);
    struct names *tables[] = {&reader->scopes,    &reader->isotopes, &reader->elements, &reader->formulas,
                              &reader->materials, &reader->solids,   &reader->volumes,  &reader->units};
    for (size_t i = 0; i < COUNT(tables); i++)
        names_free(tables[i]);
    free(reader->logicals.items);
    free(reader->extents.items);
    free(reader->faults.items);
    arena_free(&reader->arena);
}

static void read_all(struct reader *reader)
{
    struct scope *scope = document_read_main(reader);
    struct logical *world = scope ? setup_world(reader, scope) : NULL;
    if (!world && !reader->stopped)
        stop_with(reader, reader->fault);
    if (world && assemble(reader, world))
        warn_of_faults(reader);
}

struct model *gdml_read(const struct upload *upload, struct error *err)
{
    struct reader reader = {
        .upload = upload,
        .model = calloc(1, sizeof(struct model)),
        .err = err,
        .isotopes.cuts_suffix = true,
        .elements.cuts_suffix = true,
        .formulas.cuts_suffix = true,
        .materials.cuts_suffix = true,
    };
    if (allocated(&reader, reader.model))
        read_all(&reader);
    free_reader(&reader);
    if (!reader.stopped)
        return reader.model;
    model_free(reader.model);
    return NULL;
}
