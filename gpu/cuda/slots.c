#include "gpu/cuda/slots.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "gpu/base/clock.h"

struct waiter {
    struct slot *granted;
    pthread_cond_t wake;
    TAILQ_ENTRY(waiter) link;
};

struct slots {
    pthread_mutex_t lock;
    struct slot *free;
    TAILQ_HEAD(, waiter) waiters;
    unsigned count;
    struct slot all[];
};

static cudaError_t slot_open(struct slot *slot, size_t pixels)
{
    cudaError_t status = cudaStreamCreateWithFlags(&slot->stream, cudaStreamNonBlocking);
    status = status ? status : cudaEventCreate(&slot->start);
    status = status ? status : cudaEventCreate(&slot->end);
    size_t bytes = sizeof *slot->device + pixels * (sizeof(float) + sizeof(uint16_t));
    status = status ? status : cudaMalloc((void **)&slot->device, bytes);
    return status ? status : cudaMallocHost((void **)&slot->pinned, sizeof *slot->pinned);
}

static void slot_close(struct slot *slot)
{
    cudaFreeHost(slot->pinned);
    cudaFree(slot->device);
    if (slot->end)
        cudaEventDestroy(slot->end);
    if (slot->start)
        cudaEventDestroy(slot->start);
    if (slot->stream)
        cudaStreamDestroy(slot->stream);
}

cudaError_t slots_open(unsigned count, size_t pixels, struct slots **opened)
{
    struct slots *slots = *opened = calloc(1, sizeof *slots + count * sizeof(struct slot));
    if (!slots)
        return cudaErrorMemoryAllocation;
    pthread_mutex_init(&slots->lock, NULL);
    TAILQ_INIT(&slots->waiters);
    cudaError_t status = cudaSuccess;
    while (slots->count < count && status == cudaSuccess) {
        struct slot *slot = &slots->all[slots->count++];
        status = slot_open(slot, pixels);
        slots_give_back(slots, slot);
    }
    return status;
}

void slots_close(struct slots *slots)
{
    if (!slots)
        return;
    for (unsigned i = 0; i < slots->count; i++)
        slot_close(&slots->all[i]);
    pthread_mutex_destroy(&slots->lock);
    free(slots);
}

/* With the lock held. */
static struct slot *wait_for_slot(struct slots *slots, struct job_control *control, double done)
{
    struct waiter waiter = {0};
    monotonic_cond_init(&waiter.wake);
    TAILQ_INSERT_TAIL(&slots->waiters, &waiter, link);
    for (bool wanted = true; wanted && !waiter.granted;) {
        monotonic_cond_wait(&waiter.wake, &slots->lock, PROGRESS_INTERVAL_MS);
        if (waiter.granted)
            break;
        pthread_mutex_unlock(&slots->lock);
        wanted = control_proceed(control, done);
        pthread_mutex_lock(&slots->lock);
    }
    if (!waiter.granted)
        TAILQ_REMOVE(&slots->waiters, &waiter, link);
    pthread_cond_destroy(&waiter.wake);
    return waiter.granted;
}

struct slot *slots_take(struct slots *slots, struct job_control *control, double done)
{
    double start = clock_ms();
    pthread_mutex_lock(&slots->lock);
    struct slot *slot = slots->free;
    if (slot)
        slots->free = slot->next_free;
    else
        slot = wait_for_slot(slots, control, done);
    pthread_mutex_unlock(&slots->lock);
    control->timing.queue_ms += done > 0 ? 0 : clock_ms() - start;
    return slot;
}

void slots_give_back(struct slots *slots, struct slot *slot)
{
    pthread_mutex_lock(&slots->lock);
    struct waiter *waiter = TAILQ_FIRST(&slots->waiters);
    if (waiter) {
        TAILQ_REMOVE(&slots->waiters, waiter, link);
        waiter->granted = slot;
        pthread_cond_signal(&waiter->wake);
    } else {
        slot->next_free = slots->free;
        slots->free = slot;
    }
    pthread_mutex_unlock(&slots->lock);
}
