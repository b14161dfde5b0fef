#include "server/formats/gdml/define.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpu/model/shapes.h"
#include "server/formats/gdml/attributes.h"

#define BLANKS " \t\n\r"

enum vector_kind { POSITION, ROTATION, SCALE, VECTOR_KINDS };

static const char *const vector_tags[VECTOR_KINDS] = {"position", "rotation", "scale"};

static struct model_names *vectors(struct gdml_reader *reader, enum vector_kind kind)
{
    struct gdml_scope *scope = reader->scope;
    return kind == POSITION ? &scope->positions : kind == ROTATION ? &scope->rotations : &scope->scales;
}

/* A component that is left out stays as it is in `vector`. */
static struct vec3 read_vector(struct gdml_reader *reader, struct xml_element *element, enum vector_kind kind,
                               struct vec3 vector)
{
    static const char *const axes[] = {"x", "y", "z"};
    if (kind == POSITION)
        element->length_unit = gdml_unit(reader, element, "unit", DIMENSION_LENGTH, 1);
    else if (kind == ROTATION)
        element->angle_unit = gdml_unit(reader, element, "unit", DIMENSION_ANGLE, 1);
    double values[3];
    for (int i = 0; i < 3; i++)
        values[i] = !gdml_text(element, axes[i]) ? vec3_axis(vector, i)
                    : kind == POSITION           ? gdml_length(reader, element, axes[i])
                    : kind == ROTATION           ? gdml_angle(reader, element, axes[i])
                                                 : gdml_number_or(reader, element, axes[i], 1);
    gdml_warn_unused_attributes(reader, element);
    return (struct vec3){values[0], values[1], values[2]};
}

static void read_named_vector(struct gdml_reader *reader, struct xml_element *element, enum vector_kind kind)
{
    struct gdml_vector *vector = gdml_begin_definition(reader, element, sizeof *vector);
    if (!vector)
        return;
    vector->value =
        read_vector(reader, element, kind, kind == SCALE ? (struct vec3){1, 1, 1} : (struct vec3){0});
    vector->definition.fault = model_take_fault(reader->builder);
    const struct gdml_vector *older = model_names_get(vectors(reader, kind), vector->definition.name);
    if (older && reader->loop_depth == 0 && vec3_length(vec3_sub(older->value, vector->value)) > 0)
        gdml_warn(
            reader, WARNING_DUPLICATE_NAME, element,
            "the name is already defined (%.200s, line %ld); this newer value holds from here on, as in "
            "Geant4",
            older->definition.source.file, older->definition.source.line);
    model_allocated(reader->builder, model_names_put(vectors(reader, kind), &vector->definition));
}

struct gdml_constant *gdml_define_number(struct gdml_reader *reader, const char *name, struct source source,
                                         double value)
{
    struct gdml_constant *number = model_names_get(&reader->scope->numbers, name);
    if (!number && reader->scope->numbers.all.count == GDML_MAX_NUMBERS) {
        model_stop(reader->builder, ERROR_TOO_LARGE, source,
                   "more than the limit of %d constants and matrix entries", GDML_MAX_NUMBERS);
        return NULL;
    }
    if (!number) {
        number = model_keep(reader->builder, NULL, 1, sizeof *number);
        if (!number || !(number->definition.name = model_keep_string(reader->builder, name)) ||
            !model_allocated(reader->builder, model_names_put(&reader->scope->numbers, &number->definition)))
            return NULL;
    }
    *number = (struct gdml_constant){
        {number->definition.name, source, model_take_fault(reader->builder)}, value, false};
    return number;
}

