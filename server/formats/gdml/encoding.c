#include "server/formats/gdml/encoding.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

#include "gpu/base/memory.h"

enum { DECLARATION_BYTES = 200, NAME_BYTES = 40, MOST_GROWTH = 3 };

#define NOT_ASCII 0x8080808080808080U

/* How the wide encodings start; "?" is any byte but 0. */
static const struct {
    const char *start;
    size_t size;
    const char *encoding;
} wide_starts[] = {
    {"\xff\xfe\0\0", 4, "UTF-32LE"}, {"\0\0\xfe\xff", 4, "UTF-32BE"}, {"\xff\xfe", 2, "UTF-16LE"},
    {"\xfe\xff", 2, "UTF-16BE"},     {"?\0?\0", 4, "UTF-16LE"},       {"\0?\0?", 4, "UTF-16BE"},
};

static const char *wide_encoding(const char *bytes, size_t size)
{
    for (size_t i = 0; i < COUNT(wide_starts); i++) {
        bool matches = size >= wide_starts[i].size;
        for (size_t k = 0; matches && k < wide_starts[i].size; k++)
            matches = wide_starts[i].start[k] == '?' ? bytes[k] != 0 : bytes[k] == wide_starts[i].start[k];
        if (matches)
            return wide_starts[i].encoding;
    }
    return NULL;
}

/* How many of the bytes, from the first on, are UTF-8. */
static size_t utf8_span(const char *bytes, size_t size)
{
    size_t at = 0;
    while (at < size) {
        utf8proc_int32_t point;
        const utf8proc_uint8_t *next = (const utf8proc_uint8_t *)bytes + at;
        uint64_t word = NOT_ASCII;
        if (size - at >= sizeof word)
            memcpy(&word, next, sizeof word);
        utf8proc_ssize_t length = word & NOT_ASCII
                                      ? utf8proc_iterate(next, (utf8proc_ssize_t)(size - at), &point)
                                      : (int)sizeof word;
        if (length < 0)
            break;
        at += (size_t)length;
    }
    return at;
}

size_t gdml_text_declaration(const char *bytes, size_t size)
{
    const char *end = bytes + size;
    for (const char *at = bytes; at && (at = memchr(at, '<', (size_t)(end - at)));) {
        size_t left = (size_t)(end - at), opening = strlen("<?xml");
        if (left > opening && memcmp(at, "<?xml", opening) == 0 && isspace((unsigned char)at[opening]))
            return (size_t)(at - bytes);
        at = left > opening && memcmp(at, "<!--", strlen("<!--")) == 0
                 ? memmem(at, left, "-->", strlen("-->"))
                 : NULL;
    }
    return size;
}

/* Writes the encoding that the XML declaration names; false if it names none, or one that we ruled out. */
static bool declared_encoding(const char *bytes, size_t size, char name[NAME_BYTES])
{
    static const char key[] = "encoding";
    size_t start = gdml_text_declaration(bytes, size);
    if (start < size) {
        bytes += start;
        size -= start;
    }
    const char *end = memchr(bytes, '>', size < DECLARATION_BYTES ? size : DECLARATION_BYTES);
    const char *at = end ? memmem(bytes, (size_t)(end - bytes), key, strlen(key)) : NULL;
    if (!at)
        return false;
    at += strlen(key);
    at += strspn(at, " \t\r\n=\"'");
    size_t length = 0;
    while (length + 1 < NAME_BYTES && (isalnum((unsigned char)*at) || *at == '-' || *at == '_'))
        name[length++] = *at++;
    name[length] = '\0';
    return length > 0 && strncasecmp(name, "UTF", 3) != 0 && !strcasestr(name, "ASCII");
}

static bool convert(const char *bytes, size_t size, const char *encoding, struct gdml_text *text,
                    struct error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return error_set(err, ERROR_GEOMETRY, "the encoding %s is unknown here; save it as UTF-8", encoding);
    size_t room = size * MOST_GROWTH + 1;
    char *copy = malloc(room), *in = (char *)bytes, *out = copy;
    bool ok = copy;
    if (!ok)
        error_no_memory(err);
    /* A file that ends inside a character is left for the XML parser to call cut short. */
    if (ok && iconv(converter, &in, &size, &out, &room) == (size_t)-1 && errno != EINVAL) {
        ok = error_set(err, ERROR_GEOMETRY, "the text is not valid %s; save it as UTF-8", encoding);
        error_locate(err, NULL, gdml_text_lines(copy, (size_t)(out - copy)) + 1);
    }
    iconv_close(converter);
    if (ok)
        *text = (struct gdml_text){.bytes = copy, .size = (size_t)(out - copy), .copy = copy};
    else
        free(copy);
    return ok;
}

static void skip_byte_order_marks(struct gdml_text *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    while (text->size >= strlen(mark) && memcmp(text->bytes, mark, strlen(mark)) == 0) {
        text->bytes += strlen(mark);
        text->size -= strlen(mark);
    }
}

static bool convert_narrow(struct gdml_text *text, const char *fallback, struct error *err)
{
    const char *bytes = text->bytes;
    size_t size = text->size, valid = utf8_span(bytes, size);
    if (valid == size)
        return true;
    char declared[NAME_BYTES];
    if (declared_encoding(bytes, size, declared) && convert(bytes, size, declared, text, err))
        return true;
    if (!convert(bytes, size, fallback, text, err) && !convert(bytes, size, "ISO-8859-1", text, err))
        return false;
    text->guessed_at = gdml_text_lines(bytes, valid) + 1;
    return true;
}

bool gdml_text_decode(const char *bytes, size_t size, const char *fallback, struct gdml_text *text,
                      struct error *err)
{
    *text = (struct gdml_text){.bytes = bytes, .size = size};
    const char *wide = wide_encoding(bytes, size);
    if (wide && !convert(bytes, size, wide, text, err))
        return false;
    skip_byte_order_marks(text);
    return wide || convert_narrow(text, fallback, err);
}

void gdml_text_free(struct gdml_text *text)
{
    free(text->copy);
    *text = (struct gdml_text){0};
}

long gdml_text_lines(const char *bytes, size_t size)
{
    long lines = 0;
    for (size_t i = 0; i < size; i++)
        lines += bytes[i] == '\n' || (bytes[i] == '\r' && (i + 1 == size || bytes[i + 1] != '\n'));
    return lines;
}
