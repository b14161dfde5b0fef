/* Geant4's overlap rule: images and tallies against the ordered walk, and that against a march of points. */
#include <stdlib.h>

#include "gpu/builder/built.h"
#include "tests/unit/gpu/generate.h"
#include "tests/unit/gpu/inside.h"
#include "tests/unit/gpu/verify.h"

enum { SIZE = 20, PIXELS = SIZE * SIZE, MAX_PATH = 8 };

#define JUST_AFTER 1e-7 /* mm */

/* The rule from point tests alone. Above the top volume, at depth 0, stands the space that holds it. */
struct march {
    const struct rig *rig;
    struct test_ray ray;
    uint32_t volumes[MAX_PATH];
    struct affine from_top[MAX_PATH];
    int depth;
};

static bool holds(const struct march *march, int depth, double t)
{
    const struct model *model = march->rig->model;
    return !depth || shape_contains(model, model->volumes.items[march->volumes[depth]].shape,
                                    affine_point(&march->from_top[depth], ray_point(march->ray, t)));
}

/* Puts the first or the last daughter that holds t just below the path. */
static bool find_daughter(struct march *march, double t, bool last)
{
    const struct model *model = march->rig->model;
    int below = march->depth + 1;
    if (!march->depth)
        return holds(march, below, t);
    const struct volume *mother = &model->volumes.items[march->volumes[march->depth]];
    for (uint32_t i = 0; i < mother->daughter_count; i++) {
        const struct placement *daughter =
            &model->placements.items[mother->first_daughter + (last ? mother->daughter_count - 1 - i : i)];
        struct affine from_mother = affine_inverse(&daughter->to_mother);
        march->volumes[below] = daughter->volume;
        march->from_top[below] = affine_compose(&from_mother, &march->from_top[march->depth]);
        if (holds(march, below, t))
            return true;
    }
    return false;
}

static bool step_has_ended(struct march *march, double t)
{
    return !holds(march, march->depth, t) || find_daughter(march, t, false);
}

static double marched_sum(const struct rig *rig, struct test_ray ray, double stride)
{
    struct march march = {rig, ray, {[1] = rig->selection.volume}, {[1] = AFFINE_IDENTITY}, 0};
    double sum = 0;
    for (double t = ray.near; t < ray.far;) {
        while (find_daughter(&march, t + JUST_AFTER, true))
            march.depth++;
        double before = t + JUST_AFTER, end = before;
        while (end < ray.far && !step_has_ended(&march, end)) {
            before = end;
            end += stride;
        }
        while (end - before > JUST_AFTER / 100)
            *(step_has_ended(&march, (before + end) / 2) ? &end : &before) = (before + end) / 2;
        sum +=
            rig_weight(rig, march.depth ? march.volumes[march.depth] : NOWHERE) * (min_of(end, ray.far) - t);
        t = end;
        if (holds(&march, march.depth, t + JUST_AFTER))
            march.depth += find_daughter(&march, t + JUST_AFTER, false);
        while (!holds(&march, march.depth, t + JUST_AFTER))
            march.depth--;
    }
    return sum;
}

static struct rig open_tree(int seed)
{
    struct rig rig =
        rig_open(seed % 2 ? random_grid_tree(seed) : random_tree(seed), TREE_REACH, "tree %d", seed);
    rig.selection.overlap = OVERLAP_GEANT4;
    return rig;
}

START_TEST(ordered_walk_agrees_with_a_march_of_points)
{
    struct rig rig = open_tree(_i);
    struct random random = {_i};
    for (int i = 0; i < 12; i++) {
        struct test_ray ray = {vec3_scale(random_direction(&random), TREE_REACH / 3),
                               random_direction(&random), i % 2 ? 0 : -2 * TREE_REACH, 3 * TREE_REACH};
        double got = probed_sum(&rig, ray), want = marched_sum(&rig, ray, 0.25);
        if (fabs(got - want) > 1e-6 * want) /* the march may have stepped over a corner */
            want = marched_sum(&rig, ray, 0.002);
        verify_close(rig.name, got, want, 1e-6);
    }
    rig_close(&rig);
}
END_TEST

static double tracked_value(const struct rig *rig, struct test_ray ray, enum measure measure)
{
    struct track track = rig_track(rig, ray);
    double sum = 0;
    for (size_t i = 0; i < track.segments.count; i++) {
        const struct segment *segment = &track.segments.items[i];
        double weight = segment->hidden ? 0 : rig_weight(rig, segment->volume);
        sum += measure == MEASURE_STEPS   ? weight > 0
               : measure == MEASURE_POINT ? weight * (segment->from <= ray.near + JUST_AFTER)
                                          : weight * (segment->to - segment->from);
    }
    track_free(&track);
    return sum;
}

