#include "server/formats/root/root.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/formats/root/directory.h"
#include "server/formats/root/reader.h"

enum { CM = 10, MM = 1 };

bool root_recognise(const char *bytes, size_t size)
{
    /* The version that follows starts with a 0, which tells the file from a text. */
    return size >= 4 && memcmp(bytes, "root", 4) == 0 && (size == 4 || bytes[4] == 0);
}

static double unit_of(const struct root_reader *reader, const char *given)
{
    if (given)
        return strcmp(given, "mm") == 0 ? MM : CM;
    if (reader->materials_in_mm <= reader->other_materials)
        return CM;
    model_warn_about(
        reader->builder, WARNING_ASSUMED, "unit", reader->builder->at,
        "lengths are read as mm, not cm, since %zu of %zu materials have their radiation length in "
        "mm, as when ROOT is set to Geant4's units; unit=cm overrules this",
        reader->materials_in_mm, reader->materials_in_mm + reader->other_materials);
    return MM;
}

static struct model_logical *read_geometry(struct model_builder *builder, const struct root_stream *stream,
                                           const char *unit)
{
    struct root_reader reader = {.builder = builder, .stream = stream};
    struct model_logical *world = NULL;
    if (root_object_check_all(stream) && root_tree_read(&reader)) {
        reader.unit = unit_of(&reader, unit);
        world = root_place_all(&reader);
    }
    free((void *)reader.volumes.items);
    free(reader.volume_memo.slots);
    free(reader.material_memo.slots);
    free(reader.solid_memo.slots);
    return world;
}

static struct model_logical *read_file(struct model_builder *builder, const struct upload *upload)
{
    const struct upload_file *main_file = upload_main_file(upload);
    const struct upload_options *options = upload_options(upload);
    /* Messages give the byte or the object, but a client may count on a line. */
    builder->at = (struct source){model_store_string(builder, main_file->path), 1};
    struct root_file file = {
        .bytes = {builder, "the file", (const unsigned char *)main_file->bytes, main_file->size}};
    struct root_key key;
    if (!root_file_open(&file) || !root_directory_find(&file, options->object, &key))
        return NULL;
    char label[160];
    snprintf(label, sizeof label, "the record \"%.*s\"", ROOT_SHOWN(key.name));
    size_t limit = upload_unpacked_limit(upload);
    if (limit > MIB(ROOT_MAX_RECORD_MIB))
        limit = MIB(ROOT_MAX_RECORD_MIB);
    struct root_stream stream = {0};
    struct model_logical *world = NULL;
    if (root_classes_read(&stream.classes, &file) &&
        root_record_open(&stream.record, &file, &key, label, limit))
        world = read_geometry(builder, &stream, options->unit);
    root_record_free(&stream.record);
    root_classes_free(&stream.classes);
    return world;
}

struct model *root_read(const struct upload *upload, struct error *err)
{
    const char *unit = upload_options(upload)->unit;
    if (unit && strcmp(unit, "cm") != 0 && strcmp(unit, "mm") != 0) {
        error_set(err, ERROR_PARAMETER, "unit: a ROOT file is in cm or mm, not \"%.60s\"", unit);
        return NULL;
    }
    struct model_builder builder;
    struct model_logical *world =
        model_builder_init(&builder, NULL, NULL, err) ? read_file(&builder, upload) : NULL;
    struct model *model = model_builder_finish(&builder, world);
    model_builder_free(&builder);
    return model;
}
