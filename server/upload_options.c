#include "server/upload_options.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "api/encode/text.h"

const char *const upload_options_names[] = {UPLOAD_OPTION_NAMES, NULL};

const char **upload_options_field(struct upload_options *options, const char *name)
{
    const char **fields[] = {&options->entry, &options->material, &options->unit, &options->object};
    for (size_t i = 0; i < COUNT(fields); i++)
        if (strcmp(upload_options_names[i], name) == 0)
            return fields[i];
    return NULL;
}

bool upload_options_set(struct upload_options *options, const char *name, const char *value,
                        struct error *err)
{
    const char **field = upload_options_field(options, name);
    if (!field)
        return error_set(err, ERROR_PARAMETER,
                         "unknown option \"%.100s\" (a file takes entry, material, unit and object)", name);
    if (!value || !*value)
        return error_set(err, ERROR_PARAMETER, "%s needs a value", name);
    if (*field)
        return error_set(err, ERROR_PARAMETER, "%s is given more than once", name);
    *field = value;
    return true;
}

const char *upload_options_split(const char *location, struct upload_options *options, struct arena *arena,
                                 struct error *err)
{
    if (access(location, F_OK) == 0)
        return location;
    char *rest = arena_string(arena, location), *path = strsep(&rest, "?");
    if (!path)
        error_no_memory(err);
    for (char *value; (value = strsep(&rest, "&"));) {
        const char *name = strsep(&value, "=");
        if (!upload_options_set(options, name, value ? text_percent_decode(value) : NULL, err))
            return NULL;
    }
    return path;
}

bool upload_options_are_advised(const char *message)
{
    for (const char *const *name = upload_options_names; *name; name++) {
        char advice[16];
        snprintf(advice, sizeof advice, " %s=", *name);
        if (strstr(message, advice))
            return true;
    }
    return false;
}
