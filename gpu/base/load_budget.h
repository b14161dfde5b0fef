/* The memory and the time that one thread may spend on loading a geometry. While a budget is in force, that
 * thread's malloc(), calloc() and realloc() are charged to it and free() gives back
 * (server/limits/metered_heap.c). Once it is spent or cancelled they all fail, as do the calls below, so a
 * parse or a build stops by its paths for running out of memory. Without a budget, these calls succeed. */
#pragma once

#include <stddef.h>

#include "gpu/base/error.h"

struct load_budget {
    size_t limit; /* in bytes, held at once */
    /* Asked every few milliseconds, and before each few more megabytes, with what the load is about to hold.
     * It may wait. False, with the error set, stops the load. May be NULL. */
    bool (*proceed)(void *context, size_t bytes, struct error *err);
    void *context;

    /* These start zeroed. */
    size_t held, peak, asked_bytes;
    double asked_ms;
    struct error stop; /* why it has stopped, or ERROR_NONE */
};

void load_budget_begin(struct load_budget *budget);
/* False if the load was stopped: then `err` says why, in place of the load's own error, and whatever the load
 * made must be dropped. */
bool load_budget_end(struct load_budget *budget, struct error *err);

/* For loops that may run for long without allocating; takes about 10 ns. On false, fail as out of memory. */
bool load_budget_poll(void);
/* Before expanding something: false if `count` things of `size` bytes more cannot fit. Charges nothing. On
 * false, fail as out of memory. */
bool load_budget_expect(double count, size_t size);

/* For allocators. */
bool load_budget_in_force(void);
void load_budget_account(size_t taken, size_t given_back);
