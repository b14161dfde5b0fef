/* A piece of a batch on the CPU's threads: a task for each unit. */
#include "gpu/batch/batch.h"

#include <string.h>

#include "gpu/base/clock.h"
#include "gpu/cpu/batch_kernels.h"
#include "gpu/cpu/cpu.h"

struct piece_tasks {
    batch_kernel *kernel;
    struct pass pass;
    const struct batch_piece *piece;
    struct progress progress; /* the request's */
    uint32_t halt;
};

static batch_kernel *const BATCH32[] = KERNEL_TABLE(batch32), *const BATCH64[] = KERNEL_TABLE(batch64);
static batch_kernel *const BATCH_GEANT4[] = KERNEL_TABLE(batch_geant4);

static void trace_task(const void *context, size_t task)
{
    const struct piece_tasks *tasks = context;
    tasks->kernel(&tasks->pass, &tasks->piece->work, (uint32_t)task);
}

static bool proceed(void *context, double done)
{
    const struct piece_tasks *tasks = context;
    const struct batch_piece *piece = tasks->piece;
    return !tasks->progress.proceed ||
           tasks->progress.proceed(tasks->progress.context,
                                   piece->done + done * (piece->until - piece->done));
}

bool cpu_batch(struct batch_run *run, const struct batch_piece *piece)
{
    struct cpu *cpu = (struct cpu *)run->engine;
    batch_kernel *const *kernels = run->layer.pass.overlap == OVERLAP_GEANT4 ? BATCH_GEANT4
                                   : piece->precise                          ? BATCH64
                                                                             : BATCH32;
    struct piece_tasks tasks = {kernels[cpu->vectors], run->layer.pass, piece, run->control.progress,
                                HALT_NONE};
    struct job_control control = {
        .progress = {proceed, &tasks}, .err = run->control.err, .pool_ms = run->control.pool_ms};
    control.halt = tasks.pass.halt = &tasks.halt;
    memset(piece->work.results, 0, piece->result_bytes);
    bool ok = pool_run(cpu->pool, trace_task, &tasks, piece->work.units, &control) &&
              control_check_halt(&tasks.halt, control.err);
    run->control.pool_ms = control.pool_ms;
    if (run->started_ms == 0) {
        run->control.timing.queue_ms = control.timing.queue_ms;
        run->started_ms = clock_ms() - control.timing.trace_ms;
    }
    return ok;
}
