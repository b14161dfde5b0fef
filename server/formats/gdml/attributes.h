/* The values of an element's attributes. A bad one leaves a fault pending and gives 0 or NULL. */
#pragma once

#include <string.h>

#include "server/formats/gdml/reader.h"
#include "server/formats/gdml/units.h"

static inline bool gdml_has_tag(const struct xml_element *element, const char *tag)
{
    return strcmp(element->tag, tag) == 0;
}

/* NULL if absent. Marks the attribute as used. */
const char *gdml_text(struct xml_element *element, const char *attribute);
/* Present and not blank. */
bool gdml_has_value(struct xml_element *element, const char *attribute);

/* `what` names the text in a message. */
double gdml_evaluate(struct gdml_reader *reader, const struct xml_element *element, const char *what,
                     const char *text);
/* A missing or blank number is 0, or `fallback`. */
double gdml_number(struct gdml_reader *reader, struct xml_element *element, const char *attribute);
double gdml_number_or(struct gdml_reader *reader, struct xml_element *element, const char *attribute,
                      double fallback);
int32_t gdml_integer(struct gdml_reader *reader, struct xml_element *element, const char *attribute);
/* In mm, by the element's length_unit, which is its "lunit" unless the caller has set it. */
double gdml_length(struct gdml_reader *reader, struct xml_element *element, const char *attribute);
/* A length that may not be negative. */
double gdml_size(struct gdml_reader *reader, struct xml_element *element, const char *attribute);
/* In radians, by the element's angle_unit or "aunit". */
double gdml_angle(struct gdml_reader *reader, struct xml_element *element, const char *attribute);
/* The unit that an attribute names, which must be of this dimension unless that is DIMENSION_OTHER. */
double gdml_unit(struct gdml_reader *reader, struct xml_element *element, const char *attribute,
                 enum dimension dimension, double fallback);
double gdml_length_unit(struct gdml_reader *reader, struct xml_element *element);

/* A name or reference, with its brackets expanded inside a loop. It is a fault if it is missing. The result
 * lasts as long as the element and the buffer do. */
struct name_buffer {
    char text[GDML_MAX_NAME_BYTES + 1];
};
const char *gdml_name(struct gdml_reader *reader, struct xml_element *element, const char *attribute,
                      struct name_buffer *buffer);
/* The sound definition that an attribute refers to. `what` names its kind. */
void *gdml_reference(struct gdml_reader *reader, struct xml_element *element, const char *attribute,
                     const struct model_names *names, const char *what);
/* A zeroed record of `size` bytes that starts with the element's definition, which becomes the owner. NULL
 * if the element has no name. */
void *gdml_begin_definition(struct gdml_reader *reader, struct xml_element *element, size_t size);
/* Gives it the pending fault, and adds it to the names unless an earlier one has its name. */
void gdml_end_definition(struct gdml_reader *reader, struct model_names *names,
                         struct model_definition *definition);

/* Warns of the attributes that were not used, in case one is misspelt. */
void gdml_warn_unused_attributes(struct gdml_reader *reader, const struct xml_element *element);
/* A part of GDML on which no picture depends, such as an optical surface. */
bool gdml_is_idle_element(const struct xml_element *element);
/* Warns of an element that has no meaning where it stands, unless it is idle. */
void gdml_warn_unknown_element(struct gdml_reader *reader, const struct xml_element *element);
/* For the same, where skipping the element would change the picture. `tags` ends with NULL. */
bool gdml_fail_unknown_element(struct gdml_reader *reader, const struct xml_element *element,
                               const char *const *tags);
