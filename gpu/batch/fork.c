/* The shares of a batch, on threads of their own. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "gpu/base/clock.h"
#include "gpu/batch/batch.h"

struct fork {
    bool (*work)(struct batch_run *run, void *context, size_t share);
    void *context;
    atomic_bool stopped;
    pthread_mutex_t lock;
    pthread_cond_t finished;
    size_t running;
    double done[BATCH_MAX_SHARES];
};

struct share {
    struct fork *fork;
    size_t index;
    struct batch_run run; /* its tables are those of the request's */
    struct error err;
    pthread_t thread;
    bool started, ok;
};

static bool proceed(void *context, double done)
{
    const struct share *share = context;
    pthread_mutex_lock(&share->fork->lock);
    share->fork->done[share->index] = done;
    pthread_mutex_unlock(&share->fork->lock);
    return !share->fork->stopped;
}

static void *run_share(void *context)
{
    struct share *share = context;
    struct fork *fork = share->fork;
    share->ok = fork->work(&share->run, fork->context, share->index);
    if (!share->ok)
        fork->stopped = true;
    pthread_mutex_lock(&fork->lock);
    fork->running--;
    pthread_cond_signal(&fork->finished);
    pthread_mutex_unlock(&fork->lock);
    return NULL;
}

/* With the lock held. */
static void start_share(struct fork *fork, const struct batch_run *run, size_t index, struct share *share)
{
    *share = (struct share){.fork = fork, .index = index, .run = *run};
    share->run.control = (struct job_control){.progress = {proceed, share}, .err = &share->err};
    share->run.buffer = malloc(BATCH_BUFFER_BYTES);
    share->started = share->run.buffer && pthread_create(&share->thread, NULL, run_share, share) == 0;
    fork->running += share->started;
    if (!share->started)
        fork->stopped = !error_no_memory(&share->err);
}

/* With the lock held. Only the request's own thread may report progress. */
static bool watch(struct fork *fork, struct batch_run *run)
{
    bool wanted = true;
    while (fork->running) {
        monotonic_cond_wait(&fork->finished, &fork->lock, PROGRESS_INTERVAL_MS);
        run->done = max_of(run->done, fork->done[0]);
        pthread_mutex_unlock(&fork->lock);
        wanted = wanted && control_proceed(&run->control, run->done);
        if (!wanted)
            fork->stopped = true;
        pthread_mutex_lock(&fork->lock);
    }
    return wanted;
}

static void add_timing(struct batch_run *run, const struct batch_run *share)
{
    struct timing *timing = &run->control.timing;
    if (share->started_ms == 0)
        return;
    double end =
        max_of(run->started_ms + timing->trace_ms, share->started_ms + share->control.timing.trace_ms);
    if (run->started_ms == 0 || share->started_ms < run->started_ms) {
        run->started_ms = share->started_ms;
        timing->queue_ms = share->control.timing.queue_ms;
    }
    timing->trace_ms = end - run->started_ms;
}

bool batch_fork(struct batch_run *run, size_t count,
                bool (*work)(struct batch_run *run, void *context, size_t share), void *context)
{
    if (count == 1)
        return work(run, context, 0);
    struct fork fork = {.work = work, .context = context, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct share shares[BATCH_MAX_SHARES];
    monotonic_cond_init(&fork.finished);
    pthread_mutex_lock(&fork.lock);
    for (size_t i = 0; i < count; i++)
        start_share(&fork, run, i, &shares[i]);
    bool ok = watch(&fork, run);
    pthread_mutex_unlock(&fork.lock);
    for (struct share *share = shares; share < shares + count; share++) {
        if (share->started)
            pthread_join(share->thread, NULL);
        free(share->run.buffer);
        add_timing(run, &share->run);
        /* A share that was cancelled was so because of another. */
        if (ok && !share->ok && share->err.kind != ERROR_CANCELLED) {
            *run->control.err = share->err;
            ok = false;
        }
    }
    pthread_cond_destroy(&fork.finished);
    return ok;
}
