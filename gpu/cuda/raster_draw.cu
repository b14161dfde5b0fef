/* Draws the instances of an item. Prefix sums spread their rows or blocks over the lanes, and then the rays
 * of those, so a warp is full however small its instances are. */
#define TRACE_DOUBLE 0
#include "gpu/cuda/raster_items.cuh"
#include "gpu/raster/draw.h"

enum {
    LEAST_PATCH_RAYS = 3, /* fewer take fewer additions on their own */
    THREADS = RASTER_BLOCK_WARPS * LANES,
    SIMPLE_BLOCKS = 7,
    FLAT_BLOCKS = 5,
    COMPOSITE_BLOCKS = 5,
    WALK_BLOCKS = 4
};

/* A cell of the instance in lane `owner`. */
struct owned_cell {
    struct cell cell;
    unsigned owner;
};

struct warp_instances {
    struct instance_rays rays[LANES];
    struct outline outlines[LANES];
    uint2 patches[LANES * MAX_PATCH_CUTS]; /* still to be cut up; see MAX_PATCH_CUTS */
};

/* A cell's shape is a word: its owner, two numbers of SIZE_BITS, and whether its rays are alike. */
enum { OWNER_BITS = 5, SIZE_BITS = 13, SIZE_MASK = (1 << SIZE_BITS) - 1, FRACTION_BITS = SIZE_BITS - 1 };
#define SHAPE_ALIKE 0x80000000U

static_assert(MAX_PATCH_SIDE * MAX_PATCH_SIDE <= SIZE_MASK, "a patch's width and height fit");

TRACE uint32_t shape_of(unsigned owner, int32_t width, int32_t second)
{
    return owner | width << OWNER_BITS | second << (OWNER_BITS + SIZE_BITS);
}

TRACE int32_t shape_width(uint32_t shape)
{
    return shape >> OWNER_BITS & SIZE_MASK;
}

TRACE int32_t shape_second(uint32_t shape)
{
    return shape >> (OWNER_BITS + SIZE_BITS) & SIZE_MASK;
}

TRACE uint2 packed(struct owned_cell own)
{
    struct ray_range columns = own.cell.columns, rows = own.cell.rows;
    return make_uint2(rows.first << 16 | columns.first,
                      shape_of(own.owner, columns.end - columns.first, rows.end - rows.first));
}

TRACE struct owned_cell unpacked(uint2 words)
{
    int32_t column = words.x & 0xffff, row = words.x >> 16;
    struct owned_cell own = {{{column, column + shape_width(words.y)}, {row, row + shape_second(words.y)}},
                             words.y % LANES};
    return own;
}

/* Each lane has a cell, of which `count` pairs are to be drawn: all its rays, or one for all if `alike`. */
TRACE void draw_cells(const struct pass *pass, const struct region *region, const struct draw_node *node,
                      enum draw_kind kind, const struct draw_state *state,
                      const struct warp_instances *instances, struct owned_cell own, int32_t count,
                      bool alike)
{
    int32_t sums = warp_scan(count), total = __shfl_sync(WHOLE_WARP, sums, LANES - 1);
    int32_t width = own.cell.columns.end - own.cell.columns.first;
    uint2 words = packed(own);
    /* The second number of a cell of several rows is 1 over its width, in fixed point. */
    words.y = alike           ? words.y | SHAPE_ALIKE
              : count > width ? shape_of(own.owner, width, quotient(1 << FRACTION_BITS, width) + (width > 1))
                              : own.owner;
    for (int32_t first = 0; first < total; first += LANES) {
        int32_t number = min(first + (int32_t)own_lane(), total - 1);
        unsigned from = warp_owner(sums, number);
        int32_t within = number - __shfl_sync(WHOLE_WARP, sums - count, from);
        uint32_t corner = __shfl_sync(WHOLE_WARP, words.x, from),
                 shape = __shfl_sync(WHOLE_WARP, words.y, from);
        int32_t down = within * shape_second(shape) >> FRACTION_BITS;
        int32_t column = (corner & 0xffff) + within - down * shape_width(shape), row = (corner >> 16) + down;
        struct pairs pairs = {(float)column,
                              (float)row,
                              row * region->width + column,
                              shape & SHAPE_ALIKE ? shape_width(shape) : 0,
                              shape & SHAPE_ALIKE ? shape_second(shape) : 0,
                              first + (int32_t)own_lane() < total};
        draw_pairs(pass, region, node, kind, state, &instances->rays[shape % LANES], &pairs);
        __syncwarp();
    }
}

