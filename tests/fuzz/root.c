/* Changes a ROOT file in place, since its offsets and byte counts seldom survive libFuzzer's insertions. The
 * seeds are not compressed, and end with their geometry. */
#include <string.h>

#include "tests/fuzz/fuzz.h"

enum { TRIES = 2000, PIECE_BYTES = 16 };

static const double awkward[] = {0,    1,    -1,    2,          3,      0.5,      1e-10, 2e-10,
                                 1e-6, 45,   90,    89.9999999, 180,    360,      -360,  100,
                                 1e6,  1e11, -1e11, 9e22,       1e-300, INFINITY, NAN};

static uint64_t load(const uint8_t *data, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | data[i];
    return value;
}

static void store(uint8_t *data, size_t size, uint64_t value)
{
    for (size_t i = size; i-- > 0; value >>= 8)
        data[i] = (uint8_t)value;
}

/* Of an ordinary size, and not a byte count, which also starts with 0x40. */
static bool is_like_double(const uint8_t *data)
{
    uint64_t exponent = load(data, 2) & 0x7fff;
    return exponent > 0x3f00 && exponent < 0x40c0 && (load(data, 2) != 0x4000 || load(data + 2, 6) == 0);
}

static bool is_like_tag(const uint8_t *data)
{
    return load(data, 2) == 0 && data[2] != 0;
}

/* Mostly towards the end. */
static size_t any_place(size_t size, unsigned *seed)
{
    size_t span = (size - PIECE_BYTES) >> rand_r(seed) % 4;
    return size - PIECE_BYTES - (size_t)rand_r(seed) % (span + 1);
}

static size_t place_like(const uint8_t *data, size_t size, bool (*is_like)(const uint8_t *), unsigned *seed)
{
    size_t at = 0;
    for (int i = 0; i < TRIES && !is_like(data + (at = any_place(size, seed))); i++)
        continue;
    return at;
}

static void change_double(uint8_t *data, size_t size, unsigned *seed)
{
    size_t at = place_like(data, size, is_like_double, seed);
    if (rand_r(seed) % 4 == 0) /* its neighbour may be a 0 */
        at += 8;
    union {
        uint64_t bits;
        double real;
    } value = {load(data + place_like(data, size, is_like_double, seed), 8)};
    if (rand_r(seed) % 3)
        value.real = awkward[(size_t)rand_r(seed) % COUNT(awkward)];
    store(data + at, 8, value.bits);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    int choice = rand_r(&seed) % 16;
    if (size <= PIECE_BYTES || choice == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    if (choice < 8) {
        change_double(data, size, &seed);
    } else if (choice < 11) { /* a pointer is led to another object, which makes cycles */
        size_t from = place_like(data, size, is_like_tag, &seed),
               to = place_like(data, size, is_like_tag, &seed);
        memmove(data + to, data + from, 4);
    } else {
        size_t length = 1 + (size_t)rand_r(&seed) % PIECE_BYTES;
        LLVMFuzzerMutate(data + any_place(size, &seed), length, length);
    }
    return size;
}
