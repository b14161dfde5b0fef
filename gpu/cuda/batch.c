/* A piece of a batch on a GPU: one launch, in the results buffer of a slot. */
#include "gpu/batch/batch.h"

#include "gpu/base/clock.h"
#include "gpu/cuda/batch_launch.h"
#include "gpu/cuda/run.h"

void batch_warm_up(cudaStream_t stream)
{
    launch_batch32(&(struct pass){0}, &(struct batch_work){0}, stream);
    launch_batch64(&(struct pass){0}, &(struct batch_work){0}, stream);
    launch_batch_geant4(&(struct pass){0}, &(struct batch_work){0}, stream);
}

/* Copies to `*next`, and moves that on. */
static const void *copy_in(struct cuda_run *run, char **next, const void *host, size_t bytes)
{
    char *device = *next;
    *next += batch_padded(bytes);
    if (host)
        TRY(run, cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, run->slot->stream));
    return host ? device : NULL;
}

static void copy_results(struct cuda_run *run, const struct batch_piece *piece, const char *device)
{
    run_copy_out(run, piece->work.results, device, piece->result_bytes);
    if (piece->work.output != BATCH_BOUNDARIES || run->status)
        return;
    struct batch_boundaries *list = piece->work.results;
    if (list->count <= piece->work.capacity)
        run_copy_out(run, list + 1, device + sizeof *list, list->count * sizeof(struct batch_boundary));
}

bool cuda_batch(struct batch_run *batch, const struct batch_piece *piece)
{
    struct cuda_run run = run_open(batch->engine, 1, &batch->control);
    if (!run_take_slot(&run, &batch->layer, piece->done))
        return false;
    struct batch_work work = piece->work;
    /* A quad is loaded whole, from a multiple of its size. */
    char *next = (char *)run.slot->device->results;
    next += -(uintptr_t)next % sizeof(struct quad64);
    work.table = copy_in(&run, &next, work.table, piece->table_bytes);
    work.items = copy_in(&run, &next, work.items, piece->item_bytes);
    work.results = next;
    TRY(&run, cudaMemsetAsync(next, 0, piece->result_bytes, run.slot->stream));
    run_start_clock(&run);
    batch->started_ms = batch->started_ms > 0 ? batch->started_ms : clock_ms();
    if (!run.status && run.passes[0].overlap == OVERLAP_GEANT4)
        launch_batch_geant4(&run.passes[0], &work, run.slot->stream);
    else if (!run.status)
        (piece->precise ? launch_batch64 : launch_batch32)(&run.passes[0], &work, run.slot->stream);
    TRY(&run, cudaGetLastError());
    run_stop_clock(&run);
    bool wanted = run_wait(&run, piece->done);
    if (wanted)
        copy_results(&run, piece, next);
    return run_give_back(&run, wanted);
}
