/* How objects lie in a record, and the classes that no StreamerInfo describes.
 *
 * An object is written where it is first mentioned, and later pointers give its place, as a tag. So any
 * pointer can be followed at once, without reading what lies around its object: nothing recurses, however
 * deeply the objects nest, and cycles are harmless. */
#pragma once

#include "server/formats/root/file.h"

enum { ROOT_NULL = 0, ROOT_KEY_OBJECT = 1 }; /* tags that are no places */

/* An object that is yet to be read. */
struct root_body {
    struct root_text class_name;
    struct root_cursor cursor; /* from its head */
};

/* The start of an object, or of one of its base classes. */
struct root_head {
    uint16_t version;
    uint32_t checksum; /* stands for the version, if that is 0 */
    struct root_cursor rest;
};

/* The items of a TObjArray or a TList. */
struct root_list {
    const struct root_record *record;
    struct root_cursor cursor;
    size_t left;
    bool has_options;
};

/* Passes over a pointer, and over its object if that is written here, which sets `is_new` unless that is
 * NULL. Gives the tag. */
uint32_t root_take_pointer(const struct root_record *record, struct root_cursor *cursor, bool *is_new);
/* The object of a tag that is not null. */
struct root_body root_follow(const struct root_record *record, uint32_t tag);

/* Passes over a byte count and all that it counts. */
struct root_cursor root_take_counted(struct root_cursor *cursor);
struct root_head root_take_head(struct root_cursor *cursor);
/* Checks that nothing is left of an object. */
bool root_expect_end(const struct root_cursor *cursor, struct root_text class_name);

/* Gives its fBits. */
uint32_t root_take_tobject(struct root_cursor *cursor);
/* Gives its name. */
struct root_text root_take_tnamed(struct root_cursor *cursor);

bool root_is_list(struct root_text class_name);
struct root_list root_list_open(const struct root_record *record, struct root_body body);
/* False after the last item, or damage. An item may be null. */
bool root_list_next(struct root_list *list, uint32_t *tag, bool *is_new);
