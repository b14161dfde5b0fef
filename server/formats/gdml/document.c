#include "server/formats/gdml/document.h"

#include <stdlib.h>

#include "server/formats/gdml/define.h"
#include "server/formats/gdml/loop.h"
#include "server/formats/gdml/materials.h"
#include "server/formats/gdml/structure.h"
#include "server/formats/gdml/tessellated.h"
#include "server/formats/gdml/xml.h"

/* The elements that are streamed. Each can stand only in one listed before it, so they nest no deeper. */
enum place {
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
    enum place from, to;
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

struct document {
    struct reader *reader;
    struct xml_visitor visitor;
    enum place places[PLACES];
    int depth;
    struct tessellated tessellated;
    struct open_logical logical;
};

static bool enter(void *context, struct element *element)
{
    struct document *document = context;
    struct reader *reader = document->reader;
    enum place here = document->places[document->depth], next = here == OUTSIDE ? IN_ROOT : OUTSIDE;
    for (size_t i = 0; i < COUNT(openings); i++)
        if (openings[i].from == here && has_tag(element, openings[i].tag))
            next = openings[i].to;
    if (next == IN_ROOT)
        reader->scope->definition.source = element->source;
    if ((next == IN_TESSELLATED || next == IN_LOGICAL) && !has_value(element, "name"))
        return stop(reader, ERROR_GEOMETRY, element->source, "<%s>: it has no name", element->tag);
    if (next == OUTSIDE ||
        (next == IN_TESSELLATED && !tessellated_begin(reader, &document->tessellated, element)) ||
        (next == IN_LOGICAL && !logical_begin(reader, &document->logical, element)))
        return false;
    document->places[++document->depth] = next;
    return true;
}

static void leave(void *context)
{
    struct document *document = context;
    enum place left = document->places[document->depth--];
    if (left == IN_TESSELLATED)
        tessellated_end(document->reader, &document->tessellated);
    else if (left == IN_LOGICAL)
        logical_end(document->reader, &document->logical);
}

static void replay(struct reader *reader, struct element *element, void *context)
{
    xml_replay(reader, element, context);
}

static void run_loop(struct document *document, struct element *loop, enum place here)
{
    struct reader *reader = document->reader;
    if (failed(reader))
        return;
    if (loopless[here] || (here == IN_LOGICAL && document->logical.logical->is_assembly))
        loop_warn_of_place(reader, loop, loopless[here] ? loopless[here] : "assembly");
    loop_run(reader, loop, replay, &document->visitor);
    /* Nothing could tell later which names a loop in a section would have defined. */
    if (reader->fault && here != IN_TESSELLATED && here != IN_LOGICAL)
        stop_with(reader, reader->fault);
}

static void item(void *context, struct element *element)
{
    struct document *document = context;
    struct reader *reader = document->reader;
    enum place here = document->places[document->depth];
    if (reader->stopped)
        return;
    if (has_tag(element, "loop"))
        run_loop(document, element, here);
    else if (here == IN_DEFINE)
        define_read(reader, element);
    else if (here == IN_LOGICAL)
        logical_add(reader, &document->logical, element);
    else if (here == IN_TESSELLATED)
        tessellated_add(reader, &document->tessellated, element);
    else if (here == IN_SOLIDS)
        solids_read(reader, element);
    else if (here == IN_MATERIALS)
        materials_read(reader, element);
    else if (here == IN_ROOT && has_tag(element, "setup"))
        setup_read(reader, element);
    else
        warn_unknown_element(reader, element);
    if (here != IN_TESSELLATED && here != IN_LOGICAL)
        reader->owner = (struct owner){0};
}

static struct scope *read_file(struct reader *reader, const struct upload_file *file)
{
    struct scope *outer = reader->scope, *scope = keep(reader, NULL, 1, sizeof *scope);
    if (!scope)
        return NULL;
    *scope = (struct scope){
        .definition.name = file->path, .first_volume = reader->logicals.count, .is_module = outer};
    if (!allocated(reader, names_put(&reader->scopes, &scope->definition)))
        return NULL;
    struct owner owner = reader->owner;
    int loop_depth = reader->loop_depth;
    double outer_turns = reader->outer_turns;
    reader->scope = scope;
    reader->owner = (struct owner){0};
    reader->loop_depth = 0;
    reader->outer_turns = 1;

    struct document document = {.reader = reader, .visitor = {enter, leave, item, &document}};
    xml_read(reader, file, &document.visitor);
    mesh_free(&document.tessellated.mesh);
    free(document.logical.daughters.items);
    scope->finished = true;

    reader->scope = outer;
    reader->owner = owner;
    reader->loop_depth = loop_depth;
    reader->outer_turns = outer_turns;
    return reader->stopped ? NULL : scope;
}

struct scope *document_read_main(struct reader *reader)
{
    return read_file(reader, upload_main_file(reader->upload));
}

struct scope *document_read_module(struct reader *reader, const struct element *element, const char *path)
{
    struct error err;
    const struct upload_file *file =
        upload_include(reader->upload, INCLUDE_MODULE, element->source.file, path, &err);
    if (!file) {
        stop(reader, err.kind, element->source, "<file>: %s", err.message);
        return NULL;
    }
    struct scope *module = names_get(&reader->scopes, file->path);
    if (module && !module->finished) {
        fail(reader, element, "\"%.200s\" includes itself", file->path);
        return NULL;
    }
    return module ? module : read_file(reader, file);
}
