/* The paths of an archive's files. They enter the id, so what this makes of one must never change. */
#include <stdio.h>
#include <string.h>

#include "server/upload/files.h"

/* Laxer than a library's test: it lets surrogates and some overlong forms pass. */
static bool is_utf8(const char *raw)
{
    for (const unsigned char *at = (const unsigned char *)raw; *at;) {
        unsigned char lead = *at++;
        if (lead >= 0x80 && (lead < 0xc2 || lead >= 0xf5))
            return false;
        for (int more = (lead >= 0xc2) + (lead >= 0xe0) + (lead >= 0xf0); more > 0; more--)
            if ((*at++ & 0xc0) != 0x80)
                return false;
    }
    return true;
}

bool upload_path_convert(iconv_t converter, const char *raw, char path[UPLOAD_MAX_PATH])
{
    char *in = (char *)raw;
    size_t left = strlen(raw) + 1, room = UPLOAD_MAX_PATH;
    return iconv(converter, &in, &left, &path, &room) != (size_t)-1;
}

bool upload_path_decode(const char *raw, char path[UPLOAD_MAX_PATH], bool *is_legacy, struct error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    while (strncmp(raw, byte_order_mark, strlen(byte_order_mark)) == 0)
        raw += strlen(byte_order_mark);
    bool fits;
    *is_legacy = !is_utf8(raw);
    if (*is_legacy) {
        iconv_t converter = iconv_open("UTF-8", "CP437");
        if ((intptr_t)converter == -1)
            return error_set(err, ERROR_INTERNAL,
                             "a path in the archive is not UTF-8, and iconv lacks CP437");
        fits = upload_path_convert(converter, raw, path);
        iconv_close(converter);
    } else {
        fits = snprintf(path, UPLOAD_MAX_PATH, "%s", raw) < UPLOAD_MAX_PATH;
    }
    return fits ||
           error_set(err, ERROR_TOO_LARGE, "a path in the archive is past the limit of %d bytes: %.200s",
                     UPLOAD_MAX_PATH - 1, raw);
}

static size_t without_last_part(const char *path, size_t length)
{
    const char *slash = memrchr(path, '/', length);
    return slash ? (size_t)(slash - path) : 0;
}

bool upload_path_join(const char *beside, const char *path, char joined[UPLOAD_MAX_PATH])
{
    size_t length = 0;
    if (beside && path[0] != '/') {
        length = without_last_part(beside, strlen(beside));
        memcpy(joined, beside, length);
    }
    while (*path) {
        size_t part = strcspn(path, "/\\");
        if (part == 2 && path[0] == '.' && path[1] == '.') {
            if (length == 0)
                return false;
            length = without_last_part(joined, length);
        } else if (part > 1 || (part == 1 && path[0] != '.')) {
            if (length + 1 + part >= UPLOAD_MAX_PATH)
                return false;
            if (length > 0)
                joined[length++] = '/';
            memcpy(joined + length, path, part);
            length += part;
        }
        path += part + (path[part] != '\0');
    }
    joined[length] = '\0';
    return length > 0;
}
