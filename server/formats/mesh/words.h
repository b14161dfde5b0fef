/* Splits the text of a mesh file into lines and words. A line ends with LF, CRLF or CR. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct words {
    const char *at, *end;
    long line;
    bool is_obj; /* "#" starts a comment, and a backslash continues a line */
};

/* Not ended by a 0. Its length is 0 where the line or the text has ended. */
struct word {
    const char *text;
    size_t length;
};

/* The arguments for "%.*s". */
#define WORD_SHOWN(word) (int)((word).length < 60 ? (word).length : 60), (word).text

/* Skips a UTF-8 byte order mark. */
struct words words_start(const char *bytes, size_t size, bool is_obj);
struct word words_next_in_line(struct words *words);
struct word words_next(struct words *words);
/* What is left of the line, without the blanks around it. */
struct word words_rest_of_line(struct words *words);

/* `lower` is in lower case; the word may be in any. */
bool word_is(struct word word, const char *lower);
bool word_is_among(struct word word, const char *const *lower, size_t count);
/* A finite decimal number. */
bool word_to_number(struct word word, double *value);
