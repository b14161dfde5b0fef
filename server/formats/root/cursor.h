/* Reads big-endian numbers and ROOT's strings from untrusted bytes. The first damage stops the builder, and
 * from then on everything reads as 0, so a caller checks root_cursor_ok() only before it loops or indexes. */
#pragma once

#include <endian.h>
#include <string.h>

#include "gpu/model/builder.h"

/* The file, or one of its records unpacked. */
struct root_bytes {
    struct model_builder *builder; /* takes the errors; its `at` names the file */
    const char *label;             /* for messages: "the StreamerInfo" */
    const unsigned char *data;
    size_t size;
};

struct root_cursor {
    const struct root_bytes *bytes;
    size_t at, end; /* at <= end <= bytes->size */
};

/* Not ended by a 0. */
struct root_text {
    const char *start;
    size_t length;
};

/* The arguments of "%.*s", for as much of a text as a message shows. */
#define ROOT_SHOWN(text) (int)((text).length < 120 ? (text).length : 120), (text).start

/* Stops the build with a message that gives the place. Always false. */
bool root_damaged(const struct root_bytes *bytes, size_t at, const char *format, ...) MODEL_PRINTF(3);

static inline bool root_cursor_ok(const struct root_cursor *cursor)
{
    return !cursor->bytes->builder->stopped;
}

/* From `at`, which comes from the file and says where `what` is, to the end of the bytes. */
struct root_cursor root_cursor_at(const struct root_bytes *bytes, uint64_t at, const char *what);
/* Stops the build, since `what` does not fit in the rest. */
void root_cursor_overrun(const struct root_cursor *cursor, uint64_t size, const char *what);

/* Passes over the next `size` bytes, which hold `what`, and gives a cursor for just those. */
static inline struct root_cursor root_cursor_split(struct root_cursor *cursor, uint64_t size,
                                                   const char *what)
{
    size_t start = cursor->at;
    if (size > cursor->end - start)
        root_cursor_overrun(cursor, size, what);
    else if (root_cursor_ok(cursor))
        cursor->at += size;
    return (struct root_cursor){cursor->bytes, start, cursor->at};
}

/* Of 1 to 8 bytes. */
static inline uint64_t root_big_endian(const unsigned char *data, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, data, size);
    return be64toh(value) >> (64 - 8 * size);
}

static inline uint64_t root_take_unsigned(struct root_cursor *cursor, size_t size)
{
    struct root_cursor number = root_cursor_split(cursor, size, "a number");
    return number.end > number.at ? root_big_endian(cursor->bytes->data + number.at, size) : 0;
}

/* An i32 that counts things of at least `item_size` bytes, which must fit in the rest. */
size_t root_take_count(struct root_cursor *cursor, size_t item_size, const char *what);
struct root_text root_take_string(struct root_cursor *cursor);

static inline bool root_text_starts(struct root_text text, const char *prefix)
{
    return text.length >= strlen(prefix) && memcmp(text.start, prefix, strlen(prefix)) == 0;
}

static inline bool root_text_is(struct root_text text, const char *string)
{
    return text.length == strlen(string) && root_text_starts(text, string);
}
