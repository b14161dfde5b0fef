/* The engine at its extremes: endless rays, vast solids, and images larger than a GPU's slot. */
#include <stdlib.h>
#include <string.h>

#include "tests/unit/gpu/rig.h"

static const struct vec3 ORIGIN = {0, 0, 0}, ALONG_X = {1, 0, 0}, ALONG_Z = {0, 0, 1};

/* Each level is cut into ten along x, so a ray along x meets ten to the power of `levels` volumes. */
static struct rig open_nested_slabs(int levels)
{
    struct model *model = model_new();
    double half = 100 * pow(10, -levels);
    uint32_t volume = add_leaf(model, add_box(model, half, 100, 100), 1);
    for (int level = 0; level < levels; level++) {
        struct placement cells[10];
        for (int i = 0; i < 10; i++)
            cells[i] = placed(volume, moved((2 * i - 9) * half, 0, 0));
        half *= 10;
        volume = add_volume(model, add_box(model, half, 100, 100), 2, cells, COUNT(cells));
    }
    return rig_open(model, 200, "nested slabs");
}

START_TEST(endless_ray_is_an_error)
{
    struct rig rig = open_nested_slabs(12);
    for (int backend = 0; backend < backend_count(); backend++) {
        struct image_job job = rig_job(&rig, backend, parallel_camera(ORIGIN, ALONG_X, 50, 1));
        struct image_result result;
        struct error err;
        float pixel;
        ck_assert(!engine_image(backend_engine(backend), &job, &pixel, &result, &err));
        ck_assert_int_eq(err.kind, ERROR_GEOMETRY);
        ck_assert_ptr_nonnull(strstr(err.message, "limit"));
        ck_assert_double_eq_tol(
            rendered_sum(&rig, backend, line_through((struct vec3){1 / PI, 0, 0}, ALONG_Z)), 200, 1e-3);
    }
    rig_close(&rig);
}
END_TEST

static bool proceed_twice(void *context, double done)
{
    (void)done;
    return ++*(int *)context <= 2;
}

START_TEST(cancelling_stops_a_tile_under_way)
{
    struct rig rig = open_nested_slabs(12);
    for (int backend = 0; backend < backend_count(); backend++) {
        int calls = 0;
        struct image_job job = rig_job(&rig, backend, parallel_camera(ORIGIN, ALONG_X, 50, 1));
        job.progress = (struct progress){proceed_twice, &calls};
        struct image_result result;
        struct error err;
        float pixel;
        ck_assert(!engine_image(backend_engine(backend), &job, &pixel, &result, &err));
        ck_assert_int_eq(err.kind, ERROR_CANCELLED);
    }
    rig_close(&rig);
}
END_TEST

START_TEST(ray_of_many_volumes_keeps_its_digits)
{
    struct rig rig = open_nested_slabs(5);
    for (int backend = 0; backend < backend_count(); backend++)
        ck_assert_double_eq_tol(rendered_sum(&rig, backend, line_through(ORIGIN, ALONG_X)), 200, 200 * 1e-4);
    rig_close(&rig);
}
END_TEST

START_TEST(stack_of_foils_has_a_step_for_each)
{
    enum { FOILS = 100000 };
    struct model *model = model_new();
    uint32_t foil = add_leaf(model, add_box(model, 100.0 / FOILS, 100, 100), 1);
    struct placement *foils = malloc(FOILS * sizeof *foils);
    ck_assert_ptr_nonnull(foils);
    for (int i = 0; i < FOILS; i++)
        foils[i] = placed(foil, moved((2 * i + 1 - FOILS) * 100.0 / FOILS, 0, 0));
    add_volume(model, add_box(model, 100, 100, 100), 2, foils, FOILS);
    free(foils);
    struct rig rig = rig_open(model, 200, "a stack of foils");
    struct image_job job = rig_job(&rig, ON_CPU, parallel_camera(ORIGIN, ALONG_X, 1, 1));
    job.measure = MEASURE_STEPS;
    float steps;
    render(ON_CPU, &job, &steps);
    ck_assert_float_eq(steps, FOILS);
    rig_close(&rig);
}
END_TEST

