#include <stdlib.h>
#include <string.h>

#include "gpu/base/load_budget.h"
#include "server/formats/gdml/units.h"
#include "server/formats/mesh/reader.h"

static const struct {
    const char *ending;
    bool (*read)(struct meshes_reader *reader, const char *bytes, size_t size);
} formats[] = {
    [MESHES_STL] = {".stl", stl_read},
    [MESHES_OBJ] = {".obj", obj_read},
    [MESHES_PLY] = {".ply", ply_read},
};

enum meshes_format meshes_format_of_path(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (size_t format = MESHES_STL; dot && format < COUNT(formats); format++)
        if (strcasecmp(dot, formats[format].ending) == 0)
            return (enum meshes_format)format;
    return MESHES_NONE;
}

enum meshes_format meshes_format_of(const struct upload_file *file)
{
    if (stl_is_whole_binary(file->bytes, file->size) || stl_recognise_text(file->bytes, file->size))
        return MESHES_STL;
    if (ply_recognise(file->bytes, file->size))
        return MESHES_PLY;
    if (obj_recognise(file->bytes, file->size))
        return MESHES_OBJ;
    if (stl_recognise_damaged_binary(file->bytes, file->size))
        return MESHES_STL;
    return meshes_format_of_path(file->path);
}

static bool set_file(struct meshes_reader *reader, const struct upload_file *file)
{
    reader->builder.at = (struct source){model_store_string(&reader->builder, file->path), 1};
    return !reader->builder.stopped;
}

bool meshes_begin(struct meshes_reader *reader, const struct upload *upload, struct error *err)
{
    *reader = (struct meshes_reader){.unit = 1};
    return model_builder_init(&reader->builder, NULL, NULL, err) &&
           set_file(reader, upload_main_file(upload));
}

bool meshes_set_unit(struct meshes_reader *reader, const char *name, enum error_kind kind)
{
    struct gdml_unit unit;
    if (!gdml_unit_in_attribute(name, &unit) || unit.dimension != DIMENSION_LENGTH)
        return model_stop(&reader->builder, kind, reader->builder.at,
                          "unit: \"%.60s\" is not a unit of length, such as um, mm, cm, m or inch", name);
    reader->unit = unit.value;
    return true;
}

bool meshes_is_sound(struct meshes_reader *reader, const struct model_definition *definition)
{
    return !reader->builder.stopped &&
           (!definition->fault || model_stop_with(&reader->builder, definition->fault));
}

bool meshes_proceed(struct meshes_reader *reader)
{
    return load_budget_poll() || model_allocated(&reader->builder, false);
}

bool meshes_read_file(struct meshes_reader *reader, const struct upload_file *file,
                      const struct meshes_match *matches, size_t count)
{
    struct source outer = reader->builder.at;
    reader->format = meshes_format_of(file);
    reader->matches = matches;
    reader->match_count = count;
    if (!set_file(reader, file))
        return false;
    if (reader->format == MESHES_NONE)
        return MESHES_FAIL(reader, "this is not an STL, OBJ or PLY file");
    bool ok = formats[reader->format].read(reader, file->bytes, file->size);
    free(reader->vertices.items);
    memset(&reader->vertices, 0, sizeof reader->vertices);
    reader->builder.at.line = 1;
    if (ok && reader->pieces.all.count == 0)
        MESHES_FAIL(reader, "the file has no faces; points and lines enclose nothing, so export a mesh");
    ok = meshes_end_file(reader);
    reader->builder.at = outer;
    return ok;
}

static int by_rule_then_order(const void *a, const void *b)
{
    const struct meshes_part *left = a, *right = b;
    if (left->rule != right->rule)
        return left->rule < right->rule ? -1 : 1;
    return (left->volume->number > right->volume->number) - (left->volume->number < right->volume->number);
}

static struct model_logical *place_parts(struct meshes_reader *reader)
{
    struct model_builder *builder = &reader->builder;
    if (!reader->has_thickness) {
        MESHES_FAIL(reader, "the mesh encloses no volume; export a solid body, not a flat surface");
        return NULL;
    }
    struct model_logical *world =
        model_define(builder, MODEL_SITE("assembly", builder->at), "World", sizeof *world);
    if (!world)
        return NULL;
    world->is_assembly = true;
    qsort(reader->parts.items, reader->parts.count, sizeof *reader->parts.items, by_rule_then_order);
    struct model_open_volume open = {0};
    model_begin_volume(builder, &open, world);
    for (size_t i = 0; i < reader->parts.count; i++) {
        const struct model_definition *part = &reader->parts.items[i].volume->definition;
        model_place(
            builder, &open, part->source,
            (struct model_daughter){model_refer_to(part, part->source), .to_mother = AFFINE_IDENTITY});
    }
    model_end_volume(builder, &open);
    free(open.daughters.items);
    return world;
}

struct model *meshes_finish(struct meshes_reader *reader)
{
    struct model_builder *builder = &reader->builder;
    struct model *model = model_builder_finish(builder, builder->stopped ? NULL : place_parts(reader));
    model_builder_free(builder);
    model_names_free(&reader->materials);
    free(reader->rules.items);
    free(reader->parts.items);
    free(reader->corners.items);
    free(reader->ring.items);
    free(reader->reflex.items);
    return model;
}

static bool take_options(struct meshes_reader *reader, const struct upload_options *options)
{
    if (options->unit && !meshes_set_unit(reader, options->unit, ERROR_PARAMETER))
        return false;
    if (!options->material || !*options->material)
        return MESHES_FAIL(reader, "a mesh does not say what it is made of; give its material, as in "
                                   "material=G4_Al, or put it in an archive with parts.json");
    struct meshes_rule rule = {
        .material = meshes_find_material(reader, options->material, "material", ERROR_PARAMETER)};
    return rule.material && model_allocated(&reader->builder, ARRAY_PUSH(reader->rules, rule));
}

struct model *meshes_read(const struct upload *upload, struct error *err)
{
    struct meshes_reader reader;
    if (meshes_begin(&reader, upload, err) && take_options(&reader, upload_options(upload)))
        meshes_read_file(&reader, upload_main_file(upload), &(struct meshes_match){0}, 1);
    return meshes_finish(&reader);
}
