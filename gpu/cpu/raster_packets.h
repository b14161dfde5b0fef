/* Spreads the instances of a chunk over packets: first their cells, and then the pairs of those. Each lane of
 * a packet takes the numbers of its own instance, so packets are full however small the instances are. */
#pragma once

#include "gpu/cpu/raster.h"
#include "gpu/raster/draw.h"

enum { PACKETS_BETWEEN_POLLS = 1024 };

struct region_work {
    const struct pass *pass;
    const struct region *region;
    uint32_t steps;
    bool stopped;
};

/* Words for the lanes of some packets. They are read long after they were written, which spares a stall. Each
 * array has room for a whole vector at its end. */
enum { LISTED_WORDS = 256, MAX_STACKED = LANES * MAX_PATCH_CUTS };

struct word_list {
    uint32_t count;
    int32_t words[LISTED_WORDS + 2 * LANES];
};

/* Up to LANES instances of one node. */
struct chunk {
    struct region_work *work;
    const struct draw_node *node;
    const struct draw_state *state;
    enum cell_kind kind;
    struct instance_rays rays;
    struct outline outlines;

    struct word_list cells; /* the number of each, above its owner */
    struct word_list pairs; /* the row above the column, above the owner */
    int32_t
        pair_sizes[LISTED_WORDS + 2 * LANES]; /* with CELL_PATCH: of a patch as in a packed_cell, or else 0 */
    uint32_t stacked;                         /* patches whose rays differ, still to be cut up */
    int32_t stacked_corners[MAX_STACKED + LANES], stacked_sizes[MAX_STACKED + LANES];
};

enum { COLUMN_STEP = 1 << OWNER_BITS, ROW_STEP = COLUMN_STEP << SIZE_BITS, OWNER_MASK = LANES - 1 };

static_assert(RASTER_CPU_REGION_SIDE < 1 << SIZE_BITS, "a pair's column and row fit");

TRACE void poll_halt(struct region_work *work)
{
    if (++work->steps % PACKETS_BETWEEN_POLLS == 0)
        work->stopped |= shared_read(work->pass->halt) != HALT_NONE;
}

TRACE integer words_at(const int32_t *words)
{
    integer lanes;
    memcpy(&lanes, words, sizeof lanes);
    return lanes;
}

TRACE void words_put(int32_t *words, integer lanes)
{
    memcpy(words, &lanes, sizeof lanes);
}

TRACE integer lane_indexes(void)
{
    return truncated(lane_numbers());
}

TRACE integer lanes_chosen(integer from, integer lanes)
{
#if VECTOR_BYTES == 64
    return (integer)_mm512_permutexvar_epi32((__m512i)lanes, (__m512i)from);
#elif VECTOR_BYTES == 32
    return (integer)_mm256_permutevar8x32_epi32((__m256i)from, (__m256i)lanes);
#else
    return (integer){from[lanes[0]], from[lanes[1]], from[lanes[2]], from[lanes[3]]};
#endif
}

/* Gives each lane its owner's part of a struct that has nothing but vectors. */
TRACE void copy_from_owners(void *to, const void *from, size_t size, integer owners)
{
    _Pragma("GCC unroll 32") for (size_t at = 0; at < size; at += sizeof(real))
    {
        integer member;
        memcpy(&member, (const char *)from + at, sizeof member);
        member = lanes_chosen(member, owners);
        memcpy((char *)to + at, &member, sizeof member);
    }
}

/* Leaves the words from `first`, which fill less than a packet. */
TRACE void keep_rest(struct word_list *list, uint32_t first)
{
    words_put(list->words, words_at(list->words + first));
    list->count -= first;
}

