/* Draws the instances of an item. Prefix sums spread their rows or blocks over the lanes, and then the rays
 * of those, so a warp is full however small its instances are. */
#define TRACE_DOUBLE 0
#include "gpu/cuda/raster_items.cuh"
#include "gpu/raster/draw.h"

enum {
    FRACTION_BITS = 12,
    MOST_HANDFUL = 4,
    THREADS = RASTER_BLOCK_WARPS * LANES,
    SIMPLE_BLOCKS = 6,
    FLAT_BLOCKS = 5,
    COMPOSITE_BLOCKS = 5,
    WALK_BLOCKS = 4
};

/* The pairs of one cell. */
struct ALIGNED listed_cell {
    int32_t first;   /* the number of the first among those of the packet's cells */
    uint32_t corner; /* its row above its column */
    uint32_t width;  /* with the height above it, if its rays are alike */
    uint16_t owner;
    uint16_t per_width; /* in fixed point; 0 for a single row */
};

/* The rays for which a kernel is compiled. */
enum ray_mode { RAYS_PARALLEL, RAYS_DIVERGING, RAYS_TALLIED, RAYS_ANY };

TRACE constexpr bool may_be_parallel(enum ray_mode mode)
{
    return mode == RAYS_PARALLEL || mode == RAYS_ANY;
}

template <enum ray_mode mode> struct warp_instances {
    struct instance_rays rays[LANES];
    struct outline outlines[LANES];
    struct listed_cell cells[LANES];
    struct packed_cell patches[may_be_parallel(mode) ? LANES * MAX_PATCH_CUTS : 1]; /* still to be cut up */
};

/* Each lane has a cell, of which `count` pairs are to be drawn: all its rays, or one for all if `alike`. */
template <enum ray_mode mode>
TRACE void draw_cells(const struct pass *pass, const struct region *region, const struct draw_node *node,
                      enum draw_kind kind, const struct draw_state *state, warp_instances<mode> *instances,
                      struct owned_cell own, int32_t count, bool alike)
{
    int32_t sums = warp_scan(count), total = __shfl_sync(WHOLE_WARP, sums, LANES - 1);
    struct ray_range columns = own.cell.columns, rows = own.cell.rows;
    int32_t width = columns.end - columns.first;
    struct listed_cell listed = {
        sums - count, (uint32_t)(rows.first << 16 | columns.first),
        (uint32_t)(width | (alike ? rows.end - rows.first : 0) << 16), (uint16_t)own.owner,
        (uint16_t)(count > width ? quotient(1 << FRACTION_BITS, width) + (width > 1) : 0)};
    uint32_t place = __popc(lane_bits(count > 0) & lanes_before());
    if (count > 0)
        instances->cells[place] = listed;
    __syncwarp();
    const struct listed_cell *cells = instances->cells;
    for (int32_t first = 0; first < total; first += LANES) {
        uint32_t last = sums - 1 - first,
                 lasts = warp_or(count > 0 && sums < total && last < LANES ? 1U << last : 0);
        struct listed_cell cell = cells[__popc(lasts & lanes_before())];
        cells += __popc(lasts);
        int32_t number = first + own_lane(), within = min(number, total - 1) - cell.first;
        int32_t down = within * cell.per_width >> FRACTION_BITS, across = cell.width & 0xffff;
        int32_t column = (cell.corner & 0xffff) + within - down * across, row = (cell.corner >> 16) + down;
        int32_t patch_rows = may_be_parallel(mode) ? cell.width >> 16 : 0;
        struct pairs pairs = {(float)column,           (float)row, row * region->width + column,
                              patch_rows ? across : 0, patch_rows, number < total};
        struct pair_rays rays = pair_rays_of(region, node, &instances->rays[cell.owner], &pairs);
        draw_pairs(pass, region, node, kind, state, &rays, &pairs);
        __syncwarp();
    }
}

