/* Draws the instances of an item. Prefix sums spread their rows or blocks over the lanes, and then the rays
 * of those, so a warp is full however small its instances are. */
#define TRACE_DOUBLE 0
#include "gpu/cuda/raster_items.cuh"
#include "gpu/raster/draw.h"
#include "gpu/raster/resolve.h"

enum {
    THREADS = RASTER_BLOCK_WARPS * LANES,
    SIMPLE_BLOCKS = 7,
    FLAT_BLOCKS = 5,
    COMPOSITE_BLOCKS = 5,
    WALK_BLOCKS = 4
};

struct warp_instances {
    struct instance_rays rays[LANES];
    struct outline outlines[LANES];
};

/* Each lane has a cell of the instance `owner`, and `wanted` if it is to be drawn. */
TRACE void draw_cells(const struct pass *pass, const struct region *region, const struct draw_node *node,
                      enum draw_kind kind, const struct draw_state *state,
                      const struct warp_instances *instances, struct cell cell, unsigned owner, bool wanted,
                      bool in_blocks)
{
    int32_t width = cell.columns.end - cell.columns.first;
    int32_t count = wanted && width > 0 ? width * (cell.rows.end - cell.rows.first) : 0;
    int32_t sums = warp_scan(count), total = __shfl_sync(WHOLE_WARP, sums, LANES - 1);
    /* A ray's row in a block is its number times 256 / width, over 256. */
    uint32_t reciprocal = in_blocks && count ? (255 + width) / width : 0;
    uint32_t corner = cell.rows.first << 16 | cell.columns.first;
    uint32_t shape = owner | reciprocal << 5 | (in_blocks ? width : 0) << 16;
    for (int32_t first = 0; first < total; first += LANES) {
        int32_t number = min(first + (int32_t)own_lane(), total - 1);
        unsigned from = warp_owner(sums, number);
        int32_t within = number - __shfl_sync(WHOLE_WARP, sums - count, from);
        uint32_t own_corner = __shfl_sync(WHOLE_WARP, corner, from),
                 own_shape = __shfl_sync(WHOLE_WARP, shape, from);
        int32_t down = within * (own_shape >> 5 & 0x1ff) >> 8;
        int32_t column = (own_corner & 0xffff) + within - down * (own_shape >> 16),
                row = (own_corner >> 16) + down;
        struct pairs pairs = {(float)column, (float)row, row * region->width + column,
                              first + (int32_t)own_lane() < total};
        draw_pairs(pass, region, node, kind, state, &instances->rays[own_shape % LANES], &pairs);
        __syncwarp();
    }
}

TRACE mask block_is_met(const struct pass *pass, const struct region *region, const struct draw_node *node,
                        enum draw_kind kind, const struct instance_rays *rays, enum cell_kind cells,
                        struct cell cell, mask wanted)
{
    struct pairs blocks;
    blocks_set(&blocks, 0, region, cells, cell);
    blocks.wanted = wanted;
    return beams_meet(&pass->scene, region, node, kind, rays, cells, &blocks);
}

TRACE void draw_item(const struct pass *pass, const struct region *region, const struct workspace *workspace,
                     enum draw_kind kind, struct draw_entry entry, uint32_t band,
                     struct warp_instances *instances)
{
    struct chunk chunk;
    chunk_load(&chunk, pass, region, workspace->pool, entry.batch, entry.run, entry.chunk);
    enum cell_kind cells = (enum cell_kind)entry.cells;
    struct outline outline = outline_of(region, &chunk.box, &chunk.footprint, cells);
    instances->outlines[own_lane()] = outline;
    instances->rays[own_lane()] =
        instance_rays_of(region, &chunk.frame, &chunk.box, chunk.node, &chunk.footprint, chunk.state.slop);
    __syncwarp();
    const struct draw_node node = *chunk.node;
    int32_t sums = warp_scan(outline.cells), before = sums - outline.cells;
    int32_t total = __shfl_sync(WHOLE_WARP, sums, LANES - 1), share = (total + entry.bands - 1) / entry.bands;
    int32_t end = min(total, share * (int32_t)(band + 1));
    for (int32_t first = share * band; first < end; first += LANES) {
        int32_t number = min(first + (int32_t)own_lane(), end - 1);
        unsigned owner = warp_owner(sums, number);
        number -= __shfl_sync(WHOLE_WARP, before, owner);
        mask wanted = first + (int32_t)own_lane() < end;
        const struct outline *own = &instances->outlines[owner];
        struct cell cell = cells == CELL_ROW ? outline_row(own, number) : outline_block(own, cells, number);
        uint32_t met = 0, corner = owner << 26 | cell.rows.first >> CELL_WIDE_BLOCK << 13 |
                                   cell.columns.first >> CELL_WIDE_BLOCK;
        if (cells == CELL_WIDE_BLOCK) {
            met = lane_bits(
                block_is_met(pass, region, &node, kind, &instances->rays[owner], cells, cell, wanted));
            if (!met)
                continue;
        }
        do {
            if (cells == CELL_WIDE_BLOCK) {
                /* Each half of the warp takes one of those that are met. */
                uint32_t others = met & (met - 1), half = own_lane() < BEAM_RAYS ? met : others;
                uint32_t taken = __shfl_sync(WHOLE_WARP, corner, __ffs(half ? half : met) - 1);
                met = others & (others - 1);
                owner = taken >> 26;
                cell = outline_inner_block(&instances->outlines[owner], (taken & 0x1fff) << CELL_WIDE_BLOCK,
                                           (taken >> 13 & 0x1fff) << CELL_WIDE_BLOCK, own_lane() % BEAM_RAYS);
                wanted = half && cell_has_rays(cell);
            }
            if (cells != CELL_ROW)
                wanted = block_is_met(pass, region, &node, kind, &instances->rays[owner], CELL_BLOCK, cell,
                                      wanted);
            draw_cells(pass, region, &node, kind, &chunk.state, instances, cell, owner, wanted,
                       cells != CELL_ROW);
        } while (met);
    }
    __syncwarp();
}

