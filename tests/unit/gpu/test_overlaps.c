/* The search for overlaps: what it finds, how deep, and what it leaves alone. */
#include <stdlib.h>

#include "gpu/overlaps.h"
#include "tests/unit/gpu/generate.h"
#include "tests/unit/gpu/inside.h"
#include "tests/unit/gpu/verify.h"

static const struct vec3 X = {1, 0, 0}, Y = {0, 1, 0}, Z = {0, 0, 1};

static struct overlap_search whole(const struct scene *scene)
{
    return (struct overlap_search){.selection = {.volume = scene_model(scene)->world,
                                                 .weights = WEIGHTS,
                                                 .within_r = INFINITY,
                                                 .within_z = INFINITY}};
}

static struct overlap_report find(const struct scene *scene, struct overlap_search search)
{
    struct error err = {0};
    struct overlap_report report;
    ck_assert_msg(overlaps_find(scene, &search, &report, &err), "%s", err.message);
    return report;
}

static size_t count_found(const struct scene *scene, struct overlap_search search)
{
    struct overlap_report report = find(scene, search);
    free(report.overlaps.items);
    return report.overlaps.count;
}

static bool holds(const struct model *model, struct operand solid, struct vec3 p)
{
    struct affine back = affine_inverse(&solid.to_parent);
    return shape_contains(model, solid.shape, affine_point(&back, p));
}

/* Each of these reaches exactly to x = 0 from below. */
static struct operand a_face(struct model *model)
{
    return (struct operand){add_box(model, 40, 20, 30), moved(-40, 0, 0)};
}

static struct operand a_foil_end_on(struct model *model)
{
    return (struct operand){add_box(model, 40, 0.005, 30), moved(-40, 0, 0)};
}

static struct operand an_edge(struct model *model)
{
    return (struct operand){add_box(model, 20, 20, 30), then(turned(Z, PI / 4), moved(-20 * sqrt(2), 0, 0))};
}

static struct operand a_corner(struct model *model)
{
    struct affine upright = turned((struct vec3){0, 1, -1}, acos(1 / sqrt(3)));
    return (struct operand){add_box(model, 20, 20, 20), then(upright, moved(-20 * sqrt(3), 0, 0))};
}

static struct operand a_tip(struct model *model)
{
    struct shape tet = {SHAPE_TET, .tet = {{0, 3, 4}, {-60, 20, 0}, {-50, -20, 20}, {-70, -10, -20}}};
    return (struct operand){add_shape(model, tet), AFFINE_IDENTITY};
}

static struct operand a_rod_side_on(struct model *model)
{
    return (struct operand){add_tube(model, 0, 25, 30, FULL_TURN), then(turned(Z, 1), moved(-25, 0, 0))};
}

static struct operand a_rim(struct model *model)
{
    struct affine pose = then(turned(Y, 0.5), moved(-25 * cos(0.5) - 30 * sin(0.5), 0, 0));
    return (struct operand){add_tube(model, 20, 25, 30, FULL_TURN), then(turned(Z, 1), pose)};
}

static struct operand a_ball(struct model *model)
{
    return (struct operand){add_sphere(model, 0, 30),
                            then(turned((struct vec3){1, 2, 3}, 1), moved(-30, 0, 0))};
}

static const struct {
    const char *name;
    struct operand (*make)(struct model *model);
} pokers[] = {
    {"a face", a_face}, {"a foil end on", a_foil_end_on}, {"an edge", an_edge}, {"a corner", a_corner},
    {"a tip", a_tip},   {"a rod side on", a_rod_side_on}, {"a rim", a_rim},     {"a ball", a_ball},
};

static const double pokes[] = {-0.5, 0, 0.2, 3};

/* The wall at x = 0 is the face of a sibling, of a box that is the mother, or of a mother that is no box. */
enum wall { SIBLING, BOX_MOTHER, ROUND_MOTHER, WALLS };

static struct operand add_wall(struct model *model, enum wall wall)
{
    if (wall == ROUND_MOTHER)
        return (struct operand){add_tube(model, 0, 90, 80, FULL_TURN),
                                then(turned(Y, PI / 2), moved(-80, 0, 0))};
    return (struct operand){add_box(model, 80, 90, 100),
                            then(turned(X, 0.3), moved(wall == SIBLING ? 80 : -80, 0, 0))};
}

