#include <stdlib.h>
#include <string.h>

#include "server/formats/gdml/encoding.h"
#include "server/formats/gdml/xml_stream.h"

enum { CHUNK_BYTES = 64 << 10, SCRATCH_BYTES = 100 << 10, BUFFER_GROWTH = 4 };

/* Expat's allocator takes no context. It copies the DTD for each include, so the total bounds time too. */
static _Thread_local size_t *parser_bytes;

static void *counted_realloc(void *memory, size_t size)
{
    *parser_bytes += size;
    return *parser_bytes > MIB(GDML_MAX_PARSER_MIB) ? NULL : realloc(memory, size);
}

static void *counted_malloc(size_t size)
{
    return counted_realloc(NULL, size);
}

struct source gdml_xml_source(const struct xml_stream *stream)
{
    const struct xml_input *input = stream->input;
    if (!input)
        return stream->reader->builder->at;
    return (struct source){input->path, (long)XML_GetCurrentLineNumber(input->parser) + input->skipped_lines};
}

void gdml_xml_check(struct xml_stream *stream)
{
    if (stream->reader->builder->stopped)
        XML_StopParser(stream->input->parser, XML_FALSE);
}

static const char *append(char **at, const char *text)
{
    const char *copy = *at;
    *at = stpcpy(*at, text) + 1;
    return copy;
}

static struct xml_element *copy_element(struct xml_stream *stream, const char *tag, const char **pairs)
{
    size_t count = 0, bytes = strlen(tag) + 1;
    for (; pairs[2 * count]; count++)
        bytes += strlen(pairs[2 * count]) + strlen(pairs[2 * count + 1]) + 2;
    struct xml_element *element =
        arena_take(&stream->scratch, 1, sizeof *element + count * sizeof(struct xml_attribute) + bytes);
    if (!element)
        return NULL;
    element->attributes = (struct xml_attribute *)(element + 1);
    element->attribute_count = count;
    element->bytes = bytes;
    element->source = gdml_xml_source(stream);
    char *at = (char *)(element->attributes + count);
    const char *colon = strrchr(tag, ':');
    element->tag = append(&at, colon ? colon + 1 : tag);
    for (size_t i = 0; i < count; i++) {
        element->attributes[i].name = append(&at, pairs[2 * i]);
        element->attributes[i].value = append(&at, pairs[2 * i + 1]);
    }
    return element;
}

static void XMLCALL on_text(void *context, const char *text, int length)
{
    struct xml_stream *stream = context;
    if (stream->text.count > MIB(GDML_MAX_MARKUP_MIB))
        model_stop(stream->reader->builder, ERROR_TOO_LARGE, gdml_xml_source(stream),
                   "an expression is past the limit of %d MiB", GDML_MAX_MARKUP_MIB);
    else if (model_allocated(stream->reader->builder, ARRAY_RESERVE(stream->text, (size_t)length + 1))) {
        memcpy(stream->text.items + stream->text.count, text, (size_t)length);
        stream->text.count += (size_t)length;
    }
    gdml_xml_check(stream);
}

static bool has_room(struct xml_stream *stream)
{
    if (XML_GetSpecifiedAttributeCount(stream->input->parser) > 2 * GDML_MAX_ATTRIBUTES)
        return model_stop(stream->reader->builder, ERROR_TOO_LARGE, gdml_xml_source(stream),
                          "an element has more than the limit of %d attributes", GDML_MAX_ATTRIBUTES);
    if (stream->depth == GDML_MAX_ELEMENT_DEPTH)
        return model_stop(stream->reader->builder, ERROR_TOO_LARGE, gdml_xml_source(stream),
                          "elements nest deeper than the limit of %d", GDML_MAX_ELEMENT_DEPTH);
    if (stream->scratch.bytes > MIB(GDML_MAX_ELEMENT_MIB))
        return model_stop(stream->reader->builder, ERROR_TOO_LARGE, gdml_xml_source(stream),
                          "one element, with all in it, takes more than the limit of %d MiB",
                          GDML_MAX_ELEMENT_MIB);
    return true;
}

static struct xml_level *collecting(struct xml_stream *stream)
{
    return stream->depth > 0 && stream->levels[stream->depth - 1].element ? &stream->levels[stream->depth - 1]
                                                                          : NULL;
}

static void begin_element(struct xml_stream *stream, const char *tag, const char **pairs)
{
    struct xml_level *parent = collecting(stream);
    if (!parent && stream->scratch.bytes > SCRATCH_BYTES)
        arena_free(&stream->scratch);
    if (stream->may_skip_entities)
        gdml_entities_check_tag(stream);
    if (stream->reader->builder->stopped || !has_room(stream))
        return;
    struct xml_element *element = copy_element(stream, tag, pairs);
    if (!model_allocated(stream->reader->builder, element))
        return;
    stream->reader->builder->at = element->source;
    if (parent) {
        *parent->next_child = element;
        parent->next_child = &element->next;
    }
    bool open = !parent && stream->visitor->enter(stream->visitor->context, element);
    stream->levels[stream->depth++] =
        open ? (struct xml_level){0} : (struct xml_level){element, &element->first_child};
    if (strcmp(element->tag, "expression") == 0) {
        element->text = "";
        XML_SetCharacterDataHandler(stream->input->parser, open ? NULL : on_text);
    }
}

