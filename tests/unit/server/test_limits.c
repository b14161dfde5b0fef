#include <sched.h>
#include <stdint.h>
#include <sys/socket.h>
#include <unistd.h>

#include "gpu/base/clock.h"
#include "server/limits/allowance.h"
#include "server/limits/gate.h"
#include "tests/unit/suite.h"

enum { WAITERS = 8 };

static struct gate gate;
static size_t passed; /* guarded by the gate */

static void *pass_gate(void *place)
{
    struct error err;
    if (gate_enter(&gate, NULL, &err)) {
        *(size_t *)place = ++passed;
        gate_leave(&gate);
    }
    return NULL;
}

START_TEST(a_gate_admits_in_order_and_refuses_when_full)
{
    struct error err;
    pthread_t threads[WAITERS];
    size_t places[WAITERS] = {0};
    gate_init(&gate, "test", 1, WAITERS);
    ck_assert(gate_enter(&gate, NULL, &err));
    for (size_t i = 0; i < WAITERS; i++) {
        ck_assert_int_eq(pthread_create(&threads[i], NULL, pass_gate, &places[i]), 0);
        while (gate_count(&gate).waiting <= i)
            sched_yield();
    }
    ck_assert(!gate_enter(&gate, NULL, &err) && err.kind == ERROR_BUSY);
    gate_leave(&gate);
    for (size_t i = 0; i < WAITERS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_uint_eq(places[i], i + 1);
    }
    struct gate_count count = gate_count(&gate);
    ck_assert(count.active == 0 && count.waiting == 0 && count.refused == 1);
}
END_TEST

START_TEST(patience_ends_with_its_reason)
{
    struct error err;
    int ends[2];
    atomic_bool abandoned = false;
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    const struct patience fresh = {
        .start = clock_seconds() - 1, .timeout = 1e6, .socket = ends[0], .abandoned = &abandoned};

    struct patience patience = fresh;
    ck_assert_int_eq(write(ends[1], "GET", 3), 3); /* the next request is no sign of leaving */
    ck_assert(patience_lasts(&patience, &err));
    patience.timeout = 0.5;
    ck_assert(!patience_lasts(&patience, &err) && err.kind == ERROR_BUSY);

    patience = fresh;
    close(ends[1]);
    for (int asked = 0; asked < 2; asked++)
        ck_assert(!patience_lasts(&patience, &err) && err.kind == ERROR_CANCELLED);
    abandoned = true;
    ck_assert(!patience_lasts(&patience, &err) && err.kind == ERROR_BUSY);
}
END_TEST

START_TEST(an_allowance_tells_busy_from_too_large)
{
    struct error err;
    struct allowance allowance = {.limit = 100};
    size_t first = 0, second = 0;
    ck_assert(allowance_take(&allowance, &first, 60, &err));
    ck_assert(!allowance_take(&allowance, &second, 41, &err) && err.kind == ERROR_BUSY);
    ck_assert(!allowance_take(&allowance, &first, 41, &err) && err.kind == ERROR_TOO_LARGE);
    ck_assert(!allowance_take(&allowance, &first, SIZE_MAX, &err) && err.kind == ERROR_TOO_LARGE);
    ck_assert(allowance_take(&allowance, &second, 40, &err));
    allowance_set(&allowance, &first, 10);
    ck_assert(first == 10 && second == 40 && allowance.used == 50);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("limits");
    TCase *cases = tcase_create("limits");
    tcase_add_test(cases, a_gate_admits_in_order_and_refuses_when_full);
    tcase_add_test(cases, patience_ends_with_its_reason);
    tcase_add_test(cases, an_allowance_tells_busy_from_too_large);
    suite_add_tcase(suite, cases);
    return suite;
}
