#include <sched.h>
#include <stdint.h>
#include <sys/socket.h>
#include <unistd.h>

#include "gpu/base/clock.h"
#include "server/limits/admission_queue.h"
#include "server/limits/memory_budget.h"
#include "tests/unit/suite.h"

enum { WAITERS = 8 };

static struct admission_queue queue;
static size_t passed; /* guarded by the queue */

static void *pass_queue(void *place)
{
    struct error err;
    if (admission_queue_enter(&queue, &DEADLINE_NONE, &err)) {
        *(size_t *)place = ++passed;
        admission_queue_leave(&queue);
    }
    return NULL;
}

START_TEST(a_queue_admits_in_order_and_refuses_when_full)
{
    struct error err;
    pthread_t threads[WAITERS];
    size_t places[WAITERS] = {0};
    admission_queue_init(&queue, "test", 1, WAITERS);
    ck_assert(admission_queue_enter(&queue, &DEADLINE_NONE, &err));
    for (size_t i = 0; i < WAITERS; i++) {
        ck_assert_int_eq(pthread_create(&threads[i], NULL, pass_queue, &places[i]), 0);
        while (admission_queue_count(&queue).waiting <= i)
            sched_yield();
    }
    ck_assert(!admission_queue_enter(&queue, &DEADLINE_NONE, &err) && err.kind == ERROR_BUSY);
    admission_queue_leave(&queue);
    for (size_t i = 0; i < WAITERS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_uint_eq(places[i], i + 1);
    }
    struct admission_queue_count count = admission_queue_count(&queue);
    ck_assert(count.active == 0 && count.waiting == 0 && count.refused == 1);
}
END_TEST

START_TEST(a_deadline_ends_with_its_reason)
{
    struct error err;
    int ends[2];
    atomic_bool abandoned = false;
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    const struct deadline fresh = {
        .start = clock_seconds() - 1, .timeout = 1e6, .socket = ends[0], .abandoned = &abandoned};

    struct deadline deadline = fresh;
    ck_assert_int_eq(write(ends[1], "GET", 3), 3); /* the next request is no sign of leaving */
    ck_assert(deadline_check(&deadline, &err));
    deadline.timeout = 0.5;
    ck_assert(!deadline_check(&deadline, &err) && err.kind == ERROR_BUSY);

    deadline = fresh;
    close(ends[1]);
    for (int asked = 0; asked < 2; asked++)
        ck_assert(!deadline_check(&deadline, &err) && err.kind == ERROR_CANCELLED);
    abandoned = true;
    ck_assert(!deadline_check(&deadline, &err) && err.kind == ERROR_BUSY);
}
END_TEST

START_TEST(a_memory_budget_tells_busy_from_too_large)
{
    struct error err;
    struct memory_budget budget = {.limit = 100};
    size_t first = 0, second = 0;
    ck_assert(memory_budget_take(&budget, &first, 60, &err));
    ck_assert(!memory_budget_take(&budget, &second, 41, &err) && err.kind == ERROR_BUSY);
    ck_assert(!memory_budget_take(&budget, &first, 41, &err) && err.kind == ERROR_TOO_LARGE);
    ck_assert(!memory_budget_take(&budget, &first, SIZE_MAX, &err) && err.kind == ERROR_TOO_LARGE);
    ck_assert(memory_budget_take(&budget, &second, 40, &err));
    memory_budget_set(&budget, &first, 10);
    ck_assert(first == 10 && second == 40 && budget.used == 50);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("limits");
    TCase *cases = tcase_create("limits");
    tcase_add_test(cases, a_queue_admits_in_order_and_refuses_when_full);
    tcase_add_test(cases, a_deadline_ends_with_its_reason);
    tcase_add_test(cases, a_memory_budget_tells_busy_from_too_large);
    suite_add_tcase(suite, cases);
    return suite;
}