START_TEST(depth_is_how_far_a_solid_pokes_through_a_wall)
{
    size_t row = _i / WALLS / COUNT(pokes);
    double poke = pokes[_i / WALLS % COUNT(pokes)];
    enum wall kind = _i % WALLS;
    struct random random = {_i};
    struct affine pose = random_pose(&random, 300);
    struct model *model = model_new();
    struct operand poker = pokers[row].make(model), wall = add_wall(model, kind);
    poker.to_parent = then(then(poker.to_parent, moved(poke, 0, 0)), pose);
    wall.to_parent = then(wall.to_parent, pose);
    uint32_t first = add_leaf(model, poker.shape, 1);
    struct placement inner = placed(first, then(poker.to_parent, affine_inverse(&wall.to_parent)));
    uint32_t second = add_volume(model, wall.shape, 2, &inner, kind != SIBLING);
    struct placement outer[] = {placed(second, wall.to_parent), placed(first, poker.to_parent)};
    add_volume(model, add_box(model, 900, 900, 900), VACUUM, outer, 1 + (kind == SIBLING));
    struct scene *scene = build_scene(model);

    struct overlap_report report = find(scene, whole(scene));
    ck_assert_msg(report.overlaps.count == (poke > 0), "%s, by %g through wall %d", pokers[row].name, poke,
                  kind);
    if (poke > 0) {
        struct overlap found = report.overlaps.items[0];
        ck_assert_int_eq(found.kind, kind == SIBLING ? OVERLAP_SIBLINGS : OVERLAP_PROTRUSION);
        ck_assert(found.volumes[kind == SIBLING] == first && found.volumes[kind != SIBLING] == second);
        ck_assert(holds(model, poker, found.point) && holds(model, wall, found.point) == (kind == SIBLING));
        verify_close(pokers[row].name, found.depth, poke, 0.02);
    }
    free(report.overlaps.items);
    scene_free(scene);
}
END_TEST

/* Two solids side by side in a large world, turned anyhow. */
static struct scene *build_siblings(struct model *model, struct operand a, struct operand b, uint64_t seed)
{
    struct random random = {seed};
    struct affine pose = random_pose(&random, 5000);
    uint32_t first = add_leaf(model, a.shape, 1), second = add_leaf(model, b.shape, 2);
    struct placement both[] = {placed(first, then(a.to_parent, pose)),
                               placed(second, then(b.to_parent, pose))};
    add_volume(model, add_box(model, 2e4, 2e4, 2e4), VACUUM, both, 2);
    return build_scene(model);
}

static void verify_depth(struct scene *scene, const char *name, double depth)
{
    struct overlap_report report = find(scene, whole(scene));
    ck_assert_msg(report.overlaps.count == (depth > 0), "%s: %zu overlaps in %zu pairs", name,
                  report.overlaps.count, report.pairs);
    if (depth > 0)
        verify_close(name, report.overlaps.items[0].depth, depth, 0.02);
    free(report.overlaps.items);
    scene_free(scene);
}

START_TEST(like_solids_touch_or_overlap)
{
    double depth = (const double[]){0, 0.01, 15}[_i % 3];
    struct model *model = model_new();
    uint32_t cube = add_box(model, 10, 10, 10);
    verify_depth(build_siblings(model, (struct operand){cube, AFFINE_IDENTITY},
                                (struct operand){cube, moved(20 - depth, 0, 0)}, _i),
                 "cubes", depth);

    model = model_new();
    struct operand inner = {add_tube(model, 900, 1000.3 + depth, 2000, FULL_TURN), AFFINE_IDENTITY};
    struct operand outer = {add_tube(model, 1000.3, 1100, 2500, FULL_TURN), turned(Z, 1)};
    verify_depth(build_siblings(model, inner, outer, _i), "tubes", depth);

    model = model_new();
    struct operand ball = {add_sphere(model, 0, 50), AFFINE_IDENTITY};
    struct operand other = {add_sphere(model, 0, 20), moved(0.6 * (70 - depth), 0.8 * (70 - depth), 0)};
    verify_depth(build_siblings(model, ball, other, _i), "balls", depth);

    model = model_new();
    struct operand bar = {add_box(model, 30, 30, 500), then(turned(Z, PI / 4), moved(0, 0, 100))};
    struct operand across = {bar.shape,
                             then(then(bar.to_parent, turned(X, 1.2)), moved(60 * sqrt(2) - depth, 0, 0))};
    struct scene *scene = build_siblings(model, bar, across, _i);
    /* Along a slanting line, crossed edges part sooner than the whole bars do. */
    struct overlap_report report = find(scene, whole(scene));
    ck_assert_uint_eq(report.overlaps.count, depth > 0);
    if (depth > 0)
        verify_close("crossed edges", report.overlaps.items[0].depth, 0.85 * depth, 0.18);
    free(report.overlaps.items);
    scene_free(scene);
}
END_TEST

