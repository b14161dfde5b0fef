#include "gpu/base/nearest.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { COMPARED_BYTES = 96, SLIGHT_COST = 1, EDIT_COST = 4, TELLING_LETTERS = 4 };

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

static unsigned replacement_cost(char a, char b)
{
    if (a == b)
        return 0;
    return tolower((unsigned char)a) == tolower((unsigned char)b) ? SLIGHT_COST : EDIT_COST;
}

/* Edit distance with swaps of neighbours; a star in `a` stands for any text. Gives up, with `bound` or more,
 * once it cannot be less. */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length, unsigned bound)
{
    unsigned rows[3][COMPARED_BYTES + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = (unsigned)j * EDIT_COST;
    for (size_t i = 1; i <= a_length; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        unsigned gap = a[i - 1] == '*' ? 0 : EDIT_COST, best = row[0] = above[0] + gap;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] =
                least(above[j - 1] + replacement_cost(a[i - 1], b[j - 1]), least(above[j], row[j - 1]) + gap);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], two_above[j - 2] + EDIT_COST);
            best = least(best, row[j]);
        }
        if (best >= bound)
            return bound;
    }
    return rows[a_length % 3][b_length];
}

static size_t stem_length(const char *name, size_t length)
{
    const char *suffix = length ? memmem(name + 1, length - 1, "0x", 2) : NULL;
    return suffix ? (size_t)(suffix - name) : length;
}

/* Whatever their case. A short part must be a word. */
static bool holds(const char *whole, size_t whole_length, const char *part, size_t length)
{
    for (size_t at = 0; length > 1 && at + length <= whole_length; at++) {
        bool is_word = (at == 0 || !isalnum((unsigned char)whole[at - 1])) &&
                       (at + length == whole_length || !isalnum((unsigned char)whole[at + length]));
        if ((is_word || length >= TELLING_LETTERS) && strncasecmp(whole + at, part, length) == 0)
            return true;
    }
    return false;
}

/* Suffixes only settle ties: they change with each export of a geometry. */
static unsigned name_distance(const struct nearest *nearest, const char *name, unsigned bound)
{
    const char *wanted = nearest->wanted;
    size_t wanted_length = strnlen(wanted, COMPARED_BYTES), length = strnlen(name, COMPARED_BYTES);
    size_t wanted_stem = stem_length(wanted, wanted_length), stem = stem_length(name, length);
    bool related = holds(name, stem, wanted, wanted_stem) ||
                   (2 * stem >= wanted_stem && holds(wanted, wanted_stem, name, stem)) ||
                   (wanted_stem > 1 && wanted_stem < stem && strncmp(name, wanted, wanted_stem) == 0);
    unsigned letters = 0;
    for (size_t i = 0; i < wanted_stem; i++)
        letters += wanted[i] != '*';
    unsigned far = letters * EDIT_COST * 2 / 5 + 2 * SLIGHT_COST; /* two letters in five */
    unsigned reach = related || nearest->however_far ? bound : least(far, bound);
    unsigned distance = edit_distance(wanted, wanted_stem, name, stem, reach);
    if (related)
        distance = least(distance, EDIT_COST + (unsigned)abs((int)stem - (int)wanted_stem) * SLIGHT_COST);
    if (distance >= reach)
        return bound;
    unsigned suffixes = edit_distance(wanted + wanted_stem, wanted_length - wanted_stem, name + stem,
                                      length - stem, UINT_MAX);
    return distance + least((suffixes + EDIT_COST - 1) / EDIT_COST, EDIT_COST - 1) * SLIGHT_COST;
}

struct nearest nearest_start(const char *wanted)
{
    return (struct nearest){.wanted = wanted};
}

void nearest_offer(struct nearest *nearest, const char *name)
{
    unsigned bound = nearest->count == NEAREST_KEPT ? nearest->distances[NEAREST_KEPT - 1] : UINT_MAX / 2;
    unsigned distance = name_distance(nearest, name, bound);
    if (distance >= bound)
        return;
    for (size_t i = 0; i < nearest->count; i++)
        if (strcmp(nearest->names[i], name) == 0)
            return;
    if (nearest->count < NEAREST_KEPT)
        nearest->count++;
    size_t place = nearest->count - 1;
    for (; place > 0 && nearest->distances[place - 1] > distance; place--) {
        nearest->names[place] = nearest->names[place - 1];
        nearest->distances[place] = nearest->distances[place - 1];
    }
    nearest->names[place] = name;
    nearest->distances[place] = distance;
}

const char *nearest_hint(const struct nearest *nearest, char *text, size_t size)
{
    /* A name much further off than the best only distracts. */
    size_t count = nearest->count;
    while (count > 1 && nearest->distances[count - 1] > nearest->distances[0] + EDIT_COST)
        count--;
    size_t used = 0;
    text[0] = '\0';
    for (size_t i = 0; i < count && used < size; i++) {
        const char *lead = i == 0 ? "; did you mean " : i + 1 < count ? ", " : " or ";
        used += (size_t)snprintf(text + used, size - used, "%s\"%.160s\"%s", lead, nearest->names[i],
                                 i + 1 == count ? "?" : "");
    }
    return text;
}
