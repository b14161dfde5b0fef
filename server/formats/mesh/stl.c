/* STL, binary and text. The normals are ignored: the order of the corners says which side is outside. */
#include <endian.h>
#include <string.h>

#include "server/formats/mesh/reader.h"

enum {
    COUNT_AT = 80,
    FIRST_RECORD_AT = 84,
    RECORD_BYTES = 50,
    NORMAL_BYTES = 12,
    SAMPLED_RECORDS = 8,
    SAMPLED_TEXT = 4096,
};

static uint32_t integer_at(const char *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return le32toh(value);
}

static double coordinate_of(const char *bytes, size_t triangle, size_t index)
{
    uint32_t bits = integer_at(bytes + FIRST_RECORD_AT + triangle * RECORD_BYTES + NORMAL_BYTES + 4 * index);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static size_t stated_size(const char *bytes)
{
    return FIRST_RECORD_AT + (size_t)integer_at(bytes + COUNT_AT) * RECORD_BYTES;
}

bool stl_is_whole_binary(const char *bytes, size_t size)
{
    return size >= FIRST_RECORD_AT && stated_size(bytes) == size;
}

/* Text has no zero before its end, while a binary count, normal or attribute nearly always has one. */
static bool has_inner_zero(const char *bytes, size_t size)
{
    size_t sampled = size < SAMPLED_TEXT ? size : SAMPLED_TEXT;
    while (sampled > FIRST_RECORD_AT && bytes[sampled - 1] == '\0')
        sampled--;
    return memchr(bytes, '\0', sampled) != NULL;
}

static bool starts_with_solid(struct word word)
{
    return word.length >= 5 && word_is((struct word){word.text, 5}, "solid");
}

bool stl_recognise_text(const char *bytes, size_t size)
{
    struct words words = words_start(bytes, size < SAMPLED_TEXT ? size : SAMPLED_TEXT, false);
    struct word word = words_next(&words);
    if (!starts_with_solid(word) || has_inner_zero(bytes, size))
        return false;
    while (word.length > 0 && !word_is(word, "facet") && !word_is(word, "endsolid"))
        word = words_next(&words);
    return word.length > 0;
}

/* It has no magic number, so this goes by whether the first coordinates are of a likely size. */
bool stl_recognise_damaged_binary(const char *bytes, size_t size)
{
    if (!has_inner_zero(bytes, size))
        return false;
    if (starts_with_solid((struct word){bytes, size}))
        return true;
    size_t records = size > FIRST_RECORD_AT ? (size - FIRST_RECORD_AT) / RECORD_BYTES : 0;
    bool has_size = false;
    for (size_t i = 0; i < 9 * (records < SAMPLED_RECORDS ? records : SAMPLED_RECORDS); i++) {
        double length = fabs(coordinate_of(bytes, i / 9, i % 9));
        if (length != 0 && !(length > 1e-35 && length < 1e9))
            return false;
        has_size |= length > 1e-6;
    }
    return has_size;
}

/* Some programs pad the file, or end it with a line of text. */
static bool is_padding(const char *bytes, size_t size)
{
    struct words words = words_start(bytes, size, false);
    struct word word = words_next(&words);
    return size < RECORD_BYTES || word.length == 0 || word_is(word, "endsolid");
}

static bool read_binary(struct meshes_reader *reader, const char *bytes, size_t size)
{
    if (size < FIRST_RECORD_AT)
        return MESHES_FAIL(reader, "the STL file is cut short: it ends at byte %zu, inside its header", size);
    size_t count = integer_at(bytes + COUNT_AT), stated = stated_size(bytes);
    if (stated > size || !is_padding(bytes + stated, size - stated))
        return MESHES_FAIL(
            reader, "the binary STL file is %s: byte %d counts %zu triangles, but its %zu bytes hold %zu",
            stated > size ? "cut short or damaged" : "damaged", COUNT_AT, count, size,
            (size - FIRST_RECORD_AT) / RECORD_BYTES);
    if (count > MODEL_MAX_TRIANGLES)
        return MESHES_FAIL_LIMIT(reader, "more than the limit of %d triangles", MODEL_MAX_TRIANGLES);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < 9; k += 3) {
            struct vec3 point = {coordinate_of(bytes, i, k), coordinate_of(bytes, i, k + 1),
                                 coordinate_of(bytes, i, k + 2)};
            if (!meshes_scale(reader, &point))
                return MESHES_FAIL(
                    reader,
                    "triangle %zu, at byte %zu: the vertex (%g, %g, %g) mm is not a number, or is "
                    "past the limit of %g mm",
                    i + 1, FIRST_RECORD_AT + i * RECORD_BYTES, point.x, point.y, point.z,
                    MESHES_MAX_COORDINATE);
            if (!meshes_add_corner(reader, point))
                return false;
        }
        if (!meshes_end_polygon(reader))
            return false;
    }
    return true;
}

