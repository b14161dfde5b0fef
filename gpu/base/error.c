#include "gpu/base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->kind = kind;
    return error_locate(err, NULL, 0);
}

bool error_no_memory(struct error *err)
{
    return error_set(err, ERROR_NO_MEMORY, "out of memory");
}

bool error_locate(struct error *err, const char *file, long line)
{
    snprintf(err->file, sizeof err->file, "%s", file ? file : "");
    err->line = line;
    return false;
}