/* Draws the first `count` of the listed pairs. `kind` and `parallel` are constants where this is called. */
TRACE void draw_listed(const struct chunk *chunk, uint32_t count, enum draw_kind kind, bool parallel)
{
    struct region_work *work = chunk->work;
    const struct region *region = work->region;
    if (region->parallel != parallel)
        __builtin_unreachable();
    for (uint32_t first = 0; first < count && !work->stopped; first += LANES) {
        mask wanted = lane_indexes() < (int32_t)(count - first);
        integer words = words_at(chunk->pairs.words + first) & wanted;
        integer sizes =
            parallel && chunk->kind == CELL_PATCH ? words_at(chunk->pair_sizes + first) & wanted : whole(0);
        integer column = words >> OWNER_BITS & SIZE_MASK, row = words >> (OWNER_BITS + SIZE_BITS);
        struct pairs pairs = {real_of(column),
                              real_of(row),
                              row * region->width + column,
                              sizes >> OWNER_BITS & SIZE_MASK,
                              sizes >> (OWNER_BITS + SIZE_BITS),
                              wanted};
        struct instance_rays own;
        copy_from_owners(&own, &chunk->rays, sizeof own, words & OWNER_MASK);
        struct pair_rays rays = pair_rays_of(region, chunk->node, &own, &pairs);
        draw_pairs(work->pass, region, chunk->node, kind, chunk->state, &rays, &pairs);
        poll_halt(work);
        if (region->parallel != parallel)
            __builtin_unreachable();
    }
}

#define DRAW_AS(name, kind, parallel)                                                                        \
    static void draw_##name(const struct chunk *chunk, uint32_t count)                                       \
    {                                                                                                        \
        draw_listed(chunk, count, kind, parallel);                                                           \
    }

DRAW_AS(simple_parallel, DRAW_SIMPLE, true)
DRAW_AS(simple_diverging, DRAW_SIMPLE, false)
DRAW_AS(flat_parallel, DRAW_FLAT, true)
DRAW_AS(flat_diverging, DRAW_FLAT, false)
DRAW_AS(composite, DRAW_COMPOSITE, chunk->work->region->parallel)
DRAW_AS(walk, DRAW_WALK, chunk->work->region->parallel)

/* Unless it is to draw `all`, it leaves what does not fill a packet. */
static void draw_pair_list(struct chunk *chunk, bool all)
{
    static void (*const as[][2])(const struct chunk *,
                                 uint32_t) = {[DRAW_SIMPLE] = {draw_simple_diverging, draw_simple_parallel},
                                              [DRAW_FLAT] = {draw_flat_diverging, draw_flat_parallel},
                                              [DRAW_COMPOSITE] = {draw_composite, draw_composite},
                                              [DRAW_WALK] = {draw_walk, draw_walk}};
    uint32_t count = all ? chunk->pairs.count : chunk->pairs.count / LANES * LANES;
    as[chunk->node->kind][chunk->work->region->parallel](chunk, count);
    words_put(chunk->pair_sizes, words_at(chunk->pair_sizes + count));
    keep_rest(&chunk->pairs, count);
}

/* Lists the first `count` lanes, or all. `listed` stands in for the list's count, which stores would alias.
 */
TRACE void list_pairs(struct chunk *chunk, uint32_t *listed, integer words, int32_t count)
{
    words_put(chunk->pairs.words + *listed, words);
    *listed += (uint32_t)count < LANES ? (uint32_t)count : LANES;
    if (*listed < LISTED_WORDS)
        return;
    chunk->pairs.count = *listed;
    draw_pair_list(chunk, false);
    *listed = chunk->pairs.count;
}

TRACE integer first_pairs(struct owned_cell own)
{
    return own.cell.rows.first * ROW_STEP + own.cell.columns.first * COLUMN_STEP + own.owner;
}

TRACE void list_rows(struct chunk *chunk, struct owned_cell own, mask wanted)
{
    integer firsts = first_pairs(own), counts = ray_range_size(own.cell.columns);
    uint32_t listed = chunk->pairs.count;
    FOR_SET_LANES (i, wanted & (counts > 0))
        for (int32_t done = 0; done < counts[i]; done += (int32_t)LANES)
            list_pairs(chunk, &listed, firsts[i] + (lane_indexes() + done) * COLUMN_STEP, counts[i] - done);
    chunk->pairs.count = listed;
}

/* The rays of some cells, and for each of those that are `alike` one pair. */
TRACE void list_rectangles(struct chunk *chunk, struct owned_cell own, mask wanted, mask alike)
{
    integer firsts = first_pairs(own), counts = ipick(alike, whole(1), cell_rays(own.cell));
    integer sizes = cell_packed(own).size & alike;
    real widths = real_of(ray_range_size(own.cell.columns)), per_width = 1 / widths;
    integer row_steps = ROW_STEP - ray_range_size(own.cell.columns) * COLUMN_STEP;
    uint32_t listed = chunk->pairs.count;
    FOR_SET_LANES (i, wanted) {
        for (int32_t done = 0; done < counts[i]; done += (int32_t)LANES) {
            integer number = lane_indexes() + done, down = truncated((real_of(number) + 0.5F) * per_width[i]);
            words_put(chunk->pair_sizes + listed, whole(sizes[i]));
            list_pairs(chunk, &listed, firsts[i] + number * COLUMN_STEP + down * row_steps[i],
                       counts[i] - done);
        }
    }
    chunk->pairs.count = listed;
}

