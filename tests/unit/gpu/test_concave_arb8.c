/* An arb8 with a concave end, against the point test. */
#include "gpu/model/arb8.h"
#include "tests/unit/gpu/verify.h"

/* Four corners about the axis, one of them pushed in so far that it may make a dent. */
static void random_end(struct random *random, double turn, double winding, struct point2 corners[4])
{
    int dented = (int)random_below(random, 4);
    for (int i = 0; i < 4; i++) {
        double angle = winding * (turn + i * PI / 2), radius = random_between(random, 20, 40);
        radius *= i == dented ? random_between(random, -0.4, 0.1) : 1;
        corners[i] = (struct point2){radius * cos(angle), radius * sin(angle)};
    }
}

static void verify_arb8(struct shape shape, int seed)
{
    struct random random = {seed};
    struct model *model = model_new();
    struct placement solid = placed(add_leaf(model, add_shape(model, shape), 3), AFFINE_IDENTITY);
    add_volume(model, add_box(model, 90, 90, 90), 1, &solid, 1);
    struct rig rig = rig_open(model, 60, "concave arb8 %d", seed);
    verify_all_round(&rig, seed, 40);
    verify_on_grid(&rig);
    rig.selection.volume = solid.volume;
    for (int i = 0; i < 200; i++)
        verify_spans(&rig, random_line(&random, rig.reach));
    rig_close(&rig);
}

START_TEST(twisted_dart_matches_the_point_test)
{
    struct random random = {_i};
    struct shape shape = {.kind = SHAPE_ARB8, .arb8.half_z = 30};
    struct arb8_slab slabs[ARB8_MAX_SLABS];
    do {
        random_end(&random, 0, _i % 2 ? 1 : -1, shape.arb8.corners);
        random_end(&random, random_between(&random, -0.6, 0.6), _i % 2 ? 1 : -1, shape.arb8.corners + 4);
    } while (arb8_has_convex_ends(&shape) || arb8_cut(&shape, slabs) == 0);
    verify_arb8(shape, _i);
}
END_TEST

static const struct point2 plain_ends[][8] = {
    {{0, 0}, {40, 0}, {10, 10}, {0, 40}, {0, 0}, {40, 0}, {10, 10}, {0, 40}},
    {{0, 0}, {40, 0}, {10, 10}, {0, 40}, {0, 0}, {0, 0}, {0, 0}, {0, 0}},
    {{0, 0}, {40, 0}, {10, 10}, {0, 40}, {0, 0}, {40, 0}, {40, 40}, {0, 40}},
    {{0, 0}, {40, 0}, {10, 10}, {0, 40}, {0, 0}, {40, 0}, {40, 0}, {0, 40}},
};

START_TEST(plain_dart_matches_the_point_test)
{
    struct shape shape = {.kind = SHAPE_ARB8, .arb8.half_z = 30};
    for (int i = 0; i < 8; i++)
        shape.arb8.corners[i] = plain_ends[_i][i];
    verify_arb8(shape, _i);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("concave arb8");
    tcase_add_loop_test(tests, twisted_dart_matches_the_point_test, 0, 30);
    tcase_add_loop_test(tests, plain_dart_matches_the_point_test, 0, COUNT(plain_ends));
    return rig_suite("concave arb8", tests);
}