static bool unexpected(struct meshes_reader *reader, const struct words *words, struct word word,
                       const char *wanted)
{
    reader->builder.at.line = words->line;
    if (words->at == words->end)
        return MESHES_FAIL(reader, "the STL file ends where \"%s\" should be; is it cut short?", wanted);
    return MESHES_FAIL(reader, "STL: expected \"%s\", not \"%.*s\"", wanted, WORD_SHOWN(word));
}

/* Takes "end loop" for "endloop". */
static bool is_end(struct words *words, struct word word, const char *keyword)
{
    return word_is(word, keyword) ||
           (word_is(word, "end") && word_is(words_next_in_line(words), keyword + strlen("end")));
}

static bool read_facet(struct meshes_reader *reader, struct words *words)
{
    /* The normal may be missing, or anything that a program prints for 0/0. */
    struct word word = words_next(words);
    for (int skipped = 0; skipped < 4 && !word_is(word, "outer") && !word_is(word, "outerloop"); skipped++)
        word = words_next(words);
    if (!word_is(word, "outerloop") && !(word_is(word, "outer") && word_is(words_next(words), "loop")))
        return unexpected(reader, words, word, "outer loop");
    for (word = words_next(words); word_is(word, "vertex"); word = words_next(words)) {
        struct vec3 point;
        if (!meshes_read_point(reader, words, &point) || !meshes_add_corner(reader, point))
            return false;
    }
    if (reader->corners.count < 3)
        return unexpected(reader, words, word, "vertex");
    if (!is_end(words, word, "endloop"))
        return unexpected(reader, words, word, "endloop");
    word = words_next(words);
    return is_end(words, word, "endfacet") ? meshes_end_polygon(reader)
                                           : unexpected(reader, words, word, "endfacet");
}

/* The rest of the line, or up to the first facet if the file has no line ends. */
static struct word read_name(struct words *words)
{
    struct word name = {words->at, 0};
    for (struct words ahead = *words;; *words = ahead) {
        struct word word = words_next_in_line(&ahead);
        struct words beyond = ahead;
        if (word.length == 0 || (word_is(word, "facet") && word_is(words_next_in_line(&beyond), "normal")))
            return name;
        name.text = name.length > 0 ? name.text : word.text;
        name.length = (size_t)(word.text + word.length - name.text);
    }
}

static bool read_solid(struct meshes_reader *reader, struct words *words)
{
    meshes_set_name(reader, reader->object, read_name(words));
    while (meshes_proceed(reader)) {
        struct word word = words_next(words);
        if (word_is(word, "facet")) {
            if (!read_facet(reader, words))
                return false;
        } else if (word_is(word, "color")) {
            words_rest_of_line(words);
        } else if (is_end(words, word, "endsolid")) {
            read_name(words);
            return true;
        } else {
            return unexpected(reader, words, word, words->at == words->end ? "endsolid" : "facet");
        }
    }
    return false;
}

bool stl_read(struct meshes_reader *reader, const char *bytes, size_t size)
{
    struct words words = words_start(bytes, size, false);
    struct word word = words_next(&words);
    if (stl_is_whole_binary(bytes, size) || has_inner_zero(bytes, size))
        return read_binary(reader, bytes, size);
    do {
        if (!starts_with_solid(word))
            return unexpected(reader, &words, word, "solid");
        if (!read_solid(reader, &words))
            return false;
        word = words_next(&words);
    } while (word.length > 0);
    return true;
}
