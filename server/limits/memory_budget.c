#include "server/limits/memory_budget.h"

/* A share is small up to one part in SMALL_PARTS. Larger ones leave one part in KEPT_PARTS free. */
enum { SMALL_PARTS = 500, KEPT_PARTS = 16 };

bool memory_budget_take(struct memory_budget *budget, size_t *held, size_t bytes, struct error *err)
{
    if (bytes > budget->limit || *held > budget->limit - bytes)
        return error_set(err, ERROR_TOO_LARGE,
                         "this request needs more than the %zu bytes that the server has for all uploads and "
                         "responses (--buffer-memory)",
                         budget->limit);
    size_t used = budget->used,
           kept = *held + bytes > budget->limit / SMALL_PARTS ? budget->limit / KEPT_PARTS : 0;
    do {
        if (used > *held && used + bytes > budget->limit - kept)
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
