/* A request's parameters, checked against the tables of its endpoint. */
#pragma once

#include <stddef.h>

#include "gpu/base/affine.h"
#include "gpu/base/error.h"

/* Decoded text, in the order given, with duplicates. `value` is NULL for a bare key. */
struct parameter {
    const char *key, *value;
};

struct query_value {
    const char *key; /* NULL if the endpoint has no such parameter */
    bool given;
    const char *text;  /* as given, or the default; else NULL */
    double numbers[4]; /* of VALUE_INTEGER, VALUE_NUMBERS and VALUE_INTERVALS */
    unsigned choice;   /* an index of the rule's choices; 0 if not given */

    /* Of one that may be repeated: where it is first given, or NULL, and the end of all parameters. */
    const struct parameter *first, *end;
};

enum value_kind {
    VALUE_TEXT,
    VALUE_CHOICE,
    VALUE_INTEGER,
    VALUE_NUMBERS,
    VALUE_INTERVALS, /* numbers in pairs, each a low one and then a higher one */
};

/* What one parameter accepts. A table of rules ends with a zeroed one. */
struct query_rule {
    const char *key;
    size_t offset;              /* of its value in the struct that the table fills */
    const char *form;           /* names the numbers of a list, and so says how many there are: "near,far" */
    double min, max;            /* of each number; both 0 for any length that a geometry can have */
    const char *unit;           /* for messages, with a space before it; or NULL */
    const char *const *choices; /* the default first, and NULL last */
    const char *default_text;   /* the text to read when it is not given, or NULL */
    enum value_kind kind;
    bool may_be_empty;
    bool repeats; /* see query_next() */
    bool is_size; /* more than `max` is ERROR_TOO_LARGE */
};

/* The parameter `name`, whose value is the member of that name in `struct owner`. */
#define RULE(owner, name, value_kind)                                                                        \
    .key = #name, .offset = offsetof(struct owner, name), .kind = (value_kind)

/* A table of rules, and the zeroed struct that it fills. A list of groups ends with a zeroed one. */
struct query_group {
    const struct query_rule *rules;
    void *values;
};

/* An unknown, repeated or malformed parameter is ERROR_PARAMETER. The values point into the parameters' text.
 */
bool query_parse(const char *endpoint, const struct parameter *parameters, size_t count,
                 const struct query_group *groups, struct error *err);
/* Fails if the value was given. `reason` follows its name: "applies only to format=png". */
bool query_refuse(const struct query_value *value, const char *reason, struct error *err);
/* Where a repeated parameter is given after `previous`, or NULL. Its text is never empty. */
const struct parameter *query_next(const struct query_value *value, const struct parameter *previous);
struct vec3 query_vector(const struct query_value *value);
/* The unit vector along a value, which must not be zero. */
bool query_direction(const struct query_value *value, struct vec3 *direction, struct error *err);
