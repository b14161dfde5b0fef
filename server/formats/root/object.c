#include "server/formats/root/object.h"

#include <stdlib.h>
#include <string.h>

#define VECTOR "vector<"

enum { MEMBER_WISE = 0x4000 }; /* in a container's version */

union wide_number {
    uint64_t bits;
    double real;
};

union narrow_number {
    uint32_t bits;
    float real;
};

static struct model_builder *builder_of(const struct root_object *object)
{
    return object->stream->record.bytes.builder;
}

static struct root_cursor cursor_at(const struct root_object *object, size_t at)
{
    return root_cursor_at(&object->stream->record.bytes, at, "a member");
}

static void take_numbers(struct root_cursor *cursor, struct root_field *field, uint64_t count)
{
    struct root_cursor numbers = root_cursor_split(cursor, count * field->member->number.size, "an array");
    field->at = numbers.at;
    field->count = root_cursor_ok(cursor) ? count : 0;
}

/* `counter` is the field that a counted array names. */
static void take_value(const struct root_object *object, struct root_cursor *cursor, struct root_field *field,
                       const struct root_field *counter)
{
    const struct root_record *record = &object->stream->record;
    enum root_member_kind kind = field->member->kind;
    if (kind == ROOT_NUMBERS)
        take_numbers(cursor, field, field->member->length);
    else if (kind == ROOT_COUNTED_NUMBERS && root_take_unsigned(cursor, 1))
        take_numbers(cursor, field,
                     root_big_endian(record->bytes.data + counter->at, counter->member->number.size));
    else if (kind == ROOT_STRING)
        root_take_string(cursor);
    else if (kind == ROOT_POINTER)
        root_take_pointer(record, cursor, NULL);
    else if (kind == ROOT_EMBEDDED || kind == ROOT_CONTAINER)
        root_take_counted(cursor);
}

static void take_tnamed(struct root_object *object, struct root_cursor *rest, struct root_text class_name)
{
    object->bits = root_take_tobject(rest);
    object->name = root_take_string(rest);
    root_take_string(rest); /* the title */
    root_expect_end(rest, class_name);
}

/* NOLINTNEXTLINE(misc-no-recursion): each base class takes one of the ROOT_MAX_MEMBERS fields */
static void take_class(struct root_object *object, struct root_cursor *cursor, struct root_text name)
{
    if (root_text_is(name, "TObject")) {
        object->bits = root_take_tobject(cursor);
        return;
    }
    struct root_head head = root_take_head(cursor);
    if (root_text_is(name, "TNamed")) {
        take_tnamed(object, &head.rest, name);
        return;
    }
    /* Other bases hold colours and line styles, or are classes with a layout of their own. */
    if (object->field_count && !root_text_starts(name, "TGeo"))
        return;
    const struct root_class *class =
        root_classes_find(&object->stream->classes, name, head.version, head.checksum);
    uint8_t fields[ROOT_MAX_MEMBERS] = {0}; /* of the class's own members */
    size_t done = 0;
    for (; class && done < class->member_count && root_cursor_ok(cursor); done++) {
        const struct root_member *member = &class->members[done];
        if (member->kind == ROOT_UNKNOWN || object->field_count == ROOT_MAX_MEMBERS)
            break;
        fields[done] = (uint8_t)object->field_count++;
        struct root_field *field = &object->fields[fields[done]];
        *field = (struct root_field){member, head.rest.at, 0};
        if (member->kind == ROOT_BASE)
            take_class(object, &head.rest, member->name);
        else
            take_value(object, &head.rest, field, &object->fields[fields[member->counter]]);
    }
    if (class && done == class->member_count)
        root_expect_end(&head.rest, name);
    else
        object->unread = name;
}

