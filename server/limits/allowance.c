#include "server/limits/allowance.h"

bool allowance_take(struct allowance *allowance, size_t *held, size_t bytes, struct error *err)
{
    if (bytes > allowance->limit || *held > allowance->limit - bytes)
        return error_set(err, ERROR_TOO_LARGE,
                         "this request needs more than the %zu bytes that the server has for all uploads and "
                         "responses (--buffer-memory)",
                         allowance->limit);
    size_t used = allowance->used;
    do {
        if (used > allowance->limit - bytes)
            return error_set(
                err, ERROR_BUSY,
                "other uploads and responses hold the memory that this request needs: try again shortly");
    } while (!atomic_compare_exchange_weak(&allowance->used, &used, used + bytes));
    *held += bytes;
    return true;
}

void allowance_set(struct allowance *allowance, size_t *held, size_t bytes)
{
    allowance->used += bytes - *held; /* wraps round for a smaller share */
    *held = bytes;
}
