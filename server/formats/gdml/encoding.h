/* A GDML file's characters as UTF-8. Stored uploads rely on each rule here, and expat alone would refuse
 * them: UTF-32, Windows-1252, and a declaration that is wrong. Not for other formats. */
#pragma once

#include <stddef.h>

#include "gpu/base/error.h"

struct gdml_text {
    const char *bytes; /* without a byte order mark; not ended by a 0 */
    size_t size;
    long guessed_at; /* the line of the first byte that showed the declared encoding to be wrong, or 0 */
    char *copy;      /* what gdml_text_free() frees */
};

/* The bytes decide between UTF-32, UTF-16 and UTF-8, since editors change them and leave the declaration.
 * Anything else is in the encoding of its XML declaration, or else in `fallback`, an iconv name.
 * The result may point into `bytes`. */
bool gdml_text_decode(const char *bytes, size_t size, const char *fallback, struct gdml_text *text,
                      struct error *err);
void gdml_text_free(struct gdml_text *text);
/* Where the XML declaration starts, after any comments and plain text; `size` if there is none. */
size_t gdml_text_declaration(const char *bytes, size_t size);
/* The number of line ends. */
long gdml_text_lines(const char *bytes, size_t size);
