#include <string.h>

#include "server/formats/gdml/include.h"
#include "server/formats/gdml/xml_stream.h"

enum { MODULE_FREE_GROWTH = 256 << 10 };

static const char *const predefined[] = {"lt", "gt", "amp", "apos", "quot"};

struct xml_entity {
    struct model_definition definition;
    const char *text; /* only if it uses other entities */
    bool checked;     /* all that it uses are declared */
};

static bool undeclared(struct xml_stream *stream, const char *name, size_t length)
{
    return model_stop(
        stream->reader->builder, ERROR_GEOMETRY, gdml_xml_source(stream),
        "the entity \"%.*s\" is not declared; if another file declares it, upload an archive with both",
        length < 160 ? (int)length : 160, name);
}

static bool is_predefined(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT(predefined); i++)
        if (strlen(predefined[i]) == length && memcmp(predefined[i], name, length) == 0)
            return true;
    return name[0] == '#';
}

/* NOLINTNEXTLINE(misc-no-recursion): at most GDML_MAX_NESTED_ENTITIES deep */
static bool check_uses(struct xml_stream *stream, const char *at, const char *end)
{
    while ((at = memchr(at, '&', (size_t)(end - at)))) {
        const char *name = at + 1;
        at = memchr(name, ';', (size_t)(end - name));
        if (!at)
            break;
        size_t length = (size_t)(at - name);
        struct xml_entity *entity = model_names_get_span(&stream->entities, name, length);
        if (!entity && !is_predefined(name, length))
            return undeclared(stream, name, length);
        if (!entity || !entity->text || entity->checked)
            continue;
        entity->checked = true;
        if (!check_uses(stream, entity->text, entity->text + strlen(entity->text)))
            return false;
    }
    return true;
}

void gdml_entities_check_tag(struct xml_stream *stream)
{
    const struct xml_input *input = stream->input;
    XML_Index index = XML_GetCurrentByteIndex(input->parser);
    int count = XML_GetCurrentByteCount(input->parser);
    if (index >= 0 && count > 0 && (size_t)index + (size_t)count <= input->size)
        check_uses(stream, input->bytes + index, input->bytes + index + count);
}

static void remember(struct xml_stream *stream, const char *name, const char *nested_text, size_t length)
{
    struct gdml_reader *reader = stream->reader;
    struct xml_entity entity = {.definition.name = model_keep_string(reader->builder, name)};
    char *text = nested_text ? model_keep(reader->builder, NULL, length + 1, 1) : NULL;
    if (text)
        entity.text = memcpy(text, nested_text, length);
    struct xml_entity *kept = model_keep(reader->builder, &entity, 1, sizeof entity);
    if (!reader->builder->stopped)
        model_allocated(reader->builder, model_names_put(&stream->entities, &kept->definition));
}

static void XMLCALL on_declaration(void *context, const char *name, int is_parameter, const char *value,
                                   int length, const char *base, const char *system_id, const char *public_id,
                                   const char *notation)
{
    (void)base, (void)system_id, (void)public_id, (void)notation;
    struct xml_stream *stream = context;
    bool nested = value && memchr(value, is_parameter ? '%' : '&', (size_t)length);
    stream->may_skip_entities |= is_parameter;
    if (++stream->declarations > GDML_MAX_ENTITIES)
        model_stop(stream->reader->builder, ERROR_TOO_LARGE, gdml_xml_source(stream),
                   "more than the limit of %d entities", GDML_MAX_ENTITIES);
    else if (nested && ++stream->nested_declarations > GDML_MAX_NESTED_ENTITIES)
        model_stop(stream->reader->builder, ERROR_TOO_LARGE, gdml_xml_source(stream),
                   "more than the limit of %d entities that use other entities", GDML_MAX_NESTED_ENTITIES);
    else if (!is_parameter)
        remember(stream, name, nested ? value : NULL, (size_t)length);
    gdml_xml_check(stream);
}

static void XMLCALL on_doctype(void *context, const char *name, const char *system_id, const char *public_id,
                               int has_subset)
{
    (void)name, (void)public_id, (void)has_subset;
    struct xml_stream *stream = context;
    stream->may_skip_entities |= system_id != NULL;
    stream->dtd_path = system_id ? model_keep_string(stream->reader->builder, system_id) : NULL;
    gdml_xml_check(stream);
}

static void XMLCALL on_skipped(void *context, const char *name, int is_parameter)
{
    (void)is_parameter;
    undeclared(context, name, strlen(name));
    gdml_xml_check(context);
}

