#include "gpu/cuda/run.h"

#include <sched.h>
#include <unistd.h>

#include "gpu/base/clock.h"
#include "gpu/hint.h"

#define QUERY_INTERVAL_MS 0.02  /* asking the driver more often would hold up the threads that launch */
#define EAGER_INTERVAL_MS 0.003 /* but a small launch ends within ten of those */
#define SPIN_MS 60.0

struct cuda_run run_open(struct engine *engine, size_t pass_count, struct job_control *control)
{
    struct cuda *cuda = (struct cuda *)engine;
    return (struct cuda_run){
        .cuda = cuda, .control = control, .slots = cuda->slots, .pass_count = pass_count};
}

void run_start_clock(struct cuda_run *run)
{
    double now = clock_ms();
    run->first_launch_ms = run->first_launch_ms > 0 ? run->first_launch_ms : now;
    run->slot_lead_ms = now - run->first_launch_ms;
    TRY(run, cudaEventRecord(run->slot->start, run->slot->stream));
}

void run_stop_clock(struct cuda_run *run)
{
    TRY(run, cudaEventRecord(run->slot->end, run->slot->stream));
}

static const void *copy_in(struct cuda_run *run, void *device, const void *host, size_t bytes)
{
    if (host)
        TRY(run, cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, run->slot->stream));
    return host ? device : NULL;
}

bool run_take_slot(struct cuda_run *run, const struct host_pass *layers, double done)
{
    run->claim.is_long |= done > 0;
    int turn = turns_take(run->slots->turns, &run->claim, run->control, done);
    if (turn < 0)
        return false;
    run->slot = &run->slots->all[turn];
    struct image_summary *summary = &run->slot->device->summary;
    TRY(run, cudaSetDevice(run->cuda->device));
    TRY(run, cudaMemsetAsync(summary, 0, sizeof *summary, run->slot->stream));
    run->control->halt = &run->slot->pinned->halt;
    *run->control->halt = HALT_NONE;
    for (size_t i = 0; i < run->pass_count; i++) {
        struct pass_tables *tables = &run->slot->device->tables[i];
        struct pass *pass = &run->passes[i];
        *pass = layers[i].pass;
        pass->halt = run->control->halt;
        pass->output.board = &summary->board;
        pass->weights64 =
            copy_in(run, tables->weights64, pass->weights64, layers[i].material_count * sizeof(double));
        pass->weights32 =
            copy_in(run, tables->weights32, pass->weights32, layers[i].material_count * sizeof(float));
        pass->mean_weights =
            copy_in(run, tables->mean_weights, pass->mean_weights, layers[i].tag_count * sizeof(float));
        pass->tags = copy_in(run, tables->tags, pass->tags, layers[i].tag_count * sizeof(uint16_t));
    }
    return true;
}

bool run_give_back(struct cuda_run *run, bool wanted)
{
    float slot_ms = 0;
    if (wanted)
        TRY(run, cudaEventElapsedTime(&slot_ms, run->slot->start, run->slot->end));
    if (!wanted || run->status)
        cudaStreamSynchronize(run->slot->stream);
    run->control->timing.trace_ms = run->slot_lead_ms + slot_ms;
    run->control->halt = NULL;
    turns_give_back(run->slots->turns, &run->claim, (int)(run->slot - run->slots->all));
    return cuda_check(run->cuda, run->status, "tracing", run->control->err) && wanted;
}

bool run_wait(struct cuda_run *run, double done)
{
    double start = clock_ms(), asked = start;
    cudaError_t status = cudaSuccess;
    while (!run->status && (status = cudaStreamQuery(run->slot->stream)) == cudaErrorNotReady) {
        double now = clock_ms();
        if (now - asked > PROGRESS_INTERVAL_MS) {
            if (!control_proceed(run->control, done))
                return false;
            asked = now;
        }
        /* Spinning answers soonest, and yielding lets an encoder have the core. */
        if (now - start > SPIN_MS)
            usleep(1000);
        while (clock_ms() - now <
               (now - start < 10 * QUERY_INTERVAL_MS ? EAGER_INTERVAL_MS : QUERY_INTERVAL_MS))
            sched_yield();
    }
    TRY(run, status);
    return control_check_halt(run->control->halt, run->control->err);
}

/* Through the pinned buffer, so that the slot is free again however slowly the client reads. */
void run_copy_out(struct cuda_run *run, void *host, const void *device, size_t bytes)
{
    for (size_t done = 0; done < bytes && !run->status; done += STAGING_BYTES) {
        size_t size = bytes - done < STAGING_BYTES ? bytes - done : STAGING_BYTES;
        TRY(run, cudaMemcpyAsync(run->slot->pinned->staging, (const char *)device + done, size,
                                 cudaMemcpyDeviceToHost, run->slot->stream));
        TRY(run, cudaStreamSynchronize(run->slot->stream));
        memcpy((char *)host + done, run->slot->pinned->staging, size);
    }
}

void run_add_out(struct cuda_run *run, uint64_t *host, const uint64_t *device, size_t count)
{
    uint64_t *staging = run->slot->pinned->staging;
    size_t most = COUNT(run->slot->pinned->staging);
    for (size_t done = 0; done < count && !run->status; done += most) {
        size_t words = count - done < most ? count - done : most;
        TRY(run, cudaMemcpyAsync(staging, device + done, words * sizeof *device, cudaMemcpyDeviceToHost,
                                 run->slot->stream));
        TRY(run, cudaStreamSynchronize(run->slot->stream));
        for (size_t i = 0; i < words; i++)
            host[done + i] += staging[i];
    }
}

void run_merge_board(struct cuda_run *run, struct stake_board *board)
{
    struct stake_board offered = {0};
    run_copy_out(run, &offered, &run->slot->device->summary.board, sizeof offered);
    hint_merge(board, &offered, 0);
}
