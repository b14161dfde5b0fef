#include "api/encode/text.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(struct text_buffer *text, size_t size)
{
    text->failed = text->failed || !ARRAY_RESERVE(text->bytes, size + 1);
    return !text->failed;
}

char *text_extend(struct text_buffer *text, size_t size)
{
    if (!make_room(text, size))
        return NULL;
    char *start = text->bytes.items + text->bytes.count;
    text->bytes.count += size;
    start[size] = '\0';
    return start;
}

void text_append(struct text_buffer *text, const void *bytes, size_t size)
{
    char *start = text_extend(text, size);
    if (start && size)
        memcpy(start, bytes, size);
}

void text_add(struct text_buffer *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_format(struct text_buffer *text, const char *format, ...)
{
    for (size_t size = 256; make_room(text, size);) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(text->bytes.items + text->bytes.count, size + 1, format, arguments);
        va_end(arguments);
        text->failed = length < 0;
        if ((size_t)length <= size) {
            text->bytes.count += (size_t)length;
            return;
        }
        size = (size_t)length;
    }
}

void text_add_numbers(struct text_buffer *text, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char digits[32];
        double number = numbers[i] + 0.0; /* no "-0" */
        snprintf(digits, sizeof digits, "%.15g", number);
        if (strtod(digits, NULL) != number)
            snprintf(digits, sizeof digits, "%.17g", number);
        text_add(text, i ? "," : "");
        text_add(text, digits);
    }
}

void text_add_rounded(struct text_buffer *text, double number, int digits)
{
    static const long double tens[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,
                                       1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L,
                                       1e16L, 1e17L, 1e18L, 1e19L, 1e20L, 1e21L, 1e22L, 1e23L};
    if (number == 0) {
        text_add(text, signbit(number) ? "-0" : "0");
        return;
    }
    double size = fabs(number), exponent = floor(log10(size));
    bool usual = exponent >= -9 && exponent < digits;
    long double scaled = usual ? size * tens[digits - 1 - (int)exponent] : 0;
    if (scaled < tens[digits - 1] || scaled + 0.5L >= tens[digits]) { /* also beside a power of ten */
        text_format(text, "%.*g", digits, number);
        return;
    }
    char buffer[32], *end = buffer + sizeof buffer, *start = end;
    bool scientific = exponent < -4;
    uint64_t rest = (uint64_t)llrintl(scaled);
    int decimals = digits - 1 - (scientific ? 0 : (int)exponent);
    for (; decimals > 0 && rest % 10 == 0; decimals--)
        rest /= 10;
    for (int place = -decimals; rest > 0 || place <= 0; place++, rest /= 10) {
        if (place == 0 && decimals > 0)
            *--start = '.';
        *--start = (char)('0' + rest % 10);
    }
    if (number < 0)
        *--start = '-';
    text_append(text, start, (size_t)(end - start));
    if (scientific)
        text_append(text, (const char[]){'e', '-', '0', (char)('0' - (int)exponent)}, 4);
}

void text_add_printable(struct text_buffer *text, const char *string, size_t size)
{
    for (const char *end = string + size; string < end;) {
        uint32_t code = 0;
        size_t length = text_utf8_decode(string, &code);
        bool control = code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0xfffe || code == 0xffff;
        if (length && !control)
            text_append(text, string, length);
        else
            text_add(text, REPLACEMENT_CHARACTER);
        string += length ? length : 1;
    }
}

void text_add_escaped(struct text_buffer *text, const char *string, size_t max_size)
{
    for (; *string && max_size > 0; string++, max_size--)
        if (isalnum((unsigned char)*string) || strchr("-._~", *string))
            text_append(text, string, 1);
        else
            text_format(text, "%%%02X", (unsigned char)*string);
}

char *text_take(struct text_buffer *text)
{
    text_add(text, "");
    char *string = text->bytes.items;
    if (text->failed) {
        free(string);
        string = NULL;
    }
    *text = (struct text_buffer){0};
    return string;
}

char *text_percent_decode(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++, to++) {
        bool coded = *from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]);
        long code = coded ? strtol((const char[]){from[1], from[2], '\0'}, NULL, 16) : 0;
        *to = code ? (char)code : *from;
        from += code ? 2 : 0;
    }
    *to = '\0';
    return text;
}

size_t text_utf8_decode(const char *string, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000}; /* that needs each length */
    const unsigned char *bytes = (const unsigned char *)string;
    size_t length = bytes[0] < 0x80 ? 1 : bytes[0] < 0xc0 ? 0 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    *code = length == 1 ? bytes[0] : bytes[0] & (0xffU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code < 0xe000;
    return *code >= least[length] && *code <= 0x10ffff && !surrogate ? length : 0;
}

size_t text_utf8_count(const char *string, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += ((unsigned char)string[i] & 0xc0) != 0x80;
    return count;
}
