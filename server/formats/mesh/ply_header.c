#include "server/formats/mesh/ply_header.h"

static const struct ply_type types[] = {
    {{"char", "int8"}, 1, false, true},    {{"uchar", "uint8"}, 1, false, false},
    {{"short", "int16"}, 2, false, true},  {{"ushort", "uint16"}, 2, false, false},
    {{"int", "int32"}, 4, false, true},    {{"uint", "uint32"}, 4, false, false},
    {{"int64", "int64"}, 8, false, true},  {{"uint64", "uint64"}, 8, false, false},
    {{"float", "float32"}, 4, true, true}, {{"double", "float64"}, 8, true, true},
};

bool ply_recognise(const char *bytes, size_t size)
{
    struct words words = words_start(bytes, size < 256 ? size : 256, false);
    return word_is(words_next(&words), "ply") && words_next_in_line(&words).length == 0;
}

static bool read_format(struct meshes_reader *reader, struct words *words, struct ply_header *header)
{
    static const char *const names[] = {[PLY_TEXT] = "ascii",
                                        [PLY_LITTLE_ENDIAN] = "binary_little_endian",
                                        [PLY_BIG_ENDIAN] = "binary_big_endian"};
    struct word word = words_next_in_line(words);
    for (size_t encoding = PLY_TEXT; encoding < COUNT(names); encoding++) {
        header->encoding = (enum ply_encoding)encoding;
        if (word_is(word, names[encoding]))
            return true;
    }
    return MESHES_FAIL(reader,
                       "the PLY format \"%.*s\" is not ascii, binary_little_endian or binary_big_endian",
                       WORD_SHOWN(word));
}

static bool read_element(struct meshes_reader *reader, struct words *words, struct ply_header *header)
{
    struct ply_element element = {words_next_in_line(words), words->line,
                                  .first_property = header->properties.count};
    struct word count = words_next_in_line(words);
    if (!word_to_number(count, &element.count) || element.count < 0 || element.count != floor(element.count))
        return MESHES_FAIL(reader, "element \"%.*s\": \"%.*s\" is not a count", WORD_SHOWN(element.name),
                           WORD_SHOWN(count));
    if (word_is(element.name, "vertex"))
        element.content = PLY_VERTICES;
    else if (word_is(element.name, "face"))
        element.content = PLY_FACES;
    else if (word_is(element.name, "tristrips"))
        element.content = PLY_STRIPS;
    return model_allocated(&reader->builder, ARRAY_PUSH(header->elements, element));
}

static bool find_type(struct meshes_reader *reader, struct word word, const struct ply_type **type)
{
    for (size_t i = 0; i < COUNT(types); i++) {
        *type = &types[i];
        if (word_is_among(word, types[i].names, COUNT(types[i].names)))
            return true;
    }
    return MESHES_FAIL(reader, "\"%.*s\" is not a type of PLY", WORD_SHOWN(word));
}

static enum ply_role role_of(enum ply_content content, struct word name, bool is_list)
{
    static const char *const axes[] = {"x", "y", "z"}, *const lists[] = {"vertex_indices", "vertex_index"};
    for (size_t axis = 0; content == PLY_VERTICES && !is_list && axis < COUNT(axes); axis++)
        if (word_is(name, axes[axis]))
            return (enum ply_role)axis;
    bool has_corners = content == PLY_FACES || content == PLY_STRIPS;
    return has_corners && is_list && word_is_among(name, lists, COUNT(lists)) ? PLY_CORNERS : PLY_SKIPPED;
}

static bool read_property(struct meshes_reader *reader, struct words *words, struct ply_header *header)
{
    if (header->elements.count == 0)
        return MESHES_FAIL(reader, "a property comes before any element");
    struct ply_element *element = &header->elements.items[header->elements.count - 1];
    struct ply_property property = {0};
    struct word word = words_next_in_line(words);
    if (word_is(word, "list")) {
        if (!find_type(reader, words_next_in_line(words), &property.count_type))
            return false;
        word = words_next_in_line(words);
    }
    if (!find_type(reader, word, &property.type))
        return false;
    word = words_next_in_line(words);
    property.role = role_of(element->content, word, property.count_type != NULL);
    if (property.role != PLY_SKIPPED && element->roles & 1U << property.role)
        return MESHES_FAIL(reader, "the property \"%.*s\" is declared twice", WORD_SHOWN(word));
    element->roles |= 1U << property.role;
    element->property_count++;
    return model_allocated(&reader->builder, ARRAY_PUSH(header->properties, property));
}

static bool check_roles(struct meshes_reader *reader, const struct ply_header *header)
{
    for (size_t i = 0; i < header->elements.count; i++) {
        const struct ply_element *element = &header->elements.items[i];
        bool is_vertex = element->content == PLY_VERTICES;
        unsigned needed = is_vertex ? 1U << PLY_X | 1U << PLY_Y | 1U << PLY_Z : 1U << PLY_CORNERS;
        if (element->content == PLY_OTHER || element->count == 0 || (element->roles & needed) == needed)
            continue;
        reader->builder.at.line = element->line;
        return MESHES_FAIL(reader, "element \"%.*s\" needs %s", WORD_SHOWN(element->name),
                           is_vertex ? "the properties x, y and z" : "the list vertex_indices");
    }
    return header->encoding != PLY_UNSTATED || MESHES_FAIL(reader, "the PLY header has no \"format\" line");
}

/* Binary data may start with the byte of a line feed, which is no part of the header if its lines end in CR
 * alone. */
static void pass_last_line_end(struct words *words, bool may_be_crlf)
{
    bool is_cr = words->at < words->end && *words->at == '\r';
    if (words->at < words->end)
        words->at++;
    if (is_cr && may_be_crlf && words->at < words->end && *words->at == '\n')
        words->at++;
}

bool ply_read_header(struct meshes_reader *reader, struct words *words, struct ply_header *header)
{
    if (!word_is(words_next(words), "ply"))
        return MESHES_FAIL(reader, "this is not PLY: it does not start with \"ply\"");
    words_rest_of_line(words);
    bool is_cr_only = words->end - words->at >= 2 && words->at[0] == '\r' && words->at[1] != '\n', ok = true;
    while (ok) {
        struct word keyword = words_next(words);
        reader->builder.at.line = words->line;
        if (word_is(keyword, "end_header"))
            break;
        if (words->at == words->end)
            return MESHES_FAIL(reader, "the PLY file ends before \"end_header\"; is it cut short?");
        if (header->elements.count + header->properties.count > PLY_MAX_DECLARATIONS)
            return MESHES_FAIL_LIMIT(reader, "more than the limit of %d elements and properties",
                                     PLY_MAX_DECLARATIONS);
        /* Any other line is a comment; some programs leave that word out. */
        if (word_is(keyword, "format"))
            ok = read_format(reader, words, header);
        else if (word_is(keyword, "element"))
            ok = read_element(reader, words, header);
        else if (word_is(keyword, "property"))
            ok = read_property(reader, words, header);
        words_rest_of_line(words);
        ok = ok && meshes_proceed(reader);
    }
    if (ok && header->encoding != PLY_TEXT) {
        words_rest_of_line(words);
        pass_last_line_end(words, !is_cr_only);
    }
    return ok && check_roles(reader, header);
}
