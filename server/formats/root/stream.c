#include "server/formats/root/stream.h"

#include <inttypes.h>
#include <string.h>

#include "server/formats/root/limits.h"

#define BYTE_COUNT_FLAG UINT32_C(0x40000000)
#define CLASS_FLAG UINT32_C(0x80000000)
#define NEW_CLASS UINT32_C(0xffffffff)

enum { TAG_OFFSET = 2, IS_REFERENCED = 1 << 4 /* a bit of TObject */ };

static bool is_byte_count(uint32_t word)
{
    return (word & (BYTE_COUNT_FLAG | CLASS_FLAG)) == BYTE_COUNT_FLAG;
}

static size_t tag_at(const struct root_record *record, size_t at)
{
    return at + record->key_size + TAG_OFFSET;
}

/* Only what comes before `from` can be referred to from there. */
static bool check_tag(const struct root_record *record, uint32_t tag, size_t from, const char *what)
{
    return (tag >= tag_at(record, 0) && tag < tag_at(record, from)) ||
           root_damaged(&record->bytes, from, "0x%08" PRIx32 " does not refer to an earlier %s", tag, what);
}

struct root_cursor root_take_counted(struct root_cursor *cursor)
{
    size_t at = cursor->at;
    uint32_t word = (uint32_t)root_take_unsigned(cursor, 4);
    if (!is_byte_count(word))
        root_damaged(cursor->bytes, at, "an object should start there, but 0x%08" PRIx32 " is no byte count",
                     word);
    return root_cursor_split(cursor, word & ~BYTE_COUNT_FLAG, "an object");
}

uint32_t root_take_pointer(const struct root_record *record, struct root_cursor *cursor, bool *is_new)
{
    size_t at = cursor->at;
    uint32_t tag = (uint32_t)root_take_unsigned(cursor, 4);
    if (is_new)
        *is_new = is_byte_count(tag);
    if (is_byte_count(tag)) {
        root_cursor_split(cursor, tag & ~BYTE_COUNT_FLAG, "an object");
        tag = (uint32_t)tag_at(record, at);
    } else if (tag > ROOT_KEY_OBJECT) {
        check_tag(record, tag, at, "object");
    }
    return root_cursor_ok(cursor) ? tag : ROOT_NULL;
}

static struct root_text take_class_name(struct root_cursor *cursor)
{
    size_t at = cursor->at, room = cursor->end - at;
    if (root_take_unsigned(cursor, 4) != NEW_CLASS) {
        root_damaged(cursor->bytes, at, "the name of a class should start there");
        return (struct root_text){"", 0};
    }
    const char *name = (const char *)cursor->bytes->data + cursor->at;
    size_t length = strnlen(name, room - 4 < ROOT_MAX_NAME_BYTES ? room - 4 : ROOT_MAX_NAME_BYTES);
    cursor->at += length;
    if (root_take_unsigned(cursor, 1) != 0)
        root_damaged(cursor->bytes, at, "the name of a class has no end");
    return (struct root_text){name, length};
}

struct root_body root_follow(const struct root_record *record, uint32_t tag)
{
    if (tag == ROOT_KEY_OBJECT)
        return (struct root_body){record->class_name, root_cursor_at(&record->bytes, 0, "the object")};
    struct root_cursor pointer = root_cursor_at(&record->bytes, tag - tag_at(record, 0), "an object");
    struct root_body body = {{"", 0}, root_take_counted(&pointer)};
    struct root_cursor ahead = body.cursor;
    uint32_t word = (uint32_t)root_take_unsigned(&ahead, 4), class_tag = word ^ CLASS_FLAG;
    if (word == NEW_CLASS) {
        body.class_name = take_class_name(&body.cursor);
    } else if (check_tag(record, class_tag, body.cursor.at, "class")) {
        struct root_cursor first = root_cursor_at(&record->bytes, class_tag - tag_at(record, 0), "a class");
        body = (struct root_body){take_class_name(&first), ahead};
    }
    return body;
}

struct root_head root_take_head(struct root_cursor *cursor)
{
    struct root_head head = {.rest = root_take_counted(cursor)};
    head.version = (uint16_t)root_take_unsigned(&head.rest, 2);
    if (head.version == 0 && head.rest.end - head.rest.at >= 4)
        head.checksum = (uint32_t)root_take_unsigned(&head.rest, 4);
    return head;
}

bool root_expect_end(const struct root_cursor *cursor, struct root_text class_name)
{
    if (cursor->at != cursor->end)
        root_damaged(cursor->bytes, cursor->at, "a %.*s ends there, but its byte count says %zu bytes later",
                     ROOT_SHOWN(class_name), cursor->end - cursor->at);
    return root_cursor_ok(cursor);
}

uint32_t root_take_tobject(struct root_cursor *cursor)
{
    root_cursor_split(cursor, 6, "a TObject"); /* the version and the id */
    uint32_t bits = (uint32_t)root_take_unsigned(cursor, 4);
    if (bits & IS_REFERENCED)
        root_take_unsigned(cursor, 2); /* the process that a TRef to it belongs to */
    return bits;
}

struct root_text root_take_tnamed(struct root_cursor *cursor)
{
    struct root_cursor rest = root_take_head(cursor).rest;
    root_take_tobject(&rest);
    return root_take_string(&rest);
}

bool root_is_list(struct root_text class_name)
{
    return root_text_is(class_name, "TObjArray") || root_text_is(class_name, "TList") ||
           root_text_is(class_name, "THashList");
}

struct root_list root_list_open(const struct root_record *record, struct root_body body)
{
    if (!root_is_list(body.class_name))
        root_damaged(&record->bytes, body.cursor.at, "a list should be there, not a %.*s",
                     ROOT_SHOWN(body.class_name));
    struct root_list list = {record, root_take_head(&body.cursor).rest, 0,
                             !root_text_is(body.class_name, "TObjArray")};
    root_take_tobject(&list.cursor);
    root_take_string(&list.cursor);
    list.left = root_take_count(&list.cursor, 4, "items of a list");
    if (!list.has_options)
        root_take_unsigned(&list.cursor, 4); /* the index of the first */
    return list;
}

bool root_list_next(struct root_list *list, uint32_t *tag, bool *is_new)
{
    if (list->left == 0) {
        root_expect_end(&list->cursor, (struct root_text){"list", 4});
        return false;
    }
    list->left--;
    *tag = root_take_pointer(list->record, &list->cursor, is_new);
    if (list->has_options)
        root_take_string(&list->cursor);
    return model_may_go_on(list->record->bytes.builder) && root_cursor_ok(&list->cursor);
}