static void verify_against_tracks(const struct rig *rig, struct camera camera, enum measure measure,
                                  unsigned samples)
{
    static float pixels[BACKENDS][PIXELS];
    for (int backend = 0; backend < backend_count(); backend++) {
        struct image_job job = rig_job(rig, backend, camera);
        job.measure = measure;
        job.samples = samples;
        render(backend, &job, pixels[backend]);
    }
    for (uint32_t i = 0; i < PIXELS; i++) {
        uint32_t column = i % SIZE, row = i / SIZE;
        double want = 0;
        for (unsigned down = 0; down < samples; down++)
            for (unsigned across = 0; across < samples; across++) {
                struct test_ray ray =
                    camera_ray(&camera, column + (across + 0.5) / samples, row + (down + 0.5) / samples);
                want += tracked_value(rig, ray, measure) / (samples * samples);
            }
        for (int backend = 0; backend < backend_count(); backend++)
            if (!(fabs(pixels[backend][i] - want) <= 1e-4 * want))
                ck_abort_msg("%s, measure %d, back end %d, pixel %u: %.8g for %.8g", rig->name, measure,
                             backend, i, pixels[backend][i], want);
    }
}

START_TEST(images_agree_with_the_ordered_walk)
{
    static const double few[MATERIALS] = {[2] = 1, [5] = 20};
    struct rig rig = open_tree(_i);
    struct random random = {_i};
    uint16_t *tags = calloc(scene_tag_count(rig.scene), sizeof *tags);
    for (uint32_t i = 0; i < rig.model->world; i++)
        tags[i] = random_below(&random, 4) ? (_i % 8 > 5 && i % 2 ? TAG_SHOWN : TAG_NONE) : TAG_HIDDEN;
    rig.selection.weights = _i % 8 / 2 == 1 ? few : WEIGHTS;
    rig.selection.tags = _i % 8 > 3 ? tags : NULL;
    rig.selection.shown = _i % 8 > 5 ? TAG_SHOWN : 0;
    rig.selection.within_r = _i % 5 ? INFINITY : 60;
    struct vec3 origin = {1.3, -2.1, 0.7};
    struct camera oblique = parallel_camera(origin, random_direction(&random), TREE_REACH, SIZE);
    verify_against_tracks(&rig, oblique, MEASURE_SUM, 1);
    verify_against_tracks(&rig, oblique, MEASURE_STEPS, 1);
    verify_against_tracks(&rig, parallel_camera(origin, (struct vec3){0, 0, -1}, 97, SIZE), MEASURE_SUM, 1);
    verify_against_tracks(&rig, angular_camera(PROJECTION_ETA_PHI, origin, SIZE), MEASURE_SUM, 1);
    oblique.near = 5;
    oblique.far = 70;
    verify_against_tracks(&rig, oblique, MEASURE_SUM, 2);
    verify_against_tracks(&rig, oblique, MEASURE_POINT, 1);
    free(tags);
    rig_close(&rig);
}
END_TEST

/* The one ray of a bin goes through its middle. */
START_TEST(tallies_agree_with_the_ordered_walk)
{
    struct rig rig = open_tree(_i);
    struct camera camera = parallel_camera((struct vec3){1.3, -2.1, 0.7}, (struct vec3){1, 2, 3}, 90, 1);
    for (int backend = 0; backend < backend_count(); backend++) {
        struct tally_job job = {camera, rig_selection(&rig, backend), .bins = SIZE, .parts = MATERIALS};
        double means[SIZE][MATERIALS];
        struct timing timing;
        struct error err;
        ck_assert_msg(engine_tally(backend_engine(backend), &job, means[0], &timing, &err), "%s",
                      err.message);
        for (int bin = 0; bin < SIZE; bin++) {
            struct track track = rig_track(&rig, camera_ray(&camera, (bin + 0.5) / SIZE, 0.5));
            for (size_t i = 0; i < track.segments.count; i++) {
                struct segment segment = track.segments.items[i];
                means[bin][rig.model->volumes.items[segment.volume].material] -=
                    rig_weight(&rig, segment.volume) * (segment.to - segment.from);
            }
            track_free(&track);
            for (int part = 0; part < MATERIALS; part++)
                ck_assert_double_eq_tol(means[bin][part], 0, 1e-6);
        }
    }
    rig_close(&rig);
}
END_TEST

