/* One object, laid out by the StreamerInfo, with its members by name. A member that is missing or of another
 * type is damage: that stops the build, and reads as 0. */
#pragma once

#include "server/formats/root/classes.h"
#include "server/formats/root/limits.h"

/* A record, and the classes that describe it. */
struct root_stream {
    struct root_record record;
    struct root_classes classes;
};

struct root_field {
    const struct root_member *member;
    size_t at, count; /* where its value starts, and how many numbers it has */
};

struct root_object {
    const struct root_stream *stream;
    struct root_text class_name;
    size_t at;
    uint32_t bits;                              /* TObject's */
    struct root_text name;                      /* TNamed's */
    struct root_text unread;                    /* a class of which some or all was passed over, or none */
    struct root_field fields[ROOT_MAX_MEMBERS]; /* with those of its base classes */
    size_t field_count;
};

/* An array in the record. */
struct root_numbers {
    const unsigned char *data;
    size_t count;
    struct root_number_type type;
};

/* Reads the object of a tag, which must be of the class `base` or derive from it. False if the build has
 * stopped; the object then has no members. */
bool root_object_open(struct root_object *object, const struct root_stream *stream, uint32_t tag,
                      const char *base);
/* Checks the layout of every list and TGeo object in the record, whether or not the world needs it. */
bool root_object_check_all(const struct root_stream *stream);

bool root_object_is(const struct root_object *object, const char *base);
bool root_object_has(const struct root_object *object, const char *member);

double root_object_number(const struct root_object *object, const char *member);
/* There are at least `least` of them, unless the build has stopped. */
struct root_numbers root_object_numbers(const struct root_object *object, const char *member, size_t least);
/* A tag, which may be ROOT_NULL. */
uint32_t root_object_pointer(const struct root_object *object, const char *member);
/* The same, where null is damage. */
uint32_t root_object_required(const struct root_object *object, const char *member);
/* From a std::vector of objects: the member `column` of each item in turn, `width` numbers each. */
struct root_numbers root_object_column(const struct root_object *object, const char *member,
                                       const char *column, size_t width);

/* 0 past the end. */
double root_number_at(struct root_numbers numbers, size_t index);
