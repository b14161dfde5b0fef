/* The engine around the tracer: tones, hints, cancelling, threads, and the GPU against the CPU. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/gpu/generate.h"
#include "tests/unit/gpu/verify.h"

enum { SIZE = 75, PIXELS = SIZE * SIZE };

static struct camera oblique_camera(uint32_t size)
{
    return parallel_camera((struct vec3){0}, (struct vec3){0.6, 0.2, -0.7}, 150, size);
}

static struct rig open_tree(int seed)
{
    return rig_open(random_tree(seed), TREE_REACH, "tree %d", seed);
}

static const struct tone tones[] = {
    {8, TONE_LINEAR, true, 100, 700}, {16, TONE_LINEAR, true, -50, 900},  {8, TONE_LOG, true, 30, 800},
    {16, TONE_LOG, true, 1, 500},     {8, TONE_LINEAR, false, 0, 0},      {16, TONE_LOG, false, 0, 0},
    {8, TONE_AUTOMATIC, false, 0, 0}, {8, TONE_AUTOMATIC, true, 50, 600},
};

static double level_of(struct tone tone, double value)
{
    double share = tone.scale == TONE_LOG
                       ? log(max_of(value, tone.low) / tone.low) / log(tone.high / tone.low)
                       : (value - tone.low) / (tone.high - tone.low);
    return min_of(max_of(share, 0), 1) * ((1 << tone.bits) - 1);
}

/* Levels must follow from the values and the tone that the engine reports, which is returned. */
static struct tone verify_levels(int backend, struct image_job job, struct tone asked)
{
    static float values[PIXELS];
    static uint16_t levels[PIXELS];
    render(backend, &job, values);
    job.tone = asked;
    struct tone used = render(backend, &job, levels).tone;
    ck_assert(used.bits == asked.bits && used.scale != TONE_AUTOMATIC);
    ck_assert(isfinite(used.low) && isfinite(used.high) && used.low < used.high);
    ck_assert(asked.scale == TONE_AUTOMATIC || used.scale == asked.scale);
    ck_assert(!asked.has_limits || (used.low == asked.low && used.high == asked.high));
    for (int i = 0; i < PIXELS; i++) {
        double got = used.bits == 8 ? ((const uint8_t *)levels)[i] : levels[i],
               want = level_of(used, values[i]);
        bool at_an_end = values[i] <= used.low || values[i] >= used.high;
        if (!(fabs(got - want) <= (at_an_end ? 1e-6 : 1)))
            ck_abort_msg("the value %g has level %g for %g", values[i], got, want);
    }
    return used;
}

START_TEST(levels_follow_the_tone)
{
    struct rig rig = open_tree(1);
    for (int backend = 0; backend < backend_count(); backend++) {
        struct tone used = verify_levels(backend, rig_job(&rig, backend, oblique_camera(SIZE)), tones[_i]);
        ck_assert(used.high > 100 && used.high < 7 * 2 * sqrt(3) * TREE_REACH);
    }
    rig_close(&rig);
}
END_TEST

START_TEST(difference_is_centred_on_zero)
{
    struct rig new = open_tree(1), old = open_tree(2);
    for (int backend = 0; backend < backend_count(); backend++) {
        struct image_job job = rig_job(&new, backend, oblique_camera(SIZE));
        struct selection others[] = {rig_selection(&old, backend), job.selection};
        for (size_t i = 0; i < COUNT(others); i++) {
            job.minus = &others[i];
            struct tone used = verify_levels(backend, job, (struct tone){.bits = 8});
            ck_assert(used.scale == TONE_LINEAR && used.low == -used.high);
        }
    }
    rig_close(&new);
    rig_close(&old);
}
END_TEST

START_TEST(flat_image_gets_usable_limits)
{
    struct model *model = model_new();
    add_leaf(model, add_box(model, 50, 50, 50), _i % 2);
    struct rig rig = rig_open(model, 50, "a bare world");
    struct camera camera = parallel_camera((struct vec3){0}, (struct vec3){0, 0, 1}, 40, SIZE);
    for (int backend = 0; backend < backend_count(); backend++)
        verify_levels(backend, rig_job(&rig, backend, camera), (struct tone){.bits = 8, .scale = _i / 2});
    rig_close(&rig);
}
END_TEST

