#include "server/formats/root/cursor.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { LONG_STRING = 255 };

bool root_damaged(const struct root_bytes *bytes, size_t at, const char *format, ...)
{
    if (bytes->builder->stopped)
        return false;
    char message[600];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return model_stop(bytes->builder, ERROR_GEOMETRY, bytes->builder->at,
                      "the ROOT file is damaged at byte %zu of %s: %s", at, bytes->label, message);
}

struct root_cursor root_cursor_at(const struct root_bytes *bytes, uint64_t at, const char *what)
{
    if (at <= bytes->size)
        return (struct root_cursor){bytes, at, bytes->size};
    root_damaged(bytes, bytes->size, "it ends there, but %s is said to be at byte %" PRIu64, what, at);
    return (struct root_cursor){bytes, 0, 0};
}

void root_cursor_overrun(const struct root_cursor *cursor, uint64_t size, const char *what)
{
    root_damaged(cursor->bytes, cursor->at, "%s takes %" PRIu64 " bytes, but only %zu are left for it", what,
                 size, cursor->end - cursor->at);
}

size_t root_take_count(struct root_cursor *cursor, size_t item_size, const char *what)
{
    uint64_t count = root_take_unsigned(cursor, 4);
    if (count * item_size <= cursor->end - cursor->at)
        return count;
    return root_damaged(cursor->bytes, cursor->at - 4,
                        "%" PRId32 " %s cannot be in the %zu bytes that follow", (int32_t)count, what,
                        cursor->end - cursor->at);
}

struct root_text root_take_string(struct root_cursor *cursor)
{
    uint64_t length = root_take_unsigned(cursor, 1);
    if (length == LONG_STRING)
        length = root_take_unsigned(cursor, 4);
    struct root_cursor text = root_cursor_split(cursor, length, "a string");
    return (struct root_text){(const char *)cursor->bytes->data + text.at, text.end - text.at};
}
