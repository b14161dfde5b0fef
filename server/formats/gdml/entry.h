/* Finds the main file of an archive of GDML. */
#pragma once

#include "server/upload/upload.h"

/* The one GDML file that no other includes. Sets `found` to NULL if the archive holds no GDML, and fails if
 * several files could be the main one. */
bool gdml_find_entry(const struct upload *upload, const struct upload_file **found, struct error *err);
