/* The CPU's own functions of angles against the C library. A footprint allows 7e-6 for all its roundings. */
#define TRACE_DOUBLE 0
#include "gpu/base/random.h"
#include "gpu/raster/lane_math.h"
#include "tests/unit/suite.h"

enum { TRIALS = 20000 };

static float random_size(struct random *random)
{
    return (float)exp(random_between(random, -8, 8));
}

START_TEST(angles_are_right_in_every_quadrant)
{
    struct random random = {1};
    double worst = 0;
    for (int i = 0; i < TRIALS; i++) {
        float x = i & 1 ? random_size(&random) : -random_size(&random),
              y = i & 2 ? random_size(&random) : -random_size(&random);
        worst = fmax(worst, fabs(vatan2(splat(y), splat(x))[0] - atan2((double)y, (double)x)));
    }
    ck_assert_double_lt(worst, 5e-7);
    ck_assert_float_eq(vatan2(splat(1), splat(INFINITY))[0], 0);
    ck_assert_float_eq(vatan2(splat(1), splat(-INFINITY))[0], (float)PI);
    ck_assert_float_eq(vatan2(splat(1), splat(0))[0], (float)(PI / 2));
}
END_TEST

START_TEST(logarithms_are_right_from_1_up)
{
    struct random random = {2};
    for (int i = 0; i < TRIALS; i++) {
        float size = random_size(&random), a = 1 + size * size;
        ck_assert_double_eq_tol(vlog(splat(a))[0], log((double)a), 2e-7 * (1 + log((double)a)));
    }
}
END_TEST

START_TEST(sines_are_right_over_two_turns)
{
    struct random random = {3};
    for (int i = 0; i < TRIALS; i++) {
        float angle = (float)random_between(&random, -4 * PI, 4 * PI);
        struct turn turn = turn_of(splat(angle));
        ck_assert_double_lt(hypot(turn.sine[0] - sin((double)angle), turn.cosine[0] - cos((double)angle)),
                            1e-6);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("lane math");
    TCase *tests = tcase_create("all");
    tcase_add_test(tests, angles_are_right_in_every_quadrant);
    tcase_add_test(tests, logarithms_are_right_from_1_up);
    tcase_add_test(tests, sines_are_right_over_two_turns);
    suite_add_tcase(suite, tests);
    return suite;
}
