/* Booleans, and solids that one ray enters very many times. */
#include "tests/unit/gpu/generate.h"
#include "tests/unit/gpu/verify.h"

static const struct vec3 ALONG_X = {1, 0, 0};

/* The shape, of weight 1, alone in an empty world. */
static struct rig open_shape(struct model *model, uint32_t shape, double reach, const char *name)
{
    struct placement solid = placed(add_leaf(model, shape, 1), AFFINE_IDENTITY);
    add_volume(model, add_box(model, reach, reach, reach), VACUUM, &solid, 1);
    return rig_open(model, reach, "%s", name);
}

/* Two cubes of side 40, the second moved along x. */
static const struct {
    const char *name;
    enum shape_kind kind;
    double shift, chord;
} pairs[] = {
    {"union", SHAPE_UNION, 10, 50},
    {"union of touching cubes", SHAPE_UNION, 40, 80},
    {"union of cubes apart", SHAPE_UNION, 50, 80},
    {"union with itself", SHAPE_UNION, 0, 40},
    {"subtraction with flush faces", SHAPE_SUBTRACTION, 10, 10},
    {"subtraction of a touching cube", SHAPE_SUBTRACTION, 40, 40},
    {"subtraction of itself", SHAPE_SUBTRACTION, 0, 0},
    {"intersection", SHAPE_INTERSECTION, 10, 30},
    {"intersection of touching cubes", SHAPE_INTERSECTION, 40, 0},
    {"intersection of cubes apart", SHAPE_INTERSECTION, 50, 0},
};

START_TEST(two_cubes_combine)
{
    struct model *model = model_new();
    uint32_t cube = add_box(model, 20, 20, 20);
    struct operand operands[] = {{cube, AFFINE_IDENTITY}, {cube, moved(pairs[_i].shift, 0, 0)}};
    struct rig rig = open_shape(model, add_boolean(model, pairs[_i].kind, operands, 2), 80, pairs[_i].name);
    verify_sum(&rig, line_through((struct vec3){0, 1, 2}, ALONG_X), pairs[_i].chord);
    verify_all_round(&rig, _i, 400);
    verify_on_grid(&rig);
    rig_close(&rig);
}
END_TEST

START_TEST(stretched_orb_is_an_ellipsoid)
{
    struct model *model = model_new();
    struct operand orb = {add_sphere(model, 0, 10), stretched(2, -3, 5)};
    struct rig rig = open_shape(model, add_boolean(model, SHAPE_UNION, &orb, 1), 80, "a stretched orb");
    verify_sum(&rig, line_through((struct vec3){0, 0, 30}, ALONG_X), 32);
    verify_all_round(&rig, 1, 200);
    rig_close(&rig);
}
END_TEST

START_TEST(random_boolean_matches_the_point_test)
{
    struct random random = {_i};
    struct model *model = model_new();
    uint32_t shape = add_random_boolean(model, &random, 40, 1 + _i % 5);
    struct rig rig = open_shape(model, shape, 100, "a random Boolean");
    verify_all_round(&rig, _i, 40);
    rig.selection.volume = 0;
    for (int i = 0; i < 40; i++)
        verify_spans(&rig, random_line(&random, rig.reach));
    rig_close(&rig);
}
END_TEST

/* Combs along x, each a different way: TEETH plates 1 mm thick, 2 mm apart, 40 mm square. */
enum { TEETH = 1000 };

static double tooth_centre(int i)
{
    /* Out of order, since 7 and TEETH have no common factor. */
    return 2 * (7 * i % TEETH) - TEETH + 0.5;
}

static uint32_t comb_by_one_union(struct model *model)
{
    static struct operand teeth[TEETH];
    uint32_t tooth = add_box(model, 0.5, 20, 20);
    for (int i = 0; i < TEETH; i++)
        teeth[i] = (struct operand){tooth, moved(tooth_centre(i), 0, 0)};
    return add_boolean(model, SHAPE_UNION, teeth, TEETH);
}

static uint32_t comb_by_nested_unions(struct model *model)
{
    uint32_t tooth = add_box(model, 0.5, 20, 20);
    struct operand comb = {tooth, moved(tooth_centre(0), 0, 0)};
    for (int i = 1; i < TEETH; i++) {
        struct operand both[2] = {comb, comb};
        both[i % 2] = (struct operand){tooth, moved(tooth_centre(i), 0, 0)};
        comb = (struct operand){add_boolean(model, SHAPE_UNION, both, 2), AFFINE_IDENTITY};
    }
    return comb.shape;
}

static uint32_t comb_by_nested_subtractions(struct model *model)
{
    uint32_t slot = add_box(model, 0.5, 30, 30), comb = add_box(model, TEETH, 20, 20);
    for (int i = 0; i < TEETH; i++) {
        struct operand both[] = {{comb, AFFINE_IDENTITY}, {slot, moved(tooth_centre(i) + 1, 0, 0)}};
        comb = add_boolean(model, SHAPE_SUBTRACTION, both, 2);
    }
    return comb;
}

static uint32_t comb_by_subtracting_a_comb(struct model *model)
{
    uint32_t bar = add_box(model, TEETH, 20, 20);
    struct operand both[] = {{bar, AFFINE_IDENTITY},
                             {comb_by_one_union(model), then(stretched(1, 2, 2), moved(1, 0, 0))}};
    return add_boolean(model, SHAPE_SUBTRACTION, both, 2);
}

