#include "server/formats/formats.h"

#include "server/formats/gdml/gdml.h"

struct upload *formats_open(const void *bytes, size_t size, const char *entry, size_t max_unpacked,
                            struct error *err)
{
    return upload_open(bytes, size, entry, max_unpacked, err);
}

struct model *formats_read(const struct upload *upload, struct error *err)
{
    return gdml_read(upload, err);
}
