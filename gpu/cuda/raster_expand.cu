/* Expands the draw graph into the instances that a region's rays can meet. */
#define TRACE_DOUBLE 0
#include "gpu/cuda/raster_items.cuh"

enum { THREADS = RASTER_BLOCK_WARPS * LANES, TABLE_THREADS = 256 };

static __global__ void tabulate_rays(const __grid_constant__ struct pass pass,
                                     const __grid_constant__ struct region region)
{
    uint32_t i = blockIdx.x * TABLE_THREADS + threadIdx.x;
    if (i < (uint32_t)(region.width * region.height))
        region_tabulate_ray(&pass, &region, i % region.width, i / region.width);
}

static __global__ void tabulate_beams(const __grid_constant__ struct region region)
{
    int32_t i = blockIdx.x * TABLE_THREADS + threadIdx.x, across = beams_in(region.width);
    if (i < across * beams_in(region.height))
        region_tabulate_beam(&region, i % across, i / across);
}

static __global__ void list_top(const __grid_constant__ struct region region,
                                const __grid_constant__ struct workspace space)
{
    const struct workspace *workspace = &space;
    struct instance_batch batch = {state_above_top(), 1, 0};
    struct run_entry entry = {0, 0, region.top_run};
    memcpy(workspace->pool, &batch, sizeof batch);
    memcpy(workspace->pool + BATCH_HEAD_WORDS, &region.camera, sizeof region.camera);
    workspace->inner[0] = entry;
    memset(workspace->counters, 0, sizeof *workspace->counters);
}

/* A warp on its own is slow, so a launch should have none that lasts much longer than the others: the less
 * work there is in all, the smaller the bands. Beams pass over some of the rays, and most of a ring's. */
TRACE float rays_in_a_band(const struct region *region, const struct draw_node *node, enum cell_kind cells)
{
    bool is_ring = cells == CELL_PATCH && node->bore > 0.7F * node->radius;
    float share = most(least((float)(region->width * region->height) / 256, 4096), 1024) / REGION_MUCH_WORK;
    float rays = most(share * region->ray_work, 256) / (float)node->cost;
    return most(rays * (is_ring ? 8.0F : cells == CELL_ROW ? 1.0F : 2.0F), LANES);
}

TRACE void list_draw(const struct region *region, const struct workspace *workspace,
                     const struct draw_node *node, struct run_entry entry, uint32_t chunk,
                     enum cell_kind cells, float rays)
{
    uint32_t bands = (uint32_t)least(rays / rays_in_a_band(region, node, cells), UINT16_MAX) + 1;
    if (own_lane() != 0)
        return;
    uint64_t before = atomicAdd((unsigned long long *)&workspace->counters->draws[node->kind],
                                (1ULL << LIST_ITEM_BITS) + bands);
    struct draw_entry draw = {
        (uint32_t)list_items(before), entry.batch, entry.run, (uint16_t)chunk, (uint16_t)cells, bands};
    workspace->draws[node->kind * workspace->size.draw_entries + list_entries(before)] = draw;
}

/* Of the lanes with any `items`. */
TRACE void list_runs(struct run_entry *list, uint64_t *size, uint32_t batch, uint32_t run, int32_t items)
{
    uint32_t lanes = lane_bits(items > 0);
    if (!lanes)
        return;
    int32_t sums = warp_scan(items);
    uint64_t before = warp_add(size, ((uint64_t)__popc(lanes) << LIST_ITEM_BITS) +
                                         __shfl_sync(WHOLE_WARP, sums, LANES - 1));
    struct run_entry entry = {(uint32_t)list_items(before) + sums - items, batch, run};
    if (items > 0)
        list[list_entries(before) + __popc(lanes & lanes_before())] = entry;
}

TRACE void store_batch(const struct pass *pass, const struct region *region,
                       const struct workspace *workspace, const struct expansion *expansion,
                       const struct chunk *chunk, struct draw_choice choice, uint32_t lanes)
{
    uint32_t count = __popc(lanes), place = __popc(lanes & lanes_before());
    uint32_t at = expansion->first_word + (uint32_t)warp_add(&workspace->counters->pool_words,
                                                             BATCH_HEAD_WORDS + count * FRAME_WORDS);
    struct instance_batch batch = {chunk->state, count, 0};
    if (own_lane() == 0)
        *(struct instance_batch *)(workspace->pool + at) = batch;
    double words[FRAME_WORDS];
    memcpy(words, &chunk->frame, sizeof words);
    UNROLLED
    for (uint32_t i = 0; i < FRAME_WORDS; i++)
        if (chunk->footprint.rays > 0)
            workspace->pool[at + BATCH_HEAD_WORDS + i * count + place] = words[i];

    for (uint32_t first = choice.first_run; first < choice.end_run; first += LANES) {
        uint32_t number = min(first + own_lane(), choice.end_run - 1);
        struct draw_run run = region->graph.runs[number];
        const struct draw_node *node = &region->graph.nodes[run.node];
        struct draw_state state = state_within(pass, chunk->state, run);
        bool matters = first + own_lane() < choice.end_run && node_matters(pass, region, node, &state);
        int32_t items = matters ? (count * run.edge_count + LANES - 1) / LANES : 0;
        bool is_leaf = node->first_run == node->end_run;
        __syncwarp();
        list_runs(workspace->leaves, &workspace->counters->leaves, at, number, is_leaf ? items : 0);
        list_runs(workspace->inner + expansion->first_inner, &workspace->counters->inner, at, number,
                  is_leaf ? 0 : items);
    }
}

