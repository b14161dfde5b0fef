#include "gpu/cpu/pool.h"

#include <pthread.h>
#include <stdlib.h>
#ifdef __SSE2__
#include <pmmintrin.h>
#endif

#include "gpu/base/clock.h"

struct batch {
    void (*run)(const void *context, size_t task);
    const void *context;
    size_t count, started, finished;
    double first_start_ms;
    pthread_cond_t done;
    struct batch *next;
};

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    struct batch *queue; /* those with tasks to start */
    bool closing;
    unsigned thread_count;
    pthread_t threads[];
};

static void enqueue(struct pool *pool, struct batch *batch)
{
    struct batch **link = &pool->queue;
    while (*link)
        link = &(*link)->next;
    batch->next = NULL;
    *link = batch;
}

static void dequeue(struct pool *pool, const struct batch *batch)
{
    for (struct batch **link = &pool->queue; *link; link = &(*link)->next) {
        if (*link == batch) {
            *link = batch->next;
            return;
        }
    }
}

static void *work(void *argument)
{
    struct pool *pool = argument;
#ifdef __SSE2__
    /* The error estimate of a vacuum is subnormal, and many processors take a hundred cycles over those. */
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        struct batch *batch = pool->queue;
        if (!batch) {
            pthread_cond_wait(&pool->wake, &pool->lock);
            continue;
        }
        size_t task = batch->started++;
        if (task == 0)
            batch->first_start_ms = clock_ms();
        dequeue(pool, batch);
        if (batch->started < batch->count)
            enqueue(pool, batch);
        pthread_mutex_unlock(&pool->lock);
        batch->run(batch->context, task);
        pthread_mutex_lock(&pool->lock);
        if (++batch->finished == batch->count)
            pthread_cond_signal(&batch->done);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct pool *pool_open(unsigned threads, struct error *err)
{
    struct pool *pool = calloc(1, sizeof *pool + threads * sizeof(pthread_t));
    if (!pool) {
        error_no_memory(err);
        return NULL;
    }
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
    for (; pool->thread_count < threads; pool->thread_count++) {
        if (pthread_create(&pool->threads[pool->thread_count], NULL, work, pool) != 0) {
            error_set(err, ERROR_INTERNAL, "cannot start %u tracing threads", threads);
            pool_close(pool);
            return NULL;
        }
    }
    return pool;
}

void pool_close(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

bool pool_run(struct pool *pool, void (*run)(const void *context, size_t task), const void *context,
              size_t count, struct job_control *control)
{
    if (!control_proceed(control, 0))
        return false;
    double start = clock_ms();
    struct batch batch = {.run = run, .context = context, .count = count, .first_start_ms = start};
    bool wanted = true;
    monotonic_cond_init(&batch.done);
    pthread_mutex_lock(&pool->lock);
    if (count)
        enqueue(pool, &batch);
    pthread_cond_broadcast(&pool->wake);
    while (batch.finished < batch.count) {
        monotonic_cond_wait(&batch.done, &pool->lock, PROGRESS_INTERVAL_MS);
        if (!wanted || batch.finished == batch.count)
            continue;
        double done = (double)batch.finished / (double)count;
        pthread_mutex_unlock(&pool->lock);
        wanted = control_proceed(control, done);
        pthread_mutex_lock(&pool->lock);
        if (!wanted) {
            dequeue(pool, &batch);
            batch.count = batch.started;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&batch.done);
    control->timing = (struct timing){batch.first_start_ms - start, clock_ms() - batch.first_start_ms};
    return wanted;
}
