#include <stdlib.h>
#include <string.h>

#include "server/http/multipart.h"
#include "tests/unit/suite.h"

#define FORM "multipart/form-data; boundary=b"
#define HEAD "--b\r\nContent-Disposition: form-data; "

static const struct {
    const char *title, *content_type, *body;
    size_t count;
    const char *name, *content; /* of the last part */
    bool has_filename;
} forms[] = {
    {"curl's", FORM, HEAD "name=\"f\"; filename=\"a\"\r\nContent-Type: x/y\r\n\r\nabc\r\n--b--\r\n", 1, "f",
     "abc", true},
    {"two parts", FORM, HEAD "name=x\r\n\r\n1\r\n" HEAD "name=y\r\n\r\n2\r\n--b--", 2, "y", "2", false},
    {"an empty part", FORM, HEAD "name=x\r\n\r\n\r\n--b--", 1, "x", "", false},
    {"no headers", FORM, "--b\r\n\r\nabc\r\n--b--", 1, "", "abc", false},
    {"a preamble", FORM, "hello\r\n" HEAD "name=x\r\n\r\n1\r\n--b--", 1, "x", "1", false},
    {"line ends are content", FORM, HEAD "name=x\r\n\r\n\r\n--\r\n\r\n--b--", 1, "x", "\r\n--\r\n", false},
    {"a name inside a filename", FORM, HEAD "filename=\"; name=z\"; name=x\r\n\r\n1\r\n--b--", 1, "x", "1",
     true},
    {"a quoted boundary", "Multipart/Form-Data; charset=x; Boundary=\"b\"", HEAD "name=x\r\n\r\n1\r\n--b--",
     1, "x", "1", false},
    {"another type", "text/plain; boundary=b", HEAD "name=x\r\n\r\n1\r\n--b--", 0, NULL, NULL, false},
    {"no type", NULL, "<gdml/>", 0, NULL, NULL, false},
    {"a false claim", FORM, "<gdml/>", 0, NULL, NULL, false},
};

START_TEST(parts_are_found)
{
    struct error err;
    struct multipart form;
    const char *body = forms[_i].body;
    ck_assert_msg(multipart_split(forms[_i].content_type, body, strlen(body), &form, &err), "%s",
                  forms[_i].title);
    ck_assert_msg(form.count == forms[_i].count, "%s: %zu parts", forms[_i].title, form.count);
    if (!form.count)
        return;
    const struct multipart_part *last = &form.parts[form.count - 1];
    ck_assert_str_eq(last->name, forms[_i].name);
    ck_assert(last->has_filename == forms[_i].has_filename);
    ck_assert_uint_eq(last->size, strlen(forms[_i].content));
    ck_assert_mem_eq(last->bytes, forms[_i].content, last->size);
}
END_TEST

/* Each copy has its exact size, so that AddressSanitizer sees a read past the end. */
START_TEST(no_beginning_of_a_form_passes_for_a_whole_one)
{
    const char *whole = forms[1].body;
    for (size_t size = strlen("--b"); size < strlen(whole); size++) {
        struct error err;
        struct multipart form;
        char *body = memcpy(malloc(size), whole, size);
        bool accepted = multipart_split(FORM, body, size, &form, &err);
        free(body);
        ck_assert_msg(!accepted && err.kind == ERROR_PARAMETER, "the first %zu bytes", size);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("multipart");
    TCase *cases = tcase_create("multipart");
    tcase_add_loop_test(cases, parts_are_found, 0, COUNT(forms));
    tcase_add_test(cases, no_beginning_of_a_form_passes_for_a_whole_one);
    suite_add_tcase(suite, cases);
    return suite;
}
