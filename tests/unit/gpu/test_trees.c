/* Placements: who gets each interval of a ray where volumes nest, overlap, stick out and touch. */
#include <string.h>

#include "gpu/builder/built.h"
#include "tests/unit/gpu/generate.h"
#include "tests/unit/gpu/verify.h"

static const struct vec3 ALONG_X = {1, 0, 0}, ALONG_Z = {0, 0, 1};

START_TEST(sibling_placed_first_wins_from_either_side)
{
    struct model *model = model_new();
    uint32_t cube = add_box(model, 20, 20, 20);
    struct placement cubes[2];
    cubes[_i] = placed(add_leaf(model, cube, 2), moved(-15, 0, 0));
    cubes[!_i] = placed(add_leaf(model, cube, 5), moved(15, 0, 0));
    add_volume(model, add_box(model, 50, 50, 50), 1, cubes, 2);
    struct rig rig = rig_open(model, 50, "overlapping cubes");
    double want = 30 * 1 + 30 * 2 + 30 * 5 + 10 * (_i == 0 ? 2 : 5);
    verify_sum(&rig, line_through((struct vec3){0}, ALONG_X), want);
    verify_sum(&rig, line_through((struct vec3){0}, vec3_scale(ALONG_X, -1)), want);
    rig_close(&rig);
}
END_TEST

START_TEST(daughter_counts_only_inside_its_mother)
{
    struct model *model = model_new();
    struct placement bar = placed(add_leaf(model, add_box(model, 45, 5, 5), 7), AFFINE_IDENTITY);
    struct placement pipe =
        placed(add_volume(model, add_tube(model, 10, 30, 30, FULL_TURN), 3, &bar, 1), AFFINE_IDENTITY);
    add_volume(model, add_box(model, 50, 50, 50), 1, &pipe, 1);
    struct rig rig = rig_open(model, 50, "a bar through a pipe");
    verify_sum(&rig, line_through((struct vec3){0}, ALONG_X), 40 * 7 + 60 * 1);
    rig_close(&rig);
}
END_TEST

START_TEST(random_tree_matches_the_point_test)
{
    struct rig rig = rig_open(random_tree(_i), TREE_REACH, "random tree %d", _i);
    verify_all_round(&rig, _i, 60);
    rig.selection.volume = rig.model->world - 1;
    verify_all_round(&rig, _i, 20);
    rig_close(&rig);
}
END_TEST

START_TEST(grid_tree_matches_the_point_test)
{
    struct rig rig = rig_open(random_grid_tree(_i), TREE_REACH, "grid tree %d", _i);
    verify_all_round(&rig, _i, 150);
    verify_on_grid(&rig);
    rig_close(&rig);
}
END_TEST

START_TEST(heap_of_siblings_matches_the_point_test)
{
    enum { HEAP = 300 };
    static struct placement heap[HEAP];
    struct random random = {_i};
    struct model *model = model_new();
    for (uint32_t material = 0; material < MATERIALS; material++)
        add_leaf(model, add_box(model, 1 + material, 30, 40), material);
    for (int i = 0; i < HEAP; i++)
        heap[i] = placed(i % MATERIALS, random_pose(&random, 20 * _i));
    add_volume(model, add_box(model, 100, 100, 100), 1, heap, HEAP);
    struct rig rig = rig_open(model, 100, "heap %d", _i);
    verify_all_round(&rig, _i, 20);
    rig_close(&rig);
}
END_TEST

START_TEST(tilted_wires_are_all_found)
{
    enum { WIRES = 2000 };
    static struct placement wires[WIRES];
    struct model *model = model_new();
    uint32_t wire = add_leaf(model, add_tube(model, 0, 0.075, 3000, FULL_TURN), 1);
    struct affine tilt = turned((struct vec3){0, 1, 0}, 0.6);
    for (int i = 0; i < WIRES; i++)
        wires[i] = placed(wire, then(moved(2 * i - WIRES, 0, 0), tilt));
    add_volume(model, add_box(model, 5000, 10, 5000), VACUUM, wires, WIRES);
    struct rig rig = rig_open(model, 5000, "tilted wires");
    struct vec3 point = affine_point(&tilt, (struct vec3){0, 0, 1000});
    verify_sum(&rig, line_through(point, affine_direction(&tilt, ALONG_X)), WIRES * 0.15);
    rig_close(&rig);
}
END_TEST

