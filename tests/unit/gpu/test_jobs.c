/* What a job can ask for: projections, filters, measures, samples, differences and tallies. */
#include "tests/unit/gpu/generate.h"
#include "tests/unit/gpu/verify.h"

enum { SIZE = 19, PIXELS = SIZE * SIZE, TREES = 6, TREE_VOLUMES = 10 };

static const struct vec3 OFF_CENTRE = {3, -7, 11};

static struct rig open_tree(int seed)
{
    struct rig rig =
        rig_open(seed % 2 ? random_tree(seed) : random_grid_tree(seed), TREE_REACH, "tree %d", seed);
    ck_assert_uint_eq(rig.model->volumes.count, TREE_VOLUMES);
    return rig;
}

static struct camera oblique_camera(uint32_t size)
{
    return parallel_camera(OFF_CENTRE, (struct vec3){0.3, -0.5, 0.8}, 90, size);
}

static void verify_tracks_and_image(const struct rig *rig, struct camera camera)
{
    for (uint32_t i = 0; i < camera.width * camera.height; i += 11)
        verify_track(rig, pixel_ray(&camera, i));
    verify_image(rig, camera, MEASURE_SUM);
}

START_TEST(each_projection_keeps_to_its_range)
{
    struct rig rig = open_tree(_i);
    struct camera cameras[] = {
        oblique_camera(SIZE),
        cone_camera((struct vec3){30, 40, -60}, 90, SIZE),
        angular_camera(PROJECTION_ETA_PHI, OFF_CENTRE, SIZE),
        angular_camera(PROJECTION_THETA_PHI, OFF_CENTRE, SIZE),
        angular_camera(PROJECTION_COS_PHI, OFF_CENTRE, SIZE),
    };
    for (size_t i = 0; i < COUNT(cameras); i++) {
        cameras[i].width = 33;
        cameras[i].height = 7;
        cameras[i].window[2] /= 3;
        verify_tracks_and_image(&rig, cameras[i]);
        cameras[i].near = i ? 12.5 : -31;
        cameras[i].far = 77;
        verify_tracks_and_image(&rig, cameras[i]);
    }
    rig_close(&rig);
}
END_TEST

START_TEST(only_the_cylinder_counts)
{
    static const double limits[][2] = {{55, 35}, {INFINITY, 35}, {55, INFINITY}};
    struct rig rig = open_tree(_i);
    for (size_t i = 0; i < COUNT(limits); i++) {
        rig.selection.within_r = limits[i][0];
        rig.selection.within_z = limits[i][1];
        verify_all_round(&rig, i, 20);
    }
    rig_close(&rig);
}
END_TEST

START_TEST(hidden_volumes_count_nothing)
{
    struct rig rig = open_tree(_i);
    for (uint32_t hidden = _i % 3; hidden < TREE_VOLUMES; hidden += 3) {
        uint16_t tags[TREE_VOLUMES] = {[7] = 1};
        tags[hidden] = TAG_HIDDEN;
        rig.selection.tags = tags;
        verify_tracks_and_image(&rig, oblique_camera(SIZE));
    }
    rig_close(&rig);
}
END_TEST

START_TEST(each_measure_matches_the_probe)
{
    static const double thin[MATERIALS] = {0, 1e-3, 2e-3, 0, 4e-3, 5e-3, 6e-3, 7e-3};
    struct rig rig = open_tree(_i);
    rig.selection.weights = thin;
    struct camera camera = oblique_camera(SIZE);
    verify_image(&rig, camera, MEASURE_TRANSMISSION);
    verify_image(&rig, camera, MEASURE_STEPS);
    camera.near = 13;
    verify_image(&rig, camera, MEASURE_STEPS);
    verify_image(&rig, camera, MEASURE_POINT);
    /* A plane that many faces of a grid tree lie in, and wider than the world. */
    camera = parallel_camera((struct vec3){0.3, 0.4, 10}, (struct vec3){0, 0, 1}, 120, 2 * SIZE);
    camera.near = 0;
    verify_image(&rig, camera, MEASURE_POINT);
    rig_close(&rig);
}
END_TEST

