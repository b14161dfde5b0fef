/* Lets a few threads work at once, and a bounded number wait their turn in order. */
#pragma once

#include <sys/queue.h>

#include "server/limits/patience.h"

struct gate_count {
    unsigned active, waiting;
    unsigned long refused; /* ever, for a full queue */
};

struct gate {
    const char *name; /* of what passes it, in the singular */
    unsigned max_active, max_waiting;
    pthread_mutex_t mutex;
    struct gate_count count;
    TAILQ_HEAD(, gate_waiter) queue;
};

void gate_init(struct gate *gate, const char *name, unsigned max_active, unsigned max_waiting);
/* A full queue is ERROR_BUSY. After success, call gate_leave(). */
bool gate_enter(struct gate *gate, struct patience *patience, struct error *err);
void gate_leave(struct gate *gate);
struct gate_count gate_count(struct gate *gate);