TRACE void draw_items(const struct pass *pass, const struct region *region, struct workspace *workspace,
                      enum draw_kind kind, struct item_range items)
{
    __shared__ struct warp_instances instances[RASTER_BLOCK_WARPS];
    const struct draw_entry *list = workspace->draws[kind];
    for (;;) {
        uint32_t item = items.first + (uint32_t)warp_add(&workspace->counters.drawn[kind], 1);
        if (item >= items.end)
            return;
        struct draw_entry entry =
            list[entry_of(&list->first_item, sizeof entry / sizeof(uint32_t), items.entries, item)];
        draw_item(pass, region, workspace, kind, entry, item - entry.first_item,
                  &instances[UNIFORM(threadIdx.x / LANES)]);
    }
}

#define DRAW_KERNEL(name, kind, blocks)                                                                      \
    static __global__ void __launch_bounds__(THREADS, blocks)                                                \
        name(const __grid_constant__ struct pass pass, const __grid_constant__ struct region region,         \
             struct workspace *workspace, struct item_range items)                                           \
    {                                                                                                        \
        draw_items(&pass, &region, workspace, kind, items);                                                  \
    }

DRAW_KERNEL(draw_simple, DRAW_SIMPLE, SIMPLE_BLOCKS)
DRAW_KERNEL(draw_flat, DRAW_FLAT, FLAT_BLOCKS)
DRAW_KERNEL(draw_composite, DRAW_COMPOSITE, COMPOSITE_BLOCKS)
DRAW_KERNEL(draw_walk, DRAW_WALK, WALK_BLOCKS)

static __global__ void __launch_bounds__(THREADS)
    resolve(const __grid_constant__ struct pass pass, const __grid_constant__ struct region region,
            bool drawn, struct refine_queue *queue)
{
    uint32_t number = blockIdx.x * RASTER_BLOCK_WARPS + UNIFORM(threadIdx.x / LANES);
    if (number >= region_tiles(&pass, &region))
        return;
    uint32_t tile = region_tile(&pass, &region, number),
             left = drawn ? resolve_tile(&pass, &region, tile) : WHOLE_TILE;
    if (left && own_lane() == 0) {
        uint32_t i = atomicAdd(&queue->counts.tiles, 1);
        queue->tiles[i].tile = tile;
        queue->tiles[i].pixels = left;
    }
}

void launch_raster_draw(const struct pass *pass, const struct region *region, struct workspace *workspace,
                        enum draw_kind kind, struct item_range items, unsigned multiprocessors,
                        cudaStream_t stream)
{
    const unsigned resident[DRAW_KINDS] = {SIMPLE_BLOCKS, FLAT_BLOCKS, COMPOSITE_BLOCKS, WALK_BLOCKS};
    unsigned blocks =
        min(resident[kind] * multiprocessors, (items.end - items.first) / RASTER_BLOCK_WARPS + 1);
    if (kind == DRAW_SIMPLE)
        draw_simple<<<blocks, THREADS, 0, stream>>>(*pass, *region, workspace, items);
    else if (kind == DRAW_FLAT)
        draw_flat<<<blocks, THREADS, 0, stream>>>(*pass, *region, workspace, items);
    else if (kind == DRAW_COMPOSITE)
        draw_composite<<<blocks, THREADS, 0, stream>>>(*pass, *region, workspace, items);
    else
        draw_walk<<<blocks, THREADS, 0, stream>>>(*pass, *region, workspace, items);
}

void launch_raster_resolve(const struct pass *pass, const struct region *region, bool drawn,
                           struct refine_queue *queue, cudaStream_t stream)
{
    resolve<<<region_tiles(pass, region) / RASTER_BLOCK_WARPS + 1, THREADS, 0, stream>>>(*pass, *region,
                                                                                         drawn, queue);
}