/* The plug passes through where the faces of the plate and of its hole coincide. */
START_TEST(plug_in_a_hole_only_touches)
{
    struct model *model = model_new();
    struct operand parts[] = {
        {add_box(model, 100, 100, 3.3), moved(0, 0, 0.1)},
        {add_tube(model, 0, 20.7, 3.3, FULL_TURN), then(turned(X, PI), moved(7, 0, 0.1))}};
    struct operand plate = {add_boolean(model, SHAPE_SUBTRACTION, parts, 2), AFFINE_IDENTITY};
    struct operand plug = {add_tube(model, 0, 20.7, 50, FULL_TURN), moved(7, 0, 0)};
    verify_depth(build_siblings(model, plate, plug, _i), "a plug", 0);
}
END_TEST

START_TEST(sectors_that_fill_their_mother_only_touch)
{
    enum { SECTORS = 18 };
    struct placement sectors[SECTORS];
    struct model *model = model_new();
    uint32_t sector =
        add_leaf(model, add_tube(model, 3000.1, 7000.7, 6000.3, (struct wedge){0.1, 2 * PI / SECTORS}), 1);
    for (int i = 0; i < SECTORS; i++)
        sectors[i] = placed(sector, turned(Z, 2 * PI * i / SECTORS));
    add_volume(model, add_tube(model, 3000.1, 7000.7, 6000.3, FULL_TURN), 2, sectors, SECTORS);
    verify_depth(build_scene(model), "sectors", 0);
}
END_TEST

START_TEST(daughter_far_outside_is_as_deep_as_it_is_far)
{
    struct model *model = model_new();
    struct placement stray = placed(add_leaf(model, add_box(model, 1, 1, 1), 1), moved(310, 410, 0));
    add_volume(model, add_box(model, 10, 10, 10), 2, &stray, 1);
    verify_depth(build_scene(model), "a stray", 500);
}
END_TEST

enum { BRICK, PEG, TRAY, HALL };

/* Three bricks in a tray overlap in a row, by 1 and 4 mm, and a peg is 2 mm out of it. The tray is placed
 * at z = 900 and at z = 100. */
static struct scene *build_trays(void)
{
    struct model *model = model_new();
    add_leaf(model, add_box(model, 10, 10, 10), 1);
    add_leaf(model, add_box(model, 5, 5, 5), 2);
    struct placement load[] = {placed(BRICK, moved(-19, 0, 0)), placed(BRICK, moved(0, 0, 0)),
                               placed(BRICK, moved(16, 0, 0)), placed(PEG, moved(47, 0, 0))};
    add_volume(model, add_box(model, 50, 20, 20), 3, load, COUNT(load));
    struct placement trays[] = {placed(TRAY, moved(0, 0, 900)), placed(TRAY, moved(0, 0, 100))};
    add_volume(model, add_box(model, 1000, 1000, 1000), VACUUM, trays, COUNT(trays));
    return build_scene(model);
}

START_TEST(each_pair_of_volumes_is_listed_once_deepest_first)
{
    struct scene *scene = build_trays();
    struct overlap_report report = find(scene, whole(scene));
    ck_assert_uint_eq(report.overlaps.count, 2);
    struct overlap bricks = report.overlaps.items[0], peg = report.overlaps.items[1];
    ck_assert(bricks.volumes[0] == BRICK && bricks.volumes[1] == BRICK && bricks.mother == TRAY);
    ck_assert(bricks.placements[0] == 1 && bricks.placements[1] == 2 && bricks.count == 2);
    ck_assert(peg.volumes[0] == PEG && peg.volumes[1] == TRAY && peg.count == 1);
    verify_close("bricks", bricks.depth, 4, 2e-3);
    verify_close("peg", peg.depth, 2, 2e-3);
    ck_assert(report.placements == 6 && report.pairs >= 2 && report.rays >= report.samples);
    free(report.overlaps.items);
    scene_free(scene);
}
END_TEST

START_TEST(filters_leave_overlaps_out)
{
    struct scene *scene = build_trays();
    struct overlap_search search = whole(scene);
    search.tolerance = 3;
    ck_assert_uint_eq(count_found(scene, search), 1);
    search = whole(scene);
    search.selection.tags = (const uint16_t[4]){[PEG] = TAG_HIDDEN};
    ck_assert_uint_eq(count_found(scene, search), 1);
    search.selection.tags = (const uint16_t[4]){[TRAY] = TAG_HIDDEN};
    ck_assert_uint_eq(count_found(scene, search), 0);
    search = whole(scene);
    search.selection.weights = (const double[MATERIALS]){[2] = 1};
    ck_assert_uint_eq(count_found(scene, search), 1);
    search.selection.volume = BRICK;
    ck_assert_uint_eq(count_found(scene, search), 0);

    search = whole(scene);
    search.selection.within_r = 30;
    search.selection.within_z = 500;
    struct overlap_report report = find(scene, search);
    ck_assert_uint_eq(report.overlaps.count, 1);
    ck_assert_double_le(fabs(report.overlaps.items[0].point.z - 100), 10);
    free(report.overlaps.items);
    scene_free(scene);
}
END_TEST

