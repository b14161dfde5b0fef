#include "server/limits/admission_queue.h"

#include "gpu/base/clock.h"

struct admission_queue_waiter {
    TAILQ_ENTRY(admission_queue_waiter) link;
    pthread_cond_t called;
    bool admitted;
};

void admission_queue_init(struct admission_queue *queue, const char *name, unsigned max_active,
                          unsigned max_waiting)
{
    *queue = (struct admission_queue){.name = name, .max_active = max_active, .max_waiting = max_waiting};
    pthread_mutex_init(&queue->mutex, NULL);
    TAILQ_INIT(&queue->waiters);
}

static void dequeue(struct admission_queue *queue, struct admission_queue_waiter *waiter)
{
    TAILQ_REMOVE(&queue->waiters, waiter, link);
    queue->count.waiting--;
}

static bool wait_turn(struct admission_queue *queue, struct deadline *deadline, struct error *err)
{
    struct admission_queue_waiter waiter = {0};
    monotonic_cond_init(&waiter.called);
    TAILQ_INSERT_TAIL(&queue->waiters, &waiter, link);
    queue->count.waiting++;
    while (!waiter.admitted && deadline_check(deadline, err))
        deadline_wait(&waiter.called, &queue->mutex);
    if (!waiter.admitted)
        dequeue(queue, &waiter);
    pthread_cond_destroy(&waiter.called);
    return waiter.admitted;
}

bool admission_queue_enter(struct admission_queue *queue, struct deadline *deadline, struct error *err)
{
    bool ok = true;
    pthread_mutex_lock(&queue->mutex);
    if (queue->count.active < queue->max_active) {
        queue->count.active++;
    } else if (queue->count.waiting < queue->max_waiting) {
        ok = wait_turn(queue, deadline, err);
    } else {
        queue->count.refused++;
        ok = error_set(err, ERROR_BUSY, "the %s queue is full (%u at work, %u waiting): try again shortly",
                       queue->name, queue->count.active, queue->count.waiting);
    }
    pthread_mutex_unlock(&queue->mutex);
    return ok;
}

void admission_queue_leave(struct admission_queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    struct admission_queue_waiter *next = TAILQ_FIRST(&queue->waiters);
    if (next) {
        /* The place is handed over, so that no newcomer can take it. */
        dequeue(queue, next);
        next->admitted = true;
        pthread_cond_signal(&next->called);
    } else {
        queue->count.active--;
    }
    pthread_mutex_unlock(&queue->mutex);
}

struct admission_queue_count admission_queue_count(struct admission_queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    struct admission_queue_count count = queue->count;
    pthread_mutex_unlock(&queue->mutex);
    return count;
}
