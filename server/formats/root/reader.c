#include "server/formats/root/reader.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#define MAX_NUMBER (MODEL_MAX_LENGTH / 10) /* it may be in cm */

struct root_memo_slot {
    uint32_t tag;
    void *made; /* NULL if the slot is free */
};

static struct root_memo_slot *slot_of(const struct root_memo *memo, uint32_t tag)
{
    size_t i = (size_t)(tag * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (memo->slot_count - 1);
    while (memo->slots[i].made && memo->slots[i].tag != tag)
        i = (i + 1) & (memo->slot_count - 1);
    return &memo->slots[i];
}

void *root_memo_get(const struct root_memo *memo, uint32_t tag)
{
    return memo->slots ? slot_of(memo, tag)->made : NULL;
}

static bool grow(struct root_memo *memo)
{
    struct root_memo grown = {NULL, memo->count, memo->slot_count ? 2 * memo->slot_count : 64};
    grown.slots = calloc(grown.slot_count, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < memo->slot_count; i++)
        if (memo->slots[i].made)
            *slot_of(&grown, memo->slots[i].tag) = memo->slots[i];
    free(memo->slots);
    *memo = grown;
    return true;
}

void *root_memo_add(struct root_reader *reader, struct root_memo *memo, uint32_t tag, size_t size)
{
    void *made = model_keep(reader->builder, NULL, 1, size);
    if (!made || !model_allocated(reader->builder, 2 * memo->count < memo->slot_count || grow(memo)))
        return NULL;
    *slot_of(memo, tag) = (struct root_memo_slot){tag, made};
    memo->count++;
    return made;
}

const char *root_name_of(const struct root_reader *reader, const struct root_object *object,
                         char name[ROOT_MAX_NAME_BYTES + 1])
{
    size_t length = object->name.length;
    if (length > ROOT_MAX_NAME_BYTES) {
        model_stop(reader->builder, ERROR_TOO_LARGE, reader->builder->at,
                   "the name of the %.*s \"%.*s...\" is longer than the limit of %d bytes",
                   ROOT_SHOWN(object->class_name), ROOT_SHOWN(object->name), ROOT_MAX_NAME_BYTES);
        length = 0;
    }
    memcpy(name, object->name.start, length);
    name[length] = '\0';
    for (size_t i = 0; i < length;) {
        utf8proc_int32_t code;
        utf8proc_ssize_t size =
            utf8proc_iterate((const utf8proc_uint8_t *)name + i, (utf8proc_ssize_t)(length - i), &code);
        if (size > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC)
            i += (size_t)size;
        else
            name[i++] = '_';
    }
    return name;
}

bool root_end_definition(struct root_reader *reader, struct model_definition *definition)
{
    model_end_definition(reader->builder, definition);
    return model_inherit_fault(reader->builder, definition) && !reader->builder->stopped;
}

double root_checked(struct root_reader *reader, double value, const char *member)
{
    if (fabs(value) < MAX_NUMBER)
        return value;
    return model_fail(reader->builder, root_site(reader), "%s is %g, not a number between %g and %g", member,
                      value, -MAX_NUMBER, MAX_NUMBER);
}

double root_real(struct root_reader *reader, const struct root_object *object, const char *member)
{
    return root_checked(reader, root_object_number(object, member), member);
}

struct vec3 root_vector(struct root_reader *reader, const struct root_object *object, const char *member)
{
    struct root_numbers numbers = root_object_numbers(object, member, 3);
    double values[3];
    for (size_t i = 0; i < 3; i++)
        values[i] = root_checked(reader, root_number_at(numbers, i), member);
    return (struct vec3){values[0], values[1], values[2]};
}