/* Each plate reaches 1 mm into the next, and the ray stays in the one that it entered first. */
START_TEST(more_overlaps_than_windows_all_count)
{
    enum { PLATES = 200 };
    struct model *model = model_new();
    uint32_t plate = add_box(model, 10, 10, 2),
             kinds[] = {add_leaf(model, plate, 2), add_leaf(model, plate, 5)};
    struct placement plates[PLATES];
    for (int i = 0; i < PLATES; i++)
        plates[i] = placed(kinds[i % 2], moved(0, 0, 10 * (i - i % 2) + 3 * (i % 2)));
    add_volume(model, add_box(model, 20, 20, 3000), VACUUM, plates, PLATES);
    struct rig rig = rig_open(model, 10, "pairs of plates");
    rig.selection.overlap = OVERLAP_GEANT4;
    verify_sum(&rig, line_through((struct vec3){0}, (struct vec3){0, 0, 1}), PLATES * (4 * 2 + 3 * 5) / 2.0);
    verify_sum(&rig, line_through((struct vec3){0}, (struct vec3){0, 0, -1}), PLATES * (4 * 5 + 3 * 2) / 2.0);
    rig_close(&rig);
}
END_TEST

/* The navigator goes on from one window to the next without starting at the top. Here the first block reaches
 * out of the first piece of the world, and the ray comes back into the second. */
START_TEST(windows_on_both_sides_of_a_gap_in_the_world_all_count)
{
    struct model *model = model_new();
    uint32_t piece = add_box(model, 20, 20, 50), block = add_box(model, 5, 5, 10);
    struct operand pieces[] = {{piece, moved(0, 0, -100)}, {piece, moved(0, 0, 100)}};
    uint32_t light = add_leaf(model, block, 2), heavy = add_leaf(model, block, 5);
    struct placement blocks[] = {placed(light, moved(0, 0, -55)), placed(light, moved(0, 0, 100)),
                                 placed(heavy, moved(0, 0, 85)), placed(heavy, moved(0, 0, 147))};
    add_volume(model, add_boolean(model, SHAPE_UNION, pieces, 2), VACUUM, blocks, COUNT(blocks));
    struct rig rig = rig_open(model, 10, "a world in two pieces");
    rig.selection.overlap = OVERLAP_GEANT4;
    verify_sum(&rig, line_through((struct vec3){0}, (struct vec3){0, 0, 1}),
               20 * 2 + 20 * 5 + 15 * 2 + 20 * 5);
    rig_close(&rig);
}
END_TEST

START_TEST(placement_that_gives_way_hides_nothing)
{
    struct model *model = model_new();
    struct placement both[] = {placed(add_leaf(model, add_box(model, 5, 5, 5), 7), AFFINE_IDENTITY),
                               placed(add_leaf(model, add_box(model, 20, 20, 20), 1), AFFINE_IDENTITY)};
    both[1].gives_way = true;
    add_volume(model, add_box(model, 50, 50, 50), VACUUM, both, COUNT(both));
    struct rig rig = rig_open(model, 50, "a cube in an envelope");
    rig.selection.overlap = OVERLAP_GEANT4;
    verify_sum(&rig, line_through((struct vec3){0}, (struct vec3){0, 0, 1}), 10 * 7 + 30);
    rig_close(&rig);
}
END_TEST

/* Two cubes of 10 mm in a bar of 40, two levels down. The second touches the first or the bar's end, or goes
 * a micrometre further. */
START_TEST(rules_are_taken_to_agree_only_without_overlaps)
{
    static const double places[] = {10, 15, 9.999, 15.001};
    struct model *model = model_new();
    uint32_t light = add_leaf(model, add_box(model, 5, 5, 5), 2);
    uint32_t heavy = add_leaf(model, add_box(model, 5, 5, 5), 7);
    struct placement cubes[] = {placed(light, AFFINE_IDENTITY), placed(heavy, moved(places[_i], 0, 0))};
    struct placement bar =
        placed(add_volume(model, add_box(model, 20, 8, 8), VACUUM, cubes, COUNT(cubes)), AFFINE_IDENTITY);
    uint32_t world = add_volume(model, add_box(model, 50, 50, 50), VACUUM, &bar, 1);
    struct rig rig = rig_open(model, 50, "a cube at %g", places[_i]);
    ck_assert_int_eq(rig.scene->info[world].has_no_overlaps, _i < 2);
    rig.selection.overlap = OVERLAP_GEANT4;
    verify_sum(&rig, line_through((struct vec3){0}, (struct vec3){1, 0, 0}),
               10 * 2 + (_i == 2 ? 9.999 : 10) * 7);
    rig_close(&rig);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("geant4");
    tcase_add_loop_test(tests, ordered_walk_agrees_with_a_march_of_points, 0, 24);
    tcase_add_loop_test(tests, images_agree_with_the_ordered_walk, 0, 40);
    tcase_add_loop_test(tests, tallies_agree_with_the_ordered_walk, 0, 16);
    tcase_add_test(tests, more_overlaps_than_windows_all_count);
    tcase_add_test(tests, windows_on_both_sides_of_a_gap_in_the_world_all_count);
    tcase_add_test(tests, placement_that_gives_way_hides_nothing);
    tcase_add_loop_test(tests, rules_are_taken_to_agree_only_without_overlaps, 0, 4);
    return rig_suite("geant4", tests);
}
