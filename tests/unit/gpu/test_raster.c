/* The rasteriser against the walk in double precision, on pictures large enough for its pieces and beams. */
#include "gpu/backend.h"
#include "tests/unit/gpu/generate.h"
#include "tests/unit/gpu/verify.h"

enum { SIDE = 72, PIXELS = SIDE * SIDE, CAMERAS = 6 };

static const struct vec3 ALONG_Z = {0, 0, 1};

/* Returns how many pixels single precision kept, as shown by their last digits. */
static size_t compare(const struct rig *rig, struct camera camera, unsigned samples)
{
    static float want[PIXELS], got[PIXELS], again[PIXELS];
    struct image_job job = rig_job(rig, ON_CPU, camera);
    job.samples = samples;
    backend_engine(ON_CPU)->method = METHOD_PRECISE_WALK;
    render(ON_CPU, &job, want);
    backend_engine(ON_CPU)->method = METHOD_WALK;
    size_t rounded = 0;
    for (int backend = RASTER_ON_CPU; backend < backend_count(); backend += RASTER_ON_GPU - RASTER_ON_CPU) {
        job.selection = rig_selection(rig, backend);
        render(backend, &job, got);
        render(backend, &job, again);
        ck_assert_mem_eq(got, again, sizeof got);
        for (size_t i = 0; i < PIXELS; i++) {
            if (!(fabsf(got[i] - want[i]) <= 1e-4F * want[i]))
                ck_abort_msg("%s, %s, projection %d, pixel %zu: %.7g for %.7g", rig->name,
                             backend_name(backend), camera.projection, i, got[i], want[i]);
            rounded += got[i] != want[i];
        }
    }
    return rounded;
}

static struct camera camera_number(struct random *random, int number, double reach)
{
    struct vec3 point = random_point(random, cube_bounds(reach / 2)),
                along = random_point(random, cube_bounds(1));
    if (number == 0)
        return parallel_camera((struct vec3){0}, ALONG_Z, 0.9 * reach, SIDE);
    if (number < 3)
        return parallel_camera(point, along, number == 1 ? reach : reach / 20, SIDE);
    if (number == 3)
        return cone_camera(vec3_scale(vec3_unit(along), 3 * reach), reach, SIDE);
    return angular_camera(number == 4 ? PROJECTION_ETA_PHI : PROJECTION_THETA_PHI, point, SIDE);
}

static void compare_all_round(const struct rig *rig, uint64_t seed)
{
    struct random random = {seed};
    size_t rounded = 0;
    for (int i = 0; i < CAMERAS; i++)
        rounded += compare(rig, camera_number(&random, i, rig->reach), 1 + (seed % CAMERAS == (uint64_t)i));
    ck_assert_msg(rounded > PIXELS / 10, "%s: nearly all was left to double precision", rig->name);
}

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
    ck_assert_uint_gt(compare(&rig, parallel_camera(edge, ALONG_Z, 0.6, SIDE), 1), 0);
    compare(&rig, parallel_camera(edge, ALONG_Z, 1500, SIDE), 1);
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
    ck_assert_uint_gt(compare(&rig, camera, 1), 0);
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
    struct rig rig = rig_open(random_tree(_i), TREE_REACH, "tree %d", _i);
    rig.selection.tags = tags;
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
    tcase_add_loop_test(tests, tally_matches_the_walk, 0, 12);
    tcase_add_test(tests, tree_of_1e11_placements_is_drawn);
    return rig_suite("raster", tests);
}
