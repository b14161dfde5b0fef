/* Two ways to hold many small things: an arena that is freed at once, and a growing array. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Starts zeroed. */
struct arena {
    struct arena_block *newest;
    size_t bytes; /* taken from the system */
};

/* Zeroed and aligned for any type. All three return NULL when out of memory. */
void *arena_take(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);
char *arena_string(struct arena *arena, const char *text);
void arena_free(struct arena *arena);

/* For a block that is about to be filled: a fault for every 4 KiB of a huge image takes longer than its
 * trace. */
void memory_prefer_huge_pages(void *block, size_t size);

/* Starts zeroed; its owner frees `items`. */
#define ARRAY(type)                                                                                          \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

/* Makes room for `extra` more items, which may move them all. False when out of memory. */
#define ARRAY_RESERVE(array, extra)                                                                          \
    array_reserve(&(array).items, &(array).capacity, (array).count + (extra), sizeof *(array).items)
/* Appends a value. False when out of memory. */
#define ARRAY_PUSH(array, ...)                                                                               \
    (ARRAY_RESERVE(array, 1) && ((array).items[(array).count++] = (__VA_ARGS__), true))

bool array_reserve(void *items_address, size_t *capacity, size_t needed, size_t size);