enum round_style { TUBES, SPHERES, WEDGES, ROUND_STYLES };

/* One of `count` that together fill a cylinder or a ball of radius 60, if `spread` is 1. */
static uint32_t add_round_piece(struct model *model, enum round_style style, int i, int count, double spread)
{
    double inner = 60.0 * i / count, outer = 60.0 * (i + spread) / count;
    if (style == WEDGES)
        return add_tube(model, 0, 60, 60, (struct wedge){2 * PI * i / count, 2 * PI * spread / count});
    return style == TUBES ? add_tube(model, inner, outer, 60, FULL_TURN) : add_sphere(model, inner, outer);
}

enum { COMMON_POSES = 3 };

/* Where pieces that share an axis stand in their mother. */
static struct affine common_pose(int index)
{
    struct affine turn = index == 2 ? turned((struct vec3){1, 2, 3}, 1) : AFFINE_IDENTITY;
    return then(turn, index ? moved(5.3, -2.1, 7.7) : AFFINE_IDENTITY);
}

/* Their boxes all overlap, and a search among them for each crossing would be quadratic. */
START_TEST(thousands_of_round_siblings_are_proved_apart)
{
    enum { PIECES = 3000 };
    static struct placement pieces[PIECES];
    struct model *model = model_new();
    struct affine pose = common_pose(_i / ROUND_STYLES);
    for (int i = 0; i < PIECES; i++)
        pieces[i] = placed(add_leaf(model, add_round_piece(model, _i % ROUND_STYLES, i, PIECES, 1), 1), pose);
    add_volume(model, add_box(model, 100, 100, 100), VACUUM, pieces, PIECES);
    struct rig rig = rig_open(model, 100, "round siblings, case %d", _i);
    int with_candidates = 0;
    for (int i = 0; i < PIECES; i++)
        with_candidates += (rig.scene->tables.records.items[i].head.traits & TRAIT_CANDIDATES) != 0;
    ck_assert_int_le(with_candidates, 2);
    verify_sum(&rig,
               line_through(affine_point(&pose, (struct vec3){0, 36, 0}), affine_direction(&pose, ALONG_X)),
               96);
    rig_close(&rig);
}
END_TEST

START_TEST(overlapping_round_siblings_match_the_point_test)
{
    enum { PIECES = 16 };
    struct placement pieces[PIECES];
    struct random random = {_i};
    struct model *model = model_new();
    for (int i = 0; i < PIECES; i++) {
        enum round_style style = _i / ROUND_STYLES % 4 < 3 ? _i % ROUND_STYLES : i % ROUND_STYLES;
        uint32_t shape = add_round_piece(model, style, i, PIECES, random_between(&random, 0.2, 2));
        struct affine flip = stretched(i % 2 ? -1 : 1, 1, i % 3 ? 1 : -1);
        struct affine pose = i % 5 == 4 ? random_pose(&random, 10)
                                        : then(flip, turned(ALONG_Z, random_between(&random, -PI, PI)));
        pieces[i] =
            placed(add_leaf(model, shape, 1 + i % 7), then(pose, common_pose(_i / (4 * ROUND_STYLES))));
    }
    add_volume(model, add_box(model, 110, 110, 110), VACUUM, pieces, PIECES);
    struct rig rig = rig_open(model, 110, "overlapping round siblings %d", _i);
    verify_all_round(&rig, _i, 40);
    rig_close(&rig);
}
END_TEST

/* Cubes 1 mm inside one another, of weights 1 and 2 by turns. Each is placed `copies` times, in one spot. */
static struct model *nested_cubes(int depth, size_t copies)
{
    struct model *model = model_new();
    for (int level = 0; level < depth; level++) {
        struct placement inner = placed(level - 1, turned(ALONG_Z, PI / 2));
        add_volume(model, add_box(model, level + 1, level + 1, level + 1), 1 + level % 2,
                   (struct placement[]){inner, inner}, level ? copies : 0);
    }
    return model;
}

