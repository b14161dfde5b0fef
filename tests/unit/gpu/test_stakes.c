/* What overlaps put at stake, what segments displace, and small things in vast worlds. */
#include "tests/unit/gpu/verify.h"

static const struct vec3 ORIGIN = {0, 0, 0}, ALONG_Z = {0, 0, 1};

enum { LEAD, CALORIMETER, ENVELOPE, FIRST_PIPE, SECOND_PIPE };

/* At x < 0 are a calorimeter, which holds 20 mm of lead, and an empty envelope of its own material that is
 * placed first. At x > 0 two pipes of nearly the same weight share 100 mm. */
static struct rig open_overlaps(const char *name, double calorimeter_half_z, double lead_z, double envelope_z)
{
    static const double weights[MATERIALS] = {0, 1, 1.1, [7] = 7};
    struct model *model = model_new();
    struct placement lead = placed(add_leaf(model, add_box(model, 20, 50, 10), 7), moved(0, 0, lead_z));
    add_volume(model, add_box(model, 20, 50, calorimeter_half_z), 1, &lead, 1);
    add_leaf(model, add_box(model, 25, 60, 30), 1);
    add_leaf(model, add_box(model, 20, 50, 50), 1);
    add_leaf(model, add_box(model, 20, 50, 50), 2);
    struct placement all[] = {placed(ENVELOPE, moved(-30, 0, envelope_z)),
                              placed(CALORIMETER, moved(-30, 0, 0)), placed(FIRST_PIPE, moved(30, 0, 0)),
                              placed(SECOND_PIPE, moved(30, 0, 0))};
    add_volume(model, add_box(model, 90, 90, 90), VACUUM, all, COUNT(all));
    struct rig rig = rig_open(model, 90, "%s", name);
    rig.selection.weights = weights;
    return rig;
}

static struct rig open_swallowed(void)
{
    return open_overlaps("a swallowed calorimeter", 20, 0, 0);
}

static void verify_names_the_calorimeter(struct overlap_hint hint)
{
    ck_assert(hint.found);
    ck_assert_uint_eq(hint.volumes[0], CALORIMETER);
    ck_assert_uint_eq(hint.volumes[1], ENVELOPE);
    ck_assert_double_eq_tol(hint.stake, 20 * (7 - 1), 1e-6);
    ck_assert_double_eq_tol(hint.point.x, -30, 20);
}

START_TEST(hint_ranks_by_stake_with_contents)
{
    struct rig rig = open_swallowed();
    rig.selection.overlap = _i;
    for (int backend = 0; backend < backend_count(); backend++) {
        float pixels[16 * 16];
        struct image_job job = rig_job(&rig, backend, parallel_camera(ORIGIN, ALONG_Z, 80, 16));
        verify_names_the_calorimeter(render(backend, &job, pixels).overlap);
    }
    rig_close(&rig);
}
END_TEST

/* The envelope overlaps only the calorimeter's empty end, which changes nothing although its mean weight
 * promises most. */
START_TEST(hint_looks_past_envelopes_that_share_nothing)
{
    struct rig rig = open_overlaps("envelopes", 30, -20, 30);
    for (int backend = 0; backend < backend_count(); backend++) {
        float pixels[16 * 16];
        struct image_job job = rig_job(&rig, backend, parallel_camera(ORIGIN, ALONG_Z, 80, 16));
        struct overlap_hint hint = render(backend, &job, pixels).overlap;
        ck_assert(hint.found);
        ck_assert_uint_eq(hint.volumes[0], SECOND_PIPE);
        ck_assert_double_eq_tol(hint.stake, 100 * (1.1 - 1), 1e-6);
    }
    rig_close(&rig);
}
END_TEST

