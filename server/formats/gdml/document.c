#include "server/formats/gdml/document.h"

#include <stdlib.h>

#include "server/formats/gdml/define.h"
#include "server/formats/gdml/include.h"
#include "server/formats/gdml/loop.h"
#include "server/formats/gdml/materials.h"
#include "server/formats/gdml/structure.h"
#include "server/formats/gdml/tessellated.h"
#include "server/formats/gdml/xml.h"

/* The elements that are streamed. Each can stand only in one listed before it, so they nest no deeper. */
enum gdml_section {
    OUTSIDE,
    IN_ROOT,
    IN_MATERIALS,
    IN_SOLIDS,
    IN_STRUCTURE,
    IN_DEFINE,
    IN_TESSELLATED,
    IN_LOGICAL,
    PLACES,
};

static const struct opening {
    const char *tag;
    enum gdml_section from, to;
} openings[] = {
    {"define", IN_ROOT, IN_DEFINE},       {"materials", IN_ROOT, IN_MATERIALS},
    {"solids", IN_ROOT, IN_SOLIDS},       {"structure", IN_ROOT, IN_STRUCTURE},
    {"define", IN_MATERIALS, IN_DEFINE},  {"define", IN_SOLIDS, IN_DEFINE},
    {"define", IN_STRUCTURE, IN_DEFINE},  {"tessellated", IN_SOLIDS, IN_TESSELLATED},
    {"volume", IN_STRUCTURE, IN_LOGICAL}, {"assembly", IN_STRUCTURE, IN_LOGICAL},
};

/* Where Geant4 does not run a loop. */
static const char *const loopless[PLACES] = {[IN_ROOT] = "gdml",
                                             [IN_MATERIALS] = "materials",
                                             [IN_DEFINE] = "define",
                                             [IN_TESSELLATED] = "tessellated"};

struct gdml_document {
    struct gdml_reader *reader;
    struct xml_visitor visitor;
    enum gdml_section places[PLACES];
    int depth;
    struct gdml_tessellated tessellated;
    struct model_open_volume logical;
};

static bool enter(void *context, struct xml_element *element)
{
    struct gdml_document *document = context;
    struct gdml_reader *reader = document->reader;
    enum gdml_section here = document->places[document->depth], next = here == OUTSIDE ? IN_ROOT : OUTSIDE;
    for (size_t i = 0; i < COUNT(openings); i++)
        if (openings[i].from == here && gdml_has_tag(element, openings[i].tag))
            next = openings[i].to;
    if (next == IN_ROOT)
        reader->scope->definition.source = element->source;
    if ((next == IN_TESSELLATED || next == IN_LOGICAL) && !gdml_has_value(element, "name"))
        return model_stop(reader->builder, ERROR_GEOMETRY, element->source, "<%s>: it has no name",
                          element->tag);
    if (next == OUTSIDE ||
        (next == IN_TESSELLATED && !gdml_tessellated_begin(reader, &document->tessellated, element)) ||
        (next == IN_LOGICAL && !gdml_logical_begin(reader, &document->logical, element)))
        return false;
    document->places[++document->depth] = next;
    return true;
}

static void leave(void *context)
{
    struct gdml_document *document = context;
    enum gdml_section left = document->places[document->depth--];
    if (left == IN_TESSELLATED)
        gdml_tessellated_end(document->reader, &document->tessellated);
    else if (left == IN_LOGICAL)
        gdml_logical_end(document->reader, &document->logical);
}

static void replay(struct gdml_reader *reader, struct xml_element *element, void *context)
{
    gdml_xml_replay(reader, element, context);
}

static void run_loop(struct gdml_document *document, struct xml_element *loop, enum gdml_section here)
{
    struct gdml_reader *reader = document->reader;
    if (gdml_failed(reader))
        return;
    if (loopless[here] || (here == IN_LOGICAL && document->logical.logical->is_assembly))
        gdml_loop_warn_of_place(reader, loop, loopless[here] ? loopless[here] : "assembly");
    gdml_loop_run(reader, loop, replay, &document->visitor);
    /* Nothing could tell later which names a loop in a section would have defined. */
    if (reader->builder->fault && here != IN_TESSELLATED && here != IN_LOGICAL)
        model_stop_with(reader->builder, reader->builder->fault);
}

static void item(void *context, struct xml_element *element)
{
    struct gdml_document *document = context;
    struct gdml_reader *reader = document->reader;
    enum gdml_section here = document->places[document->depth];
    if (reader->builder->stopped)
        return;
    if (gdml_has_tag(element, "loop"))
        run_loop(document, element, here);
    else if (here == IN_DEFINE)
        gdml_define_read(reader, element);
    else if (here == IN_LOGICAL)
        gdml_logical_add(reader, &document->logical, element);
    else if (here == IN_TESSELLATED)
        gdml_tessellated_add(reader, &document->tessellated, element);
    else if (here == IN_SOLIDS)
        gdml_solids_read(reader, element);
    else if (here == IN_MATERIALS)
        gdml_materials_read(reader, element);
    else if (here == IN_ROOT && gdml_has_tag(element, "setup"))
        gdml_setup_read(reader, element);
    else
        gdml_warn_unknown_element(reader, element);
    if (here != IN_TESSELLATED && here != IN_LOGICAL)
        reader->builder->owner = (struct model_owner){0};
}

static struct gdml_scope *read_file(struct gdml_reader *reader, const struct upload_file *file)
{
    struct gdml_scope *outer = reader->scope, *scope = model_keep(reader->builder, NULL, 1, sizeof *scope);
    if (!scope)
        return NULL;
    *scope = (struct gdml_scope){
        .definition.name = file->path, .first_volume = reader->builder->logicals.count, .is_module = outer};
    if (!model_allocated(reader->builder, model_names_put(&reader->scopes, &scope->definition)))
        return NULL;
    struct model_owner owner = reader->builder->owner;
    int loop_depth = reader->loop_depth;
    double outer_turns = reader->outer_turns;
    reader->scope = scope;
    reader->builder->owner = (struct model_owner){0};
    reader->loop_depth = 0;
    reader->outer_turns = 1;

    struct gdml_document document = {.reader = reader, .visitor = {enter, leave, item, &document}};
    gdml_xml_read(reader, file, &document.visitor);
    mesh_free(&document.tessellated.mesh);
    free(document.logical.daughters.items);
    scope->finished = true;

    reader->scope = outer;
    reader->builder->owner = owner;
    reader->loop_depth = loop_depth;
    reader->outer_turns = outer_turns;
    return reader->builder->stopped ? NULL : scope;
}

struct gdml_scope *gdml_document_read_main(struct gdml_reader *reader)
{
    return read_file(reader, upload_main_file(reader->upload));
}

struct gdml_scope *gdml_document_read_module(struct gdml_reader *reader, const struct xml_element *element,
                                             const char *path)
{
    struct error err;
    const struct upload_file *file =
        gdml_include(reader, UPLOAD_MAIN_FIRST, element->source.file, path, element->source, &err);
    if (!file) {
        model_stop(reader->builder, err.kind, element->source, "<file>: %s", err.message);
        return NULL;
    }
    struct gdml_scope *module = model_names_get(&reader->scopes, file->path);
    if (module && !module->finished) {
        gdml_fail(reader, element, "\"%.200s\" includes itself", file->path);
        return NULL;
    }
    return module ? module : read_file(reader, file);
}
