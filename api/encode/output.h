/* Fills in an answer. Each of these fails only when out of memory. */
#pragma once

#include "api/answer.h"
#include "api/encode/text.h"

/* `name` must outlive the answer. */
bool output_header(struct answer *answer, const char *name, struct error *err, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
bool output_numbers(struct answer *answer, const char *name, const double *numbers, size_t count,
                    struct error *err);
/* Both take the text, also on failure. */
bool output_header_text(struct answer *answer, const char *name, struct text *value, struct error *err);
bool output_text(struct answer *answer, const char *content_type, struct text *body, struct error *err);
/* Takes the document, which is NULL if making it failed. */
bool output_json(struct answer *answer, json_t *document, struct error *err);
/* Makes a body for the pixels of an image, four bytes each, and returns where they go. `npy_type` is NumPy's
 * name for them, or NULL for a body with nothing else. */
void *output_array(struct answer *answer, const char *npy_type, uint32_t width, uint32_t height,
                   struct error *err);
