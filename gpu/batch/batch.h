/* Runs a batch on either back end, a piece at a time. A piece is one launch, and holds a slot only for that.
 * The results do not depend on where the pieces end. */
#pragma once

#include "gpu/backend.h"
#include "gpu/batch/work.h"

enum { BATCH_MAX_SHARES = 3 };
enum { BATCH_BUFFER_BYTES = (16 << 20) - 256 }; /* for the table, the items and the results of a piece */

/* What the batches of one request share. */
struct batch_run {
    struct engine *engine;
    struct host_pass layer;
    struct job_control control;
    double done, until; /* the shares of the request at which the next batch starts and ends */
    double started_ms;  /* 0 before the first launch */
    void *buffer;       /* a piece's results on the host */
    double *weights64;  /* the pass's */
    float *weights32;
    struct quad64 *table64; /* for sums */
    struct quad32 *table32;
};

struct batch {
    struct batch_work work; /* with its items and table on the host, and nothing else of a launch */
    bool precise;
    size_t item_count, item_bytes; /* a unit is work.width items */
    size_t table_bytes;
    double cost; /* of a unit, in packets that cross the whole detector; it sizes the first piece */
    /* Takes the results of the items from `first`. */
    bool (*collect)(void *context, size_t first, size_t count, const void *results, struct error *err);
    void *context;
};

/* Close it on failure too. */
bool batch_open(struct batch_run *run, struct engine *engine, const struct selection *selection,
                struct progress progress, struct error *err);
/* Returns the timing of all its batches. */
struct timing batch_close(struct batch_run *run);
/* Sets the pass's weights for sums: each of `count` channels has one for each material. */
void batch_weigh_sums(struct batch_run *run, const double *const *channels, uint32_t count);
/* And for the other outputs: the weights times `scale`, or with a scale of 0, 1 for each that is above 0. */
void batch_weigh_parts(struct batch_run *run, const double *weights, double scale);
bool batch_trace(struct batch_run *run, const struct batch *batch);
/* Calls work(run, context, share) for each share below `count`, side by side, each with a run of its own. On
 * a GPU, one share's copies and slowest warps then pass while another's kernel fills the card. */
bool batch_fork(struct batch_run *run, size_t count,
                bool (*work)(struct batch_run *run, void *context, size_t share), void *context);
/* A part's share of its range. */
double batch_part_share(uint64_t part);

/* For the back ends. */
struct batch_piece {
    struct batch_work work; /* its pointers lead to the host */
    bool precise;
    size_t item_bytes, table_bytes, result_bytes;
    double done, until;
};

/* A piece's table, items and results each start at a multiple of this. */
static inline size_t batch_padded(size_t bytes)
{
    return (bytes + 255) / 256 * 256;
}

bool cpu_batch(struct batch_run *run, const struct batch_piece *piece);
bool cuda_batch(struct batch_run *run, const struct batch_piece *piece);
