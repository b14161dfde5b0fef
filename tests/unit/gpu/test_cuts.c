/* The cuts of the draw graph, on the shapes whose faces the builder reasons about when it trims them. */
#include <sched.h>

#include "gpu/builder/built.h"
#include "gpu/builder/polytope.h"
#include "tests/unit/gpu/generate.h"
#include "tests/unit/gpu/methods.h"

static const struct vec3 ALONG_Z = {0, 0, 1};

static double height_over(struct quad64 plane, struct vec3 p)
{
    return plane.x * p.x + plane.y * p.y + plane.z * p.z + plane.w;
}

/* Every other case has planes through corners and along edges of the cube, and of one another. */
START_TEST(polytope_is_what_its_planes_leave)
{
    enum { PLANES = 8 };
    struct random random = {_i};
    struct polytope polytope;
    struct quad64 planes[PLANES];
    polytope_set_box(&polytope, cube_bounds(1));
    for (int i = 0; i < PLANES; i++) {
        struct vec3 n = random_direction(&random);
        planes[i] = _i % 2 ? (struct quad64){n.x, n.y, n.z, -random_between(&random, 0.3, 1.2)}
                           : (struct quad64){round(n.x), round(n.y), round(n.z), -1};
        polytope_clip(&polytope, planes[i]);
    }
    for (int i = 0; i < PLANES; i++)
        ck_assert_double_le(polytope_heights(&polytope, planes[i]).most, 1e-12);
    int kept = 0;
    for (int i = 0; i < 3000; i++) {
        struct vec3 p = random_point(&random, cube_bounds(1)),
                    n = vec3_unit(vec3_add(p, random_point(&random, cube_bounds(0.5))));
        bool inside = true;
        for (int k = 0; k < PLANES; k++)
            inside &= height_over(planes[k], p) <= 0;
        struct quad64 through = {n.x, n.y, n.z, -vec3_dot(n, p)};
        ck_assert(!inside || polytope_heights(&polytope, through).most >= 0);
        kept += inside;
    }
    ck_assert_int_gt(kept, 0);
}
END_TEST

static uint32_t add_fold(struct model *model, double lean, double twist)
{
    struct shape fold = {SHAPE_ARB8, .arb8.half_z = 60};
    for (int i = 0; i < 8; i++) {
        double y = i % 4 % 3 ? 12 : -12, x = i % 4 < 2 ? -1.5 : 1.5;
        fold.arb8.corners[i] = (struct point2){x + y * lean * (i < 4 ? 1 : 1 + twist), y};
    }
    return add_shape(model, fold);
}

/* Twisted folds with a core, which overlap at their ends and stick out of a tube. */
START_TEST(accordion_matches_the_walk)
{
    enum { FOLDS = 7, SHEETS = 12 };
    struct model *model = model_new();
    uint32_t folds[2];
    for (int i = 0; i < 2; i++) {
        struct placement core =
            placed(add_leaf(model, add_box(model, 1, 11, 59), 7), turned(ALONG_Z, i ? 0.5 : -0.5));
        folds[i] = add_volume(model, add_fold(model, i ? -0.5 : 0.5, 0.2 * _i), 3 + i, &core, 1);
    }
    struct placement all[FOLDS * SHEETS];
    for (int i = 0; i < FOLDS * SHEETS; i++) {
        int sheet = i / FOLDS, fold = i % FOLDS;
        all[i] = placed(folds[fold % 2], moved(9 * sheet - 50, 23 * fold - 69, 0));
    }
    struct placement wheel = placed(
        add_volume(model, add_tube(model, 20, 75, 55, FULL_TURN), 2, all, COUNT(all)), AFFINE_IDENTITY);
    add_volume(model, add_box(model, 100, 100, 100), 1, &wheel, 1);
    struct rig rig = rig_open(model, 80, "accordion %d", _i);
    compare_all_round(&rig, _i);
    rig_close(&rig);
}
END_TEST

