#include "gpu/base/nearest.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { COMPARED_BYTES = 96, SLIGHT_COST = 1, EDIT_COST = 4 };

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

/* Edit distance with swaps of neighbours. Gives up, with `bound` or more, once it cannot be less. */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length, unsigned bound)
{
    unsigned rows[3][COMPARED_BYTES + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = (unsigned)j * EDIT_COST;
    for (size_t i = 1; i <= a_length; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        unsigned best = row[0] = (unsigned)i * EDIT_COST;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = least(above[j - 1] + replacement_cost(a[i - 1], b[j - 1]),
                           least(above[j], row[j - 1]) + EDIT_COST);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], two_above[j - 2] + EDIT_COST);
            best = least(best, row[j]);
        }
        if (best >= bound)
            return bound;
    }
    return rows[a_length % 3][b_length];
}

static unsigned name_distance(const char *wanted, const char *name, unsigned bound)
{
    size_t length = strnlen(name, COMPARED_BYTES);
    const char *suffix = strstr(wanted, "0x") ? NULL : memmem(name, length, "0x", 2);
    if (suffix)
        length = (size_t)(suffix - name);
    return edit_distance(wanted, strnlen(wanted, COMPARED_BYTES), name, length, bound) +
           (suffix ? SLIGHT_COST : 0);
}

struct nearest nearest_start(const char *wanted)
{
    return (struct nearest){.wanted = wanted};
}

void nearest_offer(struct nearest *nearest, const char *name)
{
    unsigned bound = nearest->count == NEAREST_KEPT ? nearest->distances[NEAREST_KEPT - 1] : UINT_MAX / 2;
    unsigned distance = name_distance(nearest->wanted, name, bound);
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
