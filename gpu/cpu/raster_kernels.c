/* Lanes are rays of one instance. The build sets the instruction set; there is no double precision here. */
#include "gpu/cpu/raster.h"

#if !TRACE_DOUBLE
#include "gpu/raster/draw.h"
#include "gpu/raster/resolve.h"

enum { PACKETS_BETWEEN_POLLS = 1024 };

struct region_job {
    const struct pass *pass;
    const struct region *region;
    uint64_t instances_left;
    uint32_t work;
    bool stopped;
    /* For rays that diverge: a cone about them all, which rules out an instance sooner than its footprint. */
    float axis[3], cosine, sine;
};

/* One instance that is being drawn, and its pairs that do not yet fill a packet. */
struct instance_job {
    struct region_job *job;
    const struct draw_node *node;
    const struct draw_state *state;
    struct instance_rays rays;
    struct pairs pairs;
    unsigned count;
};

static void poll_halt(struct region_job *job)
{
    if (++job->work % PACKETS_BETWEEN_POLLS == 0)
        job->stopped |= shared_read(job->pass->halt) != HALT_NONE;
}

#define DRAW_AS(name, kind)                                                                                  \
    static void draw_##name(const struct instance_job *instance, const struct pairs *pairs)                  \
    {                                                                                                        \
        draw_pairs(instance->job->pass, instance->job->region, instance->node, kind, instance->state,        \
                   &instance->rays, pairs);                                                                  \
    }

DRAW_AS(simple, DRAW_SIMPLE)
DRAW_AS(flat, DRAW_FLAT)
DRAW_AS(composite, DRAW_COMPOSITE)
DRAW_AS(walk, DRAW_WALK)

TRACE void draw(const struct instance_job *instance, struct pairs *pairs)
{
    static void (*const as[])(const struct instance_job *,
                              const struct pairs *) = {[DRAW_SIMPLE] = draw_simple,
                                                       [DRAW_FLAT] = draw_flat,
                                                       [DRAW_COMPOSITE] = draw_composite,
                                                       [DRAW_WALK] = draw_walk};
    pairs->index = truncated(pairs->row * (float)instance->job->region->width + pairs->column);
    poll_halt(instance->job);
    if (!instance->job->stopped)
        as[instance->node->kind](instance, pairs);
}

static void flush(struct instance_job *instance)
{
    instance->pairs.wanted = lane_numbers() < (float)instance->count;
    draw(instance, &instance->pairs);
    instance->count = 0;
}

TRACE void add_cell(struct instance_job *instance, struct cell cell)
{
    for (int32_t row = cell.rows.first; row < cell.rows.end; row++) {
        for (int32_t column = cell.columns.first; column < cell.columns.end;) {
            unsigned left = (unsigned)(cell.columns.end - column), room = LANES - instance->count;
            unsigned taken = left < room ? left : room;
            real step = lane_numbers() - (float)instance->count;
            mask fills = (step >= 0) & (step < (float)taken);
            instance->pairs.column = pick(fills, step + (float)column, instance->pairs.column);
            instance->pairs.row = pick(fills, splat((float)row), instance->pairs.row);
            column += (int32_t)taken;
            instance->count += taken;
            if (instance->count == LANES)
                flush(instance);
        }
    }
}

/* The patches of an instance whose rays differ, and that are still to be cut up. */
struct patch_stack {
    struct cell items[LANES * MAX_PATCH_CUTS];
    unsigned count;
};

/* Up to LANES blocks or patches. */
static void add_beams(struct instance_job *instance, const struct cell *cells, unsigned count,
                      struct patch_stack *stack)
{
    const struct region *region = instance->job->region;
    struct cell_packet packet = {.corner.wanted = lane_numbers() < (float)count};
    for (unsigned i = 0; i < count; i++)
        cell_packet_set(&packet, i, region, cells[i]);
    struct verdict verdict = cells_ask(&instance->job->pass->scene, region, instance->node,
                                       instance->node->kind, &instance->rays, &packet);
    packet.corner.wanted = unless(verdict.met, verdict.varies);
    if (any_lane(packet.corner.wanted))
        draw(instance, &packet.corner);
    FOR_SET_LANES (i, verdict.varies) {
        TRACE_ASSERT(stack->count < COUNT(stack->items));
        if (cell_rays(cells[i]) > FEW_RAYS)
            stack->items[stack->count++] = cells[i];
        else
            add_cell(instance, cells[i]);
    }
}

