#include "gpu/cuda/slots.h"

#include <stdlib.h>

/* Two keep the card busy, and each more would be another launch for a small job to share it with. */
enum { SLOTS_FOR_LONG_JOBS = 2 };

static cudaError_t slot_open(struct slot *slot, size_t pixels)
{
    cudaError_t status = cudaStreamCreateWithFlags(&slot->stream, cudaStreamNonBlocking);
    status = status ? status : cudaEventCreate(&slot->start);
    status = status ? status : cudaEventCreate(&slot->end);
    status = status ? status : cudaEventCreateWithFlags(&slot->fork, cudaEventDisableTiming);
    for (size_t i = 0; i < COUNT(slot->joins); i++) {
        status = status ? status : cudaStreamCreateWithFlags(&slot->side_streams[i], cudaStreamNonBlocking);
        status = status ? status : cudaEventCreateWithFlags(&slot->joins[i], cudaEventDisableTiming);
    }
    status =
        status ? status : cudaMalloc((void **)&slot->device, sizeof *slot->device + pixels * sizeof(float));
    return status ? status : cudaMallocHost((void **)&slot->pinned, sizeof *slot->pinned);
}

_Static_assert(DRAW_KINDS == 4, "each kind has a stream to close");

static void slot_close(struct slot *slot)
{
    cudaEvent_t events[] = {slot->start,    slot->end,      slot->fork,
                            slot->joins[0], slot->joins[1], slot->joins[2]};
    cudaStream_t streams[] = {slot->stream, slot->side_streams[0], slot->side_streams[1],
                              slot->side_streams[2]};
    cudaFreeHost(slot->pinned);
    cudaFree(slot->device);
    for (size_t i = 0; i < COUNT(events); i++)
        if (events[i])
            cudaEventDestroy(events[i]);
    for (size_t i = 0; i < COUNT(streams); i++)
        if (streams[i])
            cudaStreamDestroy(streams[i]);
}

cudaError_t slots_open(unsigned count, size_t pixels, struct slots **opened)
{
    struct slots *slots = *opened = calloc(1, sizeof *slots + count * sizeof(struct slot));
    if (!slots)
        return cudaErrorMemoryAllocation;
    slots->turns = turns_open(count, count > SLOTS_FOR_LONG_JOBS ? SLOTS_FOR_LONG_JOBS : 1);
    cudaError_t status = slots->turns ? cudaSuccess : cudaErrorMemoryAllocation;
    while (slots->count < count && status == cudaSuccess)
        status = slot_open(&slots->all[slots->count++], pixels);
    return status;
}

void slots_close(struct slots *slots)
{
    if (!slots)
        return;
    for (unsigned i = 0; i < slots->count; i++)
        slot_close(&slots->all[i]);
    turns_close(slots->turns);
    free(slots);
}
