#include "server/formats/gdml/attributes.h"

#include <stdio.h>

#include "server/formats/gdml/define.h"
#include "server/formats/gdml/expression.h"

enum { HINT_BYTES = 256 };
#define MAX_ANGLE 1e9 /* radians: beyond it a double no longer says which way it points */

static const char *const dimension_names[] = {
    [DIMENSION_OTHER] = "any kind",  [DIMENSION_LENGTH] = "length",         [DIMENSION_ANGLE] = "angle",
    [DIMENSION_DENSITY] = "density", [DIMENSION_MOLAR_MASS] = "molar mass",
};

/* Parts of GDML on which no picture depends. */
static const char *const idle_tags[] = {
    "auxiliary", "userinfo", "extension", "opticalsurface", "property", "skinsurface", "bordersurface",
    "T",         "P",        "MEE",       "Tref",           "Pref",     "MEEref",      "RL",
    "AL",        "RLref",    "ALref"};
static const char *const idle_attributes[] = {"name",  "lunit",   "aunit", "type",    "zOrder",  "number",
                                              "numRZ", "ncopies", "state", "formula", "version", "xmlns"};

static bool is_among(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, words[i]) == 0)
            return true;
    return false;
}

const char *gdml_text(struct xml_element *element, const char *attribute)
{
    for (size_t i = 0; i < element->attribute_count; i++) {
        struct xml_attribute *candidate = &element->attributes[i];
        if (candidate->name[0] == attribute[0] && strcmp(candidate->name, attribute) == 0) {
            candidate->used = true;
            return candidate->value;
        }
    }
    return NULL;
}

static bool is_blank(const char *text)
{
    while (text && *text == ' ')
        text++;
    return !text || !*text;
}

bool gdml_has_value(struct xml_element *element, const char *attribute)
{
    return !is_blank(gdml_text(element, attribute));
}

struct gdml_lookup {
    struct gdml_reader *reader;
    const struct xml_element *element;
};

static const struct gdml_constant *find_unit(const struct gdml_lookup *lookup, const char *name,
                                             size_t length)
{
    struct gdml_reader *reader = lookup->reader;
    struct gdml_constant *number = model_names_get_span(&reader->units, name, length);
    struct gdml_unit unit;
    if (number || !gdml_unit_in_expression(name, length, &unit))
        return number;
    number = model_keep(reader->builder,
                        &(struct gdml_constant){.definition.name = unit.name, .value = unit.value}, 1,
                        sizeof *number);
    if (!unit.in_geant4)
        model_warn_about(reader->builder, WARNING_NOT_GEANT4, unit.name, lookup->element->source,
                         "\"%s\" is not defined, and Geant4 does not know it; it is read as %.10g", unit.name,
                         unit.value);
    return number && model_allocated(reader->builder, model_names_put(&reader->units, &number->definition))
               ? number
               : NULL;
}

static bool find_value(void *context, const char *name, size_t length, double *value)
{
    const struct gdml_lookup *lookup = context;
    const struct gdml_constant *number = model_names_get_span(&lookup->reader->scope->numbers, name, length);
    if (!number)
        number = find_unit(lookup, name, length);
    *value = number ? number->value : 0;
    return number && model_inherit_fault(lookup->reader->builder, &number->definition);
}

static void fail_expression(struct gdml_reader *reader, const struct xml_element *element,
                            const struct gdml_expression *expression, const char *what, const char *text)
{
    if (expression->too_deep)
        gdml_fail_limit(reader, element, "%s: %s", what, expression->why);
    else
        gdml_fail_unknown(reader, element, &reader->scope->numbers,
                          expression->unknown[0] ? expression->unknown : NULL, "%s=\"%.160s\": %s", what,
                          text, expression->why);
}

double gdml_evaluate(struct gdml_reader *reader, const struct xml_element *element, const char *what,
                     const char *text)
{
    double value;
    if (gdml_expression_plain(text, &value))
        return value;
    struct gdml_expression expression = {.find = find_value,
                                         .context = &(struct gdml_lookup){reader, element}};
    if (gdml_expression_evaluate(&expression, text, &value))
        return value;
    fail_expression(reader, element, &expression, what, text);
    return 0;
}

double gdml_number_or(struct gdml_reader *reader, struct xml_element *element, const char *attribute,
                      double fallback)
{
    const char *text = gdml_text(element, attribute);
    return is_blank(text) ? fallback : gdml_evaluate(reader, element, attribute, text);
}

double gdml_number(struct gdml_reader *reader, struct xml_element *element, const char *attribute)
{
    return gdml_number_or(reader, element, attribute, 0);
}

