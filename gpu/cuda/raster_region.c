#include "gpu/cuda/raster_region.h"

#include <string.h>
#include <sys/param.h>

#include "gpu/base/clock.h"

enum {
    EXPANDING_BLOCKS = 5, /* on a multiprocessor */
    HANDFULS_FOR_A_WARP = 4,
    MOST_TENTHS = 7,
    MOST_MOVES = 8,
    LAUNCH_ITEMS_PER_MULTIPROCESSOR = 2048,
};

#define REPORT_WATCH_MS 0.3

struct region_run {
    struct cuda_run *run;
    const struct pass *pass;
    struct region region;
    const struct workspace *workspace;
    struct raster_counters counters; /* as last read */
    double done, last_asked_ms;
    uint64_t items_left;
    bool wanted, gave_up;
};

static bool goes_on(const struct region_run *job)
{
    return job->wanted && !job->gave_up && !job->run->status;
}

static void ask_now_and_then(struct region_run *job)
{
    if (job->wanted && clock_ms() - job->last_asked_ms > PROGRESS_INTERVAL_MS) {
        job->wanted = control_proceed(job->run->control, job->done);
        job->last_asked_ms = clock_ms();
    }
}

static void wait_for_stream(struct region_run *job)
{
    job->wanted &= run_wait(job->run, job->done);
    ask_now_and_then(job);
}

/* Most steps of an expansion take less time than the driver does to say that they have ended. */
static bool is_made_soon(const struct raster_report *report)
{
    for (double start = clock_ms(); clock_ms() - start < REPORT_WATCH_MS;)
        if (__atomic_load_n(&report->is_made, __ATOMIC_ACQUIRE))
            return true;
    return false;
}

static void zero_counters(struct region_run *job, size_t offset, size_t bytes)
{
    TRY(job->run,
        cudaMemsetAsync((char *)job->workspace->counters + offset, 0, bytes, job->run->slot->stream));
}

/* Draws what is listed. The kinds run side by side, so that each fills the card as another ends. */
static void draw_listed(struct region_run *job)
{
    struct cuda_run *run = job->run;
    struct slot *slot = run->slot;
    uint32_t most = run->cuda->multiprocessors * LAUNCH_ITEMS_PER_MULTIPROCESSOR;
    for (uint32_t first = 0, more = true; more && goes_on(job); first += most) {
        if (first)
            wait_for_stream(job);
        more = false;
        zero_counters(job, offsetof(struct raster_counters, draws),
                      sizeof job->counters.draws + sizeof job->counters.drawn);
        TRY(run, cudaEventRecord(slot->fork, slot->stream));
        for (int kind = DRAW_KINDS - 1; kind >= 0 && goes_on(job); kind--) {
            uint32_t count = (uint32_t)list_items(job->counters.draws[kind]);
            if (first >= count)
                continue;
            more |= count - first > most;
            struct item_range items = {list_entries(job->counters.draws[kind]), first,
                                       count - first > most ? first + most : count};
            cudaStream_t stream = kind == DRAW_SIMPLE ? slot->stream : slot->side_streams[kind - 1];
            if (stream != slot->stream)
                TRY(run, cudaStreamWaitEvent(stream, slot->fork, 0));
            launch_raster_draw(job->pass, &job->region, job->workspace, kind, items,
                               run->cuda->multiprocessors, stream);
            TRY(run, cudaGetLastError());
            if (stream != slot->stream)
                TRY(run, cudaEventRecord(slot->joins[kind - 1], stream));
        }
        for (int kind = DRAW_SIMPLE + 1; kind < DRAW_KINDS; kind++)
            if (first < list_items(job->counters.draws[kind]))
                TRY(run, cudaStreamWaitEvent(slot->stream, slot->joins[kind - 1], 0));
    }
    memset(job->counters.draws, 0, sizeof job->counters.draws);
}

static bool draws_are_crowded(const struct region_run *job)
{
    for (int kind = 0; kind < DRAW_KINDS; kind++)
        if (list_entries(job->counters.draws[kind]) > job->workspace->size.draw_entries * 3 / 4 ||
            list_items(job->counters.draws[kind]) > DRAW_ITEM_MARK)
            return true;
    return false;
}

