/* Lanes are rays of one instance. The build sets the instruction set; there is no double precision here. */
#include "gpu/cpu/raster.h"

#if !TRACE_DOUBLE
#include "gpu/cpu/raster_packets.h"
#include "gpu/cpu/raster_parents.h"
#include "gpu/raster/resolve.h"

struct region_job {
    struct region_work work;
    uint64_t instances_left;
    struct ray_cone cone;
};

/* The patches of an instance whose rays differ, and that are still to be cut up. */
struct patch_stack {
    struct cell items[LANES * MAX_PATCH_CUTS];
    unsigned count;
};

/* Up to LANES blocks or patches. */
static void add_beams(struct pair_writer *writer, const struct cell *cells, unsigned count,
                      struct patch_stack *stack)
{
    const struct region *region = writer->work->region;
    const struct draw_node *node = writer->node;
    struct cell_packet packet = {.corner.wanted = lane_numbers() < (float)count};
    for (unsigned i = 0; i < count; i++)
        cell_packet_set(&packet, i, region, cells[i]);
    poll_halt(writer->work);
    struct verdict verdict =
        cells_ask(&writer->work->pass->scene, region, node, node->kind, &writer->instance, &packet);
    FOR_SET_LANES (i, unless(verdict.met, verdict.varies))
        write_patch(writer, cells[i]);
    FOR_SET_LANES (i, verdict.varies) {
        TRACE_ASSERT(stack->count < COUNT(stack->items));
        if (cell_rays(cells[i]) > FEW_RAYS)
            stack->items[stack->count++] = cells[i];
        else
            write_rays(writer, cells[i]);
    }
}

static void add_outline_in_beams(struct pair_writer *writer, const struct outline *outline,
                                 enum cell_kind kind)
{
    struct patch_stack stack;
    stack.count = 0;
    for (int32_t next = 0; (stack.count || next < outline->cells) && !writer->work->stopped;) {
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
        add_beams(writer, cells, count, &stack);
    }
}

/* As outline_row(), with a row in each lane. */
TRACE void add_outline_in_rows(struct pair_writer *writer, const struct outline *outline)
{
    float first = (float)outline->columns.first, end = (float)outline->columns.end;
    for (int32_t done = 0; done < outline->cells; done += (int32_t)LANES) {
        real row = lane_numbers() + (float)(outline->rows.first + done), low = splat(first),
             high = splat(end - 1);
        row += pick(row >= (float)outline->gap.first, splat((float)(outline->gap.end - outline->gap.first)),
                    splat(0));
        UNROLLED
        for (int k = 0; k < 3; k++) {
            real middle = outline->strips.x + outline->strips.slopes[k] * (row - outline->strips.y);
            low = vmax(middle - outline->strips.widths[k], low);
            high = vmin(middle + outline->strips.widths[k], high);
        }
        /* A comparison is -1 where it holds. */
        low = vmin(low, splat(end));
        integer firsts = truncated(low) - (real_of(truncated(low)) < low),
                ends = truncated(vmax(high, splat(-1)) + 1), rows = truncated(row);
        FOR_SET_LANES (i, (firsts < ends) & (lane_numbers() < (float)(outline->cells - done)))
            write_row(writer, (struct ray_range){firsts[i], ends[i]}, rows[i]);
    }
}

static __attribute__((noinline)) void draw_instance(struct pair_writer *writer,
                                                    const struct draw_frame *frame,
                                                    const struct seen_box *box,
                                                    const struct footprint *footprint, enum cell_kind cells)
{
    const struct region *region = writer->work->region;
    writer->instance = instance_rays_of(region, frame, box, writer->node, footprint, writer->state->slop);
    struct outline outline = outline_of(region, writer->node, box, footprint, cells);
    if (cells == CELL_ROW)
        add_outline_in_rows(writer, &outline);
    else
        add_outline_in_beams(writer, &outline, cells);
    if (writer->count > writer->filled)
        writer_flush(writer);
}

static void draw_run(struct region_job *job, uint32_t number, const struct parent_batch *batch);

