/* The trapezoids of a polygon, against its area and the even-odd rule. */
#include <stdlib.h>

#include "gpu/builder/polygon.h"
#include "tests/unit/gpu/rig.h"

static bool in_polygon(const struct point2 *points, size_t count, struct point2 p)
{
    bool inside = false;
    for (size_t i = 0; i < count; i++) {
        struct point2 a = points[i], b = points[(i + 1) % count];
        if ((a.y > p.y) != (b.y > p.y) && p.x < a.x + (b.x - a.x) * (p.y - a.y) / (b.y - a.y))
            inside = !inside;
    }
    return inside;
}

static int pieces_at(const struct trapezoids *pieces, struct point2 p)
{
    int count = 0;
    for (size_t i = 0; i < pieces->list.count; i++) {
        const struct trapezoid *t = &pieces->list.items[i];
        double share = (p.y - t->y[0]) / (t->y[1] - t->y[0]);
        count += share >= 0 && share < 1 && p.x > t->left[0] + share * (t->left[1] - t->left[0]) &&
                 p.x < t->right[0] + share * (t->right[1] - t->right[0]);
    }
    return count;
}

static void verify_cut(const struct point2 *points, size_t count, struct random *random)
{
    struct trapezoids pieces = {0};
    ck_assert(polygon_cut(points, count, &pieces));
    double area = 0;
    for (size_t i = 0; i < pieces.list.count; i++) {
        const struct trapezoid *t = &pieces.list.items[i];
        area += (t->y[1] - t->y[0]) * (t->right[0] - t->left[0] + t->right[1] - t->left[1]) / 2;
    }
    ck_assert_double_eq_tol(area, fabs(polygon_area(points, count)), 1e-3);
    for (int i = 0; i < 200; i++) {
        struct point2 p = {random_between(random, -50, 50), random_between(random, -50, 50)};
        if (pieces_at(&pieces, p) != in_polygon(points, count, p))
            ck_abort_msg("(%g, %g) lies in %d pieces", p.x, p.y, pieces_at(&pieces, p));
    }
    free(pieces.list.items);
}

START_TEST(a_star_is_covered_once)
{
    struct random random = {_i};
    struct point2 points[100];
    size_t count = 4 + random_below(&random, COUNT(points) - 4);
    for (size_t i = 0; i < count; i++) {
        double angle = 2 * PI * (double)i / (double)count, radius = random_between(&random, 5, 50);
        points[i] = (struct point2){radius * cos(angle), radius * sin(angle)};
    }
    verify_cut(points, count, &random);
}
END_TEST

/* Teeth of few heights, some of no width, whose corners are then moved so that edges cross by rounding. */
START_TEST(a_comb_with_rounded_corners_is_covered_once)
{
    struct random random = {_i};
    struct point2 points[82] = {{50, -50}, {-50, -50}};
    double x = -50, jitter = _i % 2 ? 1e-7 : 0;
    for (size_t i = 2; i < COUNT(points); i += 2) {
        double y = 10.0 * (double)random_below(&random, 8) - 30;
        points[i] = (struct point2){x, y};
        x += 2.0 * (double)random_below(&random, 2);
        points[i + 1] = (struct point2){x, y};
    }
    points[0].x = x;
    for (size_t i = 0; i < COUNT(points); i++) {
        struct point2 p = {points[i].x + jitter * random_between(&random, -1, 1),
                           points[i].y + jitter * random_between(&random, -1, 1)};
        points[i] = _i % 4 < 2 ? p : (struct point2){p.y, p.x};
    }
    verify_cut(points, COUNT(points), &random);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("polygon");
    tcase_add_loop_test(tests, a_star_is_covered_once, 0, 100);
    tcase_add_loop_test(tests, a_comb_with_rounded_corners_is_covered_once, 0, 400);
    return rig_suite("polygon", tests);
}
