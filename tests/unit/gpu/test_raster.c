/* The rasteriser against the walk in double precision. */
#include "tests/unit/gpu/generate.h"
#include "tests/unit/gpu/methods.h"
#include "tests/unit/gpu/verify.h"

static const struct vec3 ALONG_Z = {0, 0, 1};

START_TEST(random_tree_matches_the_walk)
{
    static const uint16_t tags[16] = {0, 0, TAG_HIDDEN, 0, 0, 0, TAG_HIDDEN};
    struct rig rig = rig_open(_i % 2 ? random_tree(_i) : random_grid_tree(_i), TREE_REACH, "tree %d", _i);
    ck_assert_uint_le(rig.model->volumes.count, COUNT(tags));
    rig.selection.tags = _i % 3 == 1 ? tags : NULL;
    rig.selection.within_r = _i % 5 == 2 ? 70 : INFINITY;
    compare_all_round(&rig, _i);
    rig_close(&rig);
}
END_TEST

/* Layers of long straws that overlap a little, stick out of their mother and are crossed by a bar. */
START_TEST(lattice_matches_the_walk)
{
    enum { STRAWS = 150, LAYERS = 12 };
    struct random random = {_i};
    struct model *model = model_new();
    struct placement gas =
        placed(add_leaf(model, add_tube(model, 0, 0.45, 80, FULL_TURN), 1), AFFINE_IDENTITY);
    uint32_t straw = add_volume(model, add_tube(model, 0, 0.5, 80, FULL_TURN), 6, &gas, 1);
    struct placement straws[STRAWS], layers[LAYERS + 1];
    for (int i = 0; i < STRAWS; i++)
        straws[i] = placed(straw, moved((1 - pow(0.1, 1 + _i % 6)) * i - 75, 0, 0));
    uint32_t layer = add_volume(model, add_box(model, 70, 0.5, 80), 2, straws, STRAWS);
    struct affine pose = _i % 2 ? random_pose(&random, 5) : AFFINE_IDENTITY;
    layers[0] =
        placed(add_leaf(model, add_random_boolean(model, &random, 25, 2), 4), random_pose(&random, 30));
    for (int i = 0; i < LAYERS; i++)
        layers[i + 1] = placed(layer, then(moved(0, 3 * i - 20, 0), pose));
    add_volume(model, add_box(model, 120, 120, 120), 1, layers, COUNT(layers));
    struct rig rig = rig_open(model, 100, "lattice %d", _i);
    compare_all_round(&rig, _i);
    rig_close(&rig);
}
END_TEST

/* A ray along the row passes each of hundreds of long pipes at the same distance, with the same rounding. */
START_TEST(row_of_pipes_keeps_its_chords)
{
    enum { PIPES = 600 };
    static struct placement pipes[PIPES];
    struct model *model = model_new();
    struct placement gas =
        placed(add_leaf(model, add_tube(model, 0, 14.6, 1900, FULL_TURN), VACUUM), AFFINE_IDENTITY);
    uint32_t pipe = add_volume(model, add_tube(model, 0, 15, 1900, FULL_TURN), 7, &gas, 1);
    struct affine lying = then(turned((struct vec3){0, 1, 0}, PI / 2), turned(ALONG_Z, 0.39 * _i));
    for (int i = 0; i < PIPES; i++)
        pipes[i] = placed(pipe, then(lying, moved(0, 0, 30 * i - 9000)));
    add_volume(model, add_box(model, 1e4, 1e4, 1e4), VACUUM, pipes, PIPES);
    struct rig rig = rig_open(model, 1e4, "pipes at %d", _i);
    struct vec3 edge = affine_point(&lying, (struct vec3){0, 14.6, 1000});
    ck_assert_uint_gt(compare_methods(&rig, parallel_camera(edge, ALONG_Z, 0.6, SIDE), 1), 0);
    compare_methods(&rig, parallel_camera(edge, ALONG_Z, 1500, SIDE), 1);
    rig_close(&rig);
}
END_TEST

