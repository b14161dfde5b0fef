/* Small files that ask for too much. */
#include "gpu/base/load_budget.h"
#include "server/formats/formats.h"
#include "server/formats/gdml/limits.h"
#include "tests/unit/gdml/sample.h"

#define LOOP(variable, to, body) "<loop for='" variable "' from='1' to='" #to "' step='1'>" body "</loop>"
#define TWO_LOOPS "<loop for='i' to='1' step='1'><loop for='i' to='1' step='1'>"
#define TEN_LOOPS TWO_LOOPS TWO_LOOPS TWO_LOOPS TWO_LOOPS TWO_LOOPS
#define PREVIOUS PLACE("n[i]", "")

static void assert_past_limit(const struct error *err, const char *why)
{
    assert_holds(err->message, why);
    assert_holds(err->message, "limit");
    ck_assert_int_eq(err->kind, ERROR_TOO_LARGE);
}

static const struct {
    struct sample sample;
    const char *why;
} greedy[] = {
    {{.inside = LOOP("i", 1e9, "")}, "iterations"},
    {{.inside = LOOP("i", 1e15, "")}, "to is 1e+15"},
    {{.inside = LOOP("i", 2200, LOOP("j", 2200, PLACE("V", "")))}, "placements"},
    {{.solids = LOOP("i", 3e6, "<orb name='n[i]' r='i'/>")}, "definitions"},
    {{.inside = LOOP("i", 1000, LOOP("j", 1000, LOOP("k", 1000, "")))}, "iterations"},
    {{.inside = LOOP("i", 4e6,
                     PLACE("V", "<position x='1' y='2' z='3'/><rotation x='1' y='2' z='3' unit='deg'/><scale "
                                "x='1' y='1' z='1'/>"))},
     "MiB of text"},
    {{.structure = VOLUME("C", "s", ""),
      .inside = "<divisionvol axis='kXAxis' number='1e9'><volumeref ref='C'/></divisionvol>"},
     "placements"},
    {{.structure = VOLUME("C", "s", ""),
      .inside = "<divisionvol axis='kXAxis' width='1e-20' unit='mm'><volumeref ref='C'/></divisionvol>"},
     "placements"},
    {{.structure =
          VOLUME("n_0", "s", "") LOOP("i", 40, "<assembly name='n[i+1]'>" PREVIOUS PREVIOUS "</assembly>"),
      .inside = PLACE("n_40", "")},
     "its assemblies hold"},
    {{.structure = VOLUME("n_0", "s", "") LOOP("i", 50, VOLUME("n[i+1]", "s", PREVIOUS PREVIOUS)),
      .inside = PLACE("n_50", "")},
     "expands to"},
    {{.structure = VOLUME("n_0", "s", "") LOOP("i", 62, VOLUME("n[i+1]", "s", PREVIOUS)),
      .inside = PLACE("n_62", "")},
     "volumes nest"},
    {{.structure = VOLUME("n_0", "s", "") LOOP("i", 20000, "<assembly name='n[i+1]'>" PREVIOUS "</assembly>"),
      .inside = PLACE("n_20000", "")},
     "assemblies nest"},
    {{.solids = "<orb name='n_0' r='1'/>" LOOP(
          "i", 100000,
          "<union name='n[i+1]'><first ref='n[i]'/><second ref='n_0'/></union>") "<union name='s'><first "
                                                                                 "ref='n_100000'/><second "
                                                                                 "ref='n_0'/></union>"},
     "Booleans nest"},
    {{.solids = "<orb name='n_0' r='1'/>" LOOP("i", 2000,
                                               "<union name='n[i+1]'><first ref='n[i]'/><second "
                                               "ref='n[i]'/></union>") "<scaledSolid name='s'><solidref "
                                                                       "ref='n_2000'/></scaledSolid>"},
     "primitives"},
    {{.solids =
          "<polyhedra name='s' numsides='4096'>" LOOP("i", 20000, "<zplane z='i' rmax='1'/>") "</polyhedra>"},
     "primitives"},
    {{.solids = "<xtru name='s'>" LOOP("i", 9000, "<twoDimVertex x='i*i' y='i'/>")
          LOOP("i", 9000, "<section zPosition='i'/>") "</xtru>"},
     "primitives"},
    {{.solids = "<polycone name='s'>" LOOP("i", 1e5, "<zplane z='i' rmax='1'/>") "</polycone>"},
     "points and planes"},
    {{.solids = "<polyhedra name='s' numsides='5000'/>"}, "numsides"},
    {{.materials = LOOP("i", 70000, "<material name='m[i]' Z='1'><D value='1'/></material>")}, "materials"},
    {{.materials =
          LOOP("i", 300, "<element name='e[i]' Z='1'><atom value='i'/></element>") "<material name='m'>" LOOP(
              "i", 300, "<composite n='1' ref='e[i]'/>") "</material>"},
     "elements"},
    {{.solids = CUBE LOOP("i", 2e5, "<orb name='n[i]' r='-1'/>")}, "faults"},
};

