/* Which names are suggested for one that is not known. */
#include <string.h>

#include "gpu/base/nearest.h"
#include "tests/unit/suite.h"

static const char *const known[] = {
    "Tracker0x7f001a",  "Trigger0x7f001b", "Pipe0x7f0020", "Pipe0x7f0188", "G4_Pb", "G4_WATER", "V", "bins",
    "materials_Silicon"};

static const struct {
    const char *wanted, *hint;
} hints[] = {
    {"Trakcer", "\"Tracker0x7f001a\"?"},
    {"tracker", "\"Tracker0x7f001a\"?"},
    {"Tracker0x55aa99", "\"Tracker0x7f001a\"?"}, /* from another export of the same detector */
    {"Pipe0x7f0189", "\"Pipe0x7f0188\" or \"Pipe0x7f0020\"?"},
    {"water", "\"G4_WATER\"?"},
    {"Tri", "\"Trigger0x7f001b\"?"},
    {"*Silcon*", "\"materials_Silicon\"?"},
    {"OldTracker_v2", "\"Tracker0x7f001a\"?"},
    {"v", "\"V\"?"},
    {"Pb", "\"G4_Pb\"?"},
    {"bnis", "\"bins\"?"},
    {"Q", NULL},
    {"banana", NULL},
    {"CoolingPipeSupport", NULL},
    {"Calorimeter", NULL},
    {"Magnet0x7f001a", NULL},
    {"", NULL},
};

START_TEST(only_a_near_name_is_suggested)
{
    struct nearest nearest = nearest_start(hints[_i].wanted);
    for (size_t i = 0; i < COUNT(known); i++)
        nearest_offer(&nearest, known[i]);
    char text[256];
    nearest_hint(&nearest, text, sizeof text);
    const char *names = strchr(text, '"');
    ck_assert_pstr_eq(names, hints[_i].hint);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("nearest");
    TCase *tests = tcase_create("all");
    tcase_add_loop_test(tests, only_a_near_name_is_suggested, 0, COUNT(hints));
    suite_add_tcase(suite, tests);
    return suite;
}
