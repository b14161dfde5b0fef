/* What each unit test program gives the shared main(). */
#pragma once

#include <check.h>

#include "gpu/base/memory.h"

Suite *test_suite(void);

/* Says what was left out and why, in the form that tests/run gathers. */
void report_skipped(const char *reason);
