#include "server/formats/mesh/words.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_BYTES = 400, EXACT_POWER = 22, MAX_DIGITS = 19 };

struct words words_start(const char *bytes, size_t size, bool is_obj)
{
    size_t mark = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return (struct words){bytes + mark, bytes + size, 1, is_obj};
}

/* Control characters count, for the zeros and the Ctrl-Z that some files end in. */
static bool is_blank(char c)
{
    return (unsigned char)c <= ' ';
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool at_line_end(const struct words *words)
{
    return words->at == words->end || *words->at == '\n' || *words->at == '\r';
}

static void pass_line_end(struct words *words)
{
    if (words->at == words->end)
        return;
    if (*words->at++ == '\r' && words->at < words->end && *words->at == '\n')
        words->at++;
    words->line++;
}

static void pass_blanks(struct words *words)
{
    while (!at_line_end(words) && is_blank(*words->at))
        words->at++;
}

static struct word take_word(struct words *words)
{
    const char *start = words->at, *at = start;
    while (at < words->end && !is_blank(*at))
        at++;
    words->at = at;
    return (struct word){start, (size_t)(at - start)};
}

struct word words_next_in_line(struct words *words)
{
    for (;;) {
        pass_blanks(words);
        if (words->is_obj && !at_line_end(words) && *words->at == '#')
            while (!at_line_end(words))
                words->at++;
        struct word word = take_word(words);
        if (!words->is_obj || word.length == 0 || word.text[word.length - 1] != '\\')
            return word;
        pass_blanks(words);
        if (!at_line_end(words))
            return word;
        pass_line_end(words);
        if (--word.length > 0)
            return word;
    }
}

struct word words_next(struct words *words)
{
    struct word word = words_next_in_line(words);
    while (word.length == 0 && words->at < words->end) {
        pass_line_end(words);
        word = words_next_in_line(words);
    }
    return word;
}

/* As in SketchUp's "Group #1", which is a name and not a comment. */
static bool at_numbering(struct words *words)
{
    pass_blanks(words);
    return words->end - words->at >= 2 && words->at[0] == '#' && is_digit(words->at[1]);
}

struct word words_rest_of_line(struct words *words)
{
    struct word rest = words_next_in_line(words);
    for (struct word word = rest; word.length > 0;) {
        rest.length = (size_t)(word.text + word.length - rest.text);
        word = at_numbering(words) ? take_word(words) : words_next_in_line(words);
    }
    return rest;
}

bool word_is(struct word word, const char *lower)
{
    for (size_t i = 0; i < word.length; i++) {
        char c = word.text[i];
        if (!lower[i] || (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) != lower[i])
            return false;
    }
    return !lower[word.length];
}

bool word_is_among(struct word word, const char *const *lower, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (word_is(word, lower[i]))
            return true;
    return false;
}

/* Returns how many there were. `value` wraps around past MAX_DIGITS of them. */
static long take_digits(const char **at, const char *end, uint64_t *value)
{
    const char *start = *at;
    for (; *at < end && is_digit(**at); ++*at)
        *value = *value * 10 + (uint64_t)(**at - '0');
    return *at - start;
}

/* True for a minus. */
static bool take_sign(const char **at, const char *end)
{
    return *at < end && (**at == '-' || **at == '+') && *(*at)++ == '-';
}

static bool convert_slowly(struct word word, double *value)
{
    char text[NUMBER_BYTES];
    if (word.length >= sizeof text)
        return false;
    memcpy(text, word.text, word.length);
    text[word.length] = '\0';
    *value = strtod(text, NULL);
    return isfinite(*value);
}

/* Clinger's fast path: where the digits and the power of ten are both exact, one operation rounds as strtod()
 * does. A text STL of a million triangles has nine million numbers. */
bool word_to_number(struct word word, double *value)
{
    static const double powers[EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const char *at = word.text, *end = at + word.length;
    uint64_t digits = 0, exponent = 0;
    bool is_negative = take_sign(&at, end), is_small = false;
    long whole = take_digits(&at, end, &digits), decimals = 0, exponent_digits = 0;
    if (at < end && *at == '.') {
        at++;
        decimals = take_digits(&at, end, &digits);
    }
    if (at < end && (*at == 'e' || *at == 'E')) {
        at++;
        is_small = take_sign(&at, end);
        exponent_digits = take_digits(&at, end, &exponent);
        if (exponent_digits == 0)
            return false;
    }
    if (at != end || whole + decimals == 0)
        return false;
    if (whole + decimals > MAX_DIGITS || digits > (uint64_t)1 << 53 || exponent_digits > 4)
        return convert_slowly(word, value);
    long power = (is_small ? -(long)exponent : (long)exponent) - decimals;
    if (labs(power) > EXACT_POWER)
        return convert_slowly(word, value);
    double size = power < 0 ? (double)digits / powers[-power] : (double)digits * powers[power];
    *value = is_negative ? -size : size;
    return true;
}
