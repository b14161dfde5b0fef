#include "server/http/multipart.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MAX_BOUNDARY = 200, MAX_PREAMBLE = 4096, MAX_HEADER_BYTES = 4096 };

/* Copies the value of `; key=value` or `; key="value"` from a header's line. False if it is not there. */
static bool header_parameter(const char *line, const char *key, char *value, size_t size)
{
    for (const char *at = line + strcspn(line, ";\r"); *at == ';'; at += strcspn(at, ";\r")) {
        at += 1 + strspn(at + 1, " \t");
        size_t key_length = strcspn(at, "=;\r");
        bool wanted = key_length == strlen(key) && strncasecmp(at, key, key_length) == 0;
        at += key_length + (at[key_length] == '=');
        bool quoted = *at == '"';
        size_t length = strcspn(at + quoted, quoted ? "\"\r" : "; \t\r");
        if (wanted) {
            snprintf(value, size, "%.*s", (int)length, at + quoted);
            return true;
        }
        at += quoted + length;
    }
    return false;
}

/* From the end of a delimiter to the start of the next. */
static bool read_part(const char *start, const char *end, struct multipart_part *part, struct error *err)
{
    const char *blank = memmem(start, (size_t)(end - start), "\r\n\r\n", 4);
    if (!blank || blank - start >= MAX_HEADER_BYTES)
        return error_set(err, ERROR_PARAMETER, "the headers of a part of the multipart body have no end");
    *part = (struct multipart_part){.bytes = blank + 4, .size = (size_t)(end - blank - 4)};
    char headers[MAX_HEADER_BYTES], filename[2];
    snprintf(headers, sizeof headers, "%.*s", (int)(blank - start), start);
    const char *disposition = strcasestr(headers, "\nContent-Disposition:");
    if (disposition) {
        header_parameter(disposition, "name", part->name, sizeof part->name);
        part->has_filename = header_parameter(disposition, "filename", filename, sizeof filename);
    }
    return true;
}

bool multipart_split(const char *content_type, const char *body, size_t size, struct multipart *form,
                     struct error *err)
{
    static const char family[] = "multipart/";
    char delimiter[sizeof "\r\n--" + MAX_BOUNDARY] = "\r\n--";
    form->count = 0;
    if (!size || !content_type || strncasecmp(content_type, family, strlen(family)) != 0 ||
        !header_parameter(content_type, "boundary", delimiter + 4, MAX_BOUNDARY + 1) || !delimiter[4])
        return true;
    size_t length = strlen(delimiter), head = size < MAX_PREAMBLE ? size : MAX_PREAMBLE;
    /* The first delimiter needs no line break before it. */
    bool at_start = size >= length - 2 && memcmp(body, delimiter + 2, length - 2) == 0;
    const char *at = at_start ? body : memmem(body, head, delimiter, length), *end = body + size;
    if (!at)
        return true;
    for (at += at_start ? length - 2 : length; end - at < 2 || memcmp(at, "--", 2) != 0;) {
        const char *next = memmem(at, (size_t)(end - at), delimiter, length);
        if (!next)
            return error_set(err, ERROR_PARAMETER,
                             "the multipart body is cut short: it has no closing boundary");
        if (form->count == MULTIPART_MAX_PARTS)
            return error_set(
                err, ERROR_PARAMETER,
                "the form has more than %d parts: to upload several files, send a zip or tar archive",
                MULTIPART_MAX_PARTS);
        if (!read_part(at, next, &form->parts[form->count++], err))
            return false;
        at = next + length;
    }
    return form->count || error_set(err, ERROR_PARAMETER, "the multipart body has no parts");
}
