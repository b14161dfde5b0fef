/* Definitions by name, in an open-addressing hash table that keeps their order. */
#pragma once

#include "gpu/model/model.h"

/* The first member of all that a file can name. */
struct model_definition {
    const char *name;
    struct source source;
    const struct model_fault *fault; /* why it cannot be used, or NULL */
};

/* Starts zeroed. It does not own the definitions. */
struct model_names {
    ARRAY(struct model_definition *) all;
    struct name_slot *slots;
    size_t slot_count;
    bool cuts_suffix; /* names are compared up to their first "0x" */
};

/* The definition, as whatever it is the first member of; NULL if there is none. */
void *model_names_get(const struct model_names *names, const char *name);
void *model_names_get_span(const struct model_names *names, const char *name, size_t length);
/* Adds a definition, in place of any of that name. False when out of memory. */
bool model_names_put(struct model_names *names, struct model_definition *definition);
void model_names_free(struct model_names *names);

/* The length of a name without its "0x" suffix. */
size_t model_stem_length(const char *name);