/* Daughters lie across the steps, the bore and the wedge of a polycone or a polyhedra. */
START_TEST(daughters_across_sections_match_the_walk)
{
    static const struct zplane planes[] = {{.z = -70, .rmin = 10, .rmax = 50},
                                           {.z = -20, .rmin = 20, .rmax = 60},
                                           {.z = -20, .rmin = 30, .rmax = 80},
                                           {.z = 30, .rmin = 30, .rmax = 80},
                                           {.z = 70, .rmin = 0, .rmax = 40}};
    struct random random = {_i};
    struct model *model = model_new();
    struct placement daughters[12];
    for (size_t i = 0; i < COUNT(daughters); i++) {
        struct placement core =
            placed(add_leaf(model, add_box(model, 4, 12, 12), 7), random_pose(&random, 5));
        uint32_t shape = i % 2 ? add_box(model, 8, 14, 20) : add_random_primitive(model, &random, 16);
        daughters[i] = placed(add_volume(model, shape, 3 + i % 3, &core, 1), random_pose(&random, 55));
    }
    struct shape mother = {SHAPE_POLYCONE, .polycone = {.planes = planes,
                                                        .count = COUNT(planes),
                                                        .sides = _i % 2 ? 7 : 0,
                                                        .phi = {0.4, _i % 3 == 0 ? 2 * PI : _i % 3 * 2.4}}};
    struct placement one =
        placed(add_volume(model, add_shape(model, mother), 2, daughters, COUNT(daughters)), AFFINE_IDENTITY);
    add_volume(model, add_box(model, 120, 120, 120), 1, &one, 1);
    struct rig rig = rig_open(model, 90, "sections %d", _i);
    compare_all_round(&rig, _i);
    rig_close(&rig);
}
END_TEST

/* The boxes of hundreds of pins meet that of a ring. It is drawn with cuts if few of them touch it, and else
 * walked. */
START_TEST(ring_among_many_pins_matches_the_walk)
{
    enum { PINS = 300 };
    struct model *model = model_new();
    uint32_t pin = add_leaf(model, add_box(model, 0.4, 3, 9), 7);
    static struct placement all[PINS + 1];
    for (int i = 0; i < PINS; i++)
        all[i] =
            placed(pin, then(moved(0, i % (_i ? 10 : 100) ? 60 : 74, 0), turned(ALONG_Z, i * 2 * PI / PINS)));
    all[PINS] = placed(add_leaf(model, add_tube(model, 70, 80, 12, FULL_TURN), 4), AFFINE_IDENTITY);
    add_volume(model, add_box(model, 100, 100, 100), 1, all, COUNT(all));
    struct rig rig = rig_open(model, 85, "pins %d", _i);
    size_t walked = 0;
    for (size_t i = 0; i < rig.scene->tables.draw_nodes.count; i++)
        walked += rig.scene->tables.draw_nodes.items[i].kind == DRAW_WALK;
    ck_assert_uint_eq(walked, _i);
    compare_all_round(&rig, _i);
    rig_close(&rig);
}
END_TEST

static size_t nodes_in_pieces(const struct scene *scene)
{
    size_t count = 0;
    for (size_t i = 0; i < scene->tables.draw_nodes.count; i++)
        count += scene->tables.draw_nodes.items[i].piece_count > 0;
    return count;
}

/* A frame of hollow bars, which cross with their faces flush or at random, and of which one stands twice. It
 * is placed whole, and also across its mother's face and a sibling. */
START_TEST(union_of_crossing_bars_is_drawn_in_pieces)
{
    enum { BARS = 7 };
    struct random random = {_i};
    struct model *model = model_new();
    struct operand hollow[] = {{add_box(model, 60, 6, 6), AFFINE_IDENTITY},
                               {add_box(model, 70, 4, 4), AFFINE_IDENTITY}};
    uint32_t bar = add_boolean(model, SHAPE_SUBTRACTION, hollow, COUNT(hollow));
    struct operand bars[BARS];
    for (int i = 0; i < BARS; i++) {
        struct affine place = then(moved(0, 40 * (i % 3) - 40, 0), turned(ALONG_Z, i / 3 % 2 * PI / 2));
        bars[i] = (struct operand){_i % 3 == 2 && i == 1 ? add_random_primitive(model, &random, 15) : bar,
                                   _i % 3 ? then(turned(random_direction(&random), 0.1), place) : place};
    }
    uint32_t frame = add_leaf(model, add_boolean(model, SHAPE_UNION, bars, BARS), 7);
    struct placement all[] = {placed(add_leaf(model, add_sphere(model, 0, 25), 3), moved(30, 0, 30)),
                              placed(frame, moved(0, 0, -40)), placed(frame, moved(50, 0, 30))};
    add_volume(model, add_box(model, 90, 90, 90), 1, all, COUNT(all));
    struct rig rig = rig_open(model, 80, "bars %d", _i);
    ck_assert_uint_eq(nodes_in_pieces(rig.scene), 2);
    compare_all_round(&rig, _i);
    rig_close(&rig);
}
END_TEST

