#include "gpu/raster/plan.h"

#include "gpu/builder/built.h"
#include "gpu/raster/pilots.h"

#define SUM_RANGE 0x1p56    /* what a sum holds when its rays are as heavy as they can be */
#define LARGEST_SINGLE 1e12 /* mm, as in the walk */
#define FINEST_ANGLE 2e-6   /* radians between rays that diverge; a float cannot aim closer ones */
#define FINEST_PITCH 1e-11  /* of the size of the scene, between parallel rays */
#define TRUSTED_BIAS 1e-4   /* of a bin's total */
#define LIKELY_BIAS 0.25    /* of its bound, in which every face of every solid errs the same way */
enum { MAX_GRID_SIDE = 1 << 21, LEAST_RAYS_IN_A_BIN = 256 };

static bool aim_parallel(struct region *grid, const struct pass *pass, double reach)
{
    const struct camera *camera = &pass->source.camera;
    double shift = vec3_dot(vec3_sub(pass->middle, camera->origin), camera->w);
    grid->parallel = true;
    grid->camera = (struct draw_frame){{camera->u, camera->v, camera->w},
                                       vec3_add(camera->origin, vec3_scale(camera->w, shift))};
    grid->near -= shift;
    grid->far -= shift;
    double furthest = reach + vec3_length(camera->origin) + fabs(grid->a) + fabs(grid->b);
    return min_of(grid->step_a, -grid->step_b) > FINEST_PITCH * furthest && furthest < LARGEST_SINGLE &&
           max_of(grid->step_a, -grid->step_b) < LARGEST_SINGLE / MAX_GRID_SIDE;
}

static bool aim_cone(struct region *grid, const struct camera *camera)
{
    struct vec3 to_plane = vec3_sub(camera->origin, camera->source);
    double depth = vec3_dot(to_plane, camera->w);
    grid->camera = (struct draw_frame){{camera->u, camera->v, vec3_scale(camera->w, depth < 0 ? -1 : 1)},
                                       camera->source};
    grid->a = (grid->a + vec3_dot(to_plane, camera->u)) / fabs(depth);
    grid->b = (grid->b + vec3_dot(to_plane, camera->v)) / fabs(depth);
    grid->step_a /= fabs(depth);
    grid->step_b /= fabs(depth);
    double widest =
        1 + fabs(grid->a) + fabs(grid->b) +
        (camera->window[1] - camera->window[0] + camera->window[3] - camera->window[2]) / fabs(depth);
    return min_of(grid->step_a, -grid->step_b) > FINEST_ANGLE * widest && widest < 100;
}

static bool aim_outward(struct region *grid, const struct camera *camera)
{
    const double *window = camera->window;
    grid->camera = (struct draw_frame){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, camera->origin};
    grid->b *= PI / 180;
    grid->step_b *= PI / 180;
    bool is_theta = camera->projection == PROJECTION_THETA_PHI;
    double last = is_theta ? 180 : camera->projection == PROJECTION_COS_PHI ? 1 : 12;
    return window[0] >= (is_theta ? 0 : -last) && window[1] <= last && window[3] - window[2] <= 360 &&
           min_of(grid->step_a * (is_theta ? PI / 180 : 1), -grid->step_b) > FINEST_ANGLE;
}

static bool aim(struct raster_plan *plan, const struct pass *pass, double reach)
{
    const struct ray_source *source = &pass->source;
    const struct camera *camera = &source->camera;
    double columns = (double)camera->width * source->samples * (source->bins_along_b ? 1 : source->bins);
    double rows = (double)camera->height * source->samples * (source->bins_along_b ? source->bins : 1);
    if (max_of(columns, rows) > MAX_GRID_SIDE)
        return false;
    bool binned = source->kind == SOURCE_BINS;
    plan->columns = (uint32_t)columns;
    plan->rows = (uint32_t)rows;
    plan->column_unit = TILE_WIDTH * source->samples;
    plan->row_unit = TILE_HEIGHT * source->samples;
    struct region *grid = &plan->grid;
    grid->step_a = (camera->window[1] - camera->window[0]) / columns;
    grid->step_b = (camera->window[2] - camera->window[3]) / rows;
    grid->a = camera->window[0] + grid->step_a / 2;
    grid->b = camera->window[3] + grid->step_b / 2;
    grid->stagger = binned ? 0.5F : 0;
    grid->projection = camera->projection;
    grid->near = camera->near;
    grid->far = camera->far;
    grid->within = pass->within_r < INFINITY || pass->within_z < INFINITY;
    plan->b_is_angle = projection_is_outward(camera->projection);
    bool ok = plan->b_is_angle                        ? aim_outward(grid, camera)
              : binned                                ? false
              : camera->projection == PROJECTION_CONE ? aim_cone(grid, camera)
                                                      : aim_parallel(grid, pass, reach);
    grid->per_a = 1 / grid->step_a;
    grid->per_b = 1 / grid->step_b;
    return ok && (grid->parallel || (camera->near >= 0 && vec3_length(grid->camera.origin) < LARGEST_SINGLE));
}