/* Adding and cutting by turns, so that no two levels merge. */
static uint32_t comb_by_adding_and_cutting(struct model *model)
{
    uint32_t pair = add_box(model, 1, 20, 20), slot = add_box(model, 0.5, 30, 30);
    uint32_t comb = add_shape(model, (struct shape){.kind = SHAPE_EMPTY});
    for (int i = 0; i < TEETH; i++) {
        struct operand added[] = {{comb, AFFINE_IDENTITY}, {pair, moved(tooth_centre(i) + 0.5, 0, 0)}};
        struct operand cut[] = {{add_boolean(model, SHAPE_UNION, added, 2), AFFINE_IDENTITY},
                                {slot, moved(tooth_centre(i) + 1, 0, 0)}};
        comb = add_boolean(model, SHAPE_SUBTRACTION, cut, 2);
    }
    return comb;
}

static uint32_t comb_as_mesh(struct model *model)
{
    static struct bounds teeth[TEETH];
    for (int i = 0; i < TEETH; i++)
        teeth[i] = (struct bounds){{tooth_centre(i) - 0.5, -20, -20}, {tooth_centre(i) + 0.5, 20, 20}};
    return add_mesh_of_boxes(model, teeth, TEETH);
}

static uint32_t comb_as_xtru(struct model *model)
{
    static const struct xtru_section ends[] = {{-20, 1, {0, 0}}, {20, 1, {0, 0}}};
    static struct point2 points[4 * TEETH];
    for (int i = 0; i < 4 * TEETH; i++) {
        int edge = i / 2;
        bool on_spine = i % 4 == 0 || i % 4 == 3, outermost = i == 0 || i == 4 * TEETH - 1;
        points[i] = (struct point2){edge - TEETH, outermost ? -30 : on_spine ? -20 : 20};
    }
    return add_shape(model, (struct shape){SHAPE_XTRU, .xtru = {points, COUNT(points), ends, 2}});
}

static const struct {
    const char *name;
    uint32_t (*make)(struct model *model);
} combs[] = {
    {"one union", comb_by_one_union},
    {"nested unions", comb_by_nested_unions},
    {"nested subtractions", comb_by_nested_subtractions},
    {"a bar less a comb", comb_by_subtracting_a_comb},
    {"unions and subtractions by turns", comb_by_adding_and_cutting},
    {"a mesh", comb_as_mesh},
    {"an xtru", comb_as_xtru},
};

START_TEST(every_tooth_of_a_comb_counts)
{
    struct model *model = model_new();
    struct rig rig = open_shape(model, combs[_i].make(model), TEETH + 10, combs[_i].name);
    struct vec3 slant = {-1, 0.01, 0.005};
    verify_sum(&rig, line_through((struct vec3){0, 3, 4}, ALONG_X), TEETH);
    verify_sum(&rig, line_through((struct vec3){0}, ALONG_X), TEETH);
    verify_sum(&rig, line_through((struct vec3){0, 3, 4}, slant), TEETH * vec3_length(slant));
    verify_sum(&rig, (struct test_ray){{0, 3, 4}, ALONG_X, 0.5, 100.25}, 49.75);
    verify_sum(&rig, line_through((struct vec3){100.5, 3, 0}, (struct vec3){0, 0, 1}), 40);
    verify_sum(&rig, line_through((struct vec3){101.5, 3, 0}, (struct vec3){0, 0, 1}), 0);
    rig_close(&rig);
}
END_TEST

START_TEST(comb_holds_daughters_only_in_its_teeth)
{
    struct model *model = model_new();
    struct placement bars[] = {placed(add_leaf(model, add_box(model, 100, 5, 5), 5), AFFINE_IDENTITY),
                               placed(add_leaf(model, add_box(model, 300, 9, 9), 3), AFFINE_IDENTITY)};
    struct placement comb = placed(add_volume(model, combs[_i].make(model), 2, bars, 2), AFFINE_IDENTITY);
    add_volume(model, add_box(model, TEETH, 50, 50), 1, &comb, 1);
    struct rig rig = rig_open(model, TEETH, "%s", combs[_i].name);
    verify_sum(&rig, line_through((struct vec3){0, 3, 4}, ALONG_X), 100 * 5 + 200 * 3 + 700 * 2 + TEETH);
    rig_close(&rig);
}
END_TEST

static const struct {
    const char *name;
    struct bounds boxes[2];
    double chord;
} shells[] = {
    {"a mesh with a cavity", {{{-30, -30, -30}, {30, 30, 30}}, {{10, -10, -10}, {-10, 10, 10}}}, 40},
    {"a mesh of touching boxes", {{{-30, -20, -20}, {0, 20, 20}}, {{0, -20, -20}, {30, 20, 20}}}, 60},
    {"a mesh of overlapping boxes", {{{-30, -20, -20}, {10, 20, 20}}, {{-10, -10, -10}, {40, 30, 30}}}, 70},
};

START_TEST(mesh_is_where_it_winds)
{
    struct model *model = model_new();
    struct rig rig = open_shape(model, add_mesh_of_boxes(model, shells[_i].boxes, 2), 80, shells[_i].name);
    verify_sum(&rig, line_through((struct vec3){0, 1, 2}, ALONG_X), shells[_i].chord);
    verify_all_round(&rig, _i, 400);
    verify_on_grid(&rig);
    rig_close(&rig);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("booleans");
    tcase_add_loop_test(tests, two_cubes_combine, 0, COUNT(pairs));
    tcase_add_test(tests, stretched_orb_is_an_ellipsoid);
    tcase_add_loop_test(tests, random_boolean_matches_the_point_test, 0, 80);
    tcase_add_loop_test(tests, every_tooth_of_a_comb_counts, 0, COUNT(combs));
    tcase_add_loop_test(tests, comb_holds_daughters_only_in_its_teeth, 0, COUNT(combs));
    tcase_add_loop_test(tests, mesh_is_where_it_winds, 0, COUNT(shells));
    return rig_suite("booleans", tests);
}