START_TEST(tally_has_a_stake_for_each_bin)
{
    struct rig rig = open_swallowed();
    rig.selection.overlap = _i;
    for (int backend = 0; backend < backend_count(); backend++) {
        double means[5 * MATERIALS], stakes[5];
        struct overlap_hint hint;
        struct tally_job job = {parallel_camera(ORIGIN, ALONG_Z, 50, 8),
                                rig_selection(&rig, backend),
                                .bins = 5,
                                .parts = MATERIALS,
                                .overlap = &hint,
                                .stakes = stakes};
        struct timing timing;
        struct error err;
        ck_assert(engine_tally(backend_engine(backend), &job, means, &timing, &err));
        verify_names_the_calorimeter(hint);
        ck_assert_uint_lt(hint.bin, 2);
        const double want[] = {120, 120, 0, 10, 10};
        for (int bin = 0; bin < 5; bin++)
            ck_assert_double_eq_tol(stakes[bin], want[bin], 1e-3);
    }
    rig_close(&rig);
}
END_TEST

START_TEST(segments_list_what_they_displaced)
{
    struct rig rig = open_swallowed();
    rig.selection.overlap = _i;
    struct track track = rig_track(&rig, line_through((struct vec3){-30, 0, 0}, ALONG_Z));
    const struct segment *segments = track.segments.items;
    ck_assert_uint_eq(track.segments.count, 3);
    ck_assert_uint_eq(segments[0].displaced_count + segments[2].displaced_count, 0);
    ck_assert_uint_eq(segments[1].displaced_count, 2);
    ck_assert_uint_eq(track.displaced.items[segments[1].first_displaced], CALORIMETER);
    ck_assert_uint_eq(track.displaced.items[segments[1].first_displaced + 1], LEAD);
    track_free(&track);
    rig_close(&rig);
}
END_TEST

/* A foil of 1 um, alone in a vast volume or beside a vast daughter, in the world or one level down, under
 * each rule. */
START_TEST(foil_counts_in_a_vast_world)
{
    double half = (const double[]){1e12, 1e20, 1e12, 1e10, 1e20, 1e13}[_i % 6];
    struct model *model = model_new();
    struct placement daughters[] = {
        placed(add_leaf(model, add_sphere(model, 30, 30.001), 7), AFFINE_IDENTITY),
        placed(add_leaf(model, add_box(model, half / 4, half / 4, half / 4), VACUUM),
               moved(0, -half / 2, 0))};
    uint32_t box = add_box(model, half, half, half);
    struct placement hall =
        placed(add_volume(model, box, VACUUM, daughters, _i % 6 < 2 ? 1 : 2), AFFINE_IDENTITY);
    if (_i / 6 % 2)
        add_volume(model, add_box(model, 2 * half, 2 * half, 2 * half), VACUUM, &hall, 1);
    struct rig rig = rig_open(model, 50, "a foil in a vast world");
    rig.selection.overlap = _i / 12;
    verify_close("track", probed_sum(&rig, (struct test_ray){ORIGIN, {0.6, 0, 0.8}, 0, INFINITY}), 7e-3,
                 1e-6);
    for (int backend = 0; backend < backend_count(); backend++) {
        double means[MATERIALS];
        struct tally_job job = {angular_camera(PROJECTION_ETA_PHI, ORIGIN, 16), rig_selection(&rig, backend),
                                .bins = 1, .parts = MATERIALS};
        struct timing timing;
        struct error err;
        ck_assert(engine_tally(backend_engine(backend), &job, means, &timing, &err));
        verify_close("tally", means[7], 7e-3, 1e-6);
    }
    rig_close(&rig);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("stakes");
    tcase_add_loop_test(tests, hint_ranks_by_stake_with_contents, 0, 2);
    tcase_add_test(tests, hint_looks_past_envelopes_that_share_nothing);
    tcase_add_loop_test(tests, tally_has_a_stake_for_each_bin, 0, 2);
    tcase_add_loop_test(tests, segments_list_what_they_displaced, 0, 2);
    tcase_add_loop_test(tests, foil_counts_in_a_vast_world, 0, 24);
    return rig_suite("stakes", tests);
}
