/* The memory that all uploads and responses in flight may hold together. Safe from any thread. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "gpu/base/error.h"

struct memory_budget {
    size_t limit;
    atomic_size_t used;
};

/* Adds `bytes` to a holder's share, `*held`. ERROR_BUSY if the others hold too much, and ERROR_TOO_LARGE if
 * the share would not fit even alone. Unless it is alone, a large share leaves room for small ones. */
bool memory_budget_take(struct memory_budget *budget, size_t *held, size_t bytes, struct error *err);
/* Makes the share `bytes`, with no check: for giving back, and for memory that is allocated already. */
void memory_budget_set(struct memory_budget *budget, size_t *held, size_t bytes);