START_TEST(hint_points_at_an_overlap_and_not_at_a_touch)
{
    bool overlapping = _i;
    struct model *model = model_new();
    uint32_t cube = add_box(model, 20, 20, 20);
    struct placement cubes[] = {placed(add_leaf(model, cube, 2), moved(-20, 0, 0)),
                                placed(add_leaf(model, cube, 3), moved(overlapping ? 10 : 20, 0, 0))};
    add_volume(model, add_box(model, 90, 90, 90), 1, cubes, 2);
    struct rig rig = rig_open(model, 90, "two cubes");
    for (int backend = 0; backend < backend_count(); backend++) {
        static float pixels[PIXELS];
        struct image_job job = rig_job(&rig, backend, oblique_camera(SIZE));
        struct overlap_hint hint = render(backend, &job, pixels).overlap;
        ck_assert(hint.found == overlapping);
        if (!hint.found)
            continue;
        ck_assert(hint.volumes[0] + hint.volumes[1] == 1);
        ck_assert(fabs(hint.point.x + 5) <= 5 && fabs(hint.point.y) <= 20 && fabs(hint.point.z) <= 20);
        struct test_ray ray = pixel_ray(&job.camera, hint.row * SIZE + hint.column);
        ck_assert_double_lt(vec3_length(vec3_cross(vec3_sub(hint.point, ray.origin), ray.direction)), 1e-3);
    }
    rig_close(&rig);
}
END_TEST

struct canceller {
    int calls, limit;
    double done;
    pthread_t thread;
};

static bool proceed(void *context, double done)
{
    struct canceller *canceller = context;
    ck_assert(pthread_equal(pthread_self(), canceller->thread));
    ck_assert(canceller->done <= done && done < 1);
    canceller->done = done;
    return ++canceller->calls < canceller->limit;
}

/* Either job would take hours. */
START_TEST(huge_job_stops_when_cancelled)
{
    enum { HUGE = 4096 };
    struct rig rig = open_tree(1);
    float *pixels = malloc(sizeof *pixels * HUGE * HUGE);
    for (int backend = 0; backend < backend_count(); backend++) {
        struct error err = {0};
        struct canceller canceller = {.limit = 2, .thread = pthread_self()};
        struct image_job image = rig_job(&rig, backend, oblique_camera(HUGE));
        image.samples = IMAGE_MAX_SAMPLES;
        image.progress = (struct progress){proceed, &canceller};
        struct tally_job tally = {image.camera, image.selection, .bins = 100, .parts = MATERIALS,
                                  .progress = image.progress};
        struct image_result result;
        double means[100 * MATERIALS];
        ck_assert(_i ? !engine_tally(backend_engine(backend), &tally, means, &result.timing, &err)
                     : !engine_image(backend_engine(backend), &image, pixels, &result, &err));
        ck_assert_int_eq(err.kind, ERROR_CANCELLED);
        ck_assert_int_eq(canceller.calls, 2);
        ck_assert(engine_alive(backend_engine(backend)));
    }
    verify_image(&rig, oblique_camera(9), MEASURE_SUM);
    free(pixels);
    rig_close(&rig);
}
END_TEST

static struct engine *open_cpu(struct engine_options options)
{
    struct error err = {0};
    options.backend = BACKEND_CPU;
    struct engine *engine = engine_open(&options, &err);
    ck_assert_msg(engine, "%s", err.message);
    return engine;
}

static struct image_result render_on(struct engine *engine, const struct rig *rig, struct camera camera,
                                     float *pixels)
{
    struct error err = {0};
    struct image_result result = {0};
    struct resident *resident = engine_load(engine, rig->scene, &err);
    struct image_job job = rig_job(rig, ON_CPU, camera);
    job.selection.resident = resident;
    ck_assert_msg(resident && engine_image(engine, &job, pixels, &result, &err), "%s", err.message);
    engine_unload(engine, resident);
    return result;
}

START_TEST(pixels_do_not_depend_on_the_threads)
{
    static const unsigned threads[] = {1, 3, 16};
    static float want[PIXELS], got[PIXELS];
    struct rig rig = open_tree(4);
    struct engine *engine = open_cpu((struct engine_options){.threads = threads[_i]});
    struct overlap_hint usual = render_on(backend_engine(ON_CPU), &rig, oblique_camera(SIZE), want).overlap;
    struct overlap_hint hint = render_on(engine, &rig, oblique_camera(SIZE), got).overlap;
    ck_assert_mem_eq(got, want, sizeof want);
    ck_assert(hint.found && hint.column == usual.column && hint.row == usual.row);
    engine_close(engine);
    rig_close(&rig);
}
END_TEST

struct engine_client {
    pthread_t thread;
    struct engine *engine;
    struct image_job job;
    float pixels[PIXELS];
    bool ok;
};