static void XMLCALL on_start(void *context, const char *tag, const char **pairs)
{
    begin_element(context, tag, pairs);
    gdml_xml_check(context);
}

static void take_text(struct xml_stream *stream, struct xml_element *element)
{
    XML_SetCharacterDataHandler(stream->input->parser, NULL);
    if (stream->text.count == 0)
        return;
    stream->text.items[stream->text.count] = '\0';
    element->text = arena_string(&stream->scratch, stream->text.items);
    element->bytes += stream->text.count;
    stream->text.count = 0;
    model_allocated(stream->reader->builder, element->text);
}

static void XMLCALL on_end(void *context, const char *tag)
{
    (void)tag;
    struct xml_stream *stream = context;
    if (stream->reader->builder->stopped)
        return;
    struct xml_element *element = stream->levels[--stream->depth].element;
    if (element && element->text)
        take_text(stream, element);
    if (!element)
        stream->visitor->leave(stream->visitor->context);
    else if (!collecting(stream) && !stream->reader->builder->stopped)
        stream->visitor->item(stream->visitor->context, element);
    gdml_xml_check(stream);
}

static void report_syntax(struct xml_stream *stream, enum XML_Error code)
{
    struct gdml_reader *reader = stream->reader;
    const struct xml_input *input = stream->input;
    struct source source = gdml_xml_source(stream);
    const struct xml_level *inner = collecting(stream);
    bool cut_short = code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN ||
                     code == XML_ERROR_PARTIAL_CHAR || code == XML_ERROR_UNCLOSED_CDATA_SECTION;
    XML_Index index = XML_GetCurrentByteIndex(input->parser);
    size_t at = index < 0 || (size_t)index > input->size ? input->size : (size_t)index, shown = 0;
    while (at + shown < input->size && shown < 40 && (unsigned char)input->bytes[at + shown] >= ' ')
        shown++;
    if (input->size == 0 || (!input->outer && input->bytes[0] != '<'))
        model_stop(reader->builder, ERROR_GEOMETRY, source, "this is not GDML: %s",
                   input->size ? "it does not start with an XML tag" : "the file is empty");
    else if (cut_short)
        model_stop(reader->builder, ERROR_GEOMETRY, source,
                   "broken XML: the file ends before its elements do; is it cut short?");
    else if (code == XML_ERROR_TAG_MISMATCH && inner)
        model_stop(reader->builder, ERROR_GEOMETRY, source,
                   "broken XML: mismatched tag: <%.60s> of line %ld is still open at </%.*s",
                   inner->element->tag, inner->element->source.line, (int)shown, input->bytes + at);
    else
        model_stop(reader->builder, ERROR_GEOMETRY, source, "broken XML: %s, at column %lu: %.*s",
                   XML_ErrorString(code), (unsigned long)XML_GetCurrentColumnNumber(input->parser) + 1,
                   (int)shown, input->bytes + at);
}

static void report(struct xml_stream *stream)
{
    struct gdml_reader *reader = stream->reader;
    enum XML_Error code = XML_GetErrorCode(stream->input->parser);
    if (reader->parser_bytes > MIB(GDML_MAX_PARSER_MIB))
        model_stop(reader->builder, ERROR_TOO_LARGE, gdml_xml_source(stream),
                   "the XML's entities, includes and tags take more than the limit of %d MiB",
                   GDML_MAX_PARSER_MIB);
    else if (code == XML_ERROR_AMPLIFICATION_LIMIT_BREACH)
        model_stop(reader->builder, ERROR_TOO_LARGE, gdml_xml_source(stream),
                   "entities grow the text past the limit of %d times its size", GDML_MAX_GROWTH);
    else if (model_allocated(reader->builder, code != XML_ERROR_NO_MEMORY))
        report_syntax(stream, code);
}

/* Expat scans an unfinished tag anew with each chunk, so the chunks grow while it has one. */
static void feed(struct xml_stream *stream)
{
    const struct xml_input *input = stream->input;
    size_t given = 0, finished = 0;
    do {
        size_t pending = given - finished, size = pending > CHUNK_BYTES ? pending : CHUNK_BYTES;
        if (pending >= MIB(GDML_MAX_MARKUP_MIB)) {
            model_stop(stream->reader->builder, ERROR_TOO_LARGE, gdml_xml_source(stream),
                       "one tag or comment is longer than the limit of %d MiB", GDML_MAX_MARKUP_MIB);
            return;
        }
        if (!model_may_go_on(stream->reader->builder))
            return;
        if (size > MIB(GDML_MAX_MARKUP_MIB) - pending)
            size = MIB(GDML_MAX_MARKUP_MIB) - pending;
        if (size > input->size - given)
            size = input->size - given;
        given += size;
        if (XML_Parse(input->parser, input->bytes + given - size, (int)size, given == input->size) !=
            XML_STATUS_OK) {
            report(stream);
            return;
        }
        XML_Index index = XML_GetCurrentByteIndex(input->parser);
        if (index > (XML_Index)finished)
            finished = (size_t)index;
    } while (given < input->size);
}

