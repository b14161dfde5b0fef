#include "gpu/builder/crew.h"

#include <sys/param.h>

#include "gpu/base/cores.h"
#include "gpu/base/load_budget.h"
#include "gpu/base/parallel.h"

enum { PROOFS_FOR_A_THREAD = 512 };

struct shift {
    struct crew *crew;
    crew_task *task;
    void *context;
};

static void run_task(void *context, size_t number, unsigned thread)
{
    const struct shift *shift = context;
    struct crew *crew = shift->crew;
    if (!crew->has_failed &&
        !(load_budget_poll() && shift->task(shift->context, number, &crew->arenas[thread])))
        crew->has_failed = true;
}

static size_t helpers_bytes(const struct crew *crew)
{
    size_t bytes = 0;
    for (int i = 1; i < CREW_MAX_THREADS; i++)
        bytes += crew->arenas[i].bytes;
    return bytes;
}

bool crew_run(struct crew *crew, size_t count, size_t proofs, crew_task *task, void *context)
{
    size_t before = helpers_bytes(crew), wanted = MIN(proofs / PROOFS_FOR_A_THREAD, CREW_MAX_THREADS);
    if (wanted > 1 && !crew->cores)
        crew->cores = cores_available();
    parallel_for(count, (unsigned)MIN(wanted, crew->cores), run_task, &(struct shift){crew, task, context});
    load_budget_account(helpers_bytes(crew) - before, 0);
    return !crew->has_failed && load_budget_poll();
}

void crew_free_results(struct crew *crew)
{
    for (int i = 0; i < CREW_MAX_THREADS; i++)
        arena_free(&crew->arenas[i]);
}
