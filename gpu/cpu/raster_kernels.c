/* The build sets the instruction set; there is no double precision here. */
#include "gpu/cpu/raster.h"

#if !TRACE_DOUBLE
#include "gpu/cpu/raster_packets.h"
#include "gpu/cpu/raster_parents.h"
#include "gpu/raster/resolve.h"

struct region_job {
    struct region_work work;
    uint64_t instances_left;
    struct ray_cone cone;

    /* The instances that are being gathered for a chunk. */
    unsigned count;
    struct {
        const struct draw_frame *parent;
        uint32_t edge;
    } gathered[LANES];
    struct frame_lanes lanes; /* those beyond `count` keep older frames */
    struct chunk chunk;
};

static void draw_run(struct region_job *job, uint32_t number, const struct parent_batch *batch);

static void draw_children(struct region_job *job, struct parent_batch *batch)
{
    for (uint32_t run = batch->first_run; batch->count && run < batch->end_run; run++)
        draw_run(job, run, batch);
    batch_clear(batch);
}

/* Draws those of the gathered instances that rays may meet, and adds them to their batch. */
static __attribute__((noinline)) void take_instances(struct region_job *job, const struct draw_node *node,
                                                     struct parent_batch *own)
{
    const struct pass *pass = job->work.pass;
    const struct region *region = job->work.region;
    for (unsigned i = 0; i < job->count; i++) {
        struct draw_frame frame = frame_follow(&pass->scene, *job->gathered[i].parent, job->gathered[i].edge);
        frame_lanes_set(&job->lanes, i, &frame);
    }
    struct seen_box box = seen_box_of(&job->lanes, node, region->parallel);
    struct footprint footprint = footprint_of(region, &box, node);
    footprint.rays = pick(lane_numbers() < (float)job->count, footprint.rays, splat(0));
    job->count = 0;
    if (!any_lane(footprint.rays > 0))
        return;
    struct draw_choice choice = node_choose(pass, region, node, &own->state, appearance_of(&box, &footprint));
    if (choice.first_run < choice.end_run)
        batch_add(own, region, &job->cone, &job->lanes, footprint.rays > 0, choice);
    if (!choice.draws)
        return;
    struct chunk *chunk = &job->chunk;
    chunk->node = node;
    chunk->state = &own->state;
    chunk->kind = choice.cells;
    chunk->rays = instance_rays_of(region, &job->lanes, &box, node, &footprint, own->state.slop);
    chunk->outlines = outline_of(region, node, &box, &footprint, choice.cells);
    draw_chunk(chunk);
}

/* Recurses as deep as the draw graph. */
static void draw_run(struct region_job *job, uint32_t number, const struct parent_batch *batch)
{
    const struct scene_view *scene = &job->work.pass->scene;
    const struct draw_graph *graph = &job->work.region->graph;
    struct draw_run run = graph->runs[number];
    const struct draw_node *node = &graph->nodes[run.node];
    struct parent_batch own;
    own.state = state_within(job->work.pass, batch->state, run);
    if (!node_matters(job->work.pass, job->work.region, node, &own.state))
        return;
    batch_clear(&own);
    uint64_t instances = (uint64_t)batch->count * run.edge_count;
    job->work.stopped |= job->instances_left < instances;
    job->instances_left -= instances;
    for (uint32_t i = run.first_edge; i < run.first_edge + run.edge_count && !job->work.stopped; i++) {
        struct draw_edge edge = graph->edges[i];
        const struct bvh_node *box = edge.box == NO_INDEX ? NULL : &scene->nodes[edge.box];
        poll_halt(&job->work);
        for (uint32_t first = 0; first < batch->count; first += LANES) {
            FOR_SET_LANES (k, batch_follows(batch, first, job->work.region, &job->cone, number, box)) {
                job->gathered[job->count].parent = &batch->frames[first + k];
                job->gathered[job->count].edge = edge.frame;
                if (++job->count < LANES)
                    continue;
                take_instances(job, node, &own);
                if (own.count > BATCH_PARENTS - LANES)
                    draw_children(job, &own);
            }
        }
    }
    if (job->count)
        take_instances(job, node, &own);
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
    job.chunk.work = &job.work;
    if (region_has_tables(region))
        tabulate(&job);
    struct parent_batch camera = {state_above_top(), .count = 0};
    job.lanes = frame_in_all_lanes(&region->camera);
    batch_add(&camera, region, &job.cone, &job.lanes, lane_numbers() == 0, (struct draw_choice){0});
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
