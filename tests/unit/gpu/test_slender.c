/* Solids that are metres long and millimetres thick, whose chords are small differences of large numbers. */
#include "tests/unit/gpu/methods.h"
#include "tests/unit/gpu/verify.h"

#define LONG 900.3 /* mm, as a half length */

static uint32_t mesh_bar(struct model *model)
{
    return add_mesh_of_boxes(model, &(struct bounds){{-4.1, -3.3, -LONG}, {4.1, 3.3, LONG}}, 1);
}

static uint32_t hollow_bar(struct model *model)
{
    struct operand operands[] = {{add_box(model, 9.1, 7.1, LONG), AFFINE_IDENTITY},
                                 {add_box(model, 8.6, 6.6, 2 * LONG), AFFINE_IDENTITY}};
    return add_boolean(model, SHAPE_SUBTRACTION, operands, COUNT(operands));
}

static uint32_t cage(struct model *model)
{
    struct operand bars[12];
    for (int i = 0; i < (int)COUNT(bars); i++)
        bars[i] =
            (struct operand){add_box(model, 1.1, 0.9, LONG), moved(140.1 * (i % 4), 150.3 * (i % 3), 0)};
    return add_boolean(model, SHAPE_UNION, bars, COUNT(bars));
}

static uint32_t squeezed_bar(struct model *model)
{
    struct operand bar = {add_box(model, 81, 63, LONG), stretched(0.05, 0.05, 1)};
    return add_boolean(model, SHAPE_UNION, &bar, 1);
}

static const struct {
    const char *name;
    uint32_t (*make)(struct model *model);
    struct shape shape; /* if it has no maker */
} solids[] = {
    {"a mesh", .make = mesh_bar},
    {"a hollow bar", .make = hollow_bar},
    {"a cage", .make = cage},
    {"a squeezed bar", .make = squeezed_bar},
    {"a long hype", .shape = {SHAPE_HYPE, .hype = {4, 8, 0.003, 0.005, LONG}}},
    {"a flat hype", .shape = {SHAPE_HYPE, .hype = {90, 180, 100, 200, 2.1}}},
    {"a paraboloid", .shape = {SHAPE_PARABOLOID, .paraboloid = {3, 9, LONG}}},
    {"an ellipsoid", .shape = {SHAPE_ELLIPSOID, .ellipsoid = {{9, 5, LONG}, -LONG, LONG}}},
    {"a cut ellipsoid", .shape = {SHAPE_ELLIPSOID, .ellipsoid = {{5, 9, LONG}, -400, 700}}},
    {"a twisted tube", .shape = {SHAPE_TWISTED_TUBE, .twisted_tube = {5, 12, -LONG, LONG, 5e-4, 2}}},
    {"a flat arb8", .shape = {SHAPE_ARB8, .arb8 = {2.1,
                                                   {{-200, -200},
                                                    {-200, 200},
                                                    {200, 200},
                                                    {200, -200},
                                                    {-240, -160},
                                                    {-160, 240},
                                                    {240, 160},
                                                    {160, -240}}}}},
};

static uint32_t add_slender(struct model *model, int kind)
{
    return add_leaf(model,
                    solids[kind].make ? solids[kind].make(model) : add_shape(model, solids[kind].shape), 7);
}

/* The hall is light, but lets a pixel stand in single precision that a bare chord would not. */
START_TEST(slender_solid_keeps_its_chords)
{
    enum { COPIES = 24, VIEWS = 8 };
    static const double weights[MATERIALS] = {0, 1.2e-3, 0, 0, 0, 0, 0, 7.9};
    struct random random = {_i};
    struct model *model = model_new();
    uint32_t volume = add_slender(model, _i);
    struct placement copies[COPIES];
    for (int i = 0; i < COPIES; i++)
        copies[i] = placed(volume, random_pose(&random, 600));
    add_volume(model, add_box(model, 3000, 3000, 3000), 1, copies, COPIES);
    struct rig rig = rig_open(model, 3000, "%s", solids[_i].name);
    rig.selection.weights = weights;
    for (int i = 0; i < VIEWS; i++) {
        struct camera camera = parallel_camera((struct vec3){0}, random_direction(&random), 600, SIDE);
        compare_methods(&rig, camera, 1);
        compare_walks(&rig, camera);
    }
    rig_close(&rig);
}
END_TEST

/* Double precision itself, against the point tests. */
START_TEST(slender_solid_has_its_shape)
{
    struct random random = {_i};
    struct model *model = model_new();
    add_slender(model, _i);
    struct rig rig = rig_open(model, LONG, "%s", solids[_i].name);
    struct bounds box = scene_bounds(rig.scene, rig.model->world, NULL);
    for (int i = 0; i < 40; i++) {
        struct vec3 point = random_point(&random, box);
        verify_spans(&rig, line_through(point, vec3_sub(random_point(&random, box), point)));
    }
    rig_close(&rig);
}
END_TEST

/* In by a flat face at a shallow angle, and out by the rim or into the bore. */
START_TEST(chord_across_the_edge_of_a_ring_keeps_its_length)
{
    struct random random = {_i};
    struct model *model = model_new();
    struct placement ring = placed(add_leaf(model, add_tube(model, LONG - 100, LONG, 1.1, FULL_TURN), 1),
                                   random_pose(&random, 100));
    add_volume(model, add_box(model, 3000, 3000, 3000), VACUUM, &ring, 1);
    struct rig rig = rig_open(model, 3000, "a ring in pose %d", _i);
    for (int i = 0; i < 100; i++) {
        double run = random_between(&random, 2, 8);
        struct vec3 along = {i % 2 ? 1 : -1, 0, -0.04},
                    entry = {i % 2 ? LONG - run : LONG - 100 + run, 0, 1.1};
        verify_sum(
            &rig,
            line_through(affine_point(&ring.to_mother, entry), affine_direction(&ring.to_mother, along)),
            run * vec3_length(along));
    }
    rig_close(&rig);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("slender");
    tcase_add_loop_test(tests, slender_solid_keeps_its_chords, 0, COUNT(solids));
    tcase_add_loop_test(tests, slender_solid_has_its_shape, 0, COUNT(solids));
    tcase_add_loop_test(tests, chord_across_the_edge_of_a_ring_keeps_its_length, 0, 4);
    return rig_suite("slender", tests);
}
