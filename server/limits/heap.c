#include "server/limits/heap.h"

#include <malloc.h>

void heap_configure(void)
{
    /* A fresh mapping for each image would cost a page fault for every 4 KiB, more than encoding it does. */
    mallopt(M_MMAP_THRESHOLD, 24 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
    /* With a thread for each connection, every further arena would keep that much, out of malloc_trim()'s
     * reach. Small blocks still come from each thread's own cache. */
    mallopt(M_ARENA_MAX, 1);
}

void heap_trim(void)
{
    malloc_trim(0);
}

void heap_trim_after(size_t freed_bytes)
{
    if (freed_bytes >= 4 << 20)
        heap_trim();
}
