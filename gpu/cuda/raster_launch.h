/* The rasteriser's kernels, for C, and the lists in their workspace.
 *
 * An item is the work of one warp: up to 32 instances of one node. Lists hold entries, each of which stands
 * for several items. Expanding an item culls its instances, stores those that have children as a batch, and
 * lists their children and their own drawing. */
#pragma once

#include "gpu/cuda/launch.h"
#include "gpu/cuda/workspace.h"
#include "gpu/raster/state.h"

enum {
    RASTER_BLOCK_WARPS = 4,
    BATCH_INSTANCES = 32,
    FRAME_WORDS = sizeof(struct draw_frame) / sizeof(double),
};

/* In the pool. Word i of its frames follows for all its instances, and then word i + 1. */
struct instance_batch {
    struct draw_state state;
    uint32_t count, unused;
};

enum {
    BATCH_HEAD_WORDS = sizeof(struct instance_batch) / sizeof(double),
    MAX_BATCH_WORDS = BATCH_HEAD_WORDS + BATCH_INSTANCES * FRAME_WORDS,
};

/* The instances of a run in each instance of a batch. */
struct run_entry {
    uint32_t first_item;
    uint32_t batch, run;
};

/* One item of a run_entry, to be drawn in several bands. */
struct draw_entry {
    uint32_t first_item;
    uint32_t batch, run;
    uint16_t chunk, cells; /* an enum cell_kind */
    uint32_t bands;
};

/* A list's entries above its items, so that one atomic addition appends to both. */
enum { LIST_ITEM_BITS = 40 };

HOST_DEVICE uint32_t list_entries(uint64_t size)
{
    return (uint32_t)(size >> LIST_ITEM_BITS);
}

HOST_DEVICE uint64_t list_items(uint64_t size)
{
    return size & (((uint64_t)1 << LIST_ITEM_BITS) - 1);
}

/* Each launch of the expansion leaves those before `leaves` at 0. */
struct raster_counters {
    uint64_t taken, pool_words, inner;
    uint64_t leaves, draws[DRAW_KINDS];
    uint64_t drawn[DRAW_KINDS];
    uint64_t blocks_ended;
};

/* In the host's memory. The last block of an expansion makes it. */
struct raster_report {
    struct raster_counters counters;
    uint32_t is_made;
};

struct item_range {
    uint32_t entries; /* in the list */
    uint32_t first, end;
};

/* A warp takes no more items once a counter is past its mark, which leaves room for what all have taken. */
struct expansion {
    const struct run_entry *list;
    struct raster_report *report;
    struct item_range items;
    uint32_t first_word, first_inner; /* where its batches and its inner entries go */
    uint32_t words_moved; /* how far down the batches of its items have gone since they were listed */
    uint32_t word_mark, inner_mark, leaf_mark, draw_mark;
    uint32_t handful; /* items that a warp takes at once, since all warps queue at one counter */
};

/* No list of draws takes further entries after so many items, which keeps their numbers within 32 bits. */
enum { DRAW_ITEM_MARK = 1 << 24 };

/* Fills the tables, stores the camera as batch 0, and lists the top run as inner entry 0. */
C_LINKAGE void launch_raster_start(const struct pass *pass, const struct region *region,
                                   const struct workspace *workspace, cudaStream_t stream);
C_LINKAGE void launch_raster_expand(const struct pass *pass, const struct region *region,
                                    const struct workspace *workspace, const struct expansion *expansion,
                                    unsigned blocks, cudaStream_t stream);
/* counters->drawn[kind] starts at 0. */
C_LINKAGE void launch_raster_draw(const struct pass *pass, const struct region *region,
                                  const struct workspace *workspace, enum draw_kind kind,
                                  struct item_range items, unsigned multiprocessors, cudaStream_t stream);
/* Gives each ray its share of the patches. */
C_LINKAGE void launch_raster_spread(const struct region *region, cudaStream_t stream);
/* Writes the region's pixels or, unless it was `drawn`, leaves them all to the queue. */
C_LINKAGE void launch_raster_resolve(const struct pass *pass, const struct region *region, bool drawn,
                                     struct refine_queue *queue, cudaStream_t stream);
/* Walks the pixels of the queue in double precision, in a workspace for REGION_RAYS. No ray's sum exceeds
 * `bound`, a power of two. */
C_LINKAGE void launch_raster_refine(const struct pass *pass, const struct refine_queue *queue, double bound,
                                    const struct workspace *workspace, unsigned multiprocessors,
                                    cudaStream_t stream);