static bool lay_out(struct root_object *object, const struct root_stream *stream, struct root_body body)
{
    object->stream = stream;
    object->class_name = body.class_name;
    object->at = body.cursor.at;
    object->bits = 0;
    object->name = object->unread = (struct root_text){"", 0};
    object->field_count = 0;
    take_class(object, &body.cursor, body.class_name);
    return root_expect_end(&body.cursor, body.class_name) &&
           model_count_steps(builder_of(object), object->field_count) && model_may_go_on(builder_of(object));
}

/* Always false. */
static bool lacks(const struct root_object *object, const char *before, const char *what)
{
    const struct root_bytes *bytes = &object->stream->record.bytes;
    if (object->unread.length)
        return root_damaged(bytes, object->at,
                            "the StreamerInfo does not describe the %.*s there, so it %s %s",
                            ROOT_SHOWN(object->unread), before, what);
    return root_damaged(bytes, object->at, "the %.*s \"%.*s\" there %s %s", ROOT_SHOWN(object->class_name),
                        ROOT_SHOWN(object->name), before, what);
}

bool root_object_open(struct root_object *object, const struct root_stream *stream, uint32_t tag,
                      const char *base)
{
    if (lay_out(object, stream, root_follow(&stream->record, tag)) &&
        (root_object_is(object, base) || lacks(object, "is not the expected", base)))
        return true;
    object->field_count = 0;
    return false;
}

/* The objects that are yet to be checked. Each is met once, where it is written. */
struct root_bodies {
    ARRAY(struct root_body) all;
    size_t met;
};

static void defer(const struct root_record *record, struct root_bodies *pending, struct root_body body)
{
    struct model_builder *builder = record->bytes.builder;
    if (++pending->met > ROOT_MAX_OBJECTS)
        model_stop(builder, ERROR_TOO_LARGE, builder->at, "%s has more than the limit of %d objects",
                   record->bytes.label, ROOT_MAX_OBJECTS);
    else if (root_is_list(body.class_name) || root_text_starts(body.class_name, "TGeo"))
        model_allocated(builder, ARRAY_PUSH(pending->all, body));
}

static void check_one(const struct root_stream *stream, struct root_bodies *pending, struct root_body body)
{
    const struct root_record *record = &stream->record;
    uint32_t tag;
    bool is_new;
    if (root_is_list(body.class_name)) {
        for (struct root_list list = root_list_open(record, body); root_list_next(&list, &tag, &is_new);)
            if (is_new)
                defer(record, pending, root_follow(record, tag));
        return;
    }
    struct root_object object;
    if (!lay_out(&object, stream, body))
        return;
    for (const struct root_field *field = object.fields; field < object.fields + object.field_count;
         field++) {
        if (field->member->kind != ROOT_POINTER && field->member->kind != ROOT_EMBEDDED)
            continue;
        struct root_cursor value = cursor_at(&object, field->at);
        if (field->member->kind == ROOT_EMBEDDED) {
            value.end = root_take_counted(&value).end;
            value.at = field->at;
            defer(record, pending, (struct root_body){field->member->type_name, value});
        } else if ((tag = root_take_pointer(record, &value, &is_new)) != ROOT_NULL && is_new) {
            defer(record, pending, root_follow(record, tag));
        }
    }
}

bool root_object_check_all(const struct root_stream *stream)
{
    const struct model_builder *builder = stream->record.bytes.builder;
    struct root_bodies pending = {0};
    check_one(stream, &pending, root_follow(&stream->record, ROOT_KEY_OBJECT));
    while (pending.all.count && !builder->stopped)
        check_one(stream, &pending, pending.all.items[--pending.all.count]);
    free(pending.all.items);
    return !builder->stopped;
}

/* A derived class's member hides a base's. */
static const struct root_field *find(const struct root_object *object, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = object->field_count; i-- > 0;) {
        struct root_text own = object->fields[i].member->name;
        if (own.length == length && memcmp(own.start, name, length) == 0)
            return &object->fields[i];
    }
    return NULL;
}

bool root_object_has(const struct root_object *object, const char *member)
{
    return find(object, member);
}

bool root_object_is(const struct root_object *object, const char *base)
{
    return root_text_is(object->class_name, base) || find(object, base);
}