START_TEST(asking_for_too_much_is_refused)
{
    struct error err = refusal_of(greedy[_i].sample);
    assert_past_limit(&err, greedy[_i].why);
    ck_assert_int_gt(err.line, 0);
}
END_TEST

static const struct sample swelling[] = {
    {.structure = VOLUME("C", "s", ""),
     .inside = "<divisionvol axis='kXAxis' number='4e6'><volumeref ref='C'/></divisionvol>"},
    {.structure =
         VOLUME("n_0", "s", "") LOOP("i", 20, "<assembly name='n[i+1]'>" PREVIOUS PREVIOUS "</assembly>"),
     .inside = PLACE("n_20", "")},
    {.structure = VOLUME("C", "s", ""), .inside = LOOP("i", 1500, LOOP("j", 1500, PLACE("C", "")))},
    {.solids = "<orb name='n_0' r='1'/>" LOOP("i", 21,
                                              "<union name='n[i+1]'><first ref='n[i]'/><second "
                                              "ref='n[i]'/></union>") "<scaledSolid name='s'><solidref "
                                                                      "ref='n_21'/></scaledSolid>"},
};

/* No allocation is charged in this program, so only an estimate can stop the load. */
START_TEST(what_cannot_fit_the_budget_is_refused_beforehand)
{
    struct load_budget budget = {.limit = MIB(256)};
    struct error err;
    load_budget_begin(&budget);
    struct model *model = read_sample(swelling[_i], &err);
    ck_assert(!load_budget_end(&budget, &err));
    ck_assert_ptr_null(model);
    ck_assert_int_eq(err.kind, ERROR_TOO_LARGE);
}
END_TEST

START_TEST(an_outline_of_the_most_points_loads)
{
    struct model *model = load_sample((struct sample){
        .solids = "<genericPolycone name='s'><rzpoint r='0' z='0'/>" LOOP(
            "i", 32767,
            "<rzpoint r='10' z='i/100'/><rzpoint r='20' z='(i+0.5)/100'/>") "<rzpoint r='0' "
                                                                            "z='400'/></genericPolycone>"});
    ck_assert_uint_eq(shape_of(model, volume_named(model, "V"))->outline.count, MODEL_MAX_POLYGON_POINTS);
    model_free(model);
}
END_TEST

START_TEST(the_deepest_tree_allowed_loads)
{
    struct model *model = load_sample(
        (struct sample){.structure = VOLUME("n_0", "s", "") LOOP("i", 61, VOLUME("n[i+1]", "s", PREVIOUS)),
                        .inside = PLACE("n_61", "")});
    ck_assert_uint_eq(model->volumes.count, 64);
    model_free(model);
}
END_TEST

START_TEST(empty_assemblies_cost_nothing_however_many)
{
    struct model *model =
        load_sample((struct sample){.structure = "<assembly name='n_0'/>" LOOP(
                                        "i", 100, "<assembly name='n[i+1]'>" PREVIOUS PREVIOUS "</assembly>"),
                                    .inside = PLACE("n_100", "")});
    ck_assert_uint_eq(model->placements.count, 1);
    model_free(model);
}
END_TEST

