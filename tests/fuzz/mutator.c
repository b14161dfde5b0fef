/* Changes GDML so that it mostly stays XML, which libFuzzer's own changes seldom do. */
#include <string.h>

#include "tests/fuzz/fuzz.h"

static const char *const awkward[] = {"0",     "-0",   "1",     "-1",         "2",    "3",   "1e-9",
                                      "2e-9",  "1e-6", "pi",    "pi/2",       "2*pi", "-pi", "90",
                                      "180",   "360",  "-360",  "89.9999999", "",     "1e6", "1e11",
                                      "-1e11", "1e22", "1e300", "1e-300",     "0.5",  "100"};

struct byte_range {
    size_t start, end;
};

/* From a random place on, what lies between the next `open` and the `close` after it, without them. */
static struct byte_range pick(const uint8_t *data, size_t size, const char *open, char close, unsigned *seed)
{
    size_t from = (size_t)rand_r(seed) % size;
    const uint8_t *start = memmem(data + from, size - from, open, strlen(open));
    if (!start)
        return (struct byte_range){0};
    start += strlen(open);
    const uint8_t *end = memchr(start, close, (size_t)(data + size - start));
    return end ? (struct byte_range){(size_t)(start - data), (size_t)(end - data)} : (struct byte_range){0};
}

static size_t replace(uint8_t *data, size_t size, size_t max_size, struct byte_range span, const void *text,
                      size_t length)
{
    uint8_t copy[1024];
    size_t changed = size - (span.end - span.start) + length;
    if (span.start == 0 || length > sizeof copy || changed > max_size)
        return size;
    memcpy(copy, text, length);
    memmove(data + span.start + length, data + span.end, size - span.end);
    memcpy(data + span.start, copy, length);
    return changed;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    int way = rand_r(&seed) % 10;
    if (way == 0 || size == 0 || data[0] != '<')
        return LLVMFuzzerMutate(data, size, max_size);
    bool of_lines = way <= 2;
    struct byte_range target = pick(data, size, of_lines ? "\n" : "=\"", of_lines ? '\n' : '"', &seed);
    struct byte_range other = pick(data, size, of_lines ? "\n" : "=\"", of_lines ? '\n' : '"', &seed);
    if (way == 1)
        return replace(data, size, max_size, target, "", 0);
    if (way == 2)
        target.end = target.start;
    if (way <= 5)
        return replace(data, size, max_size, target, data + other.start, other.end - other.start);
    const char *value = awkward[(size_t)rand_r(&seed) % COUNT(awkward)];
    return replace(data, size, max_size, target, value, strlen(value));
}
