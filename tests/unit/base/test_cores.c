/* CPU quotas, in made-up trees of control groups. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpu/base/cores.h"
#include "tests/unit/suite.h"

static const char *const folders[] = {"a", "a/b", "cpu"};

static const struct {
    const char *name;
    unsigned want;
    const char *files[3][2];
} trees[] = {
    {"no control groups", UINT_MAX, {{"cpu.max", "100000 100000\n"}}},
    {"no quota", UINT_MAX, {{"self", "0::/\n"}, {"cpu.max", "max 100000\n"}}},
    {"a container", 3, {{"self", "0::/\n"}, {"cpu.max", "250000 100000\n"}}},
    {"less than a core", 1, {{"self", "0::/a\n"}, {"a/cpu.max", "1000 100000\n"}}},
    {"a tighter parent",
     2,
     {{"self", "0::/a/b\n"}, {"a/b/cpu.max", "800 100\n"}, {"a/cpu.max", "200 100\n"}}},
    {"another group's", UINT_MAX, {{"self", "0::/a\n"}, {"a/b/cpu.max", "100 100\n"}}},
    {"a container of version 1",
     4,
     {{"self", "3:cpuset:/\n2:cpu,cpuacct:/docker/1f\n0::/\n"},
      {"cpu/cpu.cfs_quota_us", "200000\n"},
      {"cpu/cpu.cfs_period_us", "50000\n"}}},
    {"no quota in version 1",
     UINT_MAX,
     {{"self", "2:cpu:/\n"}, {"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}},
};

START_TEST(the_tightest_quota_holds)
{
    char root[] = "/tmp/xrayd-cores-XXXXXX";
    ck_assert(mkdtemp(root) && chdir(root) == 0);
    for (size_t i = 0; i < COUNT(folders); i++)
        ck_assert(mkdir(folders[i], 0700) == 0);
    size_t count = 0;
    for (; count < COUNT(trees[_i].files) && trees[_i].files[count][0]; count++) {
        FILE *file = fopen(trees[_i].files[count][0], "w");
        ck_assert(file && fputs(trees[_i].files[count][1], file) >= 0 && fclose(file) == 0);
    }
    unsigned got = cores_quota("self", root);
    while (count > 0)
        unlink(trees[_i].files[--count][0]);
    for (size_t i = COUNT(folders); i-- > 0;)
        rmdir(folders[i]);
    rmdir(root);
    ck_assert_msg(got == trees[_i].want, "%s: got %u", trees[_i].name, got);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cores");
    TCase *tests = tcase_create("all");
    tcase_add_loop_test(tests, the_tightest_quota_holds, 0, COUNT(trees));
    suite_add_tcase(suite, tests);
    return suite;
}
