#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "gpu/base/clock.h"
#include "gpu/base/load_budget.h"
#include "gpu/base/memory.h"
#include "server/limits/admission_queue.h"
#include "server/limits/memory_budget.h"
#include "tests/unit/suite.h"

enum { WAITERS = 8 };

static struct admission_queue queue;
static size_t passed; /* guarded by the queue */

/* Work that needs a place, and notes when it got one. */
static bool take_number(void *place, struct admission_ticket *ticket, struct error *err)
{
    if (!admission_ticket_require_place(ticket, err))
        return false;
    *(size_t *)place = ++passed;
    return true;
}

static void *pass_queue(void *place)
{
    struct error err;
    admission_queue_run(&queue, &DEADLINE_NONE, take_number, place, &err);
    return NULL;
}

static bool be_small(void *runs, struct admission_ticket *ticket, struct error *err)
{
    (void)ticket, (void)err;
    ++*(size_t *)runs;
    return true;
}

static pthread_t threads[WAITERS];
static size_t places[WAITERS];

static bool fill_queue(void *context, struct admission_ticket *ticket, struct error *err)
{
    (void)context, (void)ticket;
    for (size_t i = 0; i < WAITERS; i++) {
        ck_assert_int_eq(pthread_create(&threads[i], NULL, pass_queue, &places[i]), 0);
        while (admission_queue_count(&queue).waiting <= i)
            sched_yield();
    }
    size_t runs = 0;
    ck_assert(!admission_queue_run(&queue, &DEADLINE_NONE, take_number, &runs, err) &&
              err->kind == ERROR_BUSY);
    ck_assert(admission_queue_run(&queue, &DEADLINE_NONE, be_small, &runs, err));
    ck_assert_uint_eq(runs, 1);
    return true;
}

START_TEST(a_full_queue_lets_small_work_by_and_admits_the_rest_in_order)
{
    struct error err;
    admission_queue_init(&queue, "test", 1, WAITERS);
    ck_assert(admission_queue_run(&queue, &DEADLINE_NONE, fill_queue, NULL, &err));
    for (size_t i = 0; i < WAITERS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_uint_eq(places[i], i + 1);
    }
    struct admission_queue_count count = admission_queue_count(&queue);
    ck_assert(count.active == 0 && count.waiting == 0 && count.refused == 1);
    ck_assert_uint_eq(queue.free_spares, ADMISSION_SPARE_PLACES);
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
    ck_assert(memory_budget_take(&budget, &second, 30, &err));
    memory_budget_set(&budget, &first, 10);
    ck_assert(first == 10 && second == 30 && budget.used == 40);
}
END_TEST

START_TEST(large_shares_leave_room_for_small_ones)
{
    struct error err;
    struct memory_budget budget = {.limit = 8000};
    size_t alone = 0, large = 0;
    ck_assert(memory_budget_take(&budget, &alone, 8000, &err));
    memory_budget_set(&budget, &alone, 0);
    while (memory_budget_take(&budget, &(size_t){0}, 100, &err))
        large++;
    ck_assert_uint_eq(large, 75);
    ck_assert(memory_budget_take(&budget, &(size_t){0}, 16, &err));
}
END_TEST

static bool can_hold(size_t bytes)
{
    ARRAY(char) block = {0};
    bool ok = ARRAY_RESERVE(block, bytes);
    free(block.items);
    return ok;
}

START_TEST(a_load_budget_counts_what_is_held_and_stays_spent)
{
    struct error err;
    struct arena arena = {0};
    struct load_budget budget = {.limit = 1 << 20};
    bool fits = true;
    load_budget_begin(&budget);
    for (int i = 0; i < 100; i++)
        fits = fits && can_hold(400000);
    fits = fits && arena_take(&arena, 600000, 1);
    bool overfits = can_hold(400000), recovers = can_hold(1) || load_budget_poll();
    ck_assert(!load_budget_end(&budget, &err) && err.kind == ERROR_TOO_LARGE);
    ck_assert(fits && !overfits && !recovers && can_hold(2 << 20));
    arena_free(&arena);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("limits");
    TCase *cases = tcase_create("limits");
    tcase_add_test(cases, a_full_queue_lets_small_work_by_and_admits_the_rest_in_order);
    tcase_add_test(cases, large_shares_leave_room_for_small_ones);
    tcase_add_test(cases, a_load_budget_counts_what_is_held_and_stays_spent);
    tcase_add_test(cases, a_deadline_ends_with_its_reason);
    tcase_add_test(cases, a_memory_budget_tells_busy_from_too_large);
    suite_add_tcase(suite, cases);
    return suite;
}
