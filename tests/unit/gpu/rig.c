#include "tests/unit/gpu/rig.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpu/backend.h"
#include "tests/unit/gpu/inside.h"

static struct engine *engines[BACKENDS];

static void close_engines(void)
{
    for (int backend = 0; backend < BACKENDS; backend++) {
        engine_close(engines[backend]);
        engines[backend] = NULL;
    }
}

static void open_engines(void)
{
    struct error err = {0};
    for (int backend = 0; backend < BACKENDS; backend++) {
        struct engine_options options = {.backend = backend < ON_GPU ? BACKEND_CPU : BACKEND_CUDA,
                                         .threads = 2};
        engines[backend] = engine_open(&options, &err);
        if (engines[backend])
            engines[backend]->method = backend == ON_CPU || backend == ON_GPU ? METHOD_WALK : METHOD_RASTER;
        else if (backend < ON_GPU || (backend == RASTER_ON_GPU && engines[ON_GPU]))
            ck_abort_msg("%s", err.message);
    }
    if (!engines[ON_GPU]) {
        char reason[sizeof err.message + 40];
        snprintf(reason, sizeof reason, "the tracer's tests on a GPU: %s", err.message);
        report_skipped(reason);
    }
}

Suite *rig_suite(const char *name, TCase *tests)
{
    setenv("CK_FORK", "no", 0);
    tcase_add_unchecked_fixture(tests, NULL, close_engines);
    Suite *suite = suite_create(name);
    suite_add_tcase(suite, tests);
    return suite;
}

struct engine *backend_engine(int backend)
{
    if (!engines[ON_CPU])
        open_engines();
    return engines[backend];
}

int backend_count(void)
{
    return backend_engine(ON_GPU) ? BACKENDS : ON_GPU;
}

const char *backend_name(int backend)
{
    static const char *const names[BACKENDS] = {"the CPU's walk", "the CPU's rasteriser", "the GPU's walk",
                                                "the GPU's rasteriser"};
    return names[backend];
}

struct rig rig_open(struct model *model, double reach, const char *name_format, ...)
{
    struct rig rig = {.scene = build_scene(model), .reach = reach};
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(rig.name, sizeof rig.name, name_format, arguments);
    va_end(arguments);
    rig.model = scene_model(rig.scene);
    rig.selection = (struct selection){
        .volume = rig.model->world, .weights = WEIGHTS, .within_r = INFINITY, .within_z = INFINITY};
    for (int backend = 0; backend < backend_count(); backend++) {
        struct error err = {0};
        rig.residents[backend] = engine_load(engines[backend], rig.scene, &err);
        ck_assert_msg(rig.residents[backend], "%s: %s", rig.name, err.message);
    }
    return rig;
}

void rig_close(struct rig *rig)
{
    for (int backend = 0; backend < backend_count(); backend++)
        engine_unload(engines[backend], rig->residents[backend]);
    scene_free(rig->scene);
}

struct selection rig_selection(const struct rig *rig, int backend)
{
    struct selection selection = rig->selection;
    selection.resident = rig->residents[backend];
    return selection;
}

struct image_job rig_job(const struct rig *rig, int backend, struct camera camera)
{
    return (struct image_job){.camera = camera, .selection = rig_selection(rig, backend), .samples = 1};
}

struct image_result render(int backend, const struct image_job *job, void *pixels)
{
    struct error err = {0};
    struct image_result result = {0};
    ck_assert_msg(engine_image(engines[backend], job, pixels, &result, &err), "%s", err.message);
    return result;
}

struct track rig_track(const struct rig *rig, struct test_ray ray)
{
    struct error err = {0};
    struct track track = {0};
    if (!probe_ray(rig->scene, &rig->selection, ray.origin, ray.direction, ray.near, ray.far, &track, &err))
        ck_abort_msg("%s: %s", rig->name, err.message);
    return track;
}

double rig_weight(const struct rig *rig, uint32_t volume)
{
    if (volume == NOWHERE || (rig->selection.tags && rig->selection.tags[volume] == TAG_HIDDEN))
        return 0;
    return rig->selection.weights[rig->model->volumes.items[volume].material];
}