static void add_outline_in_beams(struct instance_job *instance, const struct outline *outline,
                                 enum cell_kind kind)
{
    struct patch_stack stack;
    stack.count = 0;
    for (int32_t next = 0; (stack.count || next < outline->cells) && !instance->job->stopped;) {
        struct cell cells[LANES];
        unsigned count = 0;
        while (!stack.count && count < LANES && next < outline->cells)
            cells[count++] = outline_cell(outline, kind, next++);
        unsigned taken = stack.count < LANES / QUARTERS ? stack.count : LANES / QUARTERS;
        stack.count -= taken;
        for (unsigned i = 0; i < taken * QUARTERS; i++) {
            cells[count] = patch_quarter(stack.items[stack.count + i / QUARTERS], outline->patch.grain,
                                         (int32_t)(i % QUARTERS));
            count += cell_rays(cells[count]) > 0;
        }
        add_beams(instance, cells, count, &stack);
    }
}

static __attribute__((noinline)) void draw_instance(struct region_job *job, const struct draw_node *node,
                                                    const struct draw_state *state,
                                                    const struct draw_frame *frame,
                                                    const struct seen_box *box,
                                                    const struct footprint *footprint, enum cell_kind cells)
{
    struct instance_job instance = {job, node, state,
                                    instance_rays_of(job->region, frame, box, node, footprint, state->slop),
                                    .count = 0};
    struct outline outline = outline_of(job->region, node, box, footprint, cells);
    if (cells != CELL_ROW)
        add_outline_in_beams(&instance, &outline, cells);
    for (int32_t i = 0; cells == CELL_ROW && i < outline.cells; i++)
        add_cell(&instance, outline_row(&outline, i));
    if (instance.count)
        flush(&instance);
}

TRACE bool misses_region(const struct region_job *job, const struct seen_box *box,
                         const struct draw_node *node)
{
    float x = (float)box->centre.x, y = (float)box->centre.y, z = (float)box->centre.z;
    float along = x * job->axis[0] + y * job->axis[1] + z * job->axis[2], square = x * x + y * y + z * z;
    float aside = sqrtf(most(square - along * along - 1e-5F * square, 0));
    float size =
        node->half[0] * node->half[0] + node->half[1] * node->half[1] + node->half[2] * node->half[2];
    float beyond = aside * job->cosine - along * job->sine;
    return beyond > 0 && beyond * beyond > size;
}

typedef float float4 __attribute__((vector_size(16)));

/* An instance whose children are being drawn. Most of those that lie between parallel rays can be ruled out
 * by their boxes in its frame, before any frame of theirs is composed. */
struct parent {
    struct draw_frame frame;
    /* From a point to its column and row, each twice: for the low and for the high edge of a box. */
    float4 per_mm[3], origin, margin;
};

TRACE struct parent parent_of(const struct region *region, const struct draw_frame *frame)
{
    struct parent parent = {.frame = *frame};
    struct vec3 u = vec3_scale(frame->axes[0], region->per_a), v = vec3_scale(frame->axes[1], region->per_b);
    float x = (float)(-vec3_dot(u, frame->origin) - region->a * region->per_a);
    float y = (float)(-vec3_dot(v, frame->origin) - region->b * region->per_b);
    parent.per_mm[0] = (float4){(float)u.x, (float)v.x, (float)u.x, (float)v.x};
    parent.per_mm[1] = (float4){(float)u.y, (float)v.y, (float)u.y, (float)v.y};
    parent.per_mm[2] = (float4){(float)u.z, (float)v.z, (float)u.z, (float)v.z};
    parent.origin = (float4){x, y, x, y};
    parent.margin = 4e-7F * (float4){-fabsf(x), -fabsf(y), fabsf(x), fabsf(y)};
    return parent;
}

/* The box's own margin covers the rounding of its centre. */
TRACE bool misses_rays(const struct region *region, const struct parent *parent, const struct bvh_node *box)
{
    typedef int32_t int4 __attribute__((vector_size(16)));
    const int4 magnitude = {INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX}, low = {INT32_MIN, INT32_MIN, 0, 0};
    float4 edges = parent->origin + parent->margin;
    UNROLLED
    for (int k = 0; k < 3; k++)
        edges += parent->per_mm[k] * box->centre[k] +
                 (float4)(((int4)parent->per_mm[k] & magnitude) | low) * box->half[k];
    struct ray_range columns = ray_range_of(edges[0], edges[2], region->width);
    if (columns.first >= columns.end)
        return true;
    struct ray_range rows = ray_range_of(edges[1], edges[3], region->height);
    return rows.first >= rows.end;
}

