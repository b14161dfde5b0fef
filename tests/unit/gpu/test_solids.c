/* Each kind of solid: against closed forms, and against the point test. */
#include "tests/unit/gpu/generate.h"
#include "tests/unit/gpu/inside.h"
#include "tests/unit/gpu/specimens.h"
#include "tests/unit/gpu/verify.h"

enum { SOLID = 0, WORLD = 1 };

/* A specimen of weight 1, placed in an empty world. */
static struct rig open_specimen(const struct specimen *specimen, struct affine pose)
{
    struct model *model = model_new();
    struct placement solid = placed(add_leaf(model, add_shape(model, specimen->shape), 1), pose);
    double half = 1.5 * SPECIMEN_REACH;
    add_volume(model, add_box(model, half, half, half), VACUUM, &solid, 1);
    return rig_open(model, SPECIMEN_REACH, "%s", specimen->name);
}

START_TEST(chord_matches_closed_form)
{
    const struct specimen *specimen = specimen_at(_i);
    struct random random = {_i};
    struct affine pose = random_pose(&random, 20);
    struct rig rig = open_specimen(specimen, pose);
    struct test_ray rays[] = {
        [SOLID] = line_through(specimen->through, specimen->along),
        [WORLD] =
            line_through(affine_point(&pose, specimen->through), affine_direction(&pose, specimen->along)),
    };
    for (uint32_t volume = SOLID; volume <= WORLD; volume++) {
        rig.selection.volume = volume;
        verify_close(rig.name, probed_sum(&rig, rays[volume]), specimen->chord, 5e-6);
        for (int backend = 0; backend < backend_count(); backend++)
            verify_close(rig.name, rendered_sum(&rig, backend, rays[volume]), specimen->chord, 2e-5);
    }
    rig_close(&rig);
}
END_TEST

START_TEST(image_adds_up_to_the_volume)
{
    enum { SIZE = 256 };
    static float pixels[SIZE * SIZE];
    const struct specimen *specimen = specimen_at(_i);
    struct rig rig = open_specimen(specimen, AFFINE_IDENTITY);
    struct camera camera =
        parallel_camera((struct vec3){0}, (struct vec3){0.53, 0.31, 0.79}, rig.reach, SIZE);
    for (int backend = 0; backend < backend_count(); backend++) {
        struct image_job job = rig_job(&rig, backend, camera);
        render(backend, &job, pixels);
        double sum = 0;
        for (size_t i = 0; i < COUNT(pixels); i++)
            sum += pixels[i];
        verify_close(rig.name, sum * pow(2 * rig.reach / SIZE, 2), specimen->volume, 1e-3);
    }
    rig_close(&rig);
}
END_TEST

START_TEST(specimen_matches_the_point_test)
{
    struct rig rig = open_specimen(specimen_at(_i), AFFINE_IDENTITY);
    verify_all_round(&rig, _i, 200);
    verify_on_grid(&rig);
    rig.selection.volume = SOLID;
    struct random random = {_i};
    for (int i = 0; i < 600; i++)
        verify_spans(&rig, random_line(&random, rig.reach));
    rig_close(&rig);
}
END_TEST

static bool bounds_hold(struct bounds box, struct vec3 p)
{
    return box.min.x <= p.x && p.x <= box.max.x && box.min.y <= p.y && p.y <= box.max.y && box.min.z <= p.z &&
           p.z <= box.max.z;
}