static void *run_client(void *context)
{
    struct engine_client *client = context;
    struct error err = {0};
    struct image_result result;
    client->ok = engine_image(client->engine, &client->job, client->pixels, &result, &err);
    return NULL;
}

START_TEST(jobs_at_once_get_their_own_pixels)
{
    static struct engine_client clients[24];
    static float alone[PIXELS];
    struct rig rigs[] = {open_tree(1), open_tree(2)};
    for (int backend = 0; backend < backend_count(); backend++) {
        for (size_t i = 0; i < COUNT(clients); i++) {
            clients[i].engine = backend_engine(backend);
            clients[i].job = rig_job(&rigs[i % 2], backend, oblique_camera(SIZE - i));
            ck_assert_int_eq(pthread_create(&clients[i].thread, NULL, run_client, &clients[i]), 0);
        }
        for (size_t i = 0; i < COUNT(clients); i++)
            pthread_join(clients[i].thread, NULL);
        for (size_t i = 0; i < COUNT(clients); i++) {
            render(backend, &clients[i].job, alone);
            ck_assert(clients[i].ok);
            ck_assert_mem_eq(clients[i].pixels, alone, sizeof *alone * (SIZE - i) * (SIZE - i));
        }
    }
    rig_close(&rigs[0]);
    rig_close(&rigs[1]);
}
END_TEST

START_TEST(automatic_back_end_says_why_it_is_not_on_a_gpu)
{
    struct error err = {0};
    struct engine *engine = engine_open(&(struct engine_options){.backend = BACKEND_AUTO}, &err);
    ck_assert_msg(engine, "%s", err.message);
    const struct engine_info *info = engine_info(engine);
    ck_assert_str_eq(info->backend, backend_engine(ON_GPU) ? "cuda" : "cpu");
    ck_assert(!info->cpu_reason == !!backend_engine(ON_GPU));
    engine_close(engine);

    ck_assert_ptr_null(engine_open(&(struct engine_options){.backend = BACKEND_CUDA, .device = 999}, &err));
    ck_assert_uint_gt(strlen(err.message), 0);
}
END_TEST

enum { LARGE = 300 };

/* Rays that graze a surface may differ by more; the other tests hold each back end to the point test. */
static void verify_against_cpu(const struct rig *rig, struct engine *engine, struct camera camera)
{
    static float want[LARGE * LARGE], got[LARGE * LARGE];
    render_on(engine, rig, camera, got);
    render_on(backend_engine(ON_CPU), rig, camera, want);
    int differing = 0;
    for (int i = 0; i < LARGE * LARGE; i++)
        differing += !(fabsf(got[i] - want[i]) <= 1e-4 * want[i] + 1e-3);
    ck_assert_int_le(differing, LARGE * LARGE / 1000);
}

START_TEST(narrower_vectors_agree)
{
    struct rig rig = open_tree(_i);
    struct engine *engine = open_cpu((struct engine_options){.vector_bits = 128 << _i % 2});
    verify_against_cpu(&rig, engine, oblique_camera(LARGE));
    engine_close(engine);
    rig_close(&rig);
}
END_TEST

START_TEST(gpu_agrees_with_cpu)
{
    struct rig rig = open_tree(_i);
    verify_against_cpu(&rig, backend_engine(ON_GPU), oblique_camera(LARGE));
    verify_against_cpu(&rig, backend_engine(ON_GPU),
                       angular_camera(PROJECTION_ETA_PHI, (struct vec3){0}, LARGE));
    rig_close(&rig);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("engine");
    tcase_add_loop_test(tests, levels_follow_the_tone, 0, COUNT(tones));
    tcase_add_test(tests, difference_is_centred_on_zero);
    tcase_add_loop_test(tests, flat_image_gets_usable_limits, 0, 6);
    tcase_add_loop_test(tests, hint_points_at_an_overlap_and_not_at_a_touch, 0, 2);
    tcase_add_loop_test(tests, huge_job_stops_when_cancelled, 0, 2);
    tcase_add_loop_test(tests, pixels_do_not_depend_on_the_threads, 0, 3);
    tcase_add_test(tests, jobs_at_once_get_their_own_pixels);
    tcase_add_test(tests, automatic_back_end_says_why_it_is_not_on_a_gpu);
    tcase_add_loop_test(tests, narrower_vectors_agree, 0, 4);
    if (backend_count() == BACKENDS)
        tcase_add_loop_test(tests, gpu_agrees_with_cpu, 0, 8);
    return rig_suite("engine", tests);
}
