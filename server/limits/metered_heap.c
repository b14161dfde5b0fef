/* Charges the program's allocations to the thread's load budget, if it has one. The linker sends the calls
 * here (--wrap), so no reader or builder can forget to. Shared libraries are not affected. */
#include <errno.h>
#include <malloc.h>

#include "gpu/base/load_budget.h"

#define WRAP(function) extern __typeof__(function) __real_##function, __wrap_##function
WRAP(malloc);
WRAP(calloc);
WRAP(realloc);
WRAP(free);

static void *refuse(void)
{
    errno = ENOMEM;
    return NULL;
}

static void *charge(void *block, size_t replaced_bytes)
{
    if (block && load_budget_in_force())
        load_budget_account(malloc_usable_size(block), replaced_bytes);
    return block;
}

void *__wrap_malloc(size_t size)
{
    return load_budget_expect(1, size) ? charge(__real_malloc(size), 0) : refuse();
}

void *__wrap_calloc(size_t count, size_t size)
{
    return load_budget_expect((double)count, size) ? charge(__real_calloc(count, size), 0) : refuse();
}

void *__wrap_realloc(void *block, size_t size)
{
    size_t old = load_budget_in_force() ? malloc_usable_size(block) : 0;
    return size <= old || load_budget_expect(1, size - old) ? charge(__real_realloc(block, size), old)
                                                            : refuse();
}

void __wrap_free(void *block)
{
    if (load_budget_in_force())
        load_budget_account(0, malloc_usable_size(block));
    __real_free(block);
}