START_TEST(random_solid_matches_the_point_test)
{
    struct random random = {_i};
    struct model *model = model_new();
    uint32_t shape = add_random_primitive(model, &random, 40);
    struct placement solid = placed(add_leaf(model, shape, 3), random_pose(&random, 10));
    add_volume(model, add_box(model, 90, 90, 90), 1, &solid, 1);
    struct rig rig = rig_open(model, 90, "random solid %d, of kind %d", _i, model->shapes.items[shape].kind);
    verify_all_round(&rig, _i, 40);
    rig.selection.volume = SOLID;
    for (int i = 0; i < 100; i++)
        verify_spans(&rig, random_line(&random, rig.reach));

    struct bounds own = scene_bounds(rig.scene, SOLID, NULL);
    struct bounds posed = scene_bounds(rig.scene, SOLID, &solid.to_mother);
    for (int i = 0; i < 3000; i++) {
        struct vec3 p = random_point(&random, cube_bounds(60));
        if (shape_contains(rig.model, shape, p) &&
            !(bounds_hold(own, p) && bounds_hold(posed, affine_point(&solid.to_mother, p))))
            ck_abort_msg("%s: (%g, %g, %g) is outside its bounds", rig.name, p.x, p.y, p.z);
    }
    rig_close(&rig);
}
END_TEST

START_TEST(tiny_or_huge_solid_matches_the_point_test)
{
    struct random random = {_i};
    double size = _i % 2 ? 4e-3 : 4e7;
    struct model *model = model_new();
    uint32_t shape = add_random_primitive(model, &random, size);
    struct placement solid = placed(add_leaf(model, shape, 3), random_pose(&random, size / 4));
    add_volume(model, add_box(model, 2 * size, 2 * size, 2 * size), 1, &solid, 1);
    struct rig rig = rig_open(model, 2 * size, "solid %d, of kind %d", _i, model->shapes.items[shape].kind);
    verify_all_round(&rig, _i, 20);
    rig_close(&rig);
}
END_TEST

/* The solid lies metres from its own origin, and is placed so as to come back to the world's. */
START_TEST(solid_far_from_its_origin_matches_the_point_test)
{
    struct random random = {_i};
    struct model *model = model_new();
    struct operand far = {add_random_primitive(model, &random, 40), random_pose(&random, 2e3)};
    struct affine back = then(affine_inverse(&far.to_parent), random_pose(&random, 10));
    struct placement solid = placed(add_leaf(model, add_boolean(model, SHAPE_UNION, &far, 1), 3), back);
    add_volume(model, add_box(model, 90, 90, 90), VACUUM, &solid, 1);
    struct rig rig = rig_open(model, 90, "far solid %d, of kind %d", _i, model->shapes.items[far.shape].kind);
    verify_all_round(&rig, _i, 20);
    rig_close(&rig);
}
END_TEST

START_TEST(empty_solid_holds_nothing)
{
    struct model *model = model_new();
    struct placement core = placed(add_leaf(model, add_box(model, 5, 5, 5), 7), AFFINE_IDENTITY);
    uint32_t empty = add_volume(model, add_shape(model, (struct shape){.kind = SHAPE_EMPTY}), 5, &core, 1);
    struct placement placement = placed(empty, AFFINE_IDENTITY);
    add_volume(model, add_box(model, 50, 50, 50), 1, &placement, 1);
    struct rig rig = rig_open(model, 50, "an empty solid");
    struct bounds bounds = scene_bounds(rig.scene, empty, NULL);
    ck_assert(bounds_is_empty(bounds));
    verify_on_grid(&rig);
    verify_track(&rig, line_through((struct vec3){0}, (struct vec3){0, 0, 1}));
    rig.selection.volume = empty;
    verify_all_round(&rig, 1, 10);
    rig_close(&rig);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("solids");
    tcase_add_loop_test(tests, chord_matches_closed_form, 0, specimen_count());
    tcase_add_loop_test(tests, image_adds_up_to_the_volume, 0, specimen_count());
    tcase_add_loop_test(tests, specimen_matches_the_point_test, 0, specimen_count());
    tcase_add_loop_test(tests, random_solid_matches_the_point_test, 0, 200);
    tcase_add_loop_test(tests, tiny_or_huge_solid_matches_the_point_test, 0, 120);
    tcase_add_loop_test(tests, solid_far_from_its_origin_matches_the_point_test, 0, 80);
    tcase_add_test(tests, empty_solid_holds_nothing);
    return rig_suite("solids", tests);
}
