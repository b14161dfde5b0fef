/* The names closest to a misspelt one, for "did you mean" messages. Offer each known name in turn. */
#pragma once

#include <stddef.h>

enum { NEAREST_KEPT = 3 };

struct nearest {
    const char *wanted;
    const char *names[NEAREST_KEPT]; /* closest first; they are the caller's strings */
    unsigned distances[NEAREST_KEPT];
    size_t count;
};

struct nearest nearest_start(const char *wanted);
/* Keeps the name if it is among the closest so far, by edit distance. A change of case and a missing "0x"
 * suffix cost less than a wrong letter. The time for one name is bounded, however long it is. */
void nearest_offer(struct nearest *nearest, const char *name);
/* Writes `; did you mean "a" or "b"?`, or nothing if no name was offered. Returns `text`. */
const char *nearest_hint(const struct nearest *nearest, char *text, size_t size);