START_TEST(pieces_of_a_shared_union_stay_within_the_allowance)
{
    enum { TEETH = 500, VOLUMES = 400 };
    static struct operand teeth[TEETH];
    static struct placement all[VOLUMES];
    struct model *model = model_new();
    uint32_t tooth = add_box(model, 0.1, 0.1, 0.1);
    for (int i = 0; i < TEETH; i++)
        teeth[i] = (struct operand){tooth, moved(i, 0, 0)};
    uint32_t comb = add_boolean(model, SHAPE_UNION, teeth, TEETH);
    for (int i = 0; i < VOLUMES; i++)
        all[i] = placed(add_leaf(model, comb, 3), moved(0, i, 0));
    add_volume(model, add_box(model, 600, 600, 600), 1, all, COUNT(all));
    struct scene *scene = build_scene(model);
    ck_assert_uint_gt(nodes_in_pieces(scene), 0);
    ck_assert_uint_lt(scene->tables.draw_nodes.count, TEETH * VOLUMES / 4);
    scene_free(scene);
}
END_TEST

/* Thousands of daughters, each with cuts of its own and a core that inherits them. */
static struct scene *build_crowd(void)
{
    static struct placement all[3000];
    struct random random = {1};
    struct model *model = model_new();
    struct placement core = placed(add_leaf(model, add_tube(model, 0, 2, 3, FULL_TURN), 7), moved(0, 0, 1));
    uint32_t cell = add_volume(model, add_box(model, 3, 3, 3), 3, &core, 1);
    for (size_t i = 0; i < COUNT(all); i++)
        all[i] = placed(cell, random_pose(&random, 100));
    add_volume(model, add_tube(model, 0, 100, 100, FULL_TURN), 1, all, COUNT(all));
    return build_scene(model);
}

#define ASSERT_SAME(a, b, table)                                                                             \
    do {                                                                                                     \
        ck_assert_uint_eq((a)->table.count, (b)->table.count);                                               \
        ck_assert_mem_eq((a)->table.items, (b)->table.items, (a)->table.count * sizeof *(a)->table.items);   \
    } while (0)

START_TEST(graph_does_not_depend_on_the_cores)
{
    cpu_set_t all, one;
    ck_assert_int_eq(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    struct scene *alone = build_crowd();
    ck_assert_int_eq(sched_setaffinity(0, sizeof all, &all), 0);
    struct scene *shared = build_crowd();
    ck_assert_uint_gt(alone->tables.draw_nodes.count, 1500);
    ASSERT_SAME(&alone->tables, &shared->tables, draw_runs);
    ASSERT_SAME(&alone->tables, &shared->tables, draw_edges);
    ASSERT_SAME(&alone->tables, &shared->tables, draw_steps);
    ASSERT_SAME(&alone->tables, &shared->tables, quads);
    scene_free(alone);
    scene_free(shared);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("cuts");
    tcase_add_loop_test(tests, polytope_is_what_its_planes_leave, 0, 40);
    tcase_add_loop_test(tests, accordion_matches_the_walk, 0, 4);
    tcase_add_loop_test(tests, daughters_across_sections_match_the_walk, 0, 18);
    tcase_add_loop_test(tests, ring_among_many_pins_matches_the_walk, 0, 2);
    tcase_add_loop_test(tests, union_of_crossing_bars_is_drawn_in_pieces, 0, 9);
    tcase_add_test(tests, pieces_of_a_shared_union_stay_within_the_allowance);
    tcase_add_test(tests, graph_does_not_depend_on_the_cores);
    return rig_suite("cuts", tests);
}