/* A default would be copied into every such element, which no limit on the text would see. */
static void XMLCALL on_attribute_list(void *context, const char *element, const char *attribute,
                                      const char *type, const char *default_value, int is_required)
{
    (void)type, (void)is_required;
    struct xml_stream *stream = context;
    if (default_value)
        model_stop(stream->reader->builder, ERROR_GEOMETRY, gdml_xml_source(stream),
                   "<!ATTLIST %.60s %.60s>: a default value is not supported; write it in the elements",
                   element, attribute);
    else if (++stream->attribute_declarations > GDML_MAX_DECLARED_ATTRIBUTES)
        model_stop(stream->reader->builder, ERROR_TOO_LARGE, gdml_xml_source(stream),
                   "the DTD declares more than the limit of %d attributes", GDML_MAX_DECLARED_ATTRIBUTES);
    gdml_xml_check(stream);
}

/* To the parser it is harmless text. */
static bool is_lfs_pointer(const struct upload_file *file)
{
    static const char start[] = "version https://git-lfs";
    return file->size >= strlen(start) && memcmp(file->bytes, start, strlen(start)) == 0;
}

static int XMLCALL on_include(XML_Parser parser, const char *context, const char *base, const char *system_id,
                              const char *public_id)
{
    (void)public_id;
    struct xml_stream *stream = XML_GetUserData(parser);
    struct gdml_reader *reader = stream->reader;
    struct error err;
    /* A document loads without its DTD, and might not with another of that name. */
    bool is_dtd = !context && stream->dtd_path && strcmp(system_id, stream->dtd_path) == 0;
    const struct upload_file *file =
        is_dtd ? upload_include(reader->upload, UPLOAD_INCLUDER_FIRST, base, system_id, &err)
               : gdml_include(reader, UPLOAD_INCLUDER_FIRST, base, system_id, gdml_xml_source(stream), &err);
    if (file && is_lfs_pointer(file))
        model_warn_about(reader->builder, WARNING_IGNORED, file->path, gdml_xml_source(stream),
                         "\"%.200s\" is a Git LFS pointer, so all that the real file holds is missing; fetch "
                         "it with \"git lfs pull\"",
                         file->path);
    /* Without a context it is a part of the DTD, which matters only if one of its entities is used. */
    if (!file && !context)
        model_warn_about(reader->builder, WARNING_IGNORED, system_id, gdml_xml_source(stream),
                         "the DTD \"%.200s\" is not in the upload and is not read", system_id);
    else if (!file)
        model_stop(reader->builder, err.kind, gdml_xml_source(stream), "%s", err.message);
    else
        gdml_xml_parse_file(stream, XML_ExternalEntityParserCreate(parser, context, "UTF-8"), file);
    return reader->builder->stopped ? XML_STATUS_ERROR : XML_STATUS_OK;
}

void gdml_entities_install(struct xml_stream *stream)
{
    XML_SetParamEntityParsing(stream->root, XML_PARAM_ENTITY_PARSING_ALWAYS);
    XML_SetEntityDeclHandler(stream->root, on_declaration);
    XML_SetStartDoctypeDeclHandler(stream->root, on_doctype);
    XML_SetSkippedEntityHandler(stream->root, on_skipped);
    XML_SetAttlistDeclHandler(stream->root, on_attribute_list);
    XML_SetExternalEntityRefHandler(stream->root, on_include);
    XML_SetBillionLaughsAttackProtectionMaximumAmplification(stream->root, 1);
}

bool gdml_entities_allow(struct xml_stream *stream, const struct upload_file *file)
{
    struct gdml_reader *reader = stream->reader;
    size_t uploaded = upload_unpacked_size(reader->upload);
    size_t allowed = GDML_MAX_GROWTH * uploaded + MIB(GDML_FREE_GROWTH_MIB);
    reader->included_bytes += file->size;
    if (reader->included_bytes > allowed)
        return model_stop(reader->builder, ERROR_TOO_LARGE, gdml_xml_source(stream),
                          "includes grow the text past the limit of %d times its size", GDML_MAX_GROWTH);
    /* Each module has a parser of its own, and they must not each get the whole allowance. */
    stream->text_bytes += file->size;
    size_t share = GDML_MAX_GROWTH * stream->text_bytes + MODULE_FREE_GROWTH;
    XML_SetBillionLaughsAttackProtectionActivationThreshold(
        stream->root, !reader->scope->is_module || share > allowed ? allowed : share);
    return true;
}
