/* The data of a PLY file, as text or in either byte order. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/formats/mesh/ply_header.h"

struct ply_data {
    struct meshes_reader *reader;
    struct ply_header header;
    const char *start; /* of the file */
    struct words words;
    const struct ply_element *element;
    size_t record;
};

static bool is_text(const struct ply_data *ply)
{
    return ply->header.encoding == PLY_TEXT;
}

static size_t bytes_left(const struct ply_data *ply)
{
    return (size_t)(ply->words.end - ply->words.at);
}

static bool fail(struct ply_data *ply, const char *what)
{
    ply->reader->builder.at.line = ply->words.line;
    return MESHES_FAIL(ply->reader, "%.*s %zu of %.0f, at byte %td: %s", WORD_SHOWN(ply->element->name),
                       ply->record + 1, ply->element->count, ply->words.at - ply->start, what);
}

static double decode(const char *bytes, const struct ply_type *type, bool is_big_endian)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < type->size; i++)
        bits = bits << 8 | (unsigned char)bytes[is_big_endian ? i : type->size - 1 - i];
    if (!type->is_float) {
        uint64_t sign = type->is_signed ? (uint64_t)1 << (8 * type->size - 1) % 64 : 0;
        return (double)(bits & ~sign) - (double)(bits & sign);
    }
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    return type->size == sizeof narrow ? narrow.value : wide.value;
}

/* Skips it if `value` is NULL. */
static bool read_value(struct ply_data *ply, const struct ply_type *type, double *value)
{
    static const char cut_short[] = "the PLY file ends here; it is cut short, or a count is wrong";
    if (is_text(ply)) {
        struct word word = words_next(&ply->words);
        if (word.length == 0)
            return fail(ply, cut_short);
        return !value || meshes_read_number(ply->reader, &ply->words, word, value);
    }
    if (bytes_left(ply) < type->size)
        return fail(ply, cut_short);
    if (value)
        *value = decode(ply->words.at, type, ply->header.encoding == PLY_BIG_ENDIAN);
    ply->words.at += type->size;
    return true;
}

static bool read_length(struct ply_data *ply, const struct ply_property *list, size_t *length)
{
    double value = 0;
    if (!read_value(ply, list->count_type, &value))
        return false;
    if (!(value >= 0 && value == floor(value)))
        return fail(ply, "the length of its list is not a count");
    if (value > (double)bytes_left(ply))
        return fail(ply,
                    "its list is longer than the rest of the file; it is cut short, or a count is wrong");
    *length = (size_t)value;
    return true;
}

static bool find_vertex(struct ply_data *ply, double index, struct vec3 *vertex)
{
    size_t count = ply->reader->vertices.count;
    if (index >= 0 && index < (double)count && index == floor(index)) {
        *vertex = ply->reader->vertices.items[(size_t)index];
        return true;
    }
    char what[128];
    snprintf(what, sizeof what, "it uses vertex %.15g, but there are %zu, numbered from 0", index, count);
    return fail(ply, what);
}

static bool read_face(struct ply_data *ply, const struct ply_type *type, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        double index = 0;
        struct vec3 corner = {0};
        if (!read_value(ply, type, &index) || !find_vertex(ply, index, &corner) ||
            !meshes_add_corner(ply->reader, corner))
            return false;
    }
    return meshes_end_polygon(ply->reader);
}

/* Each vertex makes a triangle with the two before it, wound each way in turn. A -1 starts a new strip. */
static bool read_strips(struct ply_data *ply, const struct ply_type *type, size_t length)
{
    struct meshes_reader *reader = ply->reader;
    struct vec3 last[2] = {{0}};
    for (size_t i = 0, held = 0; i < length; i++) {
        double index = 0;
        struct vec3 corner = {0};
        if (!read_value(ply, type, &index) || (index != -1 && !find_vertex(ply, index, &corner)))
            return false;
        if (index != -1 && held >= 2 &&
            !(meshes_add_corner(reader, last[0]) && meshes_add_corner(reader, last[1]) &&
              meshes_add_corner(reader, corner) && meshes_end_polygon(reader)))
            return false;
        last[held % 2] = corner;
        held = index == -1 ? 0 : held + 1;
    }
    return true;
}

