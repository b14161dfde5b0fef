/* A growing string of bytes that remembers running out of memory, so that writers check only at the end. */
#pragma once

#include <stdint.h>

#include "gpu/base/memory.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* Starts zeroed. Its owner frees `bytes.items`, which end in a NUL that `bytes.count` leaves out. */
struct text_buffer {
    ARRAY(char) bytes;
    bool failed;
};

/* Adds `size` bytes for the caller to fill. NULL once memory has run out. */
char *text_extend(struct text_buffer *text, size_t size);
void text_append(struct text_buffer *text, const void *bytes, size_t size);
void text_add(struct text_buffer *text, const char *string);
void text_format(struct text_buffer *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Separated by commas, each with the digits that it takes to read it back exactly. */
void text_add_numbers(struct text_buffer *text, const double *numbers, size_t count);
/* As "%.*g" with up to 15 digits, but several times faster. A near tie may round either way. */
void text_add_rounded(struct text_buffer *text, double number, int digits);
/* Keeps what is printable UTF-8. Other bytes and control characters become U+FFFD. */
void text_add_printable(struct text_buffer *text, const char *string, size_t size);
/* As a value in a URL's query, cut after `max_size` bytes. */
void text_add_escaped(struct text_buffer *text, const char *string, size_t max_size);
/* The string, which the caller frees, or NULL if some of it is missing. Leaves the text as it started. */
char *text_take(struct text_buffer *text);

/* Turns each %XX but %00 into its byte, in place. Returns `text`. */
char *text_percent_decode(char *text);
/* The length of the UTF-8 sequence at the start of a string; 0 if it is not valid. */
size_t text_utf8_decode(const char *string, uint32_t *code);
/* How many characters there are in `size` bytes. */
size_t text_utf8_count(const char *string, size_t size);
