/* Definitions by name, in a hash table that keeps their order. */
#pragma once

#include "gpu/model/model.h"

/* The first member of all that a file can name. */
struct definition {
    const char *name;
    struct source source;
    const struct fault *fault; /* why it cannot be used, or NULL */
};

/* Starts zeroed. It does not own the definitions. */
struct names {
    ARRAY(struct definition *) all;
    struct name_slot *slots;
    size_t slot_count;
    bool cuts_suffix; /* names are compared up to their first "0x" */
};

/* The definition, as whatever it is the first member of; NULL if there is none. */
void *names_get(const struct names *names, const char *name);
void *names_get_span(const struct names *names, const char *name, size_t length);
/* Adds a definition, in place of any of that name. False when out of memory. */
bool names_put(struct names *names, struct definition *definition);
void names_free(struct names *names);

/* The length of a name without its "0x" suffix. */
size_t stem_length(const char *name);
