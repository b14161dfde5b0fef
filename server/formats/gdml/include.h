/* Which of the upload's files an entity or a module means. */
#pragma once

#include "server/formats/gdml/reader.h"

/* As upload_include(), but an absolute path or a URL means the upload's only file of that name, with a
 * warning at `source`. */
const struct upload_file *gdml_include(struct gdml_reader *reader, enum upload_search_order order,
                                       const char *including, const char *path, struct source source,
                                       struct error *err);