static bool read_property(struct ply_data *ply, const struct ply_property *property, bool is_wanted,
                          double xyz[3])
{
    if (!property->count_type)
        return read_value(ply, property->type,
                          is_wanted && property->role <= PLY_Z ? &xyz[property->role] : NULL);
    size_t length = 0;
    if (!read_length(ply, property, &length))
        return false;
    if (is_wanted && property->role == PLY_CORNERS)
        return ply->element->content == PLY_FACES ? read_face(ply, property->type, length)
                                                  : read_strips(ply, property->type, length);
    for (size_t i = 0; i < length; i++)
        if (!read_value(ply, property->type, NULL))
            return false;
    return true;
}

static bool read_record(struct ply_data *ply, bool is_wanted)
{
    const struct ply_element *element = ply->element;
    double xyz[3] = {0};
    for (size_t i = 0; i < element->property_count; i++)
        if (!read_property(ply, &ply->header.properties.items[element->first_property + i], is_wanted, xyz))
            return false;
    if (is_text(ply) && words_next_in_line(&ply->words).length > 0)
        return fail(ply, "its line does not end with the properties that the header declares");
    ply->reader->builder.at.line = ply->words.line;
    if (!is_wanted || element->content != PLY_VERTICES)
        return true;
    struct vec3 point = {xyz[0], xyz[1], xyz[2]};
    if (meshes_scale(ply->reader, &point))
        return meshes_add_vertex(ply->reader, point);
    char what[160];
    snprintf(what, sizeof what, "(%g, %g, %g) mm is not a number, or is past the limit of %g mm", point.x,
             point.y, point.z, MESHES_MAX_COORDINATE);
    return fail(ply, what);
}

static bool read_element(struct ply_data *ply, const struct ply_element *element, bool is_wanted)
{
    if (element->property_count == 0)
        return true;
    if (element->count * (double)element->property_count > (double)bytes_left(ply)) {
        ply->reader->builder.at.line = element->line;
        return MESHES_FAIL(
            ply->reader,
            "element \"%.*s\" has a count of %.15g, but only %zu bytes are left; the PLY file is cut "
            "short, or the count is wrong",
            WORD_SHOWN(element->name), element->count, bytes_left(ply));
    }
    ply->element = element;
    for (ply->record = 0; ply->record < (size_t)element->count; ply->record++)
        if (!read_record(ply, is_wanted) || !meshes_proceed(ply->reader))
            return false;
    return true;
}

/* Faces that come before the last vertices are skipped, and read in a second pass. */
static bool read_elements(struct ply_data *ply)
{
    const struct ply_element *elements = ply->header.elements.items;
    size_t count = ply->header.elements.count, early = 0;
    bool has_early_faces = false, has_faces = false;
    for (size_t i = 0; i < count; i++) {
        has_faces |= elements[i].content >= PLY_FACES;
        if (elements[i].content == PLY_VERTICES) {
            early = i;
            has_early_faces = has_faces;
        }
    }
    struct words start = ply->words;
    for (size_t i = 0; i < count; i++)
        if (!read_element(ply, &elements[i], i >= early || elements[i].content == PLY_VERTICES))
            return false;
    size_t used = (size_t)(ply->words.at - ply->start), left = bytes_left(ply);
    if (words_next(&ply->words).length > 0)
        return MESHES_FAIL(
            ply->reader,
            "%zu bytes follow the last element, from byte %zu; a count in the PLY header is wrong", left,
            used);
    ply->words = start;
    for (size_t i = 0; has_early_faces && i < early; i++)
        if (!read_element(ply, &elements[i], elements[i].content >= PLY_FACES))
            return false;
    return true;
}

bool ply_read(struct meshes_reader *reader, const char *bytes, size_t size)
{
    struct ply_data ply = {.reader = reader, .start = bytes, .words = words_start(bytes, size, false)};
    bool ok = ply_read_header(reader, &ply.words, &ply.header) && read_elements(&ply);
    free(ply.header.elements.items);
    free(ply.header.properties.items);
    return ok;
}
