/* An archive of meshes with parts.json, which gives them their materials and their order. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/base/nearest.h"
#include "server/formats/mesh/reader.h"

enum { MAX_JSON_MIB = 4 };

bool parts_recognise(const struct upload_file *file)
{
    if (strcasecmp(basename(file->path), "parts.json") == 0)
        return true;
    if (file->size > MIB(MAX_JSON_MIB))
        return false;
    struct words words = words_start(file->bytes, file->size, false);
    struct word first = words_next(&words);
    return first.length > 0 && first.text[0] == '{' && memmem(file->bytes, file->size, "\"parts\"", 7);
}

static json_t *parse(const struct upload_file *file, json_error_t *problem)
{
    struct words text = words_start(file->bytes, file->size, false);
    return json_loadb(text.at, (size_t)(text.end - text.at), JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL,
                      problem);
}

bool parts_visit_files(const struct upload_file *file, bool (*visit)(void *context, const char *pattern),
                       void *context)
{
    json_t *document = file->size > MIB(MAX_JSON_MIB) ? NULL : parse(file, NULL);
    json_t *parts = json_object_get(document, "parts");
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(parts); i++) {
        const char *pattern = json_string_value(json_object_get(json_array_get(parts, i), "file"));
        ok = !pattern || visit(context, pattern);
    }
    json_decref(document);
    return ok;
}

bool parts_check_keys(struct meshes_reader *reader, json_t *object, const char *where,
                      const char *const *keys)
{
    if (!json_is_object(object))
        return MESHES_FAIL(reader, "%s must be a JSON object", where);
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        const char *const *known = keys;
        while (*known && strcmp(*known, key) != 0)
            known++;
        if (*known || strcmp(key, "comment") == 0)
            continue;
        struct nearest nearest = nearest_start(key);
        nearest.however_far = true;
        for (known = keys; *known; known++)
            nearest_offer(&nearest, *known);
        char hint[MESHES_HINT_BYTES];
        return MESHES_FAIL(reader, "%s: unknown key \"%.100s\"%s", where, key,
                           nearest_hint(&nearest, hint, sizeof hint));
    }
    return true;
}

static bool get_text(struct meshes_reader *reader, json_t *object, const char *where, const char *key,
                     bool is_needed, const char **text)
{
    json_t *value = json_object_get(object, key);
    *text = json_string_value(value);
    if (!value)
        return !is_needed || MESHES_FAIL(reader, "%s: it needs a \"%s\"", where, key);
    return (*text && **text && strlen(*text) < UPLOAD_MAX_PATH) ||
           MESHES_FAIL(reader, "%s: \"%s\" must be a string of 1 to %d bytes", where, key,
                       UPLOAD_MAX_PATH - 1);
}

static bool read_rule(struct meshes_reader *reader, json_t *entry)
{
    char where[32];
    snprintf(where, sizeof where, "parts[%zu]", reader->rules.count);
    struct meshes_rule rule = {0};
    const char *material = NULL;
    if (!parts_check_keys(reader, entry, where, (const char *const[]){"file", "object", "material", NULL}) ||
        !get_text(reader, entry, where, "file", true, &rule.file) ||
        !get_text(reader, entry, where, "object", false, &rule.object) ||
        !get_text(reader, entry, where, "material", true, &material))
        return false;
    rule.material = meshes_find_material(reader, material, where, ERROR_GEOMETRY);
    return rule.material && model_allocated(&reader->builder, ARRAY_PUSH(reader->rules, rule));
}

static bool read_rules(struct meshes_reader *reader, json_t *document)
{
    const char *unit = NULL;
    if (!parts_check_keys(reader, document, "parts.json",
                          (const char *const[]){"unit", "materials", "parts", NULL}) ||
        !get_text(reader, document, "parts.json", "unit", false, &unit) ||
        (unit && !meshes_set_unit(reader, unit, ERROR_GEOMETRY)) ||
        !parts_define_materials(reader, json_object_get(document, "materials")))
        return false;
    json_t *parts = json_object_get(document, "parts");
    if (json_array_size(parts) == 0)
        return MESHES_FAIL(
            reader, "\"parts\" must be a list, such as [{\"file\": \"*.stl\", \"material\": \"G4_Al\"}]");
    for (size_t i = 0; i < json_array_size(parts); i++)
        if (!read_rule(reader, json_array_get(parts, i)))
            return false;
    return true;
}

static bool read_meshes(struct meshes_reader *reader, const struct upload *upload)
{
    size_t file_count;
    const struct upload_file *files = upload_files(upload, &file_count);
    meshes_matches matches = {0};
    bool ok = parts_match_files(reader, upload, &matches);
    for (size_t first = 0, end = 0; ok && first < matches.count; first = end) {
        while (end < matches.count && matches.items[end].file == matches.items[first].file)
            end++;
        ok = meshes_read_file(reader, &files[matches.items[first].file], matches.items + first, end - first);
    }
    free(matches.items);
    return ok;
}

static void check_rules_used(struct meshes_reader *reader)
{
    for (size_t i = 0; i < reader->rules.count && !reader->builder.stopped; i++) {
        const struct meshes_rule *rule = &reader->rules.items[i];
        if (!rule->has_matched)
            MESHES_FAIL(reader, "parts[%zu]: \"%.200s\" has no object \"%.200s\"", i, rule->file,
                        rule->object);
        else if (!rule->has_taken)
            model_warn_about(&reader->builder, WARNING_IGNORED, rule->file, reader->builder.at,
                             "parts[%zu] is not used: earlier entries take all that it matches in \"%.200s\"",
                             i, rule->file);
    }
}

static json_t *read_document(struct meshes_reader *reader, const struct upload *upload)
{
    const struct upload_file *file = upload_main_file(upload);
    if (!upload_is_archive(upload)) {
        MESHES_FAIL(reader, "this is a parts.json without its meshes; upload a zip or tar of them all");
        return NULL;
    }
    if (file->size > MIB(MAX_JSON_MIB)) {
        MESHES_FAIL_LIMIT(reader, "parts.json is past the limit of %d MiB", MAX_JSON_MIB);
        return NULL;
    }
    json_error_t problem;
    json_t *document = parse(file, &problem);
    if (!document && model_allocated(&reader->builder, *problem.text != '\0')) {
        reader->builder.at.line = problem.line > 0 ? problem.line : 1;
        MESHES_FAIL(reader, "broken JSON, at column %d: %s", problem.column, problem.text);
    }
    return document;
}

struct model *parts_read(const struct upload *upload, struct error *err)
{
    struct meshes_reader reader;
    json_t *document = meshes_begin(&reader, upload, err) ? read_document(&reader, upload) : NULL;
    if (document && read_rules(&reader, document) && read_meshes(&reader, upload))
        check_rules_used(&reader);
    struct model *model = meshes_finish(&reader);
    json_decref(document);
    return model;
}
