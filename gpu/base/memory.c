#include "gpu/base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "gpu/base/load_budget.h"

enum { BLOCK_BYTES = 64 << 10, ALIGNMENT = 16 };

struct arena_block {
    struct arena_block *older;
    size_t used, size;
    _Alignas(ALIGNMENT) unsigned char data[];
};

static struct arena_block *add_block(struct arena *arena, size_t bytes)
{
    bool large = bytes > BLOCK_BYTES / 4;
    size_t size = large ? bytes : BLOCK_BYTES;
    struct arena_block *block = calloc(1, sizeof *block + size);
    if (!block)
        return NULL;
    /* A large piece gets a block of its own, behind the one that still has room. */
    struct arena_block **link = large && arena->newest ? &arena->newest->older : &arena->newest;
    block->size = size;
    block->older = *link;
    *link = block;
    arena->bytes += sizeof *block + size;
    return block;
}

void *arena_take(struct arena *arena, size_t count, size_t size)
{
    if ((size && count > SIZE_MAX / 2 / size) || !load_budget_poll())
        return NULL;
    size_t bytes = (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    struct arena_block *block = arena->newest;
    if (!block || block->size - block->used < bytes)
        block = add_block(arena, bytes);
    if (!block)
        return NULL;
    block->used += bytes;
    return block->data + block->used - bytes;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_take(arena, count, size);
    if (copy && count)
        memcpy(copy, items, count * size);
    return copy;
}

char *arena_string(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text) + 1, 1);
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    arena->bytes = 0;
}

bool array_reserve(void *items_address, size_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity)
        return true;
    if (needed > SIZE_MAX / 2 / size)
        return false;
    size_t grown = needed + needed / 2 + 8;
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = realloc(items, grown * size);
    if (!items)
        return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return true;
}

void memory_prefer_huge_pages(void *block, size_t size)
{
    enum { HUGE_PAGE = 2 << 20, OWN_MAPPING = 32 << 20 }; /* smaller blocks may be part of the heap */
    size_t lead = -(uintptr_t)block % HUGE_PAGE;
    if (size >= OWN_MAPPING)
        madvise((char *)block + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}
