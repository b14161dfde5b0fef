#include "gpu/selection.h"

#include "gpu/builder/built.h"

#define NUDGE 1e-12 /* of the size of what the volume holds */
/* Rays closer together than this share of their coordinates, a few roundings, need double precision. */
#define FINEST_PITCH 3e-7
#define FEWEST_PIXELS 1024   /* a coarse image of a window is as exact as one of this size */
#define LARGEST_SINGLE 1e12  /* mm; the tracer's products of larger lengths could overflow a float */
#define LARGEST_DETECTOR 1e6 /* mm */
#define DETAIL_RANGE 1e4     /* beyond that, a size counts up to this many times the smallest volume's */
#define BRANCH_LEVELS 10     /* a team divides the subtrees that hold less than 2^-10 of the placements */

/* Beside a vast daughter, such as a half-space or the Earth, the size that matters is the small volumes'. */
static double detail_size(const struct scene *scene, double size)
{
    double smallest = size;
    for (size_t i = 0; size > LARGEST_DETECTOR && i < scene->model->volumes.count; i++)
        if (scene->info[i].radius > 0)
            smallest = min_of(smallest, scene->info[i].radius);
    return min_of(size, max_of(LARGEST_DETECTOR, DETAIL_RANGE * smallest));
}

struct pass selection_pass(const struct scene *scene, const struct selection *selection)
{
    const struct volume_info *info = &scene->info[selection->volume];
    uint32_t log_size = scene->tables.records.items[scene_top_record(scene, selection->volume)].head.log_size;
    double whole = info->content_radius + vec3_length(info->middle), size = detail_size(scene, whole);
    /* A vast daughter also draws the middle away from the rest, and the rays' digits with it. */
    bool drawn_away = size < whole && vec3_length(info->middle) < 2 * info->content_radius;
    return (struct pass){
        .scene = tables_view(&scene->tables),
        .top = scene_top_record(scene, selection->volume),
        .shared_log_size = log_size > BRANCH_LEVELS ? log_size - BRANCH_LEVELS : log_size > 0,
        .weights64 = selection->weights,
        .tags = selection->tags,
        .shown = selection->shown,
        .middle = drawn_away ? (struct vec3){0} : info->middle,
        .radius = 1.001 * (info->radius + (drawn_away ? vec3_length(info->middle) : 0)),
        .within_r = selection->within_r,
        .within_z = selection->within_z,
        .nudge = NUDGE * (drawn_away ? size : whole),
        .overlap = selection->overlap,
    };
}

void selection_set_camera(struct pass *pass, const struct scene *scene, const struct camera *camera,
                          unsigned samples)
{
    pass->source = (struct ray_source){.kind = SOURCE_PIXELS,
                                       .camera = *camera,
                                       .tiles_across = (camera->width + TILE_WIDTH - 1) / TILE_WIDTH,
                                       .tiles_down = (camera->height + TILE_HEIGHT - 1) / TILE_HEIGHT,
                                       .samples = samples,
                                       .bins = 1};

    const struct volume_info *info = &scene->info[scene_record_volume(scene, pass->top)];
    double reach = info->content_radius + vec3_length(info->middle);
    double across = (camera->window[1] - camera->window[0]) / max_of(camera->width, FEWEST_PIXELS);
    double down = (camera->window[3] - camera->window[2]) / max_of(camera->height, FEWEST_PIXELS);
    if (projection_is_outward(camera->projection)) {
        across *= camera->projection == PROJECTION_THETA_PHI ? PI / 180 : 1;
        down *= PI / 180;
        reach = 10 + vec3_length(camera->origin); /* the origin's rounding, as an angle at 1 mm */
    }
    pass->precise =
        min_of(across, down) < FINEST_PITCH * reach * samples || scene->tables.largest > LARGEST_SINGLE;
}
