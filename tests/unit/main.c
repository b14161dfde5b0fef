#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/suite.h"

void report_skipped(const char *reason)
{
    printf("skipped: %s\n", reason);
    fflush(stdout);
}

int main(void)
{
    /* Tests are not timed: this only ends one that hangs. */
    setenv("CK_DEFAULT_TIMEOUT", "600", 0);
    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