static void ask_beams(struct chunk *chunk, const struct owned_cell *own, const mask *wanted)
{
    const struct draw_node *node = chunk->node;
    struct instance_rays rays;
    copy_from_owners(&rays, &chunk->rays, sizeof rays, own->owner);
    poll_halt(chunk->work);
    struct verdict verdict = cells_ask(&chunk->work->pass->scene, chunk->work->region, node, node->kind,
                                       &rays, own->cell, *wanted);
    integer counts = cell_rays(own->cell);
    mask is_cut = verdict.varies & (counts > FEW_RAYS);
    struct packed_cell packed = cell_packed(*own);
    FOR_SET_LANES (i, is_cut) {
        TRACE_ASSERT(chunk->stacked < MAX_STACKED);
        chunk->stacked_corners[chunk->stacked] = packed.corner[i];
        chunk->stacked_sizes[chunk->stacked++] = packed.size[i];
    }
    list_rectangles(chunk, *own, unless(verdict.met, is_cut),
                    unless(verdict.met, verdict.varies) & (counts >= LEAST_PATCH_RAYS));
}

TRACE void cut_up_patches(struct chunk *chunk)
{
    while (chunk->stacked && !chunk->work->stopped) {
        uint32_t taken = chunk->stacked < LANES / QUARTERS ? chunk->stacked : LANES / QUARTERS;
        chunk->stacked -= taken;
        mask wanted = lane_indexes() < (int32_t)taken * QUARTERS;
        integer places = lane_indexes() / QUARTERS & wanted;
        struct owned_cell own = cell_unpacked(
            (struct packed_cell){lanes_chosen(words_at(chunk->stacked_corners + chunk->stacked), places),
                                 lanes_chosen(words_at(chunk->stacked_sizes + chunk->stacked), places)});
        own.cell = patch_quarter(own.cell, lanes_chosen(chunk->outlines.patch.grain, own.owner),
                                 lane_indexes() % QUARTERS);
        wanted &= cell_rays(own.cell) > 0;
        ask_beams(chunk, &own, &wanted);
    }
}

/* As draw_pair_list(). */
static void draw_cell_list(struct chunk *chunk, bool all)
{
    uint32_t count = all ? chunk->cells.count : chunk->cells.count / LANES * LANES;
    for (uint32_t first = 0; first < count && !chunk->work->stopped; first += LANES) {
        mask wanted = lane_indexes() < (int32_t)(count - first);
        integer words = ipick(wanted, words_at(chunk->cells.words + first), whole(chunk->cells.words[first]));
        struct outline outline;
        copy_from_owners(&outline, &chunk->outlines, sizeof outline, words & OWNER_MASK);
        struct owned_cell own = {
            outline_cell(chunk->work->region, &outline, chunk->kind, words >> OWNER_BITS),
            words & OWNER_MASK};
        if (chunk->kind == CELL_ROW) {
            list_rows(chunk, own, wanted);
        } else {
            ask_beams(chunk, &own, &wanted);
            cut_up_patches(chunk);
        }
    }
    keep_rest(&chunk->cells, count);
}

/* The chunk has its rays and outlines. */
TRACE void draw_chunk(struct chunk *chunk)
{
    struct word_list *cells = &chunk->cells;
    cells->count = chunk->pairs.count = chunk->stacked = 0;
    FOR_SET_LANES (i, chunk->outlines.cells > 0) {
        for (int32_t done = 0, count = chunk->outlines.cells[i]; done < count; done += (int32_t)LANES) {
            words_put(cells->words + cells->count, (lane_indexes() + done) * COLUMN_STEP + (int32_t)i);
            cells->count += (uint32_t)(count - done) < LANES ? (uint32_t)(count - done) : LANES;
            if (cells->count >= LISTED_WORDS)
                draw_cell_list(chunk, false);
        }
    }
    draw_cell_list(chunk, true);
    draw_pair_list(chunk, true);
}