/* A shared volume that the point test finds must be reported, and a reported point must be in both. */
START_TEST(random_pair_agrees_with_the_point_test)
{
    struct random random = {_i};
    struct model *model = model_new();
    struct operand a = {add_random_boolean(model, &random, 30, _i % 2), AFFINE_IDENTITY};
    struct operand b = {add_random_primitive(model, &random, 30), random_pose(&random, 35)};
    int shared = 0;
    for (int i = 0; i < 20000; i++) {
        struct vec3 p = random_point(&random, cube_bounds(50));
        shared += holds(model, a, p) && holds(model, b, p);
    }
    struct scene *scene = build_siblings(model, a, b, _i);
    struct overlap_report report = find(scene, whole(scene));
    ck_assert_msg(shared < 5 || report.overlaps.count == 1, "missed %d mm3", 50 * shared);
    for (size_t i = 0; i < 2 * report.overlaps.count; i++) {
        struct operand solid = {i ? b.shape : a.shape, model->placements.items[i].to_mother};
        ck_assert(holds(model, solid, report.overlaps.items[0].point));
    }
    free(report.overlaps.items);
    scene_free(scene);
}
END_TEST

START_TEST(report_does_not_depend_on_the_threads)
{
    struct scene *scene = build_scene(random_tree(_i));
    struct overlap_search search = whole(scene);
    search.threads = 1;
    struct overlap_report alone = find(scene, search);
    search.threads = 7;
    struct overlap_report shared = find(scene, search);
    ck_assert(alone.overlaps.count > 5 && shared.overlaps.count == alone.overlaps.count &&
              shared.rays == alone.rays);
    for (size_t i = 0; i < alone.overlaps.count; i++) {
        struct overlap a = alone.overlaps.items[i], b = shared.overlaps.items[i];
        ck_assert(a.depth == b.depth && a.point.x == b.point.x && a.placements[0] == b.placements[0] &&
                  a.count == b.count);
        ck_assert(i == 0 || a.depth <= alone.overlaps.items[i - 1].depth);
    }
    free(alone.overlaps.items);
    free(shared.overlaps.items);
    scene_free(scene);
}
END_TEST

static bool proceed_once(void *context, double done)
{
    int *calls = context;
    return ++*calls < 2 && done >= 0;
}

START_TEST(search_stops_when_cancelled)
{
    enum { HEAP = 1000 };
    static struct placement heap[HEAP];
    struct model *model = model_new();
    uint32_t cube = add_leaf(model, add_box(model, 10, 10, 10), 1);
    for (int i = 0; i < HEAP; i++)
        heap[i] = placed(cube, turned(Z, i));
    add_volume(model, add_box(model, 50, 50, 50), VACUUM, heap, HEAP);
    struct scene *scene = build_scene(model);
    int calls = 0;
    struct overlap_search search = whole(scene);
    search.progress = (struct progress){proceed_once, &calls};
    struct error err = {0};
    struct overlap_report report;
    ck_assert(!overlaps_find(scene, &search, &report, &err));
    ck_assert(err.kind == ERROR_CANCELLED && calls == 2 && report.pairs < HEAP * HEAP / 4);
    free(report.overlaps.items);
    scene_free(scene);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("overlaps");
    tcase_add_loop_test(tests, depth_is_how_far_a_solid_pokes_through_a_wall, 0,
                        COUNT(pokers) * COUNT(pokes) * WALLS);
    tcase_add_loop_test(tests, like_solids_touch_or_overlap, 0, 12);
    tcase_add_loop_test(tests, plug_in_a_hole_only_touches, 0, 4);
    tcase_add_test(tests, sectors_that_fill_their_mother_only_touch);
    tcase_add_test(tests, daughter_far_outside_is_as_deep_as_it_is_far);
    tcase_add_test(tests, each_pair_of_volumes_is_listed_once_deepest_first);
    tcase_add_test(tests, filters_leave_overlaps_out);
    tcase_add_loop_test(tests, random_pair_agrees_with_the_point_test, 0, 100);
    tcase_add_loop_test(tests, report_does_not_depend_on_the_threads, 0, 4);
    tcase_add_test(tests, search_stops_when_cancelled);
    return rig_suite("overlaps", tests);
}