START_TEST(vast_solid_is_exact)
{
    double radius = _i ? 1e23 : 1e13;
    struct model *model = model_new();
    struct placement ball = placed(add_leaf(model, add_sphere(model, 0, radius), 3), AFFINE_IDENTITY);
    add_volume(model, add_box(model, 2 * radius, 2 * radius, 2 * radius), 1, &ball, 1);
    struct rig rig = rig_open(model, 4 * radius, "a vast ball");
    for (int backend = 0; backend < backend_count(); backend++)
        ck_assert_double_eq_tol(rendered_sum(&rig, backend, line_through(ORIGIN, ALONG_Z)) / radius, 8, 1e-6);
    rig_close(&rig);
}
END_TEST

START_TEST(sibling_that_is_wholly_covered_gives_a_hint)
{
    struct model *model = model_new();
    struct placement twins[] = {placed(add_leaf(model, add_box(model, 10, 10, 10), 2), AFFINE_IDENTITY),
                                placed(add_leaf(model, add_box(model, 5, 5, 5), 3), AFFINE_IDENTITY)};
    add_volume(model, add_box(model, 50, 50, 50), VACUUM, twins, COUNT(twins));
    struct rig rig = rig_open(model, 100, "one cube in another");
    for (int backend = 0; backend < backend_count(); backend++) {
        struct image_job job = rig_job(&rig, backend, parallel_camera(ORIGIN, ALONG_Z, 1, 1));
        float pixel;
        struct overlap_hint hint = render(backend, &job, &pixel).overlap;
        ck_assert_float_eq_tol(pixel, 40, 1e-4);
        ck_assert(hint.found);
        ck_assert_uint_eq(hint.volumes[0], twins[1].volume);
        ck_assert_uint_eq(hint.volumes[1], twins[0].volume);
        ck_assert_double_lt(vec3_length(hint.point), 5);
    }
    rig_close(&rig);
}
END_TEST

/* A bar covers the last columns of the last rows. */
START_TEST(image_of_several_bands_is_whole)
{
    enum { SIZE = 2501, COVERED = 10 };
    struct model *model = model_new();
    double half = SIZE / 2.0, centre = half - COVERED / 2.0;
    add_leaf(model,
             add_boolean(model, SHAPE_UNION,
                         &(struct operand){add_box(model, COVERED / 2.0, COVERED / 2.0, 1),
                                           moved(centre, -centre, 0)},
                         1),
             1);
    struct rig rig = rig_open(model, SIZE, "a corner");
    struct camera camera = parallel_camera(ORIGIN, ALONG_Z, half, SIZE);
    camera.u = ALONG_X;
    camera.v = (struct vec3){0, 1, 0};
    uint8_t *levels = malloc((size_t)SIZE * SIZE);
    ck_assert_ptr_nonnull(levels);
    for (int backend = 0; backend < backend_count(); backend++) {
        struct image_job job = rig_job(&rig, backend, camera);
        job.tone.bits = 8;
        memset(levels, 7, (size_t)SIZE * SIZE);
        render(backend, &job, levels);
        int wrong = 0;
        for (int i = 0; i < SIZE * SIZE; i++)
            wrong += levels[i] != (i / SIZE >= SIZE - COVERED && i % SIZE >= SIZE - COVERED ? 255 : 0);
        ck_assert_int_eq(wrong, 0);
    }
    free(levels);
    rig_close(&rig);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("limits");
    tcase_add_test(tests, endless_ray_is_an_error);
    tcase_add_test(tests, cancelling_stops_a_tile_under_way);
    tcase_add_test(tests, ray_of_many_volumes_keeps_its_digits);
    tcase_add_test(tests, stack_of_foils_has_a_step_for_each);
    tcase_add_loop_test(tests, vast_solid_is_exact, 0, 2);
    tcase_add_test(tests, sibling_that_is_wholly_covered_gives_a_hint);
    tcase_add_test(tests, image_of_several_bands_is_whole);
    return rig_suite("limits", tests);
}