static void draw_children(struct region_job *job, struct parent_batch *batch)
{
    for (uint32_t run = batch->first_run; batch->count && run < batch->end_run; run++)
        draw_run(job, run, batch);
    batch_clear(batch);
}

TRACE void follow_edge(struct region_job *job, const struct draw_frame *parent, struct draw_edge edge,
                       struct pair_writer *writer, struct parent_batch *own)
{
    const struct pass *pass = job->work.pass;
    const struct region *region = job->work.region;
    const struct draw_node *node = writer->node;
    struct draw_frame frame = frame_follow(&pass->scene, *parent, edge.frame);
    struct seen_box box = seen_box_of(&frame, node, region->parallel);
    struct footprint footprint = footprint_of(pass, region, &box, node);
    if (!(footprint.rays > 0))
        return;
    struct appearance seen = {footprint.rays, footprint_rectangle(&footprint), is_aligned(&box)};
    struct draw_choice choice = node_choose(pass, region, node, &own->state, seen);
    if (choice.draws)
        draw_instance(writer, &frame, &box, &footprint, choice.cells);
    if (choice.first_run == choice.end_run)
        return;
    batch_add(own, region, &job->cone, &frame, choice);
    if (own->count == BATCH_PARENTS)
        draw_children(job, own);
}

/* Recurses as deep as the draw graph. */
static void draw_run(struct region_job *job, uint32_t number, const struct parent_batch *batch)
{
    const struct draw_graph *graph = &job->work.region->graph;
    struct draw_run run = graph->runs[number];
    struct parent_batch own;
    own.state = state_within(job->work.pass, batch->state, run);
    if (!node_matters(job->work.pass, job->work.region, &graph->nodes[run.node], &own.state))
        return;
    batch_clear(&own);
    struct pair_writer writer;
    writer.work = &job->work;
    writer.node = &graph->nodes[run.node];
    writer.state = &own.state;
    writer_start(&writer);
    uint64_t instances = (uint64_t)batch->count * run.edge_count;
    job->work.stopped |= job->instances_left < instances;
    job->instances_left -= instances;
    for (uint32_t i = run.first_edge; i < run.first_edge + run.edge_count && !job->work.stopped; i++) {
        struct draw_edge edge = graph->edges[i];
        const struct bvh_node *box = edge.box == NO_INDEX ? NULL : &job->work.pass->scene.nodes[edge.box];
        poll_halt(&job->work);
        for (uint32_t first = 0; first < batch->count; first += LANES)
            FOR_SET_LANES (k, batch_follows(batch, first, job->work.region, &job->cone, number, box))
                follow_edge(job, &batch->frames[first + k], edge, &writer, &own);
    }
    if (writer.filled)
        writer_draw(&writer);
    draw_children(job, &own);
}

static void tabulate(struct region_job *job)
{
    const struct region *region = job->work.region;
    for (int32_t y = 0; y < region->height; y++)
        for (int32_t x = 0; x < region->width; x++)
            region_tabulate_ray(job->work.pass, region, (uint32_t)x, (uint32_t)y);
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
    memcpy(job->cone.axis, &axis, sizeof job->cone.axis);
    /* A cone of more than half the sky rules nothing out. */
    job->cone.cosine = most(cosine, 0);
    job->cone.sine = cosine > 0 ? sqrtf(1 - cosine * cosine) : 0;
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
    struct region_job job = {{pass, region, 0, false},
                             RASTER_SPARE_INSTANCES +
                                 (uint64_t)RASTER_MAX_INSTANCES_PER_RAY * region->width * region->height,
                             .cone.cosine = 0};
    if (region_has_tables(region))
        tabulate(&job);
    struct parent_batch camera = {state_above_top(), .count = 0};
    batch_add(&camera, region, &job.cone, &region->camera, (struct draw_choice){0});
    draw_run(&job, region->top_run, &camera);
    if (region_has_patches(region))
        spread_corners(region);
    return !job.work.stopped;
}

uint32_t KERNEL(resolve)(const struct pass *pass, const struct region *region, uint32_t tile)
{
    return resolve_tile(pass, region, tile);
}
#endif
