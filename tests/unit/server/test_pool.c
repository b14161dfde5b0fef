/* The order in which one thread serves a large job and a small one. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "gpu/cpu/pool.h"
#include "tests/unit/suite.h"

enum { LARGE_TASKS = 1000000, SMALL_TASKS = 200 };

static struct pool *pool;
static atomic_size_t large_started, small_done;
static atomic_bool is_over, tasks_block;

static void large_task(const void *context, size_t task)
{
    (void)context, (void)task;
    large_started++;
    do
        usleep(5000);
    while (tasks_block && !is_over);
}

static void small_task(const void *context, size_t task)
{
    (void)context, (void)task;
    small_done++;
}

static bool is_wanted(void *context, double done)
{
    (void)context, (void)done;
    return !is_over;
}

static void *run_large_job(void *err)
{
    pool_run(pool, large_task, NULL, LARGE_TASKS,
             &(struct job_control){.progress = {is_wanted, NULL}, .err = err});
    return NULL;
}

/* In the second round, the large job's first task does not end. */
START_TEST(a_small_job_does_not_take_turns_with_a_large_one_task_by_task)
{
    struct error err, large_err = {0};
    pthread_t thread;
    large_started = small_done = 0;
    is_over = false;
    tasks_block = _i == 1;
    pool = pool_open(1, &err);
    ck_assert_int_eq(pthread_create(&thread, NULL, run_large_job, &large_err), 0);
    while (!large_started)
        sched_yield();
    size_t before = large_started;
    ck_assert(pool_run(pool, small_task, NULL, SMALL_TASKS, &(struct job_control){.err = &err}));
    ck_assert_uint_eq(small_done, SMALL_TASKS);
    ck_assert_uint_lt(large_started - before, SMALL_TASKS / 2);
    is_over = true;
    pthread_join(thread, NULL);
    ck_assert_int_eq(large_err.kind, ERROR_CANCELLED);
    pool_close(pool);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("pool");
    TCase *cases = tcase_create("pool");
    tcase_add_loop_test(cases, a_small_job_does_not_take_turns_with_a_large_one_task_by_task, 0, 2);
    suite_add_tcase(suite, cases);
    return suite;
}
