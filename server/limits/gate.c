#include "server/limits/gate.h"

#include "gpu/base/clock.h"

struct gate_waiter {
    TAILQ_ENTRY(gate_waiter) link;
    pthread_cond_t called;
    bool admitted;
};

void gate_init(struct gate *gate, const char *name, unsigned max_active, unsigned max_waiting)
{
    *gate = (struct gate){.name = name, .max_active = max_active, .max_waiting = max_waiting};
    pthread_mutex_init(&gate->mutex, NULL);
    TAILQ_INIT(&gate->queue);
}

static void dequeue(struct gate *gate, struct gate_waiter *waiter)
{
    TAILQ_REMOVE(&gate->queue, waiter, link);
    gate->count.waiting--;
}

static bool wait_turn(struct gate *gate, struct patience *patience, struct error *err)
{
    struct gate_waiter waiter = {0};
    monotonic_cond_init(&waiter.called);
    TAILQ_INSERT_TAIL(&gate->queue, &waiter, link);
    gate->count.waiting++;
    while (!waiter.admitted && patience_lasts(patience, err))
        patience_wait(&waiter.called, &gate->mutex);
    if (!waiter.admitted)
        dequeue(gate, &waiter);
    pthread_cond_destroy(&waiter.called);
    return waiter.admitted;
}

bool gate_enter(struct gate *gate, struct patience *patience, struct error *err)
{
    bool ok = true;
    pthread_mutex_lock(&gate->mutex);
    if (gate->count.active < gate->max_active) {
        gate->count.active++;
    } else if (gate->count.waiting < gate->max_waiting) {
        ok = wait_turn(gate, patience, err);
    } else {
        gate->count.refused++;
        ok = error_set(err, ERROR_BUSY, "the %s queue is full (%u at work, %u waiting): try again shortly",
                       gate->name, gate->count.active, gate->count.waiting);
    }
    pthread_mutex_unlock(&gate->mutex);
    return ok;
}

void gate_leave(struct gate *gate)
{
    pthread_mutex_lock(&gate->mutex);
    struct gate_waiter *next = TAILQ_FIRST(&gate->queue);
    if (next) {
        /* The place is handed over, so that no newcomer can take it. */
        dequeue(gate, next);
        next->admitted = true;
        pthread_cond_signal(&next->called);
    } else {
        gate->count.active--;
    }
    pthread_mutex_unlock(&gate->mutex);
}

struct gate_count gate_count(struct gate *gate)
{
    pthread_mutex_lock(&gate->mutex);
    struct gate_count count = gate->count;
    pthread_mutex_unlock(&gate->mutex);
    return count;
}