/* Each lane looks at one counter. */
TRACE bool is_past_a_mark(const struct workspace *workspace, const struct expansion *expansion)
{
    enum { POOL = 1, INNER, LEAVES, DRAWS, END = DRAWS + DRAW_KINDS };
    unsigned lane = own_lane();
    uint64_t value = lane >= POOL && lane < END ? shared_read64(&workspace->counters->taken + lane) : 0;
    uint32_t mark = lane == INNER    ? expansion->inner_mark
                    : lane == LEAVES ? expansion->leaf_mark
                                     : expansion->draw_mark;
    return any_lane(lane == POOL ? value > expansion->word_mark
                                 : list_entries(value) > mark || list_items(value) > DRAW_ITEM_MARK);
}

TRACE void expand_item(const struct pass *pass, const struct region *region,
                       const struct workspace *workspace, const struct expansion *expansion,
                       struct run_entry entry, uint32_t number)
{
    struct chunk chunk;
    entry.batch -= expansion->words_moved;
    chunk_load(&chunk, pass, region, workspace->pool, entry.batch, entry.run, number);
    uint32_t lanes = lane_bits(chunk.footprint.rays > 0);
    if (!lanes)
        return;
    struct appearance seen = appearance_of(&chunk.box, &chunk.footprint);
    struct draw_choice choice = node_choose(pass, region, chunk.node, &chunk.state, seen);
    if (choice.draws)
        list_draw(region, workspace, chunk.node, entry, number, choice.cells,
                  (choice.cells == CELL_BLOCK ? seen.rectangle : seen.rays) * (float)__popc(lanes));
    __syncwarp();
    if (choice.first_run < choice.end_run)
        store_batch(pass, region, workspace, expansion, &chunk, choice, lanes);
}

/* For one warp of each block, once all of the block's have ended. */
TRACE void report_if_last(struct raster_counters *counters, struct raster_report *report)
{
    enum {
        WORDS = sizeof *counters / sizeof(uint64_t),
        LEFT_AT_0 = offsetof(struct raster_counters, leaves) / sizeof(uint64_t)
    };
    __threadfence();
    if (warp_add(&counters->blocks_ended, 1) != gridDim.x - 1)
        return;
    __threadfence();
    uint64_t *own = (uint64_t *)counters + own_lane();
    if (own_lane() < WORDS)
        ((uint64_t *)&report->counters)[own_lane()] = shared_read64(own);
    if (own_lane() < LEFT_AT_0 || own == &counters->blocks_ended)
        *own = 0;
    __threadfence_system();
    __syncwarp();
    shared_write(&report->is_made, true);
}

static __global__ void __launch_bounds__(THREADS, 5)
    expand(const __grid_constant__ struct pass pass, const __grid_constant__ struct region region,
           const __grid_constant__ struct workspace space, const __grid_constant__ struct expansion expansion)
{
    const struct workspace *workspace = &space;
    struct item_range items = expansion.items;
    const struct run_entry *list = expansion.list;
    while (!is_past_a_mark(workspace, &expansion)) {
        uint32_t item = items.first + (uint32_t)warp_add(&workspace->counters->taken, expansion.handful);
        if (item >= items.end)
            break;
        uint32_t at = entry_of(&list->first_item, sizeof *list / sizeof(uint32_t), items.entries, item);
        ROLLED
        for (uint32_t end = min(item + expansion.handful, items.end); item < end; item++) {
            at += at + 1 < items.entries && list[at + 1].first_item <= item;
            expand_item(&pass, &region, workspace, &expansion, list[at], item - list[at].first_item);
        }
    }
    __syncthreads();
    if (UNIFORM(threadIdx.x / LANES) == 0)
        report_if_last(workspace->counters, expansion.report);
}

void launch_raster_start(const struct pass *pass, const struct region *region,
                         const struct workspace *workspace, cudaStream_t stream)
{
    list_top<<<1, 1, 0, stream>>>(*region, *workspace);
    if (region_has_tables(region))
        tabulate_rays<<<region->width * region->height / TABLE_THREADS + 1, TABLE_THREADS, 0, stream>>>(
            *pass, *region);
    if (!region->parallel)
        tabulate_beams<<<beams_in(region->width) * beams_in(region->height) / TABLE_THREADS + 1,
                         TABLE_THREADS, 0, stream>>>(*region);
}

void launch_raster_expand(const struct pass *pass, const struct region *region,
                          const struct workspace *workspace, const struct expansion *expansion,
                          unsigned blocks, cudaStream_t stream)
{
    expand<<<blocks, THREADS, 0, stream>>>(*pass, *region, *workspace, *expansion);
}