/* Sets up the instances of an entry, and returns how many cells this lane's has. */
TRACE int32_t instances_load(const struct pass *pass, const struct region *region,
                             const struct workspace *workspace, struct draw_entry entry, struct chunk *chunk,
                             struct warp_instances *instances)
{
    chunk_load(chunk, pass, region, workspace->pool, entry.batch, entry.run, entry.chunk);
    struct outline outline =
        outline_of(region, chunk->node, &chunk->box, &chunk->footprint, (enum cell_kind)entry.cells);
    instances->outlines[own_lane()] = outline;
    instances->rays[own_lane()] = instance_rays_of(region, &chunk->frame, &chunk->box, chunk->node,
                                                   &chunk->footprint, chunk->state.slop);
    __syncwarp();
    return outline.cells;
}

TRACE void draw_item(const struct pass *pass, const struct region *region, const struct workspace *workspace,
                     enum draw_kind kind, struct draw_entry entry, uint32_t band,
                     struct warp_instances *instances)
{
    struct chunk chunk;
    int32_t own_cells = instances_load(pass, region, workspace, entry, &chunk, instances);
    enum cell_kind cells = (enum cell_kind)entry.cells;
    const struct draw_node node = *chunk.node;
    int32_t sums = warp_scan(own_cells), before = sums - own_cells;
    int32_t total = __shfl_sync(WHOLE_WARP, sums, LANES - 1), share = (total + entry.bands - 1) / entry.bands;
    int32_t end = min(total, share * (int32_t)(band + 1)), stacked = 0;
    for (int32_t first = share * band; stacked || first < end;) {
        struct owned_cell own;
        mask wanted;
        if (stacked) {
            int32_t place = stacked - LANES / QUARTERS + (int32_t)(own_lane() / QUARTERS);
            own = unpacked(instances->patches[max(place, 0)]);
            own.cell =
                patch_quarter(own.cell, instances->outlines[own.owner].patch.grain, own_lane() % QUARTERS);
            wanted = place >= 0 && cell_rays(own.cell) > 0;
            stacked = max(stacked - LANES / QUARTERS, 0);
        } else {
            int32_t number = min(first + (int32_t)own_lane(), end - 1);
            own.owner = warp_owner(sums, number);
            own.cell = outline_cell(&instances->outlines[own.owner], cells,
                                    number - __shfl_sync(WHOLE_WARP, before, own.owner));
            wanted = first + (int32_t)own_lane() < end;
            first += LANES;
        }
        int32_t count = wanted ? cell_rays(own.cell) : 0;
        bool alike = false;
        if (cells != CELL_ROW) {
            struct cell_packet packet;
            cell_packet_set(&packet, 0, region, own.cell);
            packet.corner.wanted = wanted;
            struct verdict verdict =
                cells_ask(&pass->scene, region, &node, kind, &instances->rays[own.owner], &packet);
            bool is_cut = verdict.varies && count > FEW_RAYS;
            uint32_t cut = lane_bits(is_cut);
            __syncwarp();
            if (is_cut)
                instances->patches[stacked + __popc(cut & ((1U << own_lane()) - 1))] = packed(own);
            __syncwarp();
            stacked += __popc(cut);
            alike = verdict.met && !verdict.varies && count >= LEAST_PATCH_RAYS;
            count = alike ? 1 : verdict.met && !is_cut ? count : 0;
        }
        draw_cells(pass, region, &node, kind, &chunk.state, instances, own, count, alike);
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
