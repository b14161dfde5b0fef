#include "gpu/base/load_budget.h"

#include <time.h>

enum { ASK_INTERVAL_MS = 10, ASK_INTERVAL_BYTES = 4 << 20 };

static _Thread_local struct load_budget *current;

/* Good to a few milliseconds, and several times as quick as clock_ms(). */
static double coarse_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

void load_budget_begin(struct load_budget *budget)
{
    current = budget;
}

bool load_budget_end(struct load_budget *budget, struct error *err)
{
    current = NULL;
    if (budget->stop.kind == ERROR_NONE)
        return true;
    *err = budget->stop;
    return false;
}

static bool ask(struct load_budget *budget, size_t bytes)
{
    struct error err;
    current = NULL; /* what the callback allocates is not the load's */
    bool ok = !budget->proceed || budget->proceed(budget->context, bytes, &err);
    current = budget;
    budget->asked_bytes = bytes;
    budget->asked_ms = coarse_ms();
    if (!ok)
        budget->stop = err;
    return ok;
}

bool load_budget_expect(double count, size_t size)
{
    struct load_budget *budget = current;
    if (!budget)
        return true;
    if (budget->stop.kind != ERROR_NONE)
        return false;
    double needed = (double)budget->held + count * (double)size;
    if (!(needed < (double)budget->limit))
        return error_set(
            &budget->stop, ERROR_TOO_LARGE,
            "loading this geometry takes more than %.4g MiB of memory, the limit (--load-memory)",
            (double)budget->limit / (1 << 20));
    bool is_due = needed > (double)budget->asked_bytes + ASK_INTERVAL_BYTES ||
                  coarse_ms() > budget->asked_ms + ASK_INTERVAL_MS;
    return !is_due || ask(budget, (size_t)needed);
}

bool load_budget_poll(void)
{
    return load_budget_expect(0, 0);
}

bool load_budget_in_force(void)
{
    return current != NULL;
}

void load_budget_account(size_t taken, size_t given_back)
{
    struct load_budget *budget = current;
    if (!budget)
        return;
    budget->held += taken;
    /* A block from strdup() or from before the load was never charged. */
    budget->held -= given_back < budget->held ? given_back : budget->held;
    if (budget->held > budget->peak)
        budget->peak = budget->held;
}