/* Tells the compiler which kinds there can be. */
TRACE enum cell_kind cells_of(const struct region *region, struct draw_entry entry)
{
    return entry.cells == CELL_ROW ? CELL_ROW : region->parallel ? CELL_PATCH : CELL_BLOCK;
}

/* Sets up the instances of an entry, and returns how many cells this lane's has. */
template <enum ray_mode mode>
TRACE int32_t instances_load(const struct pass *pass, const struct region *region,
                             const struct workspace *workspace, struct draw_entry entry, struct chunk *chunk,
                             warp_instances<mode> *instances)
{
    chunk_load(chunk, pass, region, workspace->pool, entry.batch, entry.run, entry.chunk);
    struct outline outline =
        outline_of(region, chunk->node, &chunk->box, &chunk->footprint, cells_of(region, entry));
    instances->outlines[own_lane()] = outline;
    instances->rays[own_lane()] = instance_rays_of(region, &chunk->lanes, &chunk->box, chunk->node,
                                                   &chunk->footprint, chunk->state.slop);
    __syncwarp();
    return outline.cells;
}

template <enum ray_mode mode>
TRACE void draw_item(const struct pass *pass, const struct region *region, const struct workspace *workspace,
                     enum draw_kind kind, struct draw_entry entry, uint32_t band,
                     warp_instances<mode> *instances)
{
    struct chunk chunk;
    int32_t own_cells = instances_load(pass, region, workspace, entry, &chunk, instances);
    enum cell_kind cells = cells_of(region, entry);
    const struct draw_node node = *chunk.node;
    int32_t sums = warp_scan(own_cells), before = sums - own_cells;
    int32_t total = __shfl_sync(WHOLE_WARP, sums, LANES - 1), share = (total + entry.bands - 1) / entry.bands;
    int32_t end = min(total, share * (int32_t)(band + 1)), stacked = 0;
    for (int32_t first = share * band; stacked || first < end;) {
        struct owned_cell own;
        mask wanted;
        if (may_be_parallel(mode) && stacked) {
            int32_t place = stacked - LANES / QUARTERS + (int32_t)(own_lane() / QUARTERS);
            own = cell_unpacked(instances->patches[max(place, 0)]);
            own.cell =
                patch_quarter(own.cell, instances->outlines[own.owner].patch.grain, own_lane() % QUARTERS);
            wanted = place >= 0 && cell_rays(own.cell) > 0;
            stacked = max(stacked - LANES / QUARTERS, 0);
        } else {
            int32_t number = min(first + (int32_t)own_lane(), end - 1);
            own.owner = warp_owner(sums, number);
            own.cell = outline_cell(region, &instances->outlines[own.owner], cells,
                                    number - __shfl_sync(WHOLE_WARP, before, own.owner));
            wanted = first + (int32_t)own_lane() < end;
            first += LANES;
        }
        int32_t count = wanted ? cell_rays(own.cell) : 0;
        bool alike = false;
        if (cells != CELL_ROW) {
            struct verdict verdict =
                cells_ask(&pass->scene, region, &node, kind, &instances->rays[own.owner], own.cell, wanted);
            bool is_cut = may_be_parallel(mode) && verdict.varies && count > FEW_RAYS;
            uint32_t cut = lane_bits(is_cut);
            __syncwarp();
            if (is_cut)
                instances->patches[stacked + __popc(cut & lanes_before())] = cell_packed(own);
            __syncwarp();
            stacked += __popc(cut);
            alike = verdict.met && !verdict.varies && count >= LEAST_PATCH_RAYS;
            count = alike ? 1 : verdict.met && !is_cut ? count : 0;
        }
        draw_cells(pass, region, &node, kind, &chunk.state, instances, own, count, alike);
    }
    __syncwarp();
}