double probed_sum(const struct rig *rig, struct test_ray ray)
{
    struct track track = rig_track(rig, ray);
    double sum = 0;
    for (size_t i = 0; i < track.segments.count; i++) {
        const struct segment *segment = &track.segments.items[i];
        sum += rig_weight(rig, segment->volume) * (segment->to - segment->from);
    }
    track_free(&track);
    return sum;
}

double rendered_sum(const struct rig *rig, int backend, struct test_ray ray)
{
    struct image_job job = rig_job(rig, backend, parallel_camera(ray.origin, ray.direction, rig->reach, 1));
    job.camera.near = ray.near;
    job.camera.far = ray.far;
    float pixel = NAN;
    render(backend, &job, &pixel);
    return pixel;
}

struct test_ray line_through(struct vec3 point, struct vec3 along)
{
    return (struct test_ray){point, vec3_unit(along), -INFINITY, INFINITY};
}

struct vec3 ray_point(struct test_ray ray, double t)
{
    return vec3_add(ray.origin, vec3_scale(ray.direction, t));
}

struct camera parallel_camera(struct vec3 origin, struct vec3 along, double half, uint32_t size)
{
    struct vec3 w = vec3_unit(along), up = fabs(w.y) < 0.9 ? (struct vec3){0, 1, 0} : (struct vec3){1, 0, 0};
    struct vec3 u = vec3_unit(vec3_cross(up, w));
    return (struct camera){.projection = PROJECTION_PARALLEL,
                           .origin = origin,
                           .u = u,
                           .v = vec3_cross(w, u),
                           .w = w,
                           .window = {-half, half, -half, half},
                           .near = -INFINITY,
                           .far = INFINITY,
                           .width = size,
                           .height = size};
}

struct camera cone_camera(struct vec3 source, double half, uint32_t size)
{
    struct camera camera = parallel_camera((struct vec3){0}, vec3_scale(source, -1), half, size);
    camera.projection = PROJECTION_CONE;
    camera.source = source;
    camera.near = 0;
    return camera;
}

struct camera angular_camera(enum projection projection, struct vec3 origin, uint32_t size)
{
    struct camera camera = parallel_camera(origin, (struct vec3){0, 0, 1}, 180, size);
    camera.projection = projection;
    camera.near = 0;
    camera.window[0] = projection == PROJECTION_ETA_PHI ? -3 : projection == PROJECTION_COS_PHI ? -1 : 0;
    camera.window[1] = projection == PROJECTION_THETA_PHI ? 180 : -camera.window[0];
    return camera;
}

struct test_ray camera_ray(const struct camera *camera, double across, double down)
{
    const double *window = camera->window;
    double a = window[0] + across * (window[1] - window[0]) / camera->width;
    double b = window[3] - down * (window[3] - window[2]) / camera->height;
    struct vec3 on_plane =
        vec3_add(camera->origin, vec3_add(vec3_scale(camera->u, a), vec3_scale(camera->v, b)));
    if (camera->projection == PROJECTION_PARALLEL)
        return (struct test_ray){on_plane, camera->w, camera->near, camera->far};
    if (camera->projection == PROJECTION_CONE)
        return (struct test_ray){camera->source, vec3_unit(vec3_sub(on_plane, camera->source)), camera->near,
                                 camera->far};
    double phi = b * PI / 180;
    double theta = camera->projection == PROJECTION_ETA_PHI   ? 2 * atan(exp(-a))
                   : camera->projection == PROJECTION_COS_PHI ? acos(a)
                                                              : a * PI / 180;
    struct vec3 direction = {sin(theta) * cos(phi), sin(theta) * sin(phi), cos(theta)};
    return (struct test_ray){camera->origin, direction, camera->near, camera->far};
}

struct test_ray pixel_ray(const struct camera *camera, uint32_t pixel)
{
    uint32_t row = pixel / camera->width, column = pixel % camera->width;
    return camera_ray(camera, column + 0.5, row + 0.5);
}
