#include "server/limits/memory_budget.h"

bool memory_budget_take(struct memory_budget *budget, size_t *held, size_t bytes, struct error *err)
{
    if (bytes > budget->limit || *held > budget->limit - bytes)
        return error_set(err, ERROR_TOO_LARGE,
                         "this request needs more than the %zu bytes that the server has for all uploads and "
                         "responses (--buffer-memory)",
                         budget->limit);
    size_t used = budget->used;
    do {
        if (used > budget->limit - bytes)
            return error_set(
                err, ERROR_BUSY,
                "other uploads and responses hold the memory that this request needs: try again shortly");
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used + bytes));
    *held += bytes;
    return true;
}

void memory_budget_set(struct memory_budget *budget, size_t *held, size_t bytes)
{
    budget->used += bytes - *held; /* wraps round for a smaller share */
    *held = bytes;
}
