#include "server/limits/admission_queue.h"

#include "gpu/base/clock.h"

/* Work is large if it has more than so long to go at its pace. With less than LEAST_SHARE done it is judged
 * as if it had done that much, so any work gets 0.1 s. */
#define LARGE_SECONDS 1.9
#define LEAST_SHARE 0.05

enum { MAX_SURPLUS = 4 * ADMISSION_SPARE_PLACES };

enum trial { TRIAL_AWAITED, TRIAL_RUNNING, TRIAL_OVER };

struct admission_ticket {
    struct admission_queue *queue;
    TAILQ_ENTRY(admission_ticket) link; /* until it has a place */
    pthread_cond_t called;
    atomic_bool has_place;
    bool is_surplus;
    enum trial trial; /* while it runs, it holds a spare place */
    double trial_start;
    _Atomic double done;
    bool must_give_way;
    bool gave_way; /* its work has been told so */
};

void admission_queue_init(struct admission_queue *queue, const char *name, unsigned max_active,
                          unsigned max_waiting)
{
    *queue = (struct admission_queue){.name = name,
                                      .max_active = max_active,
                                      .max_waiting = max_waiting,
                                      .free_spares = ADMISSION_SPARE_PLACES};
    pthread_mutex_init(&queue->mutex, NULL);
    TAILQ_INIT(&queue->waiters);
}

/* Newest first, so that small work does not wait for the tries of a burst of large work. */
static void hand_out_spares(struct admission_queue *queue)
{
    struct admission_ticket *ticket;
    TAILQ_FOREACH_REVERSE (ticket, &queue->waiters, admission_tickets, link) {
        if (queue->free_spares && ticket->trial == TRIAL_AWAITED) {
            queue->free_spares--;
            ticket->trial = TRIAL_RUNNING;
            ticket->trial_start = clock_seconds();
            pthread_cond_signal(&ticket->called);
        }
    }
}

static void end_trial(struct admission_ticket *ticket)
{
    ticket->queue->free_spares += ticket->trial == TRIAL_RUNNING;
    ticket->trial = TRIAL_OVER;
    hand_out_spares(ticket->queue);
}

static void dequeue(struct admission_ticket *ticket)
{
    struct admission_queue *queue = ticket->queue;
    TAILQ_REMOVE(&queue->waiters, ticket, link);
    --*(ticket->is_surplus ? &queue->surplus : &queue->count.waiting);
    end_trial(ticket);
}

static bool refuse(struct admission_queue *queue, struct error *err)
{
    queue->count.refused++;
    return error_set(err, ERROR_BUSY, "the %s queue is full (%u at work, %u waiting): try again shortly",
                     queue->name, queue->count.active, queue->count.waiting);
}

static bool enter(struct admission_ticket *ticket, struct error *err)
{
    struct admission_queue *queue = ticket->queue;
    if (queue->count.active < queue->max_active) {
        queue->count.active++;
        ticket->has_place = true;
        return true;
    }
    ticket->is_surplus = queue->count.waiting == queue->max_waiting;
    if (ticket->is_surplus && queue->surplus == MAX_SURPLUS)
        return refuse(queue, err);
    ++*(ticket->is_surplus ? &queue->surplus : &queue->count.waiting);
    TAILQ_INSERT_TAIL(&queue->waiters, ticket, link);
    hand_out_spares(queue);
    return true;
}

static void leave(struct admission_ticket *ticket)
{
    struct admission_ticket *next = TAILQ_FIRST(&ticket->queue->waiters);
    if (!ticket->has_place) {
        dequeue(ticket);
    } else if (next) {
        /* The place is handed over, so that no newcomer can take it. */
        dequeue(next);
        next->has_place = true;
        pthread_cond_signal(&next->called);
    } else {
        ticket->queue->count.active--;
    }
}

static bool has_proved_large(const struct admission_ticket *ticket)
{
    double share = fmax(ticket->done, LEAST_SHARE);
    return ticket->trial == TRIAL_RUNNING &&
           (clock_seconds() - ticket->trial_start) * (1 - share) / share > LARGE_SECONDS;
}

/* The spare place is free at once, however long the work takes to notice. */
static void evict(struct admission_ticket *ticket)
{
    ticket->must_give_way = true;
    end_trial(ticket);
}

static void make_room_for(const struct admission_ticket *newcomer)
{
    struct admission_ticket *ticket;
    TAILQ_FOREACH (ticket, &newcomer->queue->waiters, link)
        if (newcomer->trial == TRIAL_AWAITED && has_proved_large(ticket))
            evict(ticket);
}

static bool carry_on(struct admission_ticket *ticket, bool needs_place, struct error *err)
{
    if (!ticket->has_place && !ticket->gave_way) {
        pthread_mutex_lock(&ticket->queue->mutex);
        if (needs_place || (ticket->is_surplus && has_proved_large(ticket)))
            evict(ticket);
        ticket->gave_way = ticket->must_give_way && !ticket->has_place;
        pthread_mutex_unlock(&ticket->queue->mutex);
    }
    return !ticket->gave_way || error_set(err, ERROR_BUSY, "the work gave way to smaller work");
}

static bool may_continue(void *ticket, struct error *err)
{
    return carry_on(ticket, false, err);
}

bool admission_ticket_require_place(struct admission_ticket *ticket, struct error *err)
{
    return carry_on(ticket, true, err);
}

void admission_ticket_report(struct admission_ticket *ticket, double done)
{
    ticket->done = fmax(ticket->done, done);
}

/* Holds the mutex, except while it works. */
static bool wait_and_work(struct admission_ticket *ticket, struct deadline *deadline, admission_work *work,
                          void *context, struct error *err)
{
    struct admission_queue *queue = ticket->queue;
    for (make_room_for(ticket); !ticket->has_place && ticket->trial != TRIAL_RUNNING; make_room_for(ticket)) {
        if (ticket->is_surplus && ticket->trial == TRIAL_OVER)
            return refuse(queue, err);
        if (!deadline_check(deadline, err))
            return false;
        deadline_wait(&ticket->called, &queue->mutex);
    }
    pthread_mutex_unlock(&queue->mutex);
    deadline->may_continue = may_continue;
    deadline->turn = ticket;
    bool ok = work(context, ticket, err);
    deadline->may_continue = NULL;
    deadline->turn = NULL;
    pthread_mutex_lock(&queue->mutex);
    return ok;
}

bool admission_queue_run(struct admission_queue *queue, struct deadline *deadline, admission_work *work,
                         void *context, struct error *err)
{
    struct admission_ticket ticket = {.queue = queue};
    monotonic_cond_init(&ticket.called);
    pthread_mutex_lock(&queue->mutex);
    bool entered = enter(&ticket, err), ok = entered && wait_and_work(&ticket, deadline, work, context, err);
    if (!ok && ticket.gave_way) {
        ticket.gave_way = false;
        ok = wait_and_work(&ticket, deadline, work, context, err);
    }
    if (entered)
        leave(&ticket);
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_destroy(&ticket.called);
    return ok;
}

struct admission_queue_count admission_queue_count(struct admission_queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    struct admission_queue_count count = queue->count;
    pthread_mutex_unlock(&queue->mutex);
    return count;
}