int32_t gdml_integer(struct gdml_reader *reader, struct xml_element *element, const char *attribute)
{
    double value = gdml_number(reader, element, attribute);
    if (fabs(value) > INT32_MAX)
        return gdml_fail_limit(reader, element, "%s is %.10g, past the limit of %d", attribute, value,
                               INT32_MAX);
    if (fabs(value - round(value)) > 1e-9 + 1e-14 * fabs(value))
        return gdml_fail(reader, element, "%s is %.10g, which is not a whole number", attribute, value);
    return (int32_t)round(value);
}

double gdml_unit(struct gdml_reader *reader, struct xml_element *element, const char *attribute,
                 enum dimension dimension, double fallback)
{
    const char *text = gdml_text(element, attribute);
    struct gdml_unit unit;
    if (is_blank(text)) {
        if (text)
            model_warn_about(reader->builder, WARNING_ASSUMED, attribute, element->source,
                             "%s is empty, which Geant4 refuses; the default unit is used", attribute);
        return fallback;
    }
    if (gdml_unit_in_attribute(text, &unit) &&
        (dimension == DIMENSION_OTHER || unit.dimension == dimension)) {
        if (!unit.in_geant4)
            model_warn_about(reader->builder, WARNING_NOT_GEANT4, text, element->source,
                             "%s=\"%s\" is understood here, but Geant4 refuses this spelling", attribute,
                             text);
        return unit.value;
    }
    char hint[HINT_BYTES];
    struct nearest nearest = nearest_start(text);
    if (model_wants_hint(reader->builder))
        gdml_unit_offer(dimension, &nearest);
    gdml_fail(reader, element, "%s=\"%.60s\" is not a unit of %s%s", attribute, text,
              dimension_names[dimension], nearest_hint(&nearest, hint, sizeof hint));
    return 0;
}

double gdml_length_unit(struct gdml_reader *reader, struct xml_element *element)
{
    if (element->length_unit == 0)
        element->length_unit = gdml_unit(reader, element, "lunit", DIMENSION_LENGTH, 1);
    return element->length_unit;
}

double gdml_length(struct gdml_reader *reader, struct xml_element *element, const char *attribute)
{
    double length = gdml_number(reader, element, attribute) * gdml_length_unit(reader, element);
    if (fabs(length) < MODEL_MAX_LENGTH)
        return length;
    return gdml_fail(reader, element, "%s is %g mm, past the limit of %g mm", attribute, length,
                     MODEL_MAX_LENGTH);
}

double gdml_size(struct gdml_reader *reader, struct xml_element *element, const char *attribute)
{
    double size = gdml_length(reader, element, attribute);
    if (size < -1e-9)
        gdml_fail(reader, element, "%s is negative (%g mm)", attribute, size);
    return max_of(size, 0);
}

double gdml_angle(struct gdml_reader *reader, struct xml_element *element, const char *attribute)
{
    double number = gdml_number(reader, element, attribute);
    if (number != 0 && element->angle_unit == 0)
        element->angle_unit = gdml_unit(reader, element, "aunit", DIMENSION_ANGLE, 1);
    double angle = number * element->angle_unit;
    if (fabs(angle) > MAX_ANGLE)
        return gdml_fail(reader, element, "%s is %g rad, past the limit of %g rad", attribute, angle,
                         MAX_ANGLE);
    /* 360 means a full turn in either unit. */
    if (number >= 10 && number < 360 && element->angle_unit == 1 && !gdml_text(element, "aunit") &&
        !gdml_text(element, "unit"))
        gdml_warn(reader, WARNING_ASSUMED, element,
                  "%s is %g with no unit, so it is in radians, as in Geant4", attribute, number);
    return angle;
}

const char *gdml_name(struct gdml_reader *reader, struct xml_element *element, const char *attribute,
                      struct name_buffer *buffer)
{
    const char *name = gdml_text(element, attribute);
    if (!name || !*name) {
        gdml_fail(reader, element, "the attribute \"%s\" is missing or empty", attribute);
        return NULL;
    }
    if (strlen(name) > GDML_MAX_NAME_BYTES) {
        model_stop(reader->builder, ERROR_TOO_LARGE, element->source,
                   "<%.60s>: the name \"%.60s...\" is past the limit of %d bytes", element->tag, name,
                   GDML_MAX_NAME_BYTES);
        return NULL;
    }
    if (reader->loop_depth == 0 || !strchr(name, '['))
        return name;
    struct gdml_expression expression = {.find = find_value,
                                         .context = &(struct gdml_lookup){reader, element}};
    if (gdml_expression_expand(&expression, name, buffer->text, sizeof buffer->text))
        return buffer->text;
    fail_expression(reader, element, &expression, attribute, name);
    return NULL;
}

