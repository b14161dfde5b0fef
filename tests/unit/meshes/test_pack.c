/* What upload_pack() writes unpacks to the same files. */
#include <stdlib.h>
#include <string.h>

#include "server/upload/upload.h"
#include "tests/unit/suite.h"

static void assert_round_trip(struct upload *upload, bool is_gzipped)
{
    struct error err = {0};
    size_t size, count, copied;
    char *bytes = upload_pack(upload, is_gzipped, &size, &err);
    ck_assert_ptr_nonnull(bytes);
    ck_assert(upload_is_compressed(bytes, size) == is_gzipped);
    struct upload *copy = upload_unpack(bytes, size, 1000, &err);
    ck_assert_msg(copy, "%s", err.message);
    ck_assert(!upload_needs_more_than_gzip(copy));
    const struct upload_file *files = upload_files(upload, &count), *copies = upload_files(copy, &copied);
    ck_assert_uint_eq(copied, count);
    for (size_t i = 0; i < count; i++) {
        ck_assert_str_eq(copies[i].path, files[i].path);
        ck_assert_uint_eq(copies[i].size, files[i].size);
        ck_assert_mem_eq(copies[i].bytes, files[i].bytes, files[i].size);
    }
    upload_free(copy);
    free(bytes);
    upload_free(upload);
}

START_TEST(a_file_and_an_archive_come_back)
{
    struct error err = {0};
    char long_path[400] = "";
    memset(long_path, 'x', sizeof long_path - 1);
    const struct upload_file files[] = {
        {"d\u00e9t/a.gdml", "<gdml/>", 7, NULL}, {"empty", "", 0, NULL}, {long_path, "x", 1, NULL}};
    assert_round_trip(upload_of_files(files, COUNT(files), &err), _i);
    assert_round_trip(upload_unpack("<gdml/>", 7, 1000, &err), _i);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("pack");
    TCase *tests = tcase_create("pack");
    tcase_add_loop_test(tests, a_file_and_an_archive_come_back, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
