#include "api/index/names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/base/nearest.h"

enum { ADDRESS_DIGITS = 6, LISTED_CANDIDATES = 6 };

static const char hex_digits[] = "0123456789abcdefABCDEF";

/* The names that are some stem and a suffix. */
struct name_candidates {
    const struct sorted_name *first[LISTED_CANDIDATES];
    size_t count;
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct sorted_name *)a)->text, ((const struct sorted_name *)b)->text);
}

void names_sort(struct sorted_names *names)
{
    if (names->entries.count)
        qsort(names->entries.items, names->entries.count, sizeof(struct sorted_name), compare_names);
    for (size_t i = 0; i < names->entries.count; i++) {
        size_t commas = 0;
        for (const char *c = names->entries.items[i].text; (c = strchr(c, ',')); c++)
            commas++;
        if (commas > names->most_commas)
            names->most_commas = commas;
    }
}

/* Orders a name against those that start with `length` bytes of `text` and then `tail`. */
static int compare_start(const char *name, const char *text, size_t length, const char *tail)
{
    int order = strncmp(name, text, length);
    return order ? order : strncmp(name + length, tail, strlen(tail));
}

static size_t first_with_start(const struct sorted_names *names, const char *text, size_t length,
                               const char *tail)
{
    size_t low = 0, high = names->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_start(names->entries.items[middle].text, text, length, tail) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t names_exact(const struct sorted_names *names, const char *text, size_t length)
{
    size_t i = first_with_start(names, text, length, "");
    if (i == names->entries.count)
        return NAME_ABSENT;
    const struct sorted_name *name = &names->entries.items[i];
    return strncmp(name->text, text, length) == 0 && !name->text[length] ? name->index : NAME_ABSENT;
}

/* Whether the "0x" at this place in a name starts an exporter's suffix. In Tile10x20 it is part of a size:
 * a number comes before it, and what follows is too short for an address. */
static bool starts_suffix(const char *name, size_t at)
{
    size_t digits = strspn(name + at + 2, hex_digits);
    bool after_number = at > 0 && (isdigit((unsigned char)name[at - 1]) || name[at - 1] == '.');
    return digits >= (after_number ? ADDRESS_DIGITS : 1);
}

/* A suffix with more after its digits, as a mirrored copy has, counts only if there is no plain one. */
static struct name_candidates find_suffixed(const struct sorted_names *names, const char *stem, size_t length)
{
    struct name_candidates plain = {0}, others = {0};
    for (size_t i = first_with_start(names, stem, length, "0x"); i < names->entries.count; i++) {
        const struct sorted_name *name = &names->entries.items[i];
        if (compare_start(name->text, stem, length, "0x") != 0)
            break;
        const char *digits = name->text + length + 2;
        if (!starts_suffix(name->text, length))
            continue;
        struct name_candidates *list = digits[strspn(digits, hex_digits)] ? &others : &plain;
        if (list->count < LISTED_CANDIDATES)
            list->first[list->count] = name;
        list->count++;
    }
    return plain.count ? plain : others;
}

bool names_find(const struct sorted_names *names, const char *key, const char *text, uint32_t *index,
                struct error *err)
{
    *index = names_exact(names, text, strlen(text));
    if (*index != NAME_ABSENT)
        return true;
    struct name_candidates candidates = find_suffixed(names, text, strlen(text));
    if (candidates.count == 1)
        *index = candidates.first[0]->index;
    if (candidates.count <= 1)
        return true;
    char list[LISTED_CANDIDATES * 128];
    size_t used = 0;
    for (size_t i = 0; i < candidates.count && i < LISTED_CANDIDATES; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s\"%.120s\"", i ? ", " : "",
                                 candidates.first[i]->text);
    return error_set(err, ERROR_PARAMETER, "%s: \"%.100s\" is ambiguous: it could be any of %zu %ss: %s%s",
                     key, text, candidates.count, names->kind, list,
                     candidates.count > LISTED_CANDIDATES ? ", ..." : "");
}

/* The length of a name less a 0x suffix of at least so many digits. */
static size_t without_suffix(const char *name, size_t least_digits)
{
    size_t length = strlen(name), start = length;
    while (start > 0 && isxdigit((unsigned char)name[start - 1]))
        start--;
    bool suffixed = length - start >= least_digits && start > 2 && strncmp(name + start - 2, "0x", 2) == 0;
    return suffixed && starts_suffix(name, start - 2) ? start - 2 : length;
}

static uint32_t only_one_with_stem(const struct sorted_names *names, const char *stem, size_t length)
{
    uint32_t bare = names_exact(names, stem, length);
    struct name_candidates suffixed = find_suffixed(names, stem, length);
    if (bare != NAME_ABSENT)
        return suffixed.count ? NAME_ABSENT : bare;
    return suffixed.count == 1 ? suffixed.first[0]->index : NAME_ABSENT;
}

uint32_t names_counterpart(const struct sorted_names *own, const char *text, const struct sorted_names *other)
{
    uint32_t same = names_exact(other, text, strlen(text));
    size_t stem = without_suffix(text, 1);
    if (same != NAME_ABSENT || only_one_with_stem(own, text, stem) == NAME_ABSENT)
        return same;
    return only_one_with_stem(other, text, stem);
}

bool names_refuse(const struct sorted_names *names, const struct sorted_names *other, const char *key,
                  const char *text, struct error *err)
{
    struct nearest nearest = nearest_start(text);
    for (size_t i = 0; i < names->entries.count; i++)
        nearest_offer(&nearest, names->entries.items[i].text);
    for (size_t i = 0; other && i < other->entries.count; i++)
        nearest_offer(&nearest, other->entries.items[i].text);
    char hint[600];
    return error_set(err, ERROR_PARAMETER, "%s: no %s %s \"%.200s\"%s", key, names->kind,
                     strchr(text, '*') ? "matches" : "is named", text,
                     nearest.count ? nearest_hint(&nearest, hint, sizeof hint) : " or anything like it");
}

size_t names_stem_length(const char *name)
{
    return without_suffix(name, ADDRESS_DIGITS);
}

size_t names_short_length(const struct sorted_names *names, const char *name)
{
    size_t stem = names_stem_length(name);
    return only_one_with_stem(names, name, stem) == NAME_ABSENT ? strlen(name) : stem;
}

/* Each piece between stars is taken at its first place, which leaves the most for the rest. */
static bool fits(const char *text, size_t length, const char *pattern)
{
    const char *end = text + length;
    size_t piece = strcspn(pattern, "*");
    if (piece > length || memcmp(text, pattern, piece) != 0)
        return false;
    if (!pattern[piece])
        return piece == length;
    for (;;) {
        text += piece;
        pattern += piece + 1;
        piece = strcspn(pattern, "*");
        if (!pattern[piece])
            return piece <= (size_t)(end - text) && memcmp(end - piece, pattern, piece) == 0;
        text = memmem(text, (size_t)(end - text), pattern, piece);
        if (!text)
            return false;
    }
}

bool names_match_pattern(const char *name, const char *pattern)
{
    /* The digits of an address are no part of what "*e" means, unless the pattern speaks of them. */
    size_t length = strstr(pattern, "0x") ? strlen(name) : names_stem_length(name);
    return fits(name, length, pattern) || fits(name, without_suffix(name, 1), pattern);
}
