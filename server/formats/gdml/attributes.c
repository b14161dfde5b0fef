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

const char *text_of(struct element *element, const char *attribute)
{
    for (size_t i = 0; i < element->attribute_count; i++) {
        struct attribute *candidate = &element->attributes[i];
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

bool has_value(struct element *element, const char *attribute)
{
    return !is_blank(text_of(element, attribute));
}

struct lookup {
    struct reader *reader;
    const struct element *element;
};

static const struct number *find_unit(const struct lookup *lookup, const char *name, size_t length)
{
    struct reader *reader = lookup->reader;
    struct number *number = names_get_span(&reader->units, name, length);
    struct unit unit;
    if (number || !unit_in_expression(name, length, &unit))
        return number;
    number =
        keep(reader, &(struct number){.definition.name = unit.name, .value = unit.value}, 1, sizeof *number);
    if (!unit.in_geant4)
        warn_about(reader, WARNING_NOT_GEANT4, unit.name, lookup->element->source,
                   "\"%s\" is not defined, and Geant4 does not know it; it is read as %.10g", unit.name,
                   unit.value);
    return number && allocated(reader, names_put(&reader->units, &number->definition)) ? number : NULL;
}

static bool find_value(void *context, const char *name, size_t length, double *value)
{
    const struct lookup *lookup = context;
    const struct number *number = names_get_span(&lookup->reader->scope->numbers, name, length);
    if (!number)
        number = find_unit(lookup, name, length);
    *value = number ? number->value : 0;
    return number && inherit(lookup->reader, &number->definition);
}

static void fail_expression(struct reader *reader, const struct element *element,
                            const struct expression *expression, const char *what, const char *text)
{
    if (expression->too_deep)
        fail_limit(reader, element, "%s: %s", what, expression->why);
    else
        fail_unknown(reader, element, &reader->scope->numbers,
                     expression->unknown[0] ? expression->unknown : NULL, "%s=\"%.160s\": %s", what, text,
                     expression->why);
}

double evaluate(struct reader *reader, const struct element *element, const char *what, const char *text)
{
    double value;
    if (expression_plain(text, &value))
        return value;
    struct expression expression = {.find = find_value, .context = &(struct lookup){reader, element}};
    if (expression_evaluate(&expression, text, &value))
        return value;
    fail_expression(reader, element, &expression, what, text);
    return 0;
}

double number_or(struct reader *reader, struct element *element, const char *attribute, double fallback)
{
    const char *text = text_of(element, attribute);
    return is_blank(text) ? fallback : evaluate(reader, element, attribute, text);
}

double number_of(struct reader *reader, struct element *element, const char *attribute)
{
    return number_or(reader, element, attribute, 0);
}

int32_t integer_of(struct reader *reader, struct element *element, const char *attribute)
{
    double value = number_of(reader, element, attribute);
    if (fabs(value) > INT32_MAX)
        return fail_limit(reader, element, "%s is %.10g, past the limit of %d", attribute, value, INT32_MAX);
    if (fabs(value - round(value)) > 1e-9 + 1e-14 * fabs(value))
        return fail(reader, element, "%s is %.10g, which is not a whole number", attribute, value);
    return (int32_t)round(value);
}

double unit_of(struct reader *reader, struct element *element, const char *attribute,
               enum dimension dimension, double fallback)
{
    const char *text = text_of(element, attribute);
    struct unit unit;
    if (is_blank(text)) {
        if (text)
            warn_about(reader, WARNING_ASSUMED, attribute, element->source,
                       "%s is empty, which Geant4 refuses; the default unit is used", attribute);
        return fallback;
    }
    if (unit_in_attribute(text, &unit) && (dimension == DIMENSION_OTHER || unit.dimension == dimension)) {
        if (!unit.in_geant4)
            warn_about(reader, WARNING_NOT_GEANT4, text, element->source,
                       "%s=\"%s\" is understood here, but Geant4 refuses this spelling", attribute, text);
        return unit.value;
    }
    char hint[HINT_BYTES];
    struct nearest nearest = nearest_start(text);
    if (wants_hint(reader))
        unit_offer(dimension, &nearest);
    fail(reader, element, "%s=\"%.60s\" is not a unit of %s%s", attribute, text, dimension_names[dimension],
         nearest_hint(&nearest, hint, sizeof hint));
    return 0;
}

double length_unit_of(struct reader *reader, struct element *element)
{
    if (element->length_unit == 0)
        element->length_unit = unit_of(reader, element, "lunit", DIMENSION_LENGTH, 1);
    return element->length_unit;
}

double length_of(struct reader *reader, struct element *element, const char *attribute)
{
    double length = number_of(reader, element, attribute) * length_unit_of(reader, element);
    if (fabs(length) < MODEL_MAX_LENGTH)
        return length;
    return fail(reader, element, "%s is %g mm, past the limit of %g mm", attribute, length, MODEL_MAX_LENGTH);
}

double size_of(struct reader *reader, struct element *element, const char *attribute)
{
    double size = length_of(reader, element, attribute);
    if (size < -1e-9)
        fail(reader, element, "%s is negative (%g mm)", attribute, size);
    return max_of(size, 0);
}

double angle_of(struct reader *reader, struct element *element, const char *attribute)
{
    double number = number_of(reader, element, attribute);
    if (number != 0 && element->angle_unit == 0)
        element->angle_unit = unit_of(reader, element, "aunit", DIMENSION_ANGLE, 1);
    double angle = number * element->angle_unit;
    if (fabs(angle) > MAX_ANGLE)
        return fail(reader, element, "%s is %g rad, past the limit of %g rad", attribute, angle, MAX_ANGLE);
    /* 360 means a full turn in either unit. */
    if (number >= 10 && number < 360 && element->angle_unit == 1 && !text_of(element, "aunit") &&
        !text_of(element, "unit"))
        warn(reader, WARNING_ASSUMED, element, "%s is %g with no unit, so it is in radians, as in Geant4",
             attribute, number);
    return angle;
}

const char *name_of(struct reader *reader, struct element *element, const char *attribute,
                    struct name_buffer *buffer)
{
    const char *name = text_of(element, attribute);
    if (!name || !*name) {
        fail(reader, element, "the attribute \"%s\" is missing or empty", attribute);
        return NULL;
    }
    if (strlen(name) > GDML_MAX_NAME_BYTES) {
        stop(reader, ERROR_TOO_LARGE, element->source,
             "<%.60s>: the name \"%.60s...\" is past the limit of %d bytes", element->tag, name,
             GDML_MAX_NAME_BYTES);
        return NULL;
    }
    if (reader->loop_depth == 0 || !strchr(name, '['))
        return name;
    struct expression expression = {.find = find_value, .context = &(struct lookup){reader, element}};
    if (expression_expand(&expression, name, buffer->text, sizeof buffer->text))
        return buffer->text;
    fail_expression(reader, element, &expression, attribute, name);
    return NULL;
}

void *reference_of(struct reader *reader, struct element *element, const char *attribute,
                   const struct names *names, const char *what)
{
    struct name_buffer buffer;
    const char *name = name_of(reader, element, attribute, &buffer);
    struct definition *definition = name ? names_get(names, name) : NULL;
    if (name && !definition)
        fail_unknown(reader, element, names, name, "the %s \"%.160s\" is not defined", what, name);
    return definition && inherit(reader, definition) ? definition : NULL;
}

void *begin_definition(struct reader *reader, struct element *element, size_t size)
{
    struct name_buffer buffer;
    reader->owner = (struct owner){0};
    const char *name = name_of(reader, element, "name", &buffer);
    struct definition *definition = name ? keep(reader, NULL, 1, size) : NULL;
    if (!definition || !(name = keep_string(reader, name))) {
        take_fault(reader);
        return NULL;
    }
    *definition = (struct definition){.name = name, .source = element->source};
    reader->owner = (struct owner){element->tag, name};
    return definition;
}

/* A file that several modules include defines the same things again, under another copy of its path. */
static bool is_read_again(struct source first, struct source later)
{
    return first.line == later.line && first.file != later.file && strcmp(first.file, later.file) == 0;
}

void end_definition(struct reader *reader, struct names *names, struct definition *definition)
{
    definition->fault = take_fault(reader);
    const struct definition *first = names_get(names, definition->name);
    if (!first)
        allocated(reader, names_put(names, definition));
    else if (!is_read_again(first->source, definition->source))
        warn_duplicate(reader, first, definition);
    reader->owner = (struct owner){0};
}

/* Leaving out such a value changes nothing. */
static bool is_neutral(const char *value)
{
    double number;
    return is_blank(value) || strcmp(value, "mm") == 0 || strcmp(value, "rad") == 0 ||
           (expression_plain(value, &number) && number == 0);
}

/* A unit that looks as if it counted, where it does not. */
static bool is_stray_unit(const struct element *element, const struct attribute *attribute)
{
    struct unit unit;
    if (strcmp(attribute->name, "lunit") == 0)
        return !unit_in_attribute(attribute->value, &unit) || unit.value != element->length_unit;
    return strcmp(attribute->name, "aunit") == 0 && has_tag(element, "rotation");
}

void warn_unused_attributes(struct reader *reader, const struct element *element)
{
    for (size_t i = 0; i < element->attribute_count && !failed(reader); i++) {
        const struct attribute *attribute = &element->attributes[i];
        if (attribute->used || strchr(attribute->name, ':') || is_neutral(attribute->value))
            continue;
        bool is_stray = is_stray_unit(element, attribute);
        if (!is_stray && is_among(attribute->name, idle_attributes, COUNT(idle_attributes)))
            continue;
        bool misplaced = is_stray && (has_tag(element, "position") || has_tag(element, "rotation"));
        char subject[128];
        snprintf(subject, sizeof subject, "%.60s %.60s", element->tag, attribute->name);
        warn_about(reader, WARNING_IGNORED, subject, element->source,
                   "<%.60s> has no attribute \"%.60s\"%s; its value \"%.60s\" is ignored, as in Geant4",
                   element->tag, attribute->name, misplaced ? " (write \"unit\")" : "", attribute->value);
    }
}

bool is_idle_element(const struct element *element)
{
    return is_among(element->tag, idle_tags, COUNT(idle_tags));
}

void warn_unknown_element(struct reader *reader, const struct element *element)
{
    if (!is_idle_element(element))
        warn_about(reader, WARNING_IGNORED, element->tag, element->source,
                   "<%.60s> means nothing where it stands, and is ignored with all in it", element->tag);
}

bool fail_unknown_element(struct reader *reader, const struct element *element, const char *const *tags)
{
    if (is_idle_element(element))
        return true;
    char hint[HINT_BYTES];
    struct nearest nearest = nearest_start(element->tag);
    for (; *tags && wants_hint(reader); tags++)
        nearest_offer(&nearest, *tags);
    return fail(reader, element, "no such element is supported here%s",
                nearest_hint(&nearest, hint, sizeof hint));
}
