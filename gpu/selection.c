#include "gpu/selection.h"

#include "gpu/builder/built.h"

#define NUDGE 1e-12 /* of the size of what the volume holds */
/* Rays closer together than this share of their coordinates, a few roundings, need double precision. */
#define FINEST_PITCH 3e-7
#define FEWEST_PIXELS 1024  /* a coarse image of a window is as exact as one of this size */
#define LARGEST_SINGLE 1e12 /* mm; the tracer's products of larger lengths could overflow a float */
#define BRANCH_LEVELS 8     /* a team shares out the volumes that hold less than 2^-8 of the placements */

struct pass selection_pass(const struct scene *scene, const struct selection *selection)
{
    const struct volume_facts *facts = &scene->facts[selection->volume];
    uint32_t bulk = scene->tables.records.items[scene_top_record(scene, selection->volume)].head.bulk;
    return (struct pass){
        .scene = tables_view(&scene->tables),
        .top = scene_top_record(scene, selection->volume),
        .trunk_bulk = bulk > BRANCH_LEVELS ? bulk - BRANCH_LEVELS : bulk > 0,
        .weights64 = selection->weights,
        .tags = selection->tags,
        .middle = facts->middle,
        .radius = 1.001 * facts->radius,
        .within_r = selection->within_r,
        .within_z = selection->within_z,
        .nudge = NUDGE * (facts->content_radius + vec3_length(facts->middle)),
        .samples = 1,
    };
}

void pass_set_camera(struct pass *pass, const struct scene *scene, const struct camera *camera,
                     unsigned samples)
{
    pass->camera = *camera;
    pass->samples = samples;
    pass->tiles_across = (camera->width + TILE_WIDTH - 1) / TILE_WIDTH;
    pass->tiles_down = (camera->height + TILE_HEIGHT - 1) / TILE_HEIGHT;

    const struct volume_facts *facts = &scene->facts[scene_record_volume(scene, pass->top)];
    double reach = facts->content_radius + vec3_length(facts->middle);
    double across = (camera->window[1] - camera->window[0]) / max_of(camera->width, FEWEST_PIXELS);
    double down = (camera->window[3] - camera->window[2]) / max_of(camera->height, FEWEST_PIXELS);
    if (camera->projection > PROJECTION_CONE) {
        across *= camera->projection == PROJECTION_THETA_PHI ? PI / 180 : 1;
        down *= PI / 180;
        reach = 10 + vec3_length(camera->origin); /* the origin's rounding, as an angle at 1 mm */
    }
    pass->precise =
        min_of(across, down) < FINEST_PITCH * reach * samples || scene->tables.largest > LARGEST_SINGLE;
}

bool halt_check(const uint32_t *halt, struct error *err)
{
    return __atomic_load_n(halt, __ATOMIC_RELAXED) != HALT_OVERRUN ||
           error_set(err, ERROR_GEOMETRY,
                     "a few neighbouring rays meet more than %d volumes, the limit; "
                     "narrow the range or choose a volume",
                     SCENE_MAX_CROSSINGS);
}
