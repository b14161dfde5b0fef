#include "tests/unit/gpu/verify.h"

#include <stdlib.h>

#include "tests/unit/gpu/inside.h"

/* Rounding errors allowed, as shares of a rig's reach. The probe drops segments that a float cannot tell from
 * none. */
#define PROBE_BLUR 2e-6
#define IMAGE_BLUR 1e-5
#define IMAGE_TOLERANCE 1e-4

#define RAY_FORMAT "(%.17g, %.17g, %.17g) along (%.17g, %.17g, %.17g)"
#define RAY_VALUES(ray)                                                                                      \
    (ray).origin.x, (ray).origin.y, (ray).origin.z, (ray).direction.x, (ray).direction.y, (ray).direction.z

void verify_close(const char *what, double got, double want, double tolerance)
{
    if (!(fabs(got - want) <= tolerance * fabs(want)))
        ck_abort_msg("%s: got %.9g for %.9g", what, got, want);
}

void verify_sum(const struct rig *rig, struct test_ray ray, double want)
{
    verify_close(rig->name, probed_sum(rig, ray), want, 1e-5);
    for (int backend = 0; backend < backend_count(); backend++)
        verify_close(rig->name, rendered_sum(rig, backend, ray), want, 1e-4);
}

/* Never p itself, which may lie on a seam where the point test has no answer. */
static bool is_near(const struct rig *rig, uint32_t volume, struct vec3 p)
{
    struct random random = {1};
    for (int i = 0; i < 300; i++) {
        double distance = PROBE_BLUR * rig->reach * (i < 20 ? 1e-5 : 1);
        struct vec3 q = vec3_add(p, vec3_scale(random_direction(&random), distance));
        if (volume_at(rig->model, &rig->selection, q) == volume)
            return true;
    }
    return false;
}

/* Tries the points just inside both ends, and some between. */
static void verify_interval(const struct rig *rig, struct test_ray ray, double from, double to,
                            uint32_t volume)
{
    double middle = -vec3_dot(ray.origin, ray.direction), margin = 2 * PROBE_BLUR * rig->reach;
    double low = max_of(from, middle - 2 * rig->reach) + margin;
    double high = min_of(to, middle + 2 * rig->reach) - margin;
    if (low >= high)
        return;
    int steps = 2 + (int)(16 * (high - low) / rig->reach);
    for (int i = 0; i <= steps; i++) {
        double t = low + (high - low) * i / steps;
        if (!is_near(rig, volume, ray_point(ray, t)))
            ck_abort_msg("%s: " RAY_FORMAT " has volume %d from %.9g to %.9g, but at %.9g lies %d", rig->name,
                         RAY_VALUES(ray), (int)volume, from, to, t,
                         (int)volume_at(rig->model, &rig->selection, ray_point(ray, t)));
    }
}

void verify_spans(const struct rig *rig, struct test_ray line)
{
    for (double from = -PROBE_FAR; from < PROBE_FAR;) {
        struct probe_span chord =
            probe_solid(rig->scene, rig->selection.volume, line.origin, line.direction, from);
        bool empty = chord.enter == chord.leave;
        if (!(chord.resume > from &&
              (empty || (from <= chord.enter && chord.enter < chord.leave && chord.leave <= chord.resume))))
            ck_abort_msg("%s: " RAY_FORMAT " gives %g, %g, %g after %g", rig->name, RAY_VALUES(line),
                         chord.enter, chord.leave, chord.resume, from);
        if (!empty) {
            verify_interval(rig, line, from, chord.enter, NOWHERE);
            verify_interval(rig, line, chord.enter, chord.leave, rig->selection.volume);
        }
        verify_interval(rig, line, empty ? from : chord.leave, chord.resume, NOWHERE);
        from = chord.resume;
    }
}

static bool path_leads_to(const struct rig *rig, const struct track *track, uint32_t visit, uint32_t volume)
{
    for (; visit != 0; visit = track->visits.items[visit].mother) {
        uint32_t placement = track->visits.items[visit].placement, above = track->visits.items[visit].mother;
        if (rig->model->placements.items[placement].volume != volume)
            return false;
        volume = above ? rig->model->placements.items[track->visits.items[above].placement].volume
                       : rig->selection.volume;
        const struct volume *mother = &rig->model->volumes.items[volume];
        if (placement - mother->first_daughter >= mother->daughter_count)
            return false;
    }
    return volume == rig->selection.volume;
}

void verify_track(const struct rig *rig, struct test_ray ray)
{
    struct track track = rig_track(rig, ray);
    double reached = ray.near;
    for (size_t i = 0; i < track.segments.count; i++) {
        struct segment segment = track.segments.items[i];
        bool hidden = rig->selection.tags && rig->selection.tags[segment.volume] == TAG_HIDDEN;
        bool in_order = reached - 1e-12 * rig->reach <= segment.from && segment.from < segment.to &&
                        segment.to <= ray.far + 1e-12 * rig->reach;
        if (!in_order || segment.hidden != hidden ||
            !path_leads_to(rig, &track, segment.visit, segment.volume))
            ck_abort_msg("%s: " RAY_FORMAT " has a bad segment from %.17g to %.17g after %.17g", rig->name,
                         RAY_VALUES(ray), segment.from, segment.to, reached);
        verify_interval(rig, ray, reached, segment.from, NOWHERE);
        verify_interval(rig, ray, segment.from, segment.to, segment.volume);
        reached = segment.to;
    }
    verify_interval(rig, ray, reached, ray.far, NOWHERE);
    track_free(&track);
}

