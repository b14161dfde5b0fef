/* Lets a few threads work at once, and a bounded number wait for a place in order.
 *
 * Nobody knows beforehand what work is small, so those who wait each get one try on a spare place, the newest
 * first. Small work ends there. Work that proves large gives way: it is cancelled, and starts again when its
 * place comes. If its place comes during the try, it carries on. */
#pragma once

#include <sys/queue.h>

#include "server/limits/deadline.h"

enum { ADMISSION_SPARE_PLACES = 4 };

struct admission_queue_count {
    unsigned active, waiting; /* one on a spare place is still waiting */
    unsigned long refused;    /* ever, for a full queue */
};

struct admission_ticket;

struct admission_queue {
    const char *name; /* of what it admits, in the singular */
    unsigned max_active, max_waiting;
    pthread_mutex_t mutex;
    struct admission_queue_count count;
    unsigned free_spares;
    unsigned surplus; /* waiters who came to a full queue, and get only their try */
    TAILQ_HEAD(admission_tickets, admission_ticket) waiters;
};

typedef bool admission_work(void *context, struct admission_ticket *ticket, struct error *err);

void admission_queue_init(struct admission_queue *queue, const char *name, unsigned max_active,
                          unsigned max_waiting);
/* Calls `work` in its turn, and a second time if it failed after being told to give way. It is told by
 * deadline_check(). A full queue is ERROR_BUSY. */
bool admission_queue_run(struct admission_queue *queue, struct deadline *deadline, admission_work *work,
                         void *context, struct error *err);
struct admission_queue_count admission_queue_count(struct admission_queue *queue);

/* The share of the work that is done, from which the time that is left is judged. */
void admission_ticket_report(struct admission_ticket *ticket, double done);
/* For work that is about to take much memory. False on a spare place: the work must then fail. */
bool admission_ticket_require_place(struct admission_ticket *ticket, struct error *err);