/* Each ray crosses up to a dozen gaps, which take several questions of a flat program. */
START_TEST(plate_with_many_holes_matches_the_walk)
{
    enum { HOLES = 12 };
    struct random random = {_i};
    struct model *model = model_new();
    struct operand operands[HOLES + 1] = {{add_box(model, 80, 60, 40), AFFINE_IDENTITY}};
    for (int i = 1; i <= HOLES; i++)
        operands[i] =
            (struct operand){i % 3 ? add_box(model, 2, 70, 70) : add_tube(model, 20, 24, 70, FULL_TURN),
                             random_pose(&random, 50)};
    uint32_t comb = _i % 2 ? add_boolean(model, SHAPE_UNION, operands + 1, HOLES)
                           : add_boolean(model, SHAPE_SUBTRACTION, operands, HOLES + 1);
    struct placement inner = placed(add_leaf(model, add_sphere(model, 10, 50), 3), random_pose(&random, 20));
    struct placement both[] = {
        placed(add_volume(model, comb, 5, &inner, 1), AFFINE_IDENTITY),
        placed(add_leaf(model, add_box(model, 50, 50, 50), 7), random_pose(&random, 20))};
    add_volume(model, add_box(model, 150, 150, 150), 1, both, COUNT(both));
    struct rig rig = rig_open(model, 100, "holes %d", _i);
    compare_all_round(&rig, _i);
    rig_close(&rig);
}
END_TEST

/* Beams from near its apex run almost along the cone's side, and some of their rays lie in its wall. */
START_TEST(beam_along_a_cone_finds_it)
{
    double slope = 0.02 * (1 + _i);
    struct model *model = model_new();
    struct zplane planes[] = {{.z = 4000, .rmin = 4000 * slope, .rmax = 4000 * slope + 60},
                              {.z = 9000, .rmin = 9000 * slope, .rmax = 9000 * slope + 60}};
    struct shape cone = {
        SHAPE_POLYCONE,
        .polycone = {.planes = model_keep(model, planes, 2, sizeof *planes), .count = 2, .phi = FULL_TURN}};
    struct placement shield = placed(add_leaf(model, add_shape(model, cone), 7), AFFINE_IDENTITY);
    add_volume(model, add_box(model, 1e4, 1e4, 1e4), 1, &shield, 1);
    struct rig rig = rig_open(model, 1e4, "a cone of slope %g", slope);
    struct camera camera = angular_camera(PROJECTION_ETA_PHI, (struct vec3){0}, SIDE);
    camera.window[0] = 1.5;
    camera.window[1] = 5;
    ck_assert_uint_gt(compare_methods(&rig, camera, 1), 0);
    rig_close(&rig);
}
END_TEST

/* The rays are 2 mm apart, or 2 / 3 with samples, and every other case has them in the faces of the 10 mm
 * grid. */
START_TEST(patches_match_the_walk)
{
    static const struct vec3 ways[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, -1}, {0, 1, 2}};
    struct rig rig = rig_open(random_grid_tree(100 + _i), TREE_REACH, "grid tree %d", 100 + _i);
    double aside = _i % 2 ? 1 : 0.3;
    for (size_t i = 0; i < COUNT(ways); i++) {
        struct camera camera = parallel_camera((struct vec3){aside, aside, aside}, ways[i], SIDE, SIDE);
        camera.near = _i % 3 ? -INFINITY : -17;
        compare_methods(&rig, camera, _i % 4 < 2 ? 1 : 3);
    }
    rig_close(&rig);
}
END_TEST

