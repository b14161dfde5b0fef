#include "gpu/raster/pilots.h"

#include "gpu/base/random.h"
#include "gpu/builder/built.h"
#include "gpu/probe.h"

enum { PILOT_SIDE = 5, AIMED_PILOTS = 8, MANY_RAYS = 1 << 18 };
/* The mean work of a ray, as in probe_work(), at which the two methods take equally long. A tally is walked
 * in double precision. Many rays repay the rasteriser's start, and in a plane it outlines them closely. */
enum { DEEP_IMAGE = 28, DEEP_PLANAR_IMAGE = 16, DEEP_TALLY = 8 };
/* A walk lasts as long as its slowest tile, which one ray with so much work makes the slower method. */
enum { DEEP_RAY = 100, DEEP_RAY_AMONG_MANY = 400 };
/* Among many placements, some are likely to crowd a tile, which single rays do not show. Where none do, the
 * rasteriser loses only the time that it takes to start. A vast number needs no pilots. */
enum { MANY_PLACEMENTS = 4096, VAST_PLACEMENTS = 1000000 };

static float mean_work(const struct scene *scene, const struct pass *pass)
{
    uint32_t wanted = PILOT_SIDE * PILOT_SIDE * REGION_MUCH_WORK, work = 0;
    for (int row = 0; row < PILOT_SIDE; row++) {
        for (int column = 0; column < PILOT_SIDE && work < wanted; column++) {
            struct world_ray ray =
                camera_ray_at(&pass->source.camera, (column + camera_stagger(row + 1)) / PILOT_SIDE,
                              (row + camera_stagger(column + 1)) / PILOT_SIDE);
            work += probe_work(scene, pass, &ray, wanted - work);
        }
    }
    return (float)work / (PILOT_SIDE * PILOT_SIDE);
}

/* The middle of one of the innermost volumes of another, in that one's frame. Of two daughters, it takes the
 * one that holds more. */
static struct vec3 random_leaf(const struct scene *scene, uint32_t volume, struct random *random)
{
    struct affine to_top = AFFINE_IDENTITY;
    for (const struct volume *mother; (mother = &scene->model->volumes.items[volume])->daughter_count;) {
        const struct placement *daughters = scene->model->placements.items + mother->first_daughter;
        const struct placement *one = &daughters[random_below(random, mother->daughter_count)];
        const struct placement *other = &daughters[random_below(random, mother->daughter_count)];
        one = scene->info[other->volume].placements > scene->info[one->volume].placements ? other : one;
        to_top = affine_compose(&to_top, &one->to_mother);
        volume = one->volume;
    }
    return affine_point(&to_top, scene->info[volume].middle);
}

/* The window's coordinates of the ray through a point. */
static struct point2 place_in_window(const struct camera *camera, struct vec3 point)
{
    struct vec3 way = vec3_sub(point, camera->origin);
    if (projection_is_outward(camera->projection)) {
        double theta = atan2(hypot(way.x, way.y), way.z), phi = atan2(way.y, way.x) * (180 / PI);
        return (struct point2){camera->projection == PROJECTION_ETA_PHI     ? -log(tan(theta / 2))
                               : camera->projection == PROJECTION_THETA_PHI ? theta * (180 / PI)
                                                                            : cos(theta),
                               phi - 360 * floor((phi - camera->window[2]) / 360)};
    }
    if (camera->projection == PROJECTION_CONE) {
        struct vec3 along = vec3_sub(point, camera->source);
        way = vec3_sub(way, vec3_scale(along, vec3_dot(way, camera->w) / vec3_dot(along, camera->w)));
    }
    return (struct point2){vec3_dot(way, camera->u), vec3_dot(way, camera->v)};
}

/* Much may lie in a small part of a picture, as a beam line does that is seen from its end. */
static bool has_deep_ray(const struct scene *scene, const struct pass *pass, uint32_t work)
{
    const struct camera *camera = &pass->source.camera;
    struct random random = {0};
    for (int i = 0; i < AIMED_PILOTS; i++) {
        struct point2 place =
            place_in_window(camera, random_leaf(scene, scene_record_volume(scene, pass->top), &random));
        double across = (place.x - camera->window[0]) / (camera->window[1] - camera->window[0]);
        double down = (camera->window[3] - place.y) / (camera->window[3] - camera->window[2]);
        if (!(across >= 0 && across <= 1 && down >= 0 && down <= 1))
            continue;
        struct world_ray ray = camera_ray_at(camera, across, down);
        if (probe_work(scene, pass, &ray, work) == work)
            return true;
    }
    return false;
}

struct pilot_report pilots_send(const struct scene *scene, const struct pass *pass,
                                const struct raster_plan *plan)
{
    double placements = scene_placements(scene, scene_record_volume(scene, pass->top));
    if (placements < DEEP_TALLY || placements >= VAST_PLACEMENTS)
        return (struct pilot_report){placements >= VAST_PLACEMENTS, REGION_MUCH_WORK};
    bool has_many_rays = (double)plan->columns * plan->rows >= MANY_RAYS;
    float deep = pass->output.kind == OUTPUT_TALLY                ? DEEP_TALLY
                 : has_many_rays && region_is_planar(&plan->grid) ? DEEP_PLANAR_IMAGE
                                                                  : DEEP_IMAGE;
    float work = mean_work(scene, pass);
    return (struct pilot_report){
        placements >= MANY_PLACEMENTS || work >= deep ||
            has_deep_ray(scene, pass, has_many_rays ? DEEP_RAY_AMONG_MANY : DEEP_RAY),
        work};
}