START_TEST(deepest_tree_is_traced)
{
    struct rig rig = rig_open(nested_cubes(SCENE_MAX_DEPTH, 1 + _i), SCENE_MAX_DEPTH, "nested cubes");
    verify_close(rig.name, scene_placements(rig.scene, rig.model->world),
                 _i ? pow(2, SCENE_MAX_DEPTH) : SCENE_MAX_DEPTH, 1e-12);
    verify_sum(&rig, line_through((struct vec3){0.1, 0.2, 0}, ALONG_Z), 3 * SCENE_MAX_DEPTH);
    verify_all_round(&rig, 1, 10);
    rig_close(&rig);
}
END_TEST

START_TEST(deeper_tree_is_refused)
{
    struct error err = {0};
    ck_assert_ptr_null(scene_build(nested_cubes(SCENE_MAX_DEPTH + 1, 1), &err));
    ck_assert(err.kind == ERROR_TOO_LARGE || err.kind == ERROR_GEOMETRY);
    ck_assert_msg(strstr(err.message, "64"), "%s", err.message);
}
END_TEST

/* Each ray has a string of beads to itself, so that a GPU gives up on the tile and takes its rays one by one.
 * Every seventh ray lies in its beads' faces, and goes on to double precision. */
START_TEST(scattered_rays_are_all_traced)
{
    enum { SIDE = 10, BEADS = 300 };
    struct model *model = model_new();
    uint32_t bead = add_leaf(model, add_box(model, 1, 1, 0.1), 5);
    struct placement beads[BEADS], strings[SIDE * SIDE];
    for (int i = 0; i < BEADS; i++)
        beads[i] = placed(bead, moved(0, 0, 0.25 * i - 40));
    uint32_t string = add_volume(model, add_box(model, 2, 2, 45), 2, beads, BEADS);
    for (int row = 0, i = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++, i++)
            strings[i] = placed(string, moved(10 * column - 45 + (i % 7 == 0), 10 * row - 45, 0));
    add_volume(model, add_box(model, 50, 50, 50), 1, strings, COUNT(strings));
    struct rig rig = rig_open(model, 50, "strings of beads");
    struct camera camera = parallel_camera((struct vec3){0}, ALONG_Z, 50, SIDE);
    verify_image(&rig, camera, MEASURE_SUM);
    verify_sum(&rig, pixel_ray(&camera, 0), 10 * 1 + 30 * 2 + 60 * 5);

    for (int backend = 0; backend < backend_count(); backend++) {
        struct image_job job = rig_job(&rig, backend, camera);
        job.minus = &job.selection;
        float difference[SIDE * SIDE];
        render(backend, &job, difference);
        for (size_t i = 0; i < COUNT(difference); i++)
            ck_assert_float_eq(difference[i], 0);
    }
    rig_close(&rig);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("trees");
    tcase_add_loop_test(tests, sibling_placed_first_wins_from_either_side, 0, 2);
    tcase_add_test(tests, daughter_counts_only_inside_its_mother);
    tcase_add_loop_test(tests, random_tree_matches_the_point_test, 0, 40);
    tcase_add_loop_test(tests, grid_tree_matches_the_point_test, 0, 40);
    tcase_add_loop_test(tests, heap_of_siblings_matches_the_point_test, 0, 3);
    tcase_add_test(tests, tilted_wires_are_all_found);
    tcase_add_test(tests, scattered_rays_are_all_traced);
    tcase_add_loop_test(tests, thousands_of_round_siblings_are_proved_apart, 0, COMMON_POSES * ROUND_STYLES);
    tcase_add_loop_test(tests, overlapping_round_siblings_match_the_point_test, 0,
                        COMMON_POSES * 4 * ROUND_STYLES);
    tcase_add_loop_test(tests, deepest_tree_is_traced, 0, 2);
    tcase_add_test(tests, deeper_tree_is_refused);
    return rig_suite("trees", tests);
}