void *gdml_reference(struct gdml_reader *reader, struct xml_element *element, const char *attribute,
                     const struct model_names *names, const char *what)
{
    struct name_buffer buffer;
    const char *name = gdml_name(reader, element, attribute, &buffer);
    struct model_definition *definition = name ? model_names_get(names, name) : NULL;
    if (name && !definition)
        gdml_fail_unknown(reader, element, names, name, "the %s \"%.160s\" is not defined", what, name);
    return definition && model_inherit_fault(reader->builder, definition) ? definition : NULL;
}

void *gdml_begin_definition(struct gdml_reader *reader, struct xml_element *element, size_t size)
{
    struct name_buffer buffer;
    reader->builder->owner = (struct model_owner){0};
    const char *name = gdml_name(reader, element, "name", &buffer);
    void *definition = name ? model_define(reader->builder, gdml_site(element), name, size) : NULL;
    if (!definition)
        model_take_fault(reader->builder);
    return definition;
}

/* A file that several modules include defines the same things again, under another copy of its path. */
static bool is_read_again(struct source first, struct source later)
{
    return first.line == later.line && first.file != later.file && strcmp(first.file, later.file) == 0;
}

void gdml_end_definition(struct gdml_reader *reader, struct model_names *names,
                         struct model_definition *definition)
{
    definition->fault = model_take_fault(reader->builder);
    const struct model_definition *first = model_names_get(names, definition->name);
    if (!first)
        model_allocated(reader->builder, model_names_put(names, definition));
    else if (!is_read_again(first->source, definition->source))
        model_warn_duplicate(reader->builder, first, definition);
    reader->builder->owner = (struct model_owner){0};
}

/* Leaving out such a value changes nothing. */
static bool is_neutral(const char *value)
{
    double number;
    return is_blank(value) || strcmp(value, "mm") == 0 || strcmp(value, "rad") == 0 ||
           (gdml_expression_plain(value, &number) && number == 0);
}

/* A unit that looks as if it counted, where it does not. */
static bool is_stray_unit(const struct xml_element *element, const struct xml_attribute *attribute)
{
    struct gdml_unit unit;
    if (strcmp(attribute->name, "lunit") == 0)
        return !gdml_unit_in_attribute(attribute->value, &unit) || unit.value != element->length_unit;
    return strcmp(attribute->name, "aunit") == 0 && gdml_has_tag(element, "rotation");
}

void gdml_warn_unused_attributes(struct gdml_reader *reader, const struct xml_element *element)
{
    for (size_t i = 0; i < element->attribute_count && !gdml_failed(reader); i++) {
        const struct xml_attribute *attribute = &element->attributes[i];
        if (attribute->used || strchr(attribute->name, ':') || is_neutral(attribute->value))
            continue;
        bool is_stray = is_stray_unit(element, attribute);
        if (!is_stray && is_among(attribute->name, idle_attributes, COUNT(idle_attributes)))
            continue;
        bool misplaced = is_stray && (gdml_has_tag(element, "position") || gdml_has_tag(element, "rotation"));
        char subject[128];
        snprintf(subject, sizeof subject, "%.60s %.60s", element->tag, attribute->name);
        model_warn_about(reader->builder, WARNING_IGNORED, subject, element->source,
                         "<%.60s> has no attribute \"%.60s\"%s; its value \"%.60s\" is ignored, as in Geant4",
                         element->tag, attribute->name, misplaced ? " (write \"unit\")" : "",
                         attribute->value);
    }
}

bool gdml_is_idle_element(const struct xml_element *element)
{
    return is_among(element->tag, idle_tags, COUNT(idle_tags));
}

void gdml_warn_unknown_element(struct gdml_reader *reader, const struct xml_element *element)
{
    if (!gdml_is_idle_element(element))
        model_warn_about(reader->builder, WARNING_IGNORED, element->tag, element->source,
                         "<%.60s> means nothing where it stands, and is ignored with all in it",
                         element->tag);
}

bool gdml_fail_unknown_element(struct gdml_reader *reader, const struct xml_element *element,
                               const char *const *tags)
{
    if (gdml_is_idle_element(element))
        return true;
    char hint[HINT_BYTES];
    struct nearest nearest = nearest_start(element->tag);
    for (; *tags && model_wants_hint(reader->builder); tags++)
        nearest_offer(&nearest, *tags);
    return gdml_fail(reader, element, "no such element is supported here%s",
                     nearest_hint(&nearest, hint, sizeof hint));
}
