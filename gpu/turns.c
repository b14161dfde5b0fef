#include "gpu/turns.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "gpu/base/clock.h"

struct turn_waiter {
    const struct claim *claim;
    int granted;
    pthread_cond_t wake;
    TAILQ_ENTRY(turn_waiter) link;
};

struct turn {
    bool taken, by_long;
    double since_ms;
};

struct turns {
    pthread_mutex_t lock;
    TAILQ_HEAD(, turn_waiter) waiters; /* in the order that they came */
    unsigned count, left_for_long;
    struct turn all[];
};

struct turns *turns_open(unsigned count, unsigned for_long)
{
    struct turns *turns = calloc(1, sizeof *turns + count * sizeof(struct turn));
    if (!turns)
        return NULL;
    pthread_mutex_init(&turns->lock, NULL);
    TAILQ_INIT(&turns->waiters);
    turns->count = count;
    turns->left_for_long = for_long;
    return turns;
}

void turns_close(struct turns *turns)
{
    if (turns)
        pthread_mutex_destroy(&turns->lock);
    free(turns);
}

static struct turn_waiter *next_waiter(struct turns *turns)
{
    struct turn_waiter *best = NULL, *waiter;
    TAILQ_FOREACH (waiter, &turns->waiters, link)
        if ((turns->left_for_long || !waiter->claim->is_long) &&
            (!best || waiter->claim->used_ms < best->claim->used_ms))
            best = waiter;
    return best;
}

/* With the lock held. */
static void grant(struct turns *turns)
{
    for (unsigned i = 0; i < turns->count; i++) {
        struct turn_waiter *waiter = turns->all[i].taken ? NULL : next_waiter(turns);
        if (!waiter)
            continue;
        TAILQ_REMOVE(&turns->waiters, waiter, link);
        turns->all[i] = (struct turn){true, waiter->claim->is_long, clock_ms()};
        turns->left_for_long -= waiter->claim->is_long;
        waiter->granted = (int)i;
        pthread_cond_signal(&waiter->wake);
    }
}

int turns_take(struct turns *turns, const struct claim *claim, struct job_control *control, double done)
{
    double start = clock_ms();
    struct turn_waiter waiter = {.claim = claim, .granted = -1};
    monotonic_cond_init(&waiter.wake);
    pthread_mutex_lock(&turns->lock);
    TAILQ_INSERT_TAIL(&turns->waiters, &waiter, link);
    grant(turns);
    for (bool wanted = true; wanted && waiter.granted < 0;) {
        monotonic_cond_wait(&waiter.wake, &turns->lock, PROGRESS_INTERVAL_MS);
        if (waiter.granted >= 0)
            break;
        pthread_mutex_unlock(&turns->lock);
        wanted = control_proceed(control, done);
        pthread_mutex_lock(&turns->lock);
    }
    if (waiter.granted < 0)
        TAILQ_REMOVE(&turns->waiters, &waiter, link);
    pthread_mutex_unlock(&turns->lock);
    pthread_cond_destroy(&waiter.wake);
    control->timing.queue_ms += done > 0 ? 0 : clock_ms() - start;
    return waiter.granted;
}

void turns_give_back(struct turns *turns, struct claim *claim, int turn)
{
    pthread_mutex_lock(&turns->lock);
    claim->used_ms += clock_ms() - turns->all[turn].since_ms;
    turns->left_for_long += turns->all[turn].by_long;
    turns->all[turn].taken = false;
    grant(turns);
    pthread_mutex_unlock(&turns->lock);
}
