#include "server/formats/gdml/define.h"

#include <stdio.h>
#include <stdlib.h>

#include "server/formats/gdml/attributes.h"

#define BLANKS " \t\n\r"

enum vector_kind { POSITION, ROTATION, SCALE, VECTOR_KINDS };

static const char *const vector_tags[VECTOR_KINDS] = {"position", "rotation", "scale"};

static struct names *vectors(struct reader *reader, enum vector_kind kind)
{
    struct scope *scope = reader->scope;
    return kind == POSITION ? &scope->positions : kind == ROTATION ? &scope->rotations : &scope->scales;
}

/* A component that is left out stays as it is in `vector`. */
static struct vec3 read_vector(struct reader *reader, struct element *element, enum vector_kind kind,
                               struct vec3 vector)
{
    static const char *const axes[] = {"x", "y", "z"};
    if (kind == POSITION)
        element->length_unit = unit_of(reader, element, "unit", DIMENSION_LENGTH, 1);
    else if (kind == ROTATION)
        element->angle_unit = unit_of(reader, element, "unit", DIMENSION_ANGLE, 1);
    double values[3];
    for (int i = 0; i < 3; i++)
        values[i] = !text_of(element, axes[i]) ? vec3_axis(vector, i)
                    : kind == POSITION         ? length_of(reader, element, axes[i])
                    : kind == ROTATION         ? angle_of(reader, element, axes[i])
                                               : number_or(reader, element, axes[i], 1);
    warn_unused_attributes(reader, element);
    return (struct vec3){values[0], values[1], values[2]};
}

static void read_named_vector(struct reader *reader, struct element *element, enum vector_kind kind)
{
    struct vector *vector = begin_definition(reader, element, sizeof *vector);
    if (!vector)
        return;
    vector->value =
        read_vector(reader, element, kind, kind == SCALE ? (struct vec3){1, 1, 1} : (struct vec3){0});
    vector->definition.fault = take_fault(reader);
    const struct vector *older = names_get(vectors(reader, kind), vector->definition.name);
    if (older && reader->loop_depth == 0 && vec3_length(vec3_sub(older->value, vector->value)) > 0)
        warn(reader, WARNING_DUPLICATE_NAME, element,
             "the name is already defined (%.200s, line %ld); this newer value holds from here on, as in "
             "Geant4",
             older->definition.source.file, older->definition.source.line);
    allocated(reader, names_put(vectors(reader, kind), &vector->definition));
}

struct number *define_number(struct reader *reader, const char *name, struct source source, double value)
{
    struct number *number = names_get(&reader->scope->numbers, name);
    if (!number && reader->scope->numbers.all.count == GDML_MAX_NUMBERS) {
        stop(reader, ERROR_TOO_LARGE, source, "more than the limit of %d constants and matrix entries",
             GDML_MAX_NUMBERS);
        return NULL;
    }
    if (!number) {
        number = keep(reader, NULL, 1, sizeof *number);
        if (!number || !(number->definition.name = keep_string(reader, name)) ||
            !allocated(reader, names_put(&reader->scope->numbers, &number->definition)))
            return NULL;
    }
    *number = (struct number){{number->definition.name, source, take_fault(reader)}, value, false};
    return number;
}

static void warn_if_redefined(struct reader *reader, const struct element *element, const char *name)
{
    const struct number *older = names_get(&reader->scope->numbers, name);
    struct unit unit;
    if (older && reader->loop_depth == 0)
        warn(reader, WARNING_REDEFINED, element,
             "it is already defined (%.200s, line %ld), which Geant4 refuses; the newer value holds from "
             "here on",
             older->definition.source.file, older->definition.source.line);
    else if (!older && unit_in_expression(name, strlen(name), &unit) && unit.in_geant4)
        warn(reader, WARNING_REDEFINED, element,
             "the name is predefined, so Geant4 refuses it; the file's value holds from here on, except in "
             "unit "
             "attributes");
}

/* No expression could name it otherwise. */
static const char *without_blanks(const char *name, struct name_buffer *buffer)
{
    name += strspn(name, BLANKS);
    int length = (int)strlen(name);
    while (length > 0 && strchr(BLANKS, name[length - 1]))
        length--;
    snprintf(buffer->text, sizeof buffer->text, "%.*s", length, name);
    return buffer->text;
}

static void read_number(struct reader *reader, struct element *element, const char *spelling)
{
    struct name_buffer buffer;
    const char *name = without_blanks(spelling, &buffer);
    double value = element->text ? evaluate(reader, element, "text", element->text)
                                 : number_of(reader, element, "value");
    if (has_tag(element, "quantity"))
        value *= unit_of(reader, element, "unit", DIMENSION_OTHER, 1);
    if (!isfinite(value))
        value = fail(reader, element, "the value is too large");
    warn_unused_attributes(reader, element);
    warn_if_redefined(reader, element, name);
    struct number *number = define_number(reader, name, element->source, value);
    if (number)
        number->is_variable = has_tag(element, "variable");
}

static size_t count_words(const char *text)
{
    size_t count = 0;
    for (const char *at = text; *at; at++)
        count += !strchr(BLANKS, *at) && (at == text || strchr(BLANKS, at[-1]));
    return count;
}

