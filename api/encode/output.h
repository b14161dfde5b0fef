/* Fills in a response. Each of these fails only when out of memory. */
#pragma once

#include <jansson.h>

#include "api/encode/text.h"
#include "api/request.h"

/* `name` must outlive the response. */
bool output_header(struct response *response, const char *name, struct error *err, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
bool output_numbers(struct response *response, const char *name, const double *numbers, size_t count,
                    struct error *err);
/* Both take the text, also on failure. */
bool output_header_text(struct response *response, const char *name, struct text_buffer *value,
                        struct error *err);
bool output_text(struct response *response, const char *content_type, struct text_buffer *body,
                 struct error *err);
/* Takes the message, also on failure. `kind` must outlive the response. */
bool output_warning(struct response *response, const char *kind, struct text_buffer *message,
                    struct error *err);
/* Takes the document, which is NULL if making it failed. */
bool output_json(struct response *response, json_t *document, struct error *err);

enum output_layout { OUTPUT_BARE, OUTPUT_NPY };

/* Makes a body for the pixels of an image, four bytes each, and returns where they go. `dtype` is NumPy's
 * name for them. */
void *output_array(struct response *response, enum output_layout layout, const char *dtype, uint32_t width,
                   uint32_t height, struct error *err);