static bool suits(const struct pass *pass)
{
    if (pass->overlap != OVERLAP_PLACED)
        return false;
    if (pass->output.kind == OUTPUT_IMAGE)
        return pass->output.image.measure == MEASURE_SUM ||
               pass->output.image.measure == MEASURE_TRANSMISSION;
    /* Among few rays, one that lies in a face would matter. */
    return (double)pass->source.camera.width * pass->source.camera.height >= LEAST_RAYS_IN_A_BIN &&
           pass->source.bins * tally_bin_words(pass) <= RASTER_MAX_TALLY_WORDS;
}

bool raster_plan(const struct engine *engine, const struct host_pass *layer, struct raster_plan *plan)
{
    const struct pass *pass = &layer->pass;
    const struct scene *scene = layer->resident->scene;
    const struct volume_info *info = &scene->info[scene_record_volume(scene, pass->top)];
    *plan = (struct raster_plan){.grid = {.graph = layer->resident->graph, .top_run = info->draw_run},
                                 .height = info->draw_height};
    if (!info->draw_height || info->draw_height > RASTER_MAX_HEIGHT ||
        scene->tables.largest > LARGEST_SINGLE ||
        (engine->method != METHOD_QUICKEST && engine->method != METHOD_RASTER) || !suits(pass) ||
        !aim(plan, pass, info->content_radius + vec3_length(info->middle)))
        return false;
    double heaviest = 0;
    for (size_t i = 0; i < layer->material_count; i++)
        heaviest = max_of(heaviest, pass->weights64[i]);
    const struct camera *camera = &pass->source.camera;
    double longest = pass->output.kind == OUTPUT_IMAGE ? 2 * info->content_radius
                                                       : 2 * info->radius * camera->width * camera->height;
    if (!(heaviest > 1e-15 && heaviest < 1e15 && longest > 1e-6))
        return false;
    plan->grid.per_weight = (float)exp2(-ceil(log2(heaviest)));
    plan->grid.scale = (float)(SUM_RANGE * exp2(-ceil(log2(longest))));
    plan->heaviest_ray = exp2(ceil(log2(2 * info->radius * heaviest)));
    struct pilot_report report = pilots_send(scene, pass, plan);
    plan->grid.ray_work = report.ray_work;
    return engine->method == METHOD_RASTER || report.favours_raster;
}

static uint32_t divided_up(uint32_t a, uint32_t b)
{
    return (a + b - 1) / b;
}

/* The least whole number of units that cuts `size` into as few parts as `wanted` would. */
static uint32_t even_side(uint32_t size, double wanted, uint32_t unit)
{
    uint32_t units = divided_up(size, unit), most = (uint32_t)max_of(1, min_of(units, floor(wanted / unit)));
    return unit * divided_up(units, divided_up(units, most));
}

struct region_layout raster_layout(const struct raster_plan *plan, uint32_t first_row, uint32_t end_row,
                                   size_t rays)
{
    uint32_t rows = end_row - first_row, whole_rows = divided_up(rows, plan->row_unit) * plan->row_unit;
    double widest = min_of(max_of(sqrt((double)rays), (double)rays / whole_rows), UINT16_MAX / 2);
    struct region_layout layout = {.width = even_side(plan->columns, widest, plan->column_unit)};
    layout.height = even_side(rows, min_of((double)rays / layout.width, UINT16_MAX / 2), plan->row_unit);
    layout.across = divided_up(plan->columns, layout.width);
    layout.down = divided_up(rows, layout.height);
    return layout;
}

struct region raster_region(const struct raster_plan *plan, const struct region_layout *layout,
                            uint32_t first_row, uint32_t end_row, size_t number)
{
    struct region region = plan->grid;
    region.first_column = (uint32_t)(number % layout->across) * layout->width;
    region.first_row = first_row + (uint32_t)(number / layout->across) * layout->height;
    region.width = (int32_t)min_of(layout->width, plan->columns - region.first_column);
    region.height = (int32_t)min_of(layout->height, end_row - region.first_row);
    region.a += region.first_column * region.step_a;
    region.b += region.first_row * region.step_b;
    if (plan->b_is_angle)
        region.b = remainder(region.b, 2 * PI);
    return region;
}

bool raster_tally_finish(const struct raster_plan *plan, const struct pass *pass, const uint64_t *words,
                         double *means, double *stakes)
{
    const struct tally_output *tally = &pass->output.tally;
    double per_ray = 1 / ((double)plan->grid.scale * pass->source.camera.width * pass->source.camera.height);
    double unit = per_ray / plan->grid.per_weight;
    for (uint32_t bin = 0; bin < pass->source.bins; bin++, means += tally->parts) {
        double total = 0, dropped = 0;
        for (uint32_t part = 0; part < tally->parts; part++, words += TALLY_PART_WORDS) {
            double sum = (double)(int64_t)words[TALLY_VALUE];
            double value =
                sum *
                (sum != 0 && tally->split == TALLY_BY_MATERIAL ? pass->weights64[part] * per_ray : unit);
            /* What rounding leaves of a mother that its daughters fill. */
            bool is_noise = sum <= (double)words[TALLY_NOISE];
            means[part] = is_noise ? 0 : value;
            *(is_noise ? &dropped : &total) += fabs(value);
        }
        if (LIKELY_BIAS * (double)words[TALLY_BIAS] * unit + dropped > TRUSTED_BIAS * total)
            return false;
        if (stakes)
            stakes[bin] = (double)words[TALLY_STAKE] * unit;
        words += TALLY_BIN_WORDS;
    }
    return true;
}