/* Recurses as deep as the draw graph. */
static void draw_run(struct region_job *job, struct draw_run run, const struct parent *parent,
                     const struct draw_state *parents)
{
    const struct region *region = job->region;
    const struct draw_node *node = &region->graph.nodes[run.node];
    struct draw_state state = state_within(job->pass, *parents, run.record, run.slop);
    if (!node_matters(job->pass, region, node, &state))
        return;
    job->stopped |= job->instances_left < run.edge_count;
    job->instances_left -= run.edge_count;
    for (uint32_t i = run.first_edge; i < run.first_edge + run.edge_count && !job->stopped; i++) {
        struct draw_edge edge = region->graph.edges[i];
        if (edge.box != NO_INDEX && region->parallel &&
            misses_rays(region, parent, &job->pass->scene.nodes[edge.box]))
            continue;
        poll_halt(job);
        struct draw_frame frame = frame_follow(&job->pass->scene, parent->frame, edge.frame);
        struct seen_box box = seen_box_of(&frame, node, region->parallel);
        if (!region->parallel && misses_region(job, &box, node))
            continue;
        struct footprint footprint = footprint_of(job->pass, region, &box, node);
        if (!(footprint.rays > 0))
            continue;
        struct appearance seen = {footprint.rays, footprint_rectangle(&footprint), is_aligned(&box)};
        struct draw_choice choice = node_choose(job->pass, region, node, &state, seen);
        if (choice.draws)
            draw_instance(job, node, &state, &frame, &box, &footprint, choice.cells);
        if (choice.first_run == choice.end_run)
            continue;
        struct parent own = parent_of(region, &frame);
        for (uint32_t child = choice.first_run; child < choice.end_run; child++)
            draw_run(job, region->graph.runs[child], &own, &state);
    }
}

static void tabulate(struct region_job *job)
{
    const struct region *region = job->region;
    for (int32_t y = 0; y < region->height; y++)
        for (int32_t x = 0; x < region->width; x++)
            region_tabulate_ray(job->pass, region, (uint32_t)x, (uint32_t)y);
    if (region->parallel)
        return;
    for (int32_t y = 0; y < beams_in(region->height); y++)
        for (int32_t x = 0; x < beams_in(region->width); x++)
            region_tabulate_beam(region, x, y);
    struct quad32 axis =
        direction_rounded(region->directions[region->height / 2 * region->width + region->width / 2]);
    float cosine = 1;
    for (int32_t i = 0; i < region->width * region->height; i++) {
        struct quad32 d = direction_rounded(region->directions[i]);
        cosine = least(cosine, d.x * axis.x + d.y * axis.y + d.z * axis.z - 1e-6F);
    }
    memcpy(job->axis, &axis, sizeof job->axis);
    /* A cone of more than half the sky rules nothing out. */
    job->cosine = most(cosine, 0);
    job->sine = cosine > 0 ? sqrtf(1 - cosine * cosine) : 0;
}

/* Gives each ray its share of the patches. */
static void spread_corners(const struct region *region)
{
    size_t width = (size_t)region->width;
    for (size_t row = 0; row < (size_t)RAY_WORDS * region->height; row++) {
        uint64_t *corners = region->corners + row * width, *sums = region->sums + row * width, left = 0;
        bool is_first = row % (size_t)region->height == 0;
        for (size_t x = 0; x < width; x++) {
            left += corners[x];
            corners[x] = is_first ? left : left + (corners - width)[x];
            sums[x] += corners[x];
        }
    }
}

bool KERNEL(region)(const struct pass *pass, const struct region *region)
{
    struct region_job job = {pass, region,
                             RASTER_SPARE_INSTANCES +
                                 (uint64_t)RASTER_MAX_INSTANCES_PER_RAY * region->width * region->height,
                             .work = 0};
    if (region_has_tables(region))
        tabulate(&job);
    struct parent camera = parent_of(region, &region->camera);
    draw_run(&job, region->graph.runs[region->top_run], &camera, &(struct draw_state){0});
    if (region_has_patches(region))
        spread_corners(region);
    return !job.stopped;
}

uint32_t KERNEL(resolve)(const struct pass *pass, const struct region *region, uint32_t tile)
{
    return resolve_tile(pass, region, tile);
}
#endif
