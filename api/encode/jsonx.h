/* Extensions to jansson: values of the model's types, and a faster writer. As in jansson, NULL is out of
 * memory, and passes through json_pack(). */
#pragma once

#include <jansson.h>

#include "api/encode/text.h"
#include "api/request.h"

/* A string of any bytes: what is not UTF-8 becomes U+FFFD. */
json_t *jsonx_text(const char *text);
/* Frees the text. */
json_t *jsonx_take_text(struct text_buffer *text);
/* null for what is not finite. */
json_t *jsonx_finite(double number);
/* An integer, unless it is too large for one. */
json_t *jsonx_count(double count);
json_t *jsonx_numbers(const double *numbers, size_t count);
json_t *jsonx_vector(struct vec3 vector);
json_t *jsonx_bounds(struct bounds box);
json_t *jsonx_color(uint32_t rgb);
/* [{"kind", "message"}] */
json_t *jsonx_warnings(const struct response *response);
/* A name that tells a placement from the other daughters of its mother, which is a volume. */
json_t *jsonx_placement(const struct geometry *geometry, uint32_t mother, uint32_t placement);

/* Takes both, and returns the array with the item at its end, or NULL if either is NULL. */
json_t *jsonx_push(json_t *array, json_t *item);
/* The same for a member of an object. */
json_t *jsonx_put(json_t *object, const char *key, json_t *value);
/* A NULL document fails the text. `flags` are added to those of json_dump_callback(). */
void jsonx_write(struct text_buffer *text, json_t *document, size_t flags);