static void warn_if_redefined(struct gdml_reader *reader, const struct xml_element *element, const char *name)
{
    const struct gdml_constant *older = model_names_get(&reader->scope->numbers, name);
    struct gdml_unit unit;
    if (older && reader->loop_depth == 0)
        gdml_warn(
            reader, WARNING_REDEFINED, element,
            "it is already defined (%.200s, line %ld), which Geant4 refuses; the newer value holds from "
            "here on",
            older->definition.source.file, older->definition.source.line);
    else if (!older && gdml_unit_in_expression(name, strlen(name), &unit) && unit.in_geant4)
        gdml_warn(
            reader, WARNING_REDEFINED, element,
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

static void read_number(struct gdml_reader *reader, struct xml_element *element, const char *spelling)
{
    struct name_buffer buffer;
    const char *name = without_blanks(spelling, &buffer);
    double value = element->text ? gdml_evaluate(reader, element, "text", element->text)
                                 : gdml_number(reader, element, "value");
    if (gdml_has_tag(element, "quantity"))
        value *= gdml_unit(reader, element, "unit", DIMENSION_OTHER, 1);
    if (!isfinite(value))
        value = gdml_fail(reader, element, "the value is too large");
    gdml_warn_unused_attributes(reader, element);
    warn_if_redefined(reader, element, name);
    struct gdml_constant *number = gdml_define_number(reader, name, element->source, value);
    if (number)
        number->is_variable = gdml_has_tag(element, "variable");
}

static size_t count_words(const char *text)
{
    size_t count = 0;
    for (const char *at = text; *at; at++)
        count += !strchr(BLANKS, *at) && (at == text || strchr(BLANKS, at[-1]));
    return count;
}

/* Each entry has its own fault, if any. A blank after the last is one more, of 0, as in Geant4. */
static void define_entries(struct gdml_reader *reader, struct xml_element *element, char *values,
                           size_t columns, size_t count)
{
    const char *matrix = reader->builder->owner.name;
    const struct model_fault *whole = model_take_fault(reader->builder);
    char *rest = NULL, name[GDML_MAX_NAME_BYTES + sizeof "_4294967295_4294967295"];
    for (size_t i = 0; i < count && !reader->builder->stopped; i++) {
        const char *word = strtok_r(i == 0 ? values : NULL, BLANKS, &rest);
        if (columns <= 1 || columns == count)
            snprintf(name, sizeof name, "%s_%zu", matrix, i);
        else
            snprintf(name, sizeof name, "%s_%zu_%zu", matrix, i / columns, i % columns);
        if (i == 0)
            warn_if_redefined(reader, element, name);
        reader->builder->fault = whole;
        gdml_define_number(reader, name, element->source,
                           word ? gdml_evaluate(reader, element, "value", word) : 0);
    }
}

static void read_matrix(struct gdml_reader *reader, struct xml_element *element)
{
    const char *text = gdml_text(element, "values");
    int32_t coldim = gdml_integer(reader, element, "coldim");
    size_t count = text ? count_words(text) : 0, columns = coldim > 0 ? (size_t)coldim : 1;
    if (count == 0)
        return;
    if (text[strlen(text) - 1] == ' ' && (count + 1) % columns == 0)
        count++;
    if (coldim <= 0)
        gdml_fail(reader, element, "coldim is %d, and must be at least 1", coldim);
    else if (count % columns != 0)
        gdml_fail(reader, element, "its %zu values do not fill rows of coldim = %zu", count, columns);
    char *values = strdup(text);
    if (model_allocated(reader->builder, values))
        define_entries(reader, element, values, columns, count);
    free(values);
}

static bool is_number(const struct xml_element *element)
{
    return gdml_has_tag(element, "constant") || gdml_has_tag(element, "variable") ||
           gdml_has_tag(element, "quantity") || gdml_has_tag(element, "expression");
}

void gdml_define_read(struct gdml_reader *reader, struct xml_element *element)
{
    for (enum vector_kind kind = POSITION; kind < VECTOR_KINDS; kind++) {
        if (gdml_has_tag(element, vector_tags[kind])) {
            read_named_vector(reader, element, kind);
            return;
        }
    }
    if (!is_number(element) && !gdml_has_tag(element, "matrix")) {
        gdml_warn_unknown_element(reader, element);
        return;
    }
    const struct model_definition *definition = gdml_begin_definition(reader, element, sizeof *definition);
    if (definition && is_number(element))
        read_number(reader, element, definition->name);
    else if (definition)
        read_matrix(reader, element);
    model_take_fault(reader->builder);
}

struct vec3 gdml_vertex(struct gdml_reader *reader, struct xml_element *element, const char *attribute)
{
    const struct gdml_vector *position =
        gdml_reference(reader, element, attribute, &reader->scope->positions, "position");
    return position ? vec3_scale(position->value, gdml_length_unit(reader, element)) : (struct vec3){0};
}

static bool take_vector(struct gdml_reader *reader, struct xml_element *child, const char *tag,
                        enum vector_kind kind, struct vec3 *value)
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
    const struct gdml_vector *vector =
        gdml_reference(reader, child, "ref", vectors(reader, kind), vector_tags[kind]);
    if (vector)
        *value = vector->value;
    return true;
}

bool gdml_pose_take(struct gdml_reader *reader, struct xml_element *child, const char *prefix,
                    struct gdml_pose *pose)
{
    size_t length = strlen(prefix);
    return strncmp(child->tag, prefix, length) == 0 &&
           (take_vector(reader, child, child->tag + length, POSITION, &pose->position) ||
            take_vector(reader, child, child->tag + length, ROTATION, &pose->angles));
}

bool gdml_pose_take_scale(struct gdml_reader *reader, struct xml_element *child, struct gdml_pose *pose)
{
    return take_vector(reader, child, child->tag, SCALE, &pose->scale);
}

static struct affine scaled_and_moved(struct affine map, const struct gdml_pose *pose)
{
    for (int i = 0; i < 3; i++)
        map.row[i] = (struct vec3){map.row[i].x * pose->scale.x, map.row[i].y * pose->scale.y,
                                   map.row[i].z * pose->scale.z};
    map.shift = pose->position;
    return map;
}

struct affine gdml_pose_of_solid(const struct gdml_pose *pose)
{
    return scaled_and_moved(shape_rotation(pose->angles), pose);
}

struct affine gdml_pose_of_volume(const struct gdml_pose *pose)
{
    struct affine r = shape_rotation(pose->angles);
    struct affine transposed = {.row = {{r.row[0].x, r.row[1].x, r.row[2].x},
                                        {r.row[0].y, r.row[1].y, r.row[2].y},
                                        {r.row[0].z, r.row[1].z, r.row[2].z}}};
    return scaled_and_moved(transposed, pose);
}