/* Rounding must not show the mother between layers that touch. */
START_TEST(touching_layers_are_one_step_each)
{
    enum { LAYERS = 50 };
    struct random random = {_i};
    struct model *model = model_new();
    struct placement layers[LAYERS];
    uint32_t layer = add_leaf(model, add_box(model, 100, 100, 0.35), 2);
    for (int i = 0; i < LAYERS; i++)
        layers[i] = placed(layer, moved(0, 0, 0.7 * (i - (LAYERS - 1) / 2.0)));
    struct placement stack =
        placed(add_volume(model, add_box(model, 100, 100, 0.35 * LAYERS), 1, layers, LAYERS),
               random_pose(&random, 2000));
    add_volume(model, add_box(model, 5000, 5000, 5000), VACUUM, &stack, 1);
    struct rig rig = rig_open(model, 5000, "layers");
    struct vec3 along = affine_direction(&stack.to_mother, (struct vec3){0.4, 0.3, 1});
    struct camera camera = parallel_camera(stack.to_mother.shift, along, 40, SIZE);
    for (int backend = 0; backend < backend_count(); backend++) {
        float steps[PIXELS];
        struct image_job job = rig_job(&rig, backend, camera);
        job.measure = MEASURE_STEPS;
        render(backend, &job, steps);
        for (int i = 0; i < PIXELS; i++)
            verify_close("steps", steps[i], LAYERS, 0);
    }
    verify_image(&rig, camera, MEASURE_STEPS);
    rig_close(&rig);
}
END_TEST

START_TEST(samples_average_a_finer_image)
{
    static const unsigned counts[] = {2, 3, 5, IMAGE_MAX_SAMPLES};
    enum { SIDE = 5 };
    static float fine[SIDE * SIDE * IMAGE_MAX_SAMPLES * IMAGE_MAX_SAMPLES];
    unsigned n = counts[_i / 2];
    struct rig rig = open_tree(1);
    rig.selection.weights = (const double[MATERIALS]){0, 1e-3, 2e-3, 3e-3, 4e-3, 5e-3, 6e-3, 7e-3};
    for (int backend = 0; backend < backend_count(); backend++) {
        struct image_job job = rig_job(&rig, backend, oblique_camera(SIDE * n));
        job.measure = _i % 2 ? MEASURE_TRANSMISSION : MEASURE_SUM;
        render(backend, &job, fine);
        double means[SIDE * SIDE] = {0};
        for (unsigned i = 0; i < SIDE * n * SIDE * n; i++)
            means[i / (SIDE * n) / n * SIDE + i % (SIDE * n) / n] += (double)fine[i] / (n * n);
        float coarse[SIDE * SIDE];
        job.camera = oblique_camera(SIDE);
        job.samples = n;
        render(backend, &job, coarse);
        for (int i = 0; i < SIDE * SIDE; i++)
            verify_close("a pixel's mean", coarse[i], means[i], 1e-4);
    }
    rig_close(&rig);
}
END_TEST

START_TEST(minus_subtracts_on_the_same_rays)
{
    static const enum measure measures[] = {MEASURE_SUM, MEASURE_TRANSMISSION, MEASURE_STEPS};
    struct rig new = open_tree(1), old = open_tree(3);
    new.selection.weights = (const double[MATERIALS]){0, 1e-3, 2e-3, 3e-3, 4e-3, 5e-3, 6e-3, 7e-3};
    old.selection.weights = (const double[MATERIALS]){7e-3, 6e-3, 5e-3, 4e-3, 3e-3, 2e-3, 1e-3, 0};
    for (int backend = 0; backend < backend_count(); backend++) {
        float first[PIXELS], second[PIXELS], difference[PIXELS], nothing[PIXELS];
        struct image_job job = rig_job(&new, backend, oblique_camera(SIZE));
        job.measure = measures[_i];
        job.samples = 2;
        struct image_job other = job;
        other.selection = rig_selection(&old, backend);
        render(backend, &job, first);
        render(backend, &other, second);
        job.minus = &other.selection;
        render(backend, &job, difference);
        job.minus = &job.selection;
        render(backend, &job, nothing);
        for (int i = 0; i < PIXELS; i++) {
            ck_assert_double_le(fabs((double)first[i] - second[i] - difference[i]),
                                1e-5 * (first[i] + second[i]));
            ck_assert_float_eq(nothing[i], 0);
        }
    }
    rig_close(&new);
    rig_close(&old);
}
END_TEST

