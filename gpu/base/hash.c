#include "gpu/base/hash.h"

#include <string.h>
#include <sys/auxv.h>

static uint64_t hash_key;

__attribute__((constructor)) static void choose_hash_key(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel's random bytes for this process */
    memcpy(&hash_key, (const void *)getauxval(AT_RANDOM), sizeof hash_key);
}

static uint64_t mix(uint64_t state, uint64_t word)
{
    __extension__ unsigned __int128 product =
        (unsigned __int128)(state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

uint32_t hash_bytes(const void *bytes, size_t size)
{
    const unsigned char *at = bytes;
    uint64_t state = mix(hash_key, size), word = 0;
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        state = mix(state, word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | *at++;
    return (uint32_t)mix(mix(state, word), hash_key);
}
