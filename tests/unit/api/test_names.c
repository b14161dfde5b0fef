/* Finding names, with and without their suffixes, and by pattern. */
#include <stdlib.h>
#include <string.h>

#include "api/index/names.h"
#include "tests/unit/suite.h"

enum { AMBIGUOUS = -2, NONE = -1 };

static struct sorted_names index_of(const char *const *texts, size_t count)
{
    struct sorted_names names = {.kind = "volume"};
    for (uint32_t i = 0; i < count; i++)
        ck_assert(ARRAY_PUSH(names.entries, (struct sorted_name){texts[i], i}));
    names_sort(&names);
    return names;
}

static const char *const known[] = {"Air",          "Air0x7f00aa",       "Box0x1",           "Box0x2",
                                    "Pipe0x55aa00", "Pipe0x55aa00_refl", "Cap0x55bb00_refl", "Pipe00x55cc00",
                                    "Max0xygen",    "Tile10x20",         "Bar20x30cm",       "Gap2.0x5"};

static const struct {
    const char *text;
    int want;
} lookups[] = {
    {"Air", 0},    {"Air0x7f00aa", 1}, {"Box", AMBIGUOUS}, {"Pipe", 4},    {"Cap", 6},
    {"Pipe0", 7},  {"Pip", NONE},      {"pipe", NONE},     {"Max", NONE},  {"", NONE},
    {"Zoo", NONE}, {"Air0x7f", NONE},  {"Tile1", NONE},    {"Bar2", NONE}, {"Gap2.", NONE},
};

START_TEST(a_name_is_found_exactly_or_without_its_suffix)
{
    struct sorted_names names = index_of(known, COUNT(known));
    struct error err;
    uint32_t index;
    int got = !names_find(&names, "volume", lookups[_i].text, &index, &err) ? AMBIGUOUS
              : index == NAME_ABSENT                                        ? NONE
                                                                            : (int)index;
    ck_assert_msg(got == lookups[_i].want, "%s: got %d", lookups[_i].text, got);
    free(names.entries.items);
}
END_TEST

static const char *const old_version[] = {"Si0x10", "Al0x11", "Al0x12",   "Cu",
                                          "Fe0x13", "Pb0x14", "Tile10x20"};
static const char *const new_version[] = {"Si0x20", "Al0x12", "Cu0x21", "Fe0x22", "Fe0x23", "Tile10x30"};
static const uint32_t counterparts[] = {0, NAME_ABSENT, 1, 2, NAME_ABSENT, NAME_ABSENT, NAME_ABSENT};

START_TEST(a_counterpart_is_unambiguous_in_both)
{
    struct sorted_names own = index_of(old_version, COUNT(old_version)),
                        other = index_of(new_version, COUNT(new_version));
    ck_assert_uint_eq(names_counterpart(&own, old_version[_i], &other), counterparts[_i]);
    free(own.entries.items);
    free(other.entries.items);
}
END_TEST

static const struct {
    const char *name, *pattern;
    bool want;
} patterns[] = {
    {"Steel", "*", true},
    {"Steel", "Steel*", true},
    {"Steel", "**ee**", true},
    {"Steel", "St*teel", false},
    {"Steel", "*e*e*e*", false},
    {"Steel", "s*", false},
    {"abab", "*ab", true},
    {"ME11FR4Body0x7f00aa", "ME*FR4Body", true},
    {"Air0x7f00ae", "*e", false},
    {"Air0x7f00ae", "*0x7f*", true},
    {"Plate10x20", "*x20", true},
    {"Tile10x20", "*1", false},
    {"Tile10x20b", "*1", false},
    {"Layer10x55aa00", "*1", true},
    {"Tile10x200x55aa00", "*10x20", true},
    {"Air0x1", "*r", true},
    {"Cap0x55bb00_refl", "*_refl", true},
};

START_TEST(a_star_stands_for_any_text)
{
    ck_assert_msg(names_match_pattern(patterns[_i].name, patterns[_i].pattern) == patterns[_i].want,
                  "%s against %s", patterns[_i].name, patterns[_i].pattern);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("names");
    TCase *tests = tcase_create("all");
    tcase_add_loop_test(tests, a_name_is_found_exactly_or_without_its_suffix, 0, COUNT(lookups));
    tcase_add_loop_test(tests, a_counterpart_is_unambiguous_in_both, 0, COUNT(counterparts));
    tcase_add_loop_test(tests, a_star_stands_for_any_text, 0, COUNT(patterns));
    suite_add_tcase(suite, tests);
    return suite;
}
