/* A job's time on a slot: tables in, waits, results out. Nothing here allocates. */
#pragma once

#include "gpu/cuda/device.h"

/* Another request waits for one launch at most, so a long job is cut into launches of about this length. */
#define LAUNCH_MS 15.0

struct cuda_run {
    struct cuda *cuda;
    struct job_control *control;
    struct slots *slots;
    struct slot *slot;
    struct claim claim;
    struct pass passes[2]; /* with device pointers */
    size_t pass_count;
    double first_launch_ms; /* on the host's clock, or 0 */
    double slot_lead_ms;    /* from then until the first launch on this slot */
    cudaError_t status;     /* the first failure; nothing is queued after it */
};

#define TRY(run, call) ((run)->status = (run)->status ? (run)->status : (call))

struct cuda_run run_open(struct engine *engine, size_t pass_count, struct job_control *control);
/* Waits for a slot, and copies the passes' weights and tags to it. `done` is the job's share so far. */
bool run_take_slot(struct cuda_run *run, const struct host_pass *layers, double done);
/* Before the first launch on a slot, and after the last. */
void run_start_clock(struct cuda_run *run);
void run_stop_clock(struct cuda_run *run);
/* Waits for the stream. False if the job is no longer wanted, which a long launch learns while it runs. */
bool run_wait(struct cuda_run *run, double done);
void run_copy_out(struct cuda_run *run, void *host, const void *device, size_t bytes);
/* Adds words of the device to those of the host. */
void run_add_out(struct cuda_run *run, uint64_t *host, const uint64_t *device, size_t count);
/* Adds what the passes have offered on this slot. */
void run_merge_board(struct cuda_run *run, struct stake_board *board);
/* Returns whether all went well, given whether the job was still wanted. */
bool run_give_back(struct cuda_run *run, bool wanted);