/* Whole rows and columns of rays lie in the face that two heavy blocks share. */
START_TEST(patch_in_a_face_counts_one_side)
{
    struct model *model = model_new();
    uint32_t block = add_leaf(model, add_box(model, 30.1, 30.1, 900), 7);
    struct placement blocks[4];
    for (int i = 0; i < 4; i++)
        blocks[i] = placed(block, moved(i % 2 ? 31.1 : -29.1, i / 2 ? 31.1 : -29.1, 0));
    add_volume(model, add_box(model, 100, 100, 1000), 1, blocks, COUNT(blocks));
    struct rig rig = rig_open(model, 1000, "four blocks");
    compare_methods(&rig, parallel_camera((struct vec3){0}, ALONG_Z, SIDE, SIDE), 1);
    rig_close(&rig);
}
END_TEST

/* The difference of the two chords would leave every pixel to double precision. */
START_TEST(thin_tube_stays_in_single_precision)
{
    struct random random = {_i};
    struct model *model = model_new();
    struct wedge phi = _i % 2 ? FULL_TURN : (struct wedge){0.3, 2.9};
    struct placement foil =
        placed(add_leaf(model, add_tube(model, 900, 900.013, 1500, phi), 7), random_pose(&random, 50));
    add_volume(model, add_box(model, 2000, 2000, 2000), VACUUM, &foil, 1);
    struct rig rig = rig_open(model, 1500, "foil %d", _i);
    compare_all_round(&rig, _i);
    rig_close(&rig);
}
END_TEST

/* Rods and blades at all angles, near the origin and far from it. They fill their boxes, so a row that is
 * narrowed too far loses a ray. */
static struct rig open_rods(uint64_t seed)
{
    struct random random = {seed};
    struct model *model = model_new();
    struct placement rods[40];
    for (size_t i = 0; i < COUNT(rods); i++) {
        uint32_t box = add_box(model, random_between(&random, 0.2, 2),
                               random_between(&random, 0.2, i % 2 ? 2 : 20), random_between(&random, 10, 60));
        rods[i] = placed(add_leaf(model, box, 3 + i % 4), random_pose(&random, i % 4 ? 100 : 20));
    }
    add_volume(model, add_box(model, 250, 250, 250), VACUUM, rods, COUNT(rods));
    return rig_open(model, 100, "rods %d", (int)seed);
}

/* Some of the window, which for outward rays may lie across the seam of phi. */
static struct camera zoomed(struct camera camera, struct random *random)
{
    for (double *edges = camera.window; edges < camera.window + 4; edges += 2) {
        double size = edges[1] - edges[0], part = size * random_between(random, 0.1, 1);
        edges[0] += random_between(random, 0, edges == camera.window ? size - part : size / 2);
        edges[1] = edges[0] + part;
    }
    return camera;
}

START_TEST(outlines_hold_all_rays_of_a_rod)
{
    static const enum projection outward[] = {PROJECTION_ETA_PHI, PROJECTION_THETA_PHI, PROJECTION_COS_PHI};
    struct random random = {_i};
    struct rig rig = open_rods(_i);
    size_t rounded = 0;
    for (size_t i = 0; i <= COUNT(outward); i++) {
        struct vec3 point = random_point(&random, cube_bounds(_i % 2 ? 200 : 30));
        struct camera camera =
            i < COUNT(outward) ? angular_camera(outward[i], point, SIDE) : cone_camera(point, 90, SIDE);
        rounded += compare_methods(&rig, camera, 2) + compare_methods(&rig, zoomed(camera, &random), 1);
    }
    ck_assert_uint_gt(rounded, PIXELS / 10);
    rig_close(&rig);
}
END_TEST

static void tally(const struct rig *rig, int backend, struct tally_job job, double *means)
{
    struct error err = {0};
    struct timing timing;
    job.selection = rig_selection(rig, backend);
    ck_assert_msg(engine_tally(backend_engine(backend), &job, means, &timing, &err), "%s", err.message);
}

