#include "server/formats/root/classes.h"

#include <stdlib.h>
#include <string.h>

#include "server/formats/root/limits.h"

/* The codes of a member's type. Those below the first are numbers. */
enum {
    TYPE_ARRAY = 20,
    TYPE_COUNTED_ARRAY = 40,
    TYPE_OBJECT = 61,
    TYPE_ANY_OBJECT = 62,
    TYPE_POINTER_NEVER_NULL = 63,
    TYPE_POINTER = 64,
    TYPE_STRING = 65,
    TYPE_ANY_POINTER = 69,
    TYPE_STL = 300,
    TYPE_OWN_STREAMER = 500,
};

enum { MAX_VERSIONS_COMPARED = 64 }; /* of one class, by checksum */

static const struct root_number_type number_types[TYPE_ARRAY] = {
    [1] = {1, true, false},   [2] = {2, true, false},   [3] = {4, true, false},   [4] = {8, true, false},
    [5] = {4, true, true},    [6] = {4, true, false},   [8] = {8, true, true},    [11] = {1, false, false},
    [12] = {2, false, false}, [13] = {4, false, false}, [14] = {8, false, false}, [16] = {8, true, false},
    [17] = {8, false, false}, [18] = {1, false, false},
};

static int compare_texts(struct root_text a, struct root_text b)
{
    return a.length != b.length ? (a.length > b.length ? 1 : -1) : memcmp(a.start, b.start, a.length);
}

/* Names are compared for each object, and none that matters is long. */
static struct root_text shortened(struct root_text name)
{
    return (struct root_text){name.start,
                              name.length < ROOT_MAX_NAME_BYTES ? name.length : ROOT_MAX_NAME_BYTES};
}

static int compare_classes(const void *a, const void *b)
{
    const struct root_class *left = a, *right = b;
    int order = compare_texts(left->name, right->name);
    return order ? order : (left->version > right->version) - (left->version < right->version);
}

static enum root_member_kind kind_of(uint64_t type, uint64_t length)
{
    if (length > MIB(ROOT_MAX_RECORD_MIB))
        return ROOT_UNKNOWN;
    if (type < TYPE_COUNTED_ARRAY + TYPE_ARRAY && number_types[type % TYPE_ARRAY].size)
        return type < TYPE_COUNTED_ARRAY ? ROOT_NUMBERS : length ? ROOT_UNKNOWN : ROOT_COUNTED_NUMBERS;
    if (type == TYPE_STL || type == TYPE_OWN_STREAMER)
        return ROOT_CONTAINER;
    if (length)
        return ROOT_UNKNOWN;
    if (type == TYPE_OBJECT || type == TYPE_ANY_OBJECT || type == TYPE_POINTER_NEVER_NULL)
        return ROOT_EMBEDDED;
    if (type == TYPE_POINTER || type == TYPE_ANY_POINTER)
        return ROOT_POINTER;
    return type == TYPE_STRING ? ROOT_STRING : ROOT_UNKNOWN;
}

static void find_counter(struct root_member *members, size_t index, struct root_text name)
{
    for (size_t i = 0; i < index; i++) {
        if (members[i].kind == ROOT_NUMBERS && members[i].length == 1 && members[i].number.size <= 4 &&
            compare_texts(members[i].name, name) == 0) {
            members[index].counter = (uint32_t)i;
            return;
        }
    }
    members[index].kind = ROOT_UNKNOWN;
}

static void read_member(struct root_body body, struct root_member *members, size_t index)
{
    struct root_member *member = &members[index];
    struct root_cursor outer = root_take_head(&body.cursor).rest;
    if (root_text_is(body.class_name, "TStreamerSTLstring")) /* derives from TStreamerSTL */
        outer = root_take_head(&outer).rest;
    struct root_cursor element = root_take_head(&outer).rest;
    member->name = shortened(root_take_tnamed(&element));
    uint64_t type = root_take_unsigned(&element, 4);
    root_take_unsigned(&element, 4); /* its size in memory */
    uint32_t length = (uint32_t)root_take_unsigned(&element, 4);
    root_cursor_split(&element, 24, "the dimensions of a member");
    member->type_name = shortened(root_take_string(&element));
    if (member->type_name.length && member->type_name.start[member->type_name.length - 1] == '*')
        member->type_name.length--;
    member->kind = root_text_is(body.class_name, "TStreamerBase") ? ROOT_BASE : kind_of(type, length);
    member->number = number_types[type % TYPE_ARRAY];
    member->length = length ? length : 1;
    if (member->kind == ROOT_COUNTED_NUMBERS) {
        root_take_unsigned(&outer, 4); /* the version of the counter's class */
        find_counter(members, index, root_take_string(&outer));
    }
}

static void read_class(struct root_classes *classes, struct root_body body)
{
    const struct root_record *record = &classes->record;
    struct root_cursor info = root_take_head(&body.cursor).rest;
    struct root_class class = {.name = shortened(root_take_tnamed(&info))};
    class.checksum = (uint32_t)root_take_unsigned(&info, 4);
    class.version = (uint32_t)root_take_unsigned(&info, 4);
    uint32_t tag = root_take_pointer(record, &info, NULL);
    if (tag == ROOT_NULL)
        return;
    struct root_list elements = root_list_open(record, root_follow(record, tag));
    /* So large a class is another library's, which shares the file. */
    if (elements.left > ROOT_MAX_MEMBERS ||
        !model_count_steps(record->bytes.builder, ROOT_MAX_MEMBERS * elements.left))
        return;
    struct root_member *members = arena_take(&classes->members, elements.left, sizeof *members);
    while (members && root_list_next(&elements, &tag, NULL))
        if (tag != ROOT_NULL)
            read_member(root_follow(record, tag), members, class.member_count++);
    class.members = members;
    model_allocated(record->bytes.builder, members && ARRAY_PUSH(classes->all, class));
}

bool root_classes_read(struct root_classes *classes, const struct root_file *file)
{
    struct root_record *record = &classes->record;
    if (!root_record_open(record, file, &file->streamer_info, "the StreamerInfo",
                          MIB(ROOT_MAX_STREAMER_INFO_MIB)))
        return false;
    struct root_list list = root_list_open(record, root_follow(record, ROOT_KEY_OBJECT));
    uint32_t tag;
    bool is_new;
    while (root_list_next(&list, &tag, &is_new)) {
        if (!is_new)
            continue;
        struct root_body body = root_follow(record, tag);
        if (root_text_is(body.class_name, "TStreamerInfo")) /* the rest are rules for old versions */
            read_class(classes, body);
    }
    if (classes->all.count)
        qsort(classes->all.items, classes->all.count, sizeof(struct root_class), compare_classes);
    return !file->bytes.builder->stopped;
}

void root_classes_free(struct root_classes *classes)
{
    root_record_free(&classes->record);
    free(classes->all.items);
    arena_free(&classes->members);
}

/* The index of the first class that does not come before this one. */
static size_t lower_bound(const struct root_classes *classes, struct root_text name, uint32_t version)
{
    struct root_class wanted = {.name = name, .version = version};
    size_t low = 0, high = classes->all.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_classes(&classes->all.items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct root_class *root_classes_find(const struct root_classes *classes, struct root_text name,
                                           uint32_t version, uint32_t checksum)
{
    size_t first = lower_bound(classes, name, version);
    for (size_t i = first; i < classes->all.count && i < first + MAX_VERSIONS_COMPARED; i++) {
        const struct root_class *class = &classes->all.items[i];
        if (compare_texts(class->name, name) != 0)
            break;
        if (version ? class->version == version : class->checksum == checksum)
            return class;
    }
    return NULL;
}
