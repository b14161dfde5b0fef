/* Threads that share a load's proofs. Each has an arena for its results. Only the calling thread has the
 * load's budget, so the others' memory is charged after a run, and the caller must bound it. */
#pragma once

#include <stdatomic.h>

#include "gpu/base/memory.h"

enum { CREW_MAX_THREADS = 8 };

/* Starts zeroed. */
struct crew {
    struct arena arenas[CREW_MAX_THREADS];
    unsigned cores;         /* 0 until there is work to share */
    atomic_bool has_failed; /* a long task should then give up */
};

/* False when out of memory. */
typedef bool crew_task(void *context, size_t number, struct arena *arena);

/* `proofs` is about how many all the tasks take. False if one of them has failed, or the load is stopped. */
bool crew_run(struct crew *crew, size_t count, size_t proofs, crew_task *task, void *context);
void crew_free_results(struct crew *crew);
