#include "server/formats/gdml/include.h"

#include <string.h>

#include "server/upload/lookup.h"

const struct upload_file *gdml_include(struct gdml_reader *reader, enum upload_search_order order,
                                       const char *including, const char *path, struct source source,
                                       struct error *err)
{
    const struct upload *upload = reader->upload;
    if (!upload_path_is_absolute(path))
        return upload_include(upload, order, including, path, err);
    const struct upload_file *file = upload_find(upload, including, upload_main_file(upload)->path, path)
                                         ? NULL
                                         : upload_find_by_name(upload, path);
    if (!file || strcmp(file->path, including) == 0)
        file = upload_include(upload, order, including, path, err);
    if (!file)
        return NULL;
    model_warn_about(
        reader->builder, WARNING_INCLUDE_PATH, path, source,
        "\"%.300s\" is an absolute path or a URL; \"%.300s\", of this geometry's own files, is read "
        "in its place",
        path, file->path);
    return file;
}