/* Each entry has its own fault, if any. A blank after the last is one more, of 0, as in Geant4. */
static void define_entries(struct reader *reader, struct element *element, char *values, size_t columns,
                           size_t count)
{
    const char *matrix = reader->owner.name;
    const struct fault *whole = take_fault(reader);
    char *rest = NULL, name[GDML_MAX_NAME_BYTES + sizeof "_4294967295_4294967295"];
    for (size_t i = 0; i < count && !reader->stopped; i++) {
        const char *word = strtok_r(i == 0 ? values : NULL, BLANKS, &rest);
        if (columns <= 1 || columns == count)
            snprintf(name, sizeof name, "%s_%zu", matrix, i);
        else
            snprintf(name, sizeof name, "%s_%zu_%zu", matrix, i / columns, i % columns);
        if (i == 0)
            warn_if_redefined(reader, element, name);
        reader->fault = whole;
        define_number(reader, name, element->source, word ? evaluate(reader, element, "value", word) : 0);
    }
}

static void read_matrix(struct reader *reader, struct element *element)
{
    const char *text = text_of(element, "values");
    int32_t coldim = integer_of(reader, element, "coldim");
    size_t count = text ? count_words(text) : 0, columns = coldim > 0 ? (size_t)coldim : 1;
    if (count == 0)
        return;
    if (text[strlen(text) - 1] == ' ' && (count + 1) % columns == 0)
        count++;
    if (coldim <= 0)
        fail(reader, element, "coldim is %d, and must be at least 1", coldim);
    else if (count % columns != 0)
        fail(reader, element, "its %zu values do not fill rows of coldim = %zu", count, columns);
    char *values = strdup(text);
    if (allocated(reader, values))
        define_entries(reader, element, values, columns, count);
    free(values);
}

static bool is_number(const struct element *element)
{
    return has_tag(element, "constant") || has_tag(element, "variable") || has_tag(element, "quantity") ||
           has_tag(element, "expression");
}

void define_read(struct reader *reader, struct element *element)
{
    for (enum vector_kind kind = POSITION; kind < VECTOR_KINDS; kind++) {
        if (has_tag(element, vector_tags[kind])) {
            read_named_vector(reader, element, kind);
            return;
        }
    }
    if (!is_number(element) && !has_tag(element, "matrix")) {
        warn_unknown_element(reader, element);
        return;
    }
    const struct definition *definition = begin_definition(reader, element, sizeof *definition);
    if (definition && is_number(element))
        read_number(reader, element, definition->name);
    else if (definition)
        read_matrix(reader, element);
    take_fault(reader);
}

struct vec3 vertex_of(struct reader *reader, struct element *element, const char *attribute)
{
    const struct vector *position =
        reference_of(reader, element, attribute, &reader->scope->positions, "position");
    return position ? vec3_scale(position->value, length_unit_of(reader, element)) : (struct vec3){0};
}

static bool take_vector(struct reader *reader, struct element *child, const char *tag, enum vector_kind kind,
                        struct vec3 *value)
{
    size_t length = strlen(vector_tags[kind]);
    if (strncmp(tag, vector_tags[kind], length) != 0)
        return false;
    if (tag[length] == '\0') {
        *value = read_vector(reader, child, kind, *value);
        return true;
    }
    if (strcmp(tag + length, "ref") != 0)
        return false;
    const struct vector *vector =
        reference_of(reader, child, "ref", vectors(reader, kind), vector_tags[kind]);
    if (vector)
        *value = vector->value;
    return true;
}

bool pose_take(struct reader *reader, struct element *child, const char *prefix, struct pose *pose)
{
    size_t length = strlen(prefix);
    return strncmp(child->tag, prefix, length) == 0 &&
           (take_vector(reader, child, child->tag + length, POSITION, &pose->position) ||
            take_vector(reader, child, child->tag + length, ROTATION, &pose->angles));
}

bool pose_take_scale(struct reader *reader, struct element *child, struct pose *pose)
{
    return take_vector(reader, child, child->tag, SCALE, &pose->scale);
}

/* Exact at quarter turns, so that faces that are meant to lie along the axes do. */
static struct point2 cos_sin(double angle)
{
    if (angle == 0)
        return (struct point2){1, 0};
    struct point2 point = {cos(angle), sin(angle)};
    return (struct point2){fabs(point.x) < 1e-15 ? 0 : point.x, fabs(point.y) < 1e-15 ? 0 : point.y};
}

static struct affine rotation(struct vec3 angles)
{
    struct point2 x = cos_sin(angles.x), y = cos_sin(angles.y), z = cos_sin(angles.z);
    return (struct affine){.row = {{z.x * y.x, z.x * y.y * x.y - z.y * x.x, z.x * y.y * x.x + z.y * x.y},
                                   {z.y * y.x, z.y * y.y * x.y + z.x * x.x, z.y * y.y * x.x - z.x * x.y},
                                   {-y.y, y.x * x.y, y.x * x.x}}};
}

static struct affine scaled_and_moved(struct affine map, const struct pose *pose)
{
    for (int i = 0; i < 3; i++)
        map.row[i] = (struct vec3){map.row[i].x * pose->scale.x, map.row[i].y * pose->scale.y,
                                   map.row[i].z * pose->scale.z};
    map.shift = pose->position;
    return map;
}

struct affine pose_of_solid(const struct pose *pose)
{
    return scaled_and_moved(rotation(pose->angles), pose);
}

struct affine pose_of_volume(const struct pose *pose)
{
    struct affine r = rotation(pose->angles);
    struct affine transposed = {.row = {{r.row[0].x, r.row[1].x, r.row[2].x},
                                        {r.row[0].y, r.row[1].y, r.row[2].y},
                                        {r.row[0].z, r.row[1].z, r.row[2].z}}};
    return scaled_and_moved(transposed, pose);
}