/* All before the declaration, and an entity's declaration too: the text is decoded already, and expat would
 * refuse the usual one of a whole document. */
static size_t preamble_size(struct xml_stream *stream, const struct xml_input *input,
                            const struct gdml_text *text)
{
    size_t blanks = 0, start = gdml_text_declaration(text->bytes, text->size);
    while (blanks < text->size && text->bytes[blanks] && strchr(" \t\r\n", text->bytes[blanks]))
        blanks++;
    if (start == text->size)
        return blanks;
    if (start > blanks)
        model_warn_about(stream->reader->builder, WARNING_NOT_GEANT4, input->path,
                         (struct source){input->path, gdml_text_lines(text->bytes, blanks) + 1},
                         "text stands before the XML declaration, which Geant4 refuses; it is skipped");
    const char *end = input->outer ? memchr(text->bytes + start, '>', text->size - start) : NULL;
    return end && end[-1] == '?' ? (size_t)(end + 1 - text->bytes) : start;
}

static void parse_text(struct xml_stream *stream, struct xml_input *input, const struct gdml_text *text)
{
    if (text->guessed_at)
        model_warn_about(
            stream->reader->builder, WARNING_ENCODING, input->path,
            (struct source){input->path, text->guessed_at},
            "the file is not in the encoding that it declares, or in UTF-8; it is read as Windows-1252 "
            "(Latin-1)");
    size_t skipped = preamble_size(stream, input, text);
    input->bytes = text->bytes + skipped;
    input->size = text->size - skipped;
    input->skipped_lines = gdml_text_lines(text->bytes, skipped);
    stream->input = input;
    feed(stream);
    stream->input = input->outer;
}

void gdml_xml_parse_file(struct xml_stream *stream, XML_Parser parser, const struct upload_file *file)
{
    struct gdml_reader *reader = stream->reader;
    struct xml_input input = {parser, model_store_string(reader->builder, file->path),
                              .outer = stream->input};
    struct gdml_text text = {0};
    struct error err;
    if (!parser || XML_SetBase(parser, file->path) != XML_STATUS_OK) {
        if (model_allocated(reader->builder, reader->parser_bytes > MIB(GDML_MAX_PARSER_MIB)))
            model_stop(reader->builder, ERROR_TOO_LARGE, gdml_xml_source(stream),
                       "the includes take more than the XML parser's limit of %d MiB", GDML_MAX_PARSER_MIB);
    } else if (reader->include_depth > GDML_MAX_INCLUDE_DEPTH) {
        model_stop(reader->builder, ERROR_TOO_LARGE, gdml_xml_source(stream),
                   "files include each other deeper than the limit of %d", GDML_MAX_INCLUDE_DEPTH);
    } else if (!gdml_text_decode(file->bytes, file->size, "CP1252", &text, &err)) {
        model_stop(reader->builder, err.kind, (struct source){file->path, err.line}, "%s", err.message);
    } else if (input.path && gdml_entities_allow(stream, file)) {
        reader->include_depth++;
        parse_text(stream, &input, &text);
        reader->include_depth--;
    }
    gdml_text_free(&text);
    XML_ParserFree(parser);
    /* Its buffers were in proportion to its text, which has a limit of its own. */
    size_t buffers = BUFFER_GROWTH * file->size;
    reader->parser_bytes -= buffers < reader->parser_bytes ? buffers : reader->parser_bytes;
}

void gdml_xml_read(struct gdml_reader *reader, const struct upload_file *file,
                   const struct xml_visitor *visitor)
{
    static const XML_Memory_Handling_Suite memory = {counted_malloc, counted_realloc, free};
    struct xml_stream stream = {.reader = reader, .visitor = visitor};
    size_t *outer_count = parser_bytes;
    parser_bytes = &reader->parser_bytes;
    stream.root = XML_ParserCreate_MM("UTF-8", &memory, NULL);
    if (stream.root) {
        XML_SetUserData(stream.root, &stream);
        XML_SetElementHandler(stream.root, on_start, on_end);
        gdml_entities_install(&stream);
    }
    gdml_xml_parse_file(&stream, stream.root, file);
    parser_bytes = outer_count;
    model_names_free(&stream.entities);
    arena_free(&stream.scratch);
    free(stream.text.items);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most GDML_MAX_ELEMENT_DEPTH deep */
void gdml_xml_replay(struct gdml_reader *reader, struct xml_element *element,
                     const struct xml_visitor *visitor)
{
    reader->builder->at = element->source;
    if (!visitor->enter(visitor->context, element)) {
        visitor->item(visitor->context, element);
        return;
    }
    for (struct xml_element *child = element->first_child; child && !reader->builder->stopped;
         child = child->next)
        gdml_xml_replay(reader, child, visitor);
    if (!reader->builder->stopped)
        visitor->leave(visitor->context);
}
