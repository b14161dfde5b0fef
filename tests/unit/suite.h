/* What each unit test program gives the shared main(). */
#pragma once

#include <check.h>

#include "gpu/base/memory.h"

Suite *test_suite(void);