START_TEST(tally_matches_the_walk)
{
    enum { BINS = 5, CELLS = BINS * MATERIALS };
    static const uint16_t tags[16] = {1, 2, TAG_HIDDEN, 3, 0, 1, 0, 4, 5, 0};
    struct rig rig = _i < 12 ? rig_open(random_tree(_i), TREE_REACH, "tree %d", _i) : open_rods(_i);
    rig.selection.tags = _i < 12 ? tags : NULL;
    struct tally_job job = {.camera = angular_camera(PROJECTION_ETA_PHI, (struct vec3){3, -7, 11}, 32),
                            .bins_along_b = _i / 3 % 2,
                            .bins = BINS,
                            .parts = MATERIALS,
                            .split = _i % 3};
    double want[CELLS], got[CELLS];
    tally(&rig, ON_CPU, job, want);
    for (int backend = RASTER_ON_CPU; backend < backend_count(); backend += RASTER_ON_GPU - RASTER_ON_CPU) {
        tally(&rig, backend, job, got);
        size_t rounded = 0;
        for (size_t i = 0; i < CELLS; i++)
            rounded += got[i] != want[i];
        ck_assert_msg(rounded > 0, "%s was left to the walk", rig.name);
        for (size_t bin = 0; bin < CELLS; bin += MATERIALS) {
            double total = 0;
            for (size_t i = bin; i < bin + MATERIALS; i++)
                total += want[i];
            for (size_t i = bin; i < bin + MATERIALS; i++)
                ck_assert_msg(fabs(got[i] - want[i]) <= 1e-4 * total, "%s, cell %zu: %g for %g", rig.name, i,
                              got[i], want[i]);
        }
    }
    rig_close(&rig);
}
END_TEST

/* Eleven levels of ten make a sheet of 1e11 tiles. */
START_TEST(tree_of_1e11_placements_is_drawn)
{
    enum { LEVELS = 11, COPIES = 10 };
    struct model *model = model_new();
    double half[] = {0.01, 0.01, 0.001};
    uint32_t volume = add_leaf(model, add_box(model, half[0], half[1], half[2]), 3);
    for (int level = 0; level < LEVELS; level++) {
        int axis = level < 10 ? level % 2 : 2;
        struct placement copies[COPIES];
        for (int i = 0; i < COPIES; i++) {
            double at[3] = {0};
            at[axis] = (2 * i - COPIES + 1) * half[axis];
            copies[i] = placed(volume, moved(at[0], at[1], at[2]));
        }
        half[axis] *= COPIES;
        volume = add_volume(model, add_box(model, half[0], half[1], half[2]), 1, copies, COPIES);
    }
    struct rig rig = rig_open(model, 1000, "1e11 cubes");
    static float pixels[PIXELS];
    for (int backend = 0; backend < backend_count(); backend++) {
        struct image_job job =
            rig_job(&rig, backend, parallel_camera((struct vec3){0.003, 0.007, 0}, ALONG_Z, 900, SIDE));
        render(backend, &job, pixels);
        for (size_t i = 0; i < PIXELS; i++)
            verify_close(backend_name(backend), pixels[i], 3 * 0.02, 1e-4);
    }
    rig_close(&rig);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("raster");
    tcase_add_loop_test(tests, random_tree_matches_the_walk, 0, 60);
    tcase_add_loop_test(tests, lattice_matches_the_walk, 0, 12);
    tcase_add_loop_test(tests, row_of_pipes_keeps_its_chords, 0, 3);
    tcase_add_loop_test(tests, plate_with_many_holes_matches_the_walk, 0, 6);
    tcase_add_loop_test(tests, beam_along_a_cone_finds_it, 0, 8);
    tcase_add_loop_test(tests, patches_match_the_walk, 0, 12);
    tcase_add_test(tests, patch_in_a_face_counts_one_side);
    tcase_add_loop_test(tests, thin_tube_stays_in_single_precision, 0, 4);
    tcase_add_loop_test(tests, tally_matches_the_walk, 0, 18);
    tcase_add_loop_test(tests, outlines_hold_all_rays_of_a_rod, 0, 12);
    tcase_add_test(tests, tree_of_1e11_placements_is_drawn);
    return rig_suite("raster", tests);
}
