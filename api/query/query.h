/* A question's parameters, checked against the tables of its topic. */
#pragma once

#include "api/answer.h"

struct value {
    const char *key; /* NULL if the topic has no such parameter */
    bool given;
    const char *text;  /* as given, or the default; else NULL */
    double numbers[4]; /* of VALUE_INTEGER, VALUE_NUMBERS and VALUE_INTERVALS */
    unsigned choice;   /* an index of the rule's choices; 0 if not given */
};

/* Every parameter of every topic. Its text belongs to the question. */
struct query {
    struct value volume, exclude, only, hide, within, minus;
    struct value view, direction, up, origin, source, width, height, window, range;
    struct value quantity, energy, samples, format, scale, limits, colormap, bits;
    struct value eta, theta, phi;
    struct value axis, bins, span, over, by, mother, parts, top, rays, title;
    struct value search, depth, offset, limit, tolerance;
};

enum value_kind {
    VALUE_TEXT,
    VALUE_CHOICE,
    VALUE_INTEGER,
    VALUE_NUMBERS,
    VALUE_INTERVALS, /* numbers in pairs, each a low one and then a higher one */
};

/* What one parameter accepts. A table of rules ends with a zeroed one. */
struct rule {
    const char *key;
    size_t offset;              /* of its value in struct query */
    const char *form;           /* names the numbers of a list, and so says how many there are: "near,far" */
    double min, max;            /* of each number; both 0 for any length that a geometry can have */
    const char *unit;           /* for messages, with a space before it; or NULL */
    const char *const *choices; /* the default first, and NULL last */
    const char *fallback;       /* the text to read when it is not given, or NULL */
    enum value_kind kind;
    bool may_be_empty;
    bool is_size; /* more than `max` is ERROR_TOO_LARGE */
};

#define RULE(name, value_kind) .key = #name, .offset = offsetof(struct query, name), .kind = (value_kind)

/* `tables` ends with NULL. An unknown, repeated or malformed parameter is ERROR_PARAMETER. */
bool query_read(const struct question *question, const struct rule *const *tables, struct query *query,
                struct error *err);
/* Fails if the value was given. `reason` follows its name: "applies only to format=png". */
bool value_refuse(const struct value *value, const char *reason, struct error *err);
struct vec3 value_vector(const struct value *value);
/* The unit vector along a value, which must not be zero. */
bool value_direction(const struct value *value, struct vec3 *direction, struct error *err);