/* Expands some of the items, at least one, and returns the first that is left. */
static uint32_t expand_some(struct region_run *job, struct expansion *expansion, unsigned blocks)
{
    struct cuda_run *run = job->run;
    if (draws_are_crowded(job))
        draw_listed(job);
    expansion->draw_mark =
        job->workspace->size.draw_entries - blocks * RASTER_BLOCK_WARPS * expansion->handful;
    struct raster_report *report = expansion->report = &run->slot->pinned->report;
    report->is_made = false;
    launch_raster_expand(job->pass, &job->region, job->workspace, expansion, blocks, run->slot->stream);
    TRY(run, cudaGetLastError());
    if (is_made_soon(report))
        ask_now_and_then(job);
    else
        wait_for_stream(job);
    job->counters = report->counters;
    uint32_t taken =
        (uint32_t)min_of((double)job->counters.taken, expansion->items.end - expansion->items.first);
    job->gave_up |= taken > job->items_left;
    job->items_left -= taken;
    return expansion->items.first + taken;
}

static unsigned blocks_for(const struct region_run *job, struct item_range items)
{
    unsigned resident = MIN(job->run->cuda->multiprocessors * EXPANDING_BLOCKS,
                            job->workspace->size.entries / 2 / LEVEL_ENTRIES);
    return MIN(resident, (items.end - items.first - 1) / RASTER_BLOCK_WARPS + 1);
}

/* Finishes with all that refers to batches, so that their room can be used again. */
static void flush(struct region_run *job)
{
    struct expansion leaves = {
        job->workspace->leaves,
        NULL,
        {list_entries(job->counters.leaves), 0, (uint32_t)list_items(job->counters.leaves)},
        .leaf_mark = UINT32_MAX};
    zero_counters(job, offsetof(struct raster_counters, leaves), sizeof job->counters.leaves);
    job->counters.leaves = 0;
    while (leaves.items.first < leaves.items.end && goes_on(job)) {
        unsigned blocks = blocks_for(job, leaves.items), warps = blocks * RASTER_BLOCK_WARPS;
        uint32_t each = (leaves.items.end - leaves.items.first) / warps;
        leaves.handful =
            MAX(1, MIN(each / HANDFULS_FOR_A_WARP, job->workspace->size.draw_entries / 5 / warps));
        leaves.items.first = expand_some(job, &leaves, blocks);
    }
    draw_listed(job);
}

/* The inner entries that one expansion listed, and the room above them. */
struct graph_level {
    uint32_t first_entry, levels_below;
    /* Their batches lie from `first_word` to `free_word`. Those from `spent_word` to there have no inner
     * entries left, so a flush frees them. */
    uint32_t spent_word, first_word, free_word;
    uint32_t unfinished; /* levels above it that did not fit in one step */
    struct item_range items;
};

/* Above `first_word`, less what the levels below are owed. */
static int64_t words_left(const struct region_run *job, struct graph_level level, uint32_t first_word)
{
    return (int64_t)job->workspace->size.pool_words - first_word -
           (int64_t)(level.levels_below + 1) * LEVEL_WORDS;
}

/* The tenths of those that one step may fill. All that is listed must be drawn each time the room of the
 * deepest level is used again, so the levels that need several steps should get alike shares, and not each
 * half of the last. */
static uint32_t level_tenths(const struct region_run *job, struct graph_level level)
{
    static const uint32_t TENTHS[] = {2, 5, MOST_TENTHS};
    bool may_fit = (int64_t)level.items.end * MAX_BATCH_WORDS < words_left(job, level, level.free_word);
    return may_fit ? MOST_TENTHS : TENTHS[MIN(level.unfinished, COUNT(TENTHS) - 1)];
}

/* After a flush, moves a level's batches down over those that are spent. Returns how far. */
static uint32_t close_gap(struct region_run *job, struct graph_level *level)
{
    uint32_t gap = level->first_word - level->spent_word, size = level->free_word - level->first_word;
    if (gap <= size / MOST_MOVES)
        return 0;
    double *to = job->workspace->pool + level->spent_word;
    for (uint32_t done = 0; done < size; done += gap) /* in parts that do not overlap their places */
        TRY(job->run, cudaMemcpyAsync(to + done, to + gap + done, MIN(gap, size - done) * sizeof *to,
                                      cudaMemcpyDeviceToDevice, job->run->slot->stream));
    level->first_word -= gap;
    level->free_word -= gap;
    return gap;
}