static uint32_t part_of(const struct rig *rig, const struct track *track, const struct segment *segment,
                        enum tally_split split)
{
    if (split == TALLY_BY_MATERIAL)
        return rig->model->volumes.items[segment->volume].material;
    uint32_t part = TAG_NONE;
    for (uint32_t visit = segment->visit;; visit = track->visits.items[visit].mother) {
        uint32_t volume = visit ? rig->model->placements.items[track->visits.items[visit].placement].volume
                                : rig->selection.volume;
        uint16_t tag = rig->selection.tags[volume];
        if (tag != TAG_NONE && (part == TAG_NONE || split == TALLY_BY_OUTERMOST_TAG))
            part = tag;
        if (visit == 0)
            return part;
    }
}

/* No two rays of a bin share either coordinate. */
static struct test_ray staggered_ray(const struct camera *camera, uint32_t pixel)
{
    uint32_t row = pixel / camera->width, column = pixel % camera->width;
    const double golden = 0x9e3779b9p-32;
    return camera_ray(camera, column + fmod(0.5 + row * golden, 1), row + fmod(0.5 + column * golden, 1));
}

/* Adds one bin's means, from the probe, and returns their total. */
static double probe_bin(const struct rig *rig, const struct tally_job *job, uint32_t bin, double *means)
{
    struct camera camera = job->camera;
    double *edges = camera.window + (job->bins_along_b ? 2 : 0), width = (edges[1] - edges[0]) / job->bins;
    edges[0] += bin * width;
    edges[1] = edges[0] + width;
    uint32_t rays = camera.width * camera.height;
    double total = 0;
    for (uint32_t i = 0; i < rays; i++) {
        struct track track = rig_track(rig, staggered_ray(&camera, i));
        for (size_t k = 0; k < track.segments.count; k++) {
            const struct segment *segment = &track.segments.items[k];
            double share = rig_weight(rig, segment->volume) * (segment->to - segment->from) / rays;
            if (!segment->hidden)
                means[part_of(rig, &track, segment, job->split)] += share;
            total += share;
        }
        track_free(&track);
    }
    return total;
}

START_TEST(tally_matches_the_probe)
{
    enum { BINS = 5 };
    static const uint16_t tags[TREE_VOLUMES] = {1, 2, TAG_HIDDEN, 3, 0, 1, 0, 4, 5, 0};
    struct rig rig = open_tree(_i);
    rig.selection.tags = tags;
    rig.selection.within_r = 95;
    struct tally_job job = {.camera = angular_camera(PROJECTION_ETA_PHI, OFF_CENTRE, 11),
                            .bins_along_b = _i / 3 % 2,
                            .bins = BINS,
                            .parts = MATERIALS,
                            .split = _i % 3};
    job.camera.height = 7;
    for (int backend = 0; backend < backend_count(); backend++) {
        struct error err = {0};
        struct timing timing;
        double means[BINS * MATERIALS];
        job.selection = rig_selection(&rig, backend);
        ck_assert_msg(engine_tally(backend_engine(backend), &job, means, &timing, &err), "%s", err.message);
        for (uint32_t bin = 0; bin < BINS; bin++) {
            double want[MATERIALS] = {0}, total = probe_bin(&rig, &job, bin, want);
            for (uint32_t part = 0; part < MATERIALS; part++) {
                double got = means[bin * MATERIALS + part];
                ck_assert_msg(got >= 0 && fabs(got - want[part]) <= 1e-4 * total,
                              "bin %u, part %u: %g for %g", bin, part, got, want[part]);
            }
        }
    }
    rig_close(&rig);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("jobs");
    tcase_add_loop_test(tests, each_projection_keeps_to_its_range, 0, TREES);
    tcase_add_loop_test(tests, only_the_cylinder_counts, 0, TREES);
    tcase_add_loop_test(tests, hidden_volumes_count_nothing, 0, TREES);
    tcase_add_loop_test(tests, each_measure_matches_the_probe, 0, TREES);
    tcase_add_loop_test(tests, touching_layers_are_one_step_each, 0, 4);
    tcase_add_loop_test(tests, samples_average_a_finer_image, 0, 8);
    tcase_add_loop_test(tests, minus_subtracts_on_the_same_rays, 0, 3);
    tcase_add_loop_test(tests, tally_matches_the_probe, 0, 12);
    return rig_suite("jobs", tests);
}