template <enum draw_kind kind, enum ray_mode mode, unsigned blocks>
static __global__ void __launch_bounds__(THREADS, blocks)
    draw(const __grid_constant__ struct pass any_pass, const __grid_constant__ struct region any_region,
         const __grid_constant__ struct workspace space, struct item_range items, uint32_t handful)
{
    const struct workspace *workspace = &space;
    __shared__ warp_instances<mode> instances[RASTER_BLOCK_WARPS];
    struct pass pass = any_pass;
    struct region region = any_region;
    if (mode != RAYS_ANY) {
        region.parallel = mode == RAYS_PARALLEL;
        __builtin_assume(mode != RAYS_TALLIED || region.projection != PROJECTION_CONE);
        pass.output.kind = mode == RAYS_TALLIED ? OUTPUT_TALLY : OUTPUT_IMAGE;
    }
    const struct draw_entry *list = workspace->draws + kind * workspace->size.draw_entries;
    for (;;) {
        uint32_t item = items.first + (uint32_t)warp_add(&workspace->counters->drawn[kind], handful);
        if (item >= items.end)
            return;
        uint32_t at = entry_of(&list->first_item, sizeof *list / sizeof(uint32_t), items.entries, item);
        ROLLED
        for (uint32_t end = min(item + handful, items.end); item < end; item++) {
            at += at + 1 < items.entries && list[at + 1].first_item <= item;
            draw_item(&pass, &region, workspace, kind, list[at], item - list[at].first_item,
                      &instances[UNIFORM(threadIdx.x / LANES)]);
        }
    }
}

struct draw_kernel {
    void (*function)(struct pass, struct region, struct workspace, struct item_range, uint32_t);
    unsigned resident; /* blocks on a multiprocessor */
};

#define KERNEL(kind, mode, blocks)                                                                           \
    {                                                                                                        \
        draw<kind, mode, blocks>, blocks                                                                     \
    }
#define FOR_EACH_MODE(kind, blocks)                                                                          \
    {                                                                                                        \
        KERNEL(kind, RAYS_PARALLEL, blocks), KERNEL(kind, RAYS_DIVERGING, blocks),                           \
            KERNEL(kind, RAYS_TALLIED, blocks)                                                               \
    }
#define FOR_ALL_MODES(kind, blocks)                                                                          \
    {                                                                                                        \
        KERNEL(kind, RAYS_ANY, blocks), KERNEL(kind, RAYS_ANY, blocks), KERNEL(kind, RAYS_ANY, blocks)       \
    }

static const struct draw_kernel KERNELS[DRAW_KINDS][RAYS_ANY] = {
    FOR_EACH_MODE(DRAW_SIMPLE, SIMPLE_BLOCKS), FOR_EACH_MODE(DRAW_FLAT, FLAT_BLOCKS),
    FOR_ALL_MODES(DRAW_COMPOSITE, COMPOSITE_BLOCKS), FOR_ALL_MODES(DRAW_WALK, WALK_BLOCKS)};

void launch_raster_draw(const struct pass *pass, const struct region *region,
                        const struct workspace *workspace, enum draw_kind kind, struct item_range items,
                        unsigned multiprocessors, cudaStream_t stream)
{
    struct draw_kernel kernel = KERNELS[kind][pass->output.kind == OUTPUT_TALLY ? RAYS_TALLIED
                                              : region->parallel                ? RAYS_PARALLEL
                                                                                : RAYS_DIVERGING];
    unsigned blocks =
        min(kernel.resident * multiprocessors, (items.end - items.first) / RASTER_BLOCK_WARPS + 1);
    /* Where entries have one band each, their items are short, and a warp takes several at once. */
    uint32_t each = (items.end - items.first) / (blocks * RASTER_BLOCK_WARPS);
    uint32_t handful = items.end < items.entries + items.entries / 8 ? min(each / 8 + 1, MOST_HANDFUL) : 1;
    kernel.function<<<blocks, THREADS, 0, stream>>>(*pass, *region, *workspace, items, handful);
}
