/* Lets a few threads work at once, and a bounded number wait their turn in order. */
#pragma once

#include <sys/queue.h>

#include "server/limits/deadline.h"

struct admission_queue_count {
    unsigned active, waiting;
    unsigned long refused; /* ever, for a full queue */
};

struct admission_queue {
    const char *name; /* of what it admits, in the singular */
    unsigned max_active, max_waiting;
    pthread_mutex_t mutex;
    struct admission_queue_count count;
    TAILQ_HEAD(, admission_queue_waiter) waiters;
};

void admission_queue_init(struct admission_queue *queue, const char *name, unsigned max_active,
                          unsigned max_waiting);
/* A full queue is ERROR_BUSY. After success, call admission_queue_leave(). */
bool admission_queue_enter(struct admission_queue *queue, struct deadline *deadline, struct error *err);
void admission_queue_leave(struct admission_queue *queue);
struct admission_queue_count admission_queue_count(struct admission_queue *queue);
