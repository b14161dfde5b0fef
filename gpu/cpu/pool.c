#include "gpu/cpu/pool.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#ifdef __SSE2__
#include <pmmintrin.h>
#endif

#include "gpu/base/clock.h"

#define ASSUMED_TASK_MS 0.02 /* until one has been timed */
#define LONGEST_JOB_MS 1e5   /* longer ones get the same share */
#define SMALL_JOB_MS 1e3
#define STALL_MS 200 /* with no task started */

struct batch {
    struct pool *pool;
    void (*run)(const void *context, size_t task);
    const void *context;
    size_t count, started, finished;
    double first_start_ms;
    double spent_ms, earlier_ms; /* on its finished tasks, and on the job's batches before it */
    double virtual_time;         /* the batch with the least goes next */
    pthread_t relief;
    bool has_relief;
    pthread_cond_t done;
    struct batch *next;
};

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    struct batch *queue;                /* those with tasks to start */
    double virtual_time, last_start_ms; /* of the task that its threads took last */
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

static double expected_ms(const struct batch *batch)
{
    double task_ms = batch->finished ? batch->spent_ms / (double)batch->finished : ASSUMED_TASK_MS;
    return fmin(batch->earlier_ms + task_ms * (double)batch->count, LONGEST_JOB_MS);
}

/* Holds the lock, except during the task. */
static void run_task(struct batch *batch, double start_ms)
{
    struct pool *pool = batch->pool;
    size_t task = batch->started++;
    if (task == 0)
        batch->first_start_ms = start_ms;
    if (batch->started == batch->count)
        dequeue(pool, batch);
    pthread_mutex_unlock(&pool->lock);
    batch->run(batch->context, task);
    double task_ms = clock_ms() - start_ms;
    pthread_mutex_lock(&pool->lock);
    batch->finished++;
    batch->spent_ms += task_ms;
    batch->virtual_time += task_ms * expected_ms(batch);
    if (batch->finished == batch->count)
        pthread_cond_signal(&batch->done);
}

/* The error estimate of a vacuum is subnormal, and many processors take a hundred cycles over those. */
static void flush_subnormals(void)
{
#ifdef __SSE2__
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
}

static void *work(void *argument)
{
    struct pool *pool = argument;
    flush_subnormals();
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        struct batch *batch = pool->queue;
        if (!batch) {
            pool->virtual_time = 0;
            pthread_cond_wait(&pool->wake, &pool->lock);
            continue;
        }
        for (struct batch *other = batch->next; other; other = other->next)
            batch = other->virtual_time < batch->virtual_time ? other : batch;
        pool->virtual_time = fmax(pool->virtual_time, batch->virtual_time);
        pool->last_start_ms = clock_ms();
        run_task(batch, pool->last_start_ms);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* A task cannot be interrupted, and one can take a minute. While such tasks hold all the threads, a small job
 * gets one of its own. */
static bool needs_relief(const struct batch *batch)
{
    return batch->started < batch->count && batch->started == batch->finished &&
           clock_ms() - batch->pool->last_start_ms > STALL_MS && expected_ms(batch) < SMALL_JOB_MS;
}

static void *relieve(void *argument)
{
    struct batch *batch = argument;
    flush_subnormals();
    pthread_mutex_lock(&batch->pool->lock);
    while (needs_relief(batch))
        run_task(batch, clock_ms());
    pthread_mutex_unlock(&batch->pool->lock);
    return NULL;
}

static void offer_relief(struct batch *batch)
{
    if (batch->has_relief)
        batch->has_relief = pthread_tryjoin_np(batch->relief, NULL) != 0;
    if (!batch->has_relief && needs_relief(batch))
        batch->has_relief = pthread_create(&batch->relief, NULL, relieve, batch) == 0;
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
    struct batch batch = {.pool = pool,
                          .run = run,
                          .context = context,
                          .count = count,
                          .first_start_ms = start,
                          .earlier_ms = control->pool_ms};
    bool wanted = true;
    monotonic_cond_init(&batch.done);
    pthread_mutex_lock(&pool->lock);
    batch.virtual_time = pool->virtual_time + ASSUMED_TASK_MS * expected_ms(&batch);
    if (count)
        enqueue(pool, &batch);
    pthread_cond_broadcast(&pool->wake);
    while (batch.finished < batch.count) {
        monotonic_cond_wait(&batch.done, &pool->lock, PROGRESS_INTERVAL_MS);
        if (!wanted || batch.finished == batch.count)
            continue;
        offer_relief(&batch);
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
    if (batch.has_relief)
        pthread_join(batch.relief, NULL);
    pthread_cond_destroy(&batch.done);
    control->pool_ms += batch.spent_ms;
    control->timing = (struct timing){batch.first_start_ms - start, clock_ms() - batch.first_start_ms};
    return wanted;
}