static double probed_steps(const struct rig *rig, struct test_ray ray)
{
    struct track track = rig_track(rig, ray);
    double steps = 0;
    for (size_t i = 0; i < track.segments.count; i++)
        steps += rig_weight(rig, track.segments.items[i].volume) > 0;
    track_free(&track);
    return steps;
}

static double expected(const struct rig *rig, struct test_ray ray, enum measure measure)
{
    if (measure == MEASURE_POINT)
        return rig_weight(rig, volume_at(rig->model, &rig->selection, ray_point(ray, ray.near)));
    if (measure == MEASURE_STEPS)
        return probed_steps(rig, ray);
    return measure == MEASURE_TRANSMISSION ? exp(-probed_sum(rig, ray)) : probed_sum(rig, ray);
}

/* Whether a pixel lies among the values of the rays around its own. */
static bool is_plausible(const struct rig *rig, struct test_ray ray, enum measure measure, double pixel)
{
    struct random random = {1};
    double blur = IMAGE_BLUR * rig->reach, low = INFINITY, high = -INFINITY;
    double slack = measure == MEASURE_SUM ? blur * rig->selection.weights[MATERIALS - 1] : 0;
    for (int i = 0; i < 200; i++) {
        struct test_ray near = ray;
        near.origin = vec3_add(ray.origin, vec3_scale(random_direction(&random), i % 4 ? blur : blur * 1e-5));
        double value = expected(rig, near, measure);
        low = min_of(low, value);
        high = max_of(high, value);
        if (low * (1 - IMAGE_TOLERANCE) - slack <= pixel && pixel <= high * (1 + IMAGE_TOLERANCE) + slack)
            return pixel >= 0;
    }
    return false;
}

void verify_image(const struct rig *rig, struct camera camera, enum measure measure)
{
    uint32_t count = camera.width * camera.height;
    float *pixels = calloc(count, sizeof *pixels);
    for (int backend = 0; backend < backend_count(); backend++) {
        struct image_job job = rig_job(rig, backend, camera);
        job.measure = measure;
        render(backend, &job, pixels);
        for (uint32_t i = 0; i < count; i++) {
            struct test_ray ray = pixel_ray(&camera, i);
            if (!is_plausible(rig, ray, measure, pixels[i]))
                ck_abort_msg("%s on %s: projection %d, pixel %u, " RAY_FORMAT " is %.9g for %.9g", rig->name,
                             engine_info(backend_engine(backend))->backend, camera.projection, i,
                             RAY_VALUES(ray), pixels[i], expected(rig, ray, measure));
        }
    }
    free(pixels);
}

static struct vec3 whole_numbers(struct random *random, double limit)
{
    struct vec3 p = random_point(random, cube_bounds(limit + 0.49));
    return (struct vec3){round(p.x) + 0.0, round(p.y) + 0.0, round(p.z) + 0.0};
}

struct test_ray random_line(struct random *random, double reach)
{
    struct vec3 point = random_point(random, cube_bounds(reach / 2)), along = random_direction(random);
    if (random_below(random, 2))
        point = vec3_scale(whole_numbers(random, floor(reach / 20)), 10);
    if (random_below(random, 4) == 0)
        point.x = point.y = 0;
    if (random_below(random, 2)) {
        struct vec3 whole = whole_numbers(random, 1 + random_below(random, 2));
        along = vec3_length(whole) > 0 ? whole : (struct vec3){0, 0, -1};
    }
    return line_through(point, along);
}

void verify_all_round(const struct rig *rig, uint64_t seed, int rays)
{
    struct random random = {seed};
    for (int i = 0; i < rays; i++)
        verify_track(rig, random_line(&random, rig->reach));

    /* Not a multiple of any packet's width. */
    uint32_t size = 21;
    struct vec3 inside = random_point(&random, cube_bounds(rig->reach / 4));
    struct vec3 outside = vec3_scale(random_direction(&random), 2 * rig->reach);
    struct vec3 along = random_direction(&random);
    double half = 0.6 * rig->reach;
    verify_image(rig, parallel_camera(inside, along, half, size), MEASURE_SUM);
    verify_image(rig, parallel_camera(inside, AFFINE_IDENTITY.row[seed % 3], half, size), MEASURE_SUM);
    verify_image(rig, cone_camera(outside, half, size), MEASURE_SUM);
    verify_image(rig, angular_camera(PROJECTION_ETA_PHI, inside, size), MEASURE_SUM);
}

void verify_on_grid(const struct rig *rig)
{
    static const struct vec3 directions[] = {{1, 0, 0},  {0, 1, 0}, {0, 0, 1}, {-1, 0, 0}, {0, 0, -1},
                                             {1, -1, 0}, {1, 0, 1}, {0, 1, 2}, {1, 1, 1}};
    for (size_t i = 0; i < COUNT(directions); i++) {
        struct camera camera = parallel_camera((struct vec3){0}, directions[i], 65, 13);
        /* Across a diagonal, the grid's points are closer together. */
        for (int edge = 0; edge < 4; edge++) {
            struct vec3 axis = edge < 2 ? camera.u : camera.v;
            camera.window[edge] *= max_of(fabs(axis.x), max_of(fabs(axis.y), fabs(axis.z)));
        }
        verify_image(rig, camera, MEASURE_SUM);
    }
    verify_image(rig, angular_camera(PROJECTION_THETA_PHI, (struct vec3){0}, 10), MEASURE_SUM);
    verify_image(rig, angular_camera(PROJECTION_ETA_PHI, (struct vec3){0, 0, 30}, 9), MEASURE_SUM);
}
