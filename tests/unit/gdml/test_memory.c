/* Fails each allocation in turn while the feature files load. The linker sends the reader's calls here. */
#include <glob.h>

#include "server/formats/formats.h"
#include "tests/unit/gdml/sample.h"

static long countdown = -1; /* the allocation at 0 fails */

static bool fails(void)
{
    return countdown >= 0 && countdown-- == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size),
    *__real_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size)
{
    return fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size)
{
    return fails() ? NULL : __real_realloc(old, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */

static void load_with_each_failure(const char *path)
{
    static char bytes[1 << 16];
    FILE *file = fopen(path, "rb");
    ck_assert_ptr_nonnull(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    for (long failing = 0;; failing++) {
        struct error err = {0};
        countdown = failing;
        struct upload *upload = formats_open(bytes, size, NULL, 1 << 25, &err);
        struct model *model = upload ? formats_read(upload, &err) : NULL;
        bool has_failed = countdown < 0;
        countdown = -1;
        if (model ? model_broken_promise(model) != NULL : !has_failed || err.kind != ERROR_NO_MEMORY)
            ck_abort_msg("%s, allocation %ld: %s", path, failing,
                         model ? model_broken_promise(model) : err.message);
        model_free(model);
        upload_free(upload);
        if (!has_failed)
            return;
    }
}

START_TEST(lack_of_memory_is_reported_as_such)
{
    glob_t found;
    ck_assert_int_eq(glob(FEATURES_FOLDER "/*", 0, NULL, &found), 0);
    ck_assert_int_eq(glob(FEATURES_FOLDER "/../root/features/*", GLOB_APPEND, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        load_with_each_failure(found.gl_pathv[i]);
    globfree(&found);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("memory");
    TCase *tests = tcase_create("memory");
    tcase_add_test(tests, lack_of_memory_is_reported_as_such);
    suite_add_tcase(suite, tests);
    return suite;
}