/* `before`, then `repeated` so many times, with its number and the next for any %d, then `after`. */
static const struct {
    const char *before, *repeated;
    int times;
    const char *after, *why;
} repetitive[] = {
    {"<gdml>", "<a>", 100000, "", "elements nest"},
    {"<gdml><define><variable name='i' value='1'/></define>" TEN_LOOPS TEN_LOOPS TEN_LOOPS TEN_LOOPS,
     "</loop>", 40, "</gdml>", "loops nest"},
    {"<gdml", " a%d=''", 1000, "/>", "attributes"},
    {"<gdml><solids><orb name='", "%d", 2000, "'/>", "4096 bytes"},
    {"<!DOCTYPE g [", "<!ENTITY e%d 'x'>", GDML_MAX_ENTITIES + 1, "]><g/>", "entities"},
    {"<!DOCTYPE g [", "<!ENTITY e%d '&e%d;'>", 5000, "]><g>&e0;</g>", "entities that use other"},
    {"<!DOCTYPE g [", "<!ENTITY e%1$d '&e%2$d;&e%2$d;&e%2$d;'>", 30,
     "<!ENTITY e30 '0123456789012345678901234567890123456789'>]><g>&e0;</g>", "entities grow"},
    {"<!DOCTYPE g [", "<!ENTITY e%1$d '&e%2$d;&e%2$d;&e%2$d;'>", 30,
     "<!ENTITY e30 '0123456789012345678901234567890123456789'>]><g a='&e0;'/>", "entities grow"},
    {"<gdml><!--", "%1024d", 66000, "", "one tag or comment"},
};

START_TEST(xml_that_asks_for_too_much_is_refused)
{
    struct writing text = {0};
    write_text(&text, "%s", repetitive[_i].before);
    for (int i = 0; i < repetitive[_i].times; i++)
        write_text(&text, repetitive[_i].repeated, i, i + 1);
    write_text(&text, "%s", repetitive[_i].after);
    struct error err;
    ck_assert_ptr_null(read_bytes(text.items, text.count, NULL, &err));
    assert_past_limit(&err, repetitive[_i].why);
    free(text.items);
}
END_TEST

static const char *const openers[] = {"(", "-", "abs(", "M["};

START_TEST(a_deep_expression_is_refused)
{
    struct writing solid = {0};
    write_text(&solid, "<orb name='s' r='");
    for (int i = 0; i < 100000; i++)
        write_text(&solid, "%s", openers[_i]);
    write_text(&solid, "1'/>");
    struct error err = refusal_of((struct sample){.solids = solid.items});
    assert_past_limit(&err, "nests deeper");
    free(solid.items);
}
END_TEST

static const enum packing packings[] = {PACK_TAR, PACK_TAR_GZ, PACK_ZIP, PACK_GZIP};

START_TEST(the_unpacked_size_is_limited_to_the_byte)
{
    struct writing text = {0};
    write_text(&text, "%100000s", "<gdml/>");
    struct writing packed =
        pack_files(packings[_i], (struct packed_file[]){{"a.gdml", text.items, NULL}, {0}});
    struct error err;
    struct upload *upload = formats_open(packed.items, packed.count, NULL, text.count, &err);
    ck_assert_ptr_nonnull(upload);
    upload_free(upload);
    ck_assert_ptr_null(formats_open(packed.items, packed.count, NULL, text.count - 1, &err));
    assert_past_limit(&err, "99999 bytes");
    free(text.items);
    free(packed.items);
}
END_TEST

START_TEST(the_files_of_an_archive_are_limited)
{
    static struct packed_file files[UPLOAD_MAX_FILES + 2];
    for (size_t i = 0; i <= UPLOAD_MAX_FILES; i++)
        files[i].path = "again";
    struct writing packed = pack_files(PACK_TAR, files);
    struct error err;
    ck_assert_ptr_null(read_bytes(packed.items, packed.count, NULL, &err));
    assert_past_limit(&err, "10000 files");
    free(packed.items);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("limits");
    TCase *tests = tcase_create("limits");
    tcase_add_loop_test(tests, asking_for_too_much_is_refused, 0, COUNT(greedy));
    tcase_add_loop_test(tests, what_cannot_fit_the_budget_is_refused_beforehand, 0, COUNT(swelling));
    tcase_add_test(tests, an_outline_of_the_most_points_loads);
    tcase_add_test(tests, the_deepest_tree_allowed_loads);
    tcase_add_test(tests, empty_assemblies_cost_nothing_however_many);
    tcase_add_loop_test(tests, xml_that_asks_for_too_much_is_refused, 0, COUNT(repetitive));
    tcase_add_loop_test(tests, a_deep_expression_is_refused, 0, COUNT(openers));
    tcase_add_loop_test(tests, the_unpacked_size_is_limited_to_the_byte, 0, COUNT(packings));
    tcase_add_test(tests, the_files_of_an_archive_are_limited);
    suite_add_tcase(suite, tests);
    return suite;
}