/* Depth first. Recurses as deep as the draw graph. */
static void expand_level(struct region_run *job, struct graph_level level)
{
    struct expansion step = {.list = job->workspace->inner + level.first_entry,
                             .items = level.items,
                             .first_inner = level.first_entry + level.items.entries,
                             .handful = 1};
    uint32_t entries = (job->workspace->size.entries - step.first_inner - level.levels_below * LEVEL_ENTRIES -
                        LEVEL_ENTRIES) /
                           2 +
                       LEVEL_ENTRIES;
    struct graph_level below = {.free_word = level.free_word};
    while (step.items.first < step.items.end && goes_on(job)) {
        /* After a step that had nothing below it, the next can follow on without a flush. */
        bool room_is_used = below.free_word > level.free_word;
        bool follows_on =
            room_is_used && !below.items.entries &&
            words_left(job, level, below.free_word) > words_left(job, level, level.free_word) / 3;
        if ((room_is_used && !follows_on) ||
            list_entries(job->counters.leaves) > job->workspace->size.entries * 3 / 8 ||
            list_items(job->counters.leaves) > DRAW_ITEM_MARK) {
            flush(job);
            if (!goes_on(job))
                return;
            step.words_moved += close_gap(job, &level);
            follows_on = false;
        }
        step.first_word = follows_on ? below.free_word : level.free_word;
        uint32_t words = (uint32_t)words_left(job, level, step.first_word) / 10 *
                             (follows_on ? MOST_TENTHS : level_tenths(job, level)) +
                         LEVEL_WORDS;
        unsigned fitting = MIN(words / LEVEL_WORDS / 3, entries / LEVEL_ENTRIES * 3 / 4);
        unsigned blocks = MIN(blocks_for(job, step.items), MAX(1, fitting));
        step.word_mark = words - blocks * LEVEL_WORDS;
        step.inner_mark = entries - blocks * LEVEL_ENTRIES;
        step.leaf_mark = job->workspace->size.entries - blocks * LEVEL_ENTRIES;
        uint32_t first = step.items.first;
        step.items.first = expand_some(job, &step, blocks);
        below = (struct graph_level){
            step.first_inner,
            level.levels_below - 1,
            step.items.first < step.items.end ? level.free_word : level.spent_word,
            step.first_word,
            step.first_word + (uint32_t)job->counters.pool_words,
            level.unfinished + (first > 0 || step.items.first < step.items.end),
            {list_entries(job->counters.inner), 0, (uint32_t)list_items(job->counters.inner)}};
        if (below.items.entries && goes_on(job))
            expand_level(job, below);
    }
}

struct region_outcome cuda_draw_region(struct cuda_run *run, const struct raster_plan *plan,
                                       const struct pass *pass, struct region region,
                                       const struct workspace *workspace, double done)
{
    size_t rays = (size_t)region.width * region.height;
    region_set_sums(&region, workspace->sums);
    region.directions = workspace->directions;
    region.beams = workspace->beams;
    region.limits = workspace->limits;
    region.corners = workspace->corners;
    struct region_run job = {run,
                             pass,
                             region,
                             workspace,
                             .done = done,
                             .last_asked_ms = clock_ms(),
                             .items_left = (RASTER_SPARE_INSTANCES + RASTER_MAX_INSTANCES_PER_RAY * rays) / 8,
                             .wanted = true};
    size_t words =
        pass->output.kind == OUTPUT_IMAGE ? RAY_WORDS * rays : pass->source.bins * tally_bin_words(pass);
    TRY(run, cudaMemsetAsync(workspace->sums, 0, words * sizeof(uint64_t), run->slot->stream));
    if (region_has_patches(&region))
        TRY(run, cudaMemsetAsync(region.corners, 0, words * sizeof(uint64_t), run->slot->stream));
    launch_raster_start(pass, &region, workspace, run->slot->stream);
    expand_level(&job, (struct graph_level){.levels_below = plan->height,
                                            .free_word = BATCH_HEAD_WORDS + FRAME_WORDS,
                                            .items = {1, 0, 1}});
    if (goes_on(&job))
        flush(&job);
    return (struct region_outcome){region, job.wanted, job.gave_up};
}
