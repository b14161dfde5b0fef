#include "server/formats/disk.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/base/memory.h"

enum { READ_BYTES = 1 << 16 };

bool formats_pack(const char *path, const char *entry, size_t limit, struct formats_packed *packed,
                  struct error *err)
{
    *packed = (struct formats_packed){.entry = entry ? strdup(entry) : NULL};
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(err, ERROR_PARAMETER, "cannot read %s: %m", path);
    ARRAY(char) bytes = {0};
    bool ok = true;
    while (ok && !feof(file)) {
        ok = ARRAY_RESERVE(bytes, READ_BYTES) || error_no_memory(err);
        bytes.count += ok ? fread(bytes.items + bytes.count, 1, READ_BYTES, file) : 0;
        if (ferror(file))
            ok = error_set(err, ERROR_PARAMETER, "cannot read %s: %m", path);
        if (bytes.count > limit)
            ok = error_set(err, ERROR_TOO_LARGE, "%s is past the limit of %zu bytes", path, limit);
    }
    fclose(file);
    packed->bytes = bytes.items;
    packed->size = bytes.count;
    return ok;
}

void formats_packed_free(struct formats_packed *packed)
{
    free(packed->bytes);
    free(packed->entry);
    free(packed->folder);
    *packed = (struct formats_packed){0};
}
