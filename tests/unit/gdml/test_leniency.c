/* Where a lenient reading ends, and what it says. tests/corpus/reported has the pictures. */
#include "tests/unit/gdml/sample.h"

#define UNION(name, first, second)                                                                           \
    "<union name='" name "'><first ref='" first "'/><second ref='" second "'/></union>"
#define ORB "<orb name='o' r='1'/>"
#define WATER                                                                                                \
    "<material name='m'><D value='1'/><composite ref='H' n='2'/><composite ref='O' n='1'/></material>"
#define HYDROGEN(attributes, mass) "<element Z='1' " attributes "><atom value='" mass "'/></element>"
#define TRIANGLE "<twoDimVertex x='0' y='0'/><twoDimVertex x='1' y='0'/><twoDimVertex x='0' y='1'/>"

static const struct {
    struct sample sample;
    const char *why;
} refused[] = {
    {{.solids = UNION("s", "t", "o") UNION("t", "o", "s") ORB}, "cannot be made of itself"},
    {{.solids = UNION("s", "t", "o") UNION("t", "o", "nothing") ORB}, "\"nothing\" is not defined"},
    {{.solids = UNION("s", "o", "o") "<orb name='o' r='-1'/>"}, "orb \"o\""},
    {{.daughters = PLACE("V", "<positon/>")}, "did you mean \"position\""},
    {{.daughters = PLACE("V", "<shift x='5'/>")}, "<shift>"},
    {{.solids = "<xtru name='s'>" TRIANGLE
                "<section zPosition='0' scalingFactor='-1'/><section zPosition='1'/></xtru>"},
     "its sides cross"},
};

START_TEST(what_is_not_plain_is_still_refused)
{
    struct error err = refusal_of(refused[_i].sample);
    assert_holds(err.message, refused[_i].why);
}
END_TEST

START_TEST(a_long_chain_of_later_operands_loads)
{
    struct model *model = load_sample(
        (struct sample){.solids = UNION("s", "n_0", "o") "<loop for='i' from='1' to='50000' step='1'>" UNION(
                            "n[i]", "n[i+1]", "o") "</loop>"
                                                   "<reflectedSolid name='n_50000' solid='o' sz='-1'/>" ORB});
    const struct shape *shape = shape_of(model, volume_named(model, "V"));
    ck_assert_str_eq(model->shapes.items[shape->boolean.operands[0].shape].name, "n_0");
    ck_assert_str_eq(model->shapes.items[shape->boolean.operands[1].shape].name, "o");
    model_free(model);
}
END_TEST

static const struct {
    const char *materials;
    double molar_mass; /* of the water's hydrogen */
    bool warns;
} waters[] = {
    {HYDROGEN("name='Deut'", "2.014") WATER, 1.00794, true},
    {HYDROGEN("name='Deut' formula='D'", "2.014") WATER, 1.00794, false},
    {HYDROGEN("name='Hydrogen'", "1.01") HYDROGEN("name='Deut'", "2.014") WATER, 1.01, false},
    {HYDROGEN("name='Hydrogen' formula='H'", "1") HYDROGEN("name='Deut'", "2.014") WATER, 1, false},
    {HYDROGEN("name='Deut'", "2.014") HYDROGEN("name='Hydrogen' formula='H'", "1") WATER, 1, true},
    {HYDROGEN("name='Deut'", "2.014") HYDROGEN("name='H'", "1") WATER, 1, false},
};

START_TEST(a_symbol_that_geant4_takes_for_another_atom_gets_a_warning)
{
    struct model *model = load_sample((struct sample){.materials = waters[_i].materials});
    ck_assert_double_eq_tol(material_named(model, "m")->constituents[0].molar_mass, waters[_i].molar_mass,
                            1e-5);
    ck_assert_int_eq(warning_with(model, "not-geant4", "\"Deut\"") != NULL, waters[_i].warns);
    model_free(model);
}
END_TEST

START_TEST(a_concave_arb8_loads)
{
    struct model *model =
        load_sample((struct sample){.solids = "<arb8 name='s' dz='1' v2x='4' v3x='1' v3y='1' v4y='4'/>"});
    ck_assert_int_eq(shape_of(model, volume_named(model, "V"))->kind, SHAPE_ARB8);
    ck_assert_ptr_nonnull(warning_with(model, "not-geant4", "concave"));
    model_free(model);
}
END_TEST

#define PLACED_AT(position)                                                                                  \
    (struct sample)                                                                                          \
    {                                                                                                        \
        .define = "<position name='" position "' x='1'/>",                                                   \
        .daughters = "<physvol name='V_1'><volumeref ref='V'/><positionref ref='" position "'/></physvol>"   \
    }

START_TEST(an_export_of_root_is_known_by_its_names)
{
    struct model *root = load_sample(PLACED_AT("V_1inWpos")), *other = load_sample(PLACED_AT("V_1_pos"));
    ck_assert(root->exported_by_root);
    ck_assert(!other->exported_by_root);
    model_free(root);
    model_free(other);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("leniency");
    TCase *tests = tcase_create("leniency");
    tcase_add_loop_test(tests, what_is_not_plain_is_still_refused, 0, COUNT(refused));
    tcase_add_test(tests, a_long_chain_of_later_operands_loads);
    tcase_add_loop_test(tests, a_symbol_that_geant4_takes_for_another_atom_gets_a_warning, 0, COUNT(waters));
    tcase_add_test(tests, a_concave_arb8_loads);
    tcase_add_test(tests, an_export_of_root_is_known_by_its_names);
    suite_add_tcase(suite, tests);
    return suite;
}
