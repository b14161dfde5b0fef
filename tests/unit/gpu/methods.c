#include "tests/unit/gpu/methods.h"

#include "gpu/backend.h"

enum { CAMERAS = 6 };

/* `first` is ON_CPU for the walks, or RASTER_ON_CPU. */
static size_t compare_from(int first, const struct rig *rig, struct camera camera, unsigned samples)
{
    static float want[PIXELS], got[PIXELS], again[PIXELS];
    struct image_job job = rig_job(rig, ON_CPU, camera);
    job.samples = samples;
    backend_engine(ON_CPU)->method = METHOD_PRECISE_WALK;
    render(ON_CPU, &job, want);
    backend_engine(ON_CPU)->method = METHOD_WALK;
    size_t rounded = 0;
    for (int backend = first; backend < backend_count(); backend += RASTER_ON_GPU - RASTER_ON_CPU) {
        job.selection = rig_selection(rig, backend);
        render(backend, &job, got);
        render(backend, &job, again);
        ck_assert_mem_eq(got, again, sizeof got);
        for (size_t i = 0; i < PIXELS; i++) {
            if (!(fabsf(got[i] - want[i]) <= 1e-4F * want[i]))
                ck_abort_msg("%s, %s, projection %d, pixel %zu: %.7g for %.7g", rig->name,
                             backend_name(backend), camera.projection, i, got[i], want[i]);
            rounded += got[i] != want[i];
        }
    }
    return rounded;
}

size_t compare_methods(const struct rig *rig, struct camera camera, unsigned samples)
{
    return compare_from(RASTER_ON_CPU, rig, camera, samples);
}

size_t compare_walks(const struct rig *rig, struct camera camera)
{
    return compare_from(ON_CPU, rig, camera, 1);
}

static struct camera camera_number(struct random *random, int number, double reach)
{
    struct vec3 point = random_point(random, cube_bounds(reach / 2)),
                along = random_point(random, cube_bounds(1));
    if (number == 0)
        return parallel_camera((struct vec3){0}, (struct vec3){0, 0, 1}, 0.9 * reach, SIDE);
    if (number < 3)
        return parallel_camera(point, along, number == 1 ? reach : reach / 20, SIDE);
    if (number == 3)
        return cone_camera(vec3_scale(vec3_unit(along), 3 * reach), reach, SIDE);
    return angular_camera(number == 4 ? PROJECTION_ETA_PHI : PROJECTION_THETA_PHI, point, SIDE);
}

void compare_all_round(const struct rig *rig, uint64_t seed)
{
    struct random random = {seed};
    size_t rounded = 0;
    for (int i = 0; i < CAMERAS; i++)
        rounded +=
            compare_methods(rig, camera_number(&random, i, rig->reach), 1 + (seed % CAMERAS == (uint64_t)i));
    ck_assert_msg(rounded > PIXELS / 10, "%s: nearly all was left to double precision", rig->name);
}
