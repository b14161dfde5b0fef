/* The values of an element's attributes. A bad one leaves a fault pending and gives 0 or NULL. */
#pragma once

#include <string.h>

#include "server/formats/gdml/reader.h"
#include "server/formats/gdml/units.h"

static inline bool has_tag(const struct element *element, const char *tag)
{
    return strcmp(element->tag, tag) == 0;
}

/* NULL if absent. Marks the attribute as used. */
const char *text_of(struct element *element, const char *attribute);
/* Present and not blank. */
bool has_value(struct element *element, const char *attribute);

/* `what` names the text in a message. */
double evaluate(struct reader *reader, const struct element *element, const char *what, const char *text);
/* A missing or blank number is 0, or `fallback`. */
double number_of(struct reader *reader, struct element *element, const char *attribute);
double number_or(struct reader *reader, struct element *element, const char *attribute, double fallback);
int32_t integer_of(struct reader *reader, struct element *element, const char *attribute);
/* In mm, by the element's length_unit, which is its "lunit" unless the caller has set it. */
double length_of(struct reader *reader, struct element *element, const char *attribute);
/* A length that may not be negative. */
double size_of(struct reader *reader, struct element *element, const char *attribute);
/* In radians, by the element's angle_unit or "aunit". */
double angle_of(struct reader *reader, struct element *element, const char *attribute);
/* The unit that an attribute names, which must be of this dimension unless that is DIMENSION_OTHER. */
double unit_of(struct reader *reader, struct element *element, const char *attribute,
               enum dimension dimension, double fallback);
double length_unit_of(struct reader *reader, struct element *element);

/* A name or reference, with its brackets expanded inside a loop. It is a fault if it is missing. The result
 * lasts as long as the element and the buffer do. */
struct name_buffer {
    char text[GDML_MAX_NAME_BYTES + 1];
};
const char *name_of(struct reader *reader, struct element *element, const char *attribute,
                    struct name_buffer *buffer);
/* The sound definition that an attribute refers to. `what` names its kind. */
void *reference_of(struct reader *reader, struct element *element, const char *attribute,
                   const struct names *names, const char *what);
/* A zeroed record of `size` bytes that starts with the element's definition, which becomes the owner. NULL
 * if the element has no name. */
void *begin_definition(struct reader *reader, struct element *element, size_t size);
/* Gives it the pending fault, and adds it to the names unless an earlier one has its name. */
void end_definition(struct reader *reader, struct names *names, struct definition *definition);

/* Warns of the attributes that were not used, in case one is misspelt. */
void warn_unused_attributes(struct reader *reader, const struct element *element);
/* A part of GDML on which no picture depends, such as an optical surface. */
bool is_idle_element(const struct element *element);
/* Warns of an element that has no meaning where it stands, unless it is idle. */
void warn_unknown_element(struct reader *reader, const struct element *element);
/* For the same, where skipping the element would change the picture. `tags` ends with NULL. */
bool fail_unknown_element(struct reader *reader, const struct element *element, const char *const *tags);
