/* The names closest to a misspelt one, for "did you mean" messages. Offer each known name in turn. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { NEAREST_KEPT = 3 };

struct nearest {
    const char *wanted;
    const char *names[NEAREST_KEPT]; /* closest first; they are the caller's strings */
    unsigned distances[NEAREST_KEPT];
    size_t count;
    bool however_far; /* for a caller that offers only likely names */
};

struct nearest nearest_start(const char *wanted);
/* Keeps the name if it is near, by edit distance or because one holds the other, and among the closest so
 * far. A change of case or of the "0x" suffix costs less than a wrong letter. The time for one name is
 * bounded, however long it is. */
void nearest_offer(struct nearest *nearest, const char *name);
/* Writes `; did you mean "a" or "b"?`, or nothing if no name was kept. Returns `text`. */
const char *nearest_hint(const struct nearest *nearest, char *text, size_t size);