double root_number_at(struct root_numbers numbers, size_t index)
{
    if (index >= numbers.count)
        return 0;
    size_t size = numbers.type.size;
    if (numbers.type.is_real && size == sizeof(double))
        return ((union wide_number){root_big_endian(numbers.data + index * size, sizeof(double))}).real;
    uint64_t bits = root_big_endian(numbers.data + index * size, size);
    if (numbers.type.is_real)
        return ((union narrow_number){(uint32_t)bits}).real;
    uint64_t sign = numbers.type.is_signed ? bits & UINT64_C(1) << (8 * size - 1) : 0;
    return (double)(bits ^ sign) - (double)sign;
}

struct root_numbers root_object_numbers(const struct root_object *object, const char *member, size_t least)
{
    const struct root_field *field = find(object, member);
    if (!field || (field->member->kind != ROOT_NUMBERS && field->member->kind != ROOT_COUNTED_NUMBERS))
        lacks(object, "has no number", member);
    else if (field->count < least)
        lacks(object, "has too few numbers in", member);
    else if (model_count_steps(builder_of(object), field->count)) /* damaged objects can share an array */
        return (struct root_numbers){object->stream->record.bytes.data + field->at, field->count,
                                     field->member->number};
    return (struct root_numbers){0};
}

double root_object_number(const struct root_object *object, const char *member)
{
    return root_number_at(root_object_numbers(object, member, 1), 0);
}

uint32_t root_object_pointer(const struct root_object *object, const char *member)
{
    const struct root_field *field = find(object, member);
    if (!field || field->member->kind != ROOT_POINTER)
        return lacks(object, "has no pointer", member);
    struct root_cursor pointer = cursor_at(object, field->at);
    return root_take_pointer(&object->stream->record, &pointer, NULL);
}

uint32_t root_object_required(const struct root_object *object, const char *member)
{
    uint32_t tag = root_object_pointer(object, member);
    return tag != ROOT_NULL ? tag : lacks(object, "has nothing as its", member);
}

/* A vector is stored member-wise: the first member of every item, then the second of every item, and so on.
 */
struct root_numbers root_object_column(const struct root_object *object, const char *member,
                                       const char *column, size_t width)
{
    const struct root_field *field = find(object, member);
    struct root_cursor value = cursor_at(object, field ? field->at : 0);
    struct root_head head = {0};
    if (field && field->member->kind == ROOT_CONTAINER && root_text_starts(field->member->type_name, VECTOR))
        head = root_take_head(&value);
    if (!(head.version & MEMBER_WISE) || field->member->type_name.length == strlen(VECTOR)) {
        lacks(object, "has no member-wise vector", member);
        return (struct root_numbers){0};
    }
    uint32_t version = (uint32_t)root_take_unsigned(&head.rest, 2);
    uint32_t checksum = version ? 0 : (uint32_t)root_take_unsigned(&head.rest, 4);
    struct root_text type = field->member->type_name;
    struct root_text item_class = {type.start + strlen(VECTOR), type.length - strlen(VECTOR ">")};
    const struct root_class *class =
        root_classes_find(&object->stream->classes, item_class, version, checksum);
    size_t count = root_take_count(&head.rest, 1, "items of a vector");
    for (size_t i = 0; class && i < class->member_count && class->members[i].kind == ROOT_NUMBERS; i++) {
        struct root_field part = {.member = &class->members[i]};
        take_numbers(&head.rest, &part, (uint64_t)count * part.member->length);
        if (root_text_is(part.member->name, column) && part.member->length == width &&
            model_count_steps(builder_of(object), count))
            return (struct root_numbers){value.bytes->data + part.at, part.count, part.member->number};
    }
    if (count) /* the class of an empty vector's items need not be described */
        root_damaged(value.bytes, field->at, "the StreamerInfo gives the %.*s there no %s of %zu numbers",
                     ROOT_SHOWN(item_class), column, width);
    return (struct root_numbers){0};
}
