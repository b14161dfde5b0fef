/* How jobs share the slots of a GPU. */
#include "gpu/turns.h"
#include "tests/unit/suite.h"

#include <pthread.h>
#include <semaphore.h>

struct job {
    struct turns *turns;
    struct claim claim;
    sem_t waits; /* posted whenever it is asked whether it is still wanted */
    bool cancels;
    int *served, place;
    pthread_t thread;
};

static bool note_wait(void *context, double done)
{
    (void)done;
    struct job *job = context;
    sem_post(&job->waits);
    return !job->cancels;
}

static int take(struct job *job)
{
    struct error err = {0};
    struct job_control control = {.progress = {note_wait, job}, .err = &err};
    return turns_take(job->turns, &job->claim, &control, 0);
}

static void *take_one_turn(void *context)
{
    struct job *job = context;
    int turn = take(job);
    job->place = (*job->served)++;
    turns_give_back(job->turns, &job->claim, turn);
    return NULL;
}

START_TEST(long_jobs_leave_a_slot_to_short_ones)
{
    struct job job = {turns_open(2, 1), {.is_long = true}, .cancels = true};
    sem_init(&job.waits, 0, 0);
    int first = take(&job);
    ck_assert_int_ge(first, 0);
    ck_assert_int_eq(take(&job), -1);
    job.claim.is_long = false;
    ck_assert_int_eq(take(&job), !first);
    ck_assert_int_eq(take(&job), -1);
    turns_give_back(job.turns, &job.claim, first);
    job.claim.is_long = true;
    ck_assert_int_eq(take(&job), first);
    turns_close(job.turns);
}
END_TEST

START_TEST(job_that_has_had_least_time_goes_first)
{
    int served = 0;
    struct job holder = {turns_open(1, 1), .cancels = true}, jobs[3];
    int turn = take(&holder);
    const double used_ms[] = {500, 0, 90};
    for (size_t i = 0; i < COUNT(jobs); i++) {
        jobs[i] = (struct job){holder.turns, {.used_ms = used_ms[i]}, .served = &served};
        sem_init(&jobs[i].waits, 0, 0);
        pthread_create(&jobs[i].thread, NULL, take_one_turn, &jobs[i]);
        sem_wait(&jobs[i].waits);
    }
    turns_give_back(holder.turns, &holder.claim, turn);
    for (size_t i = 0; i < COUNT(jobs); i++)
        pthread_join(jobs[i].thread, NULL);
    ck_assert_int_eq(jobs[1].place, 0);
    ck_assert_int_eq(jobs[2].place, 1);
    ck_assert_int_eq(jobs[0].place, 2);
    turns_close(holder.turns);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("turns");
    tcase_add_test(tests, long_jobs_leave_a_slot_to_short_ones);
    tcase_add_test(tests, job_that_has_had_least_time_goes_first);
    Suite *suite = suite_create("turns");
    suite_add_tcase(suite, tests);
    return suite;
}
