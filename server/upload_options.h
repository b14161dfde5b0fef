/* An upload's options by name, as a request, a command line and a stored record spell them. */
#pragma once

#include "gpu/base/memory.h"
#include "server/upload/upload.h"

#define UPLOAD_OPTION_NAMES "entry", "material", "unit", "object"

/* NULL after the last. */
extern const char *const upload_options_names[];

/* NULL if there is no option of that name. */
const char **upload_options_field(struct upload_options *options, const char *name);
/* Fails for an unknown name, an empty value, or an option that is set already. */
bool upload_options_set(struct upload_options *options, const char *name, const char *value,
                        struct error *err);
/* Reads "part.stl?material=G4_Al&unit=cm", and returns the path. A file that has just that name wins. */
const char *upload_options_split(const char *location, struct upload_options *options, struct arena *arena,
                                 struct error *err);
/* Whether a message tells the user to give an option. */
bool upload_options_are_advised(const char *message);
