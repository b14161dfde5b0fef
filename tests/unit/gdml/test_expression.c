/* Numbers: expressions, units, constants and matrices. */
#include "server/formats/gdml/expression.h"
#include "tests/unit/gdml/sample.h"

#define DEFINES                                                                                              \
    "<constant name='two' value='2'/><variable name='höhe' value='7'/><expression name='sum'>two "          \
    "+\t1</expression>"                                                                                      \
    "<quantity name='span' value='3' unit='cm'/><matrix name='M' coldim='2' values='1 2 3 2*two'/>"          \
    "<matrix name='row' coldim='2' values='5 6 '/><matrix name='column' coldim='1' values='8 9 '/>"

static struct sample placed_at(const char *x, const char *unit, char text[256])
{
    snprintf(text, 256, PLACE("V", "<position x='%s' unit='%s'/>"), x, unit);
    return (struct sample){.define = DEFINES, .daughters = text};
}

static const struct {
    const char *text, *unit;
    double want;
} values[] = {
    {"", "mm", 0},
    {" -.5e+1 ", "mm", -5},
    {"005.", "mm", 5},
    {"1+2*3-4/8", "mm", 6.5},
    {"10-3-2", "mm", 5},
    {"2^3^2", "mm", 64},
    {"-2^2", "mm", -4},
    {"2^-1", "mm", 0.5},
    {"--2", "mm", 2},
    {"2**3*2", "mm", 16},
    {"3*-2", "mm", -6},
    {"1+1==2", "mm", 1},
    {"2>3||1!=0&amp;&amp;2>=2", "mm", 1},
    {"3&lt;=2", "mm", 0},
    {"min(3, 4) + max(3, 4)", "mm", 7},
    {"atan2(1,1)*4/pi", "mm", 1},
    {"log(e)+log10(100)", "mm", 3},
    {"sin(30*deg)", "mm", 0.5},
    {"2*cm", "cm", 200},
    {"g/cm3/1e18", "mm", 6.241509074460763},
    {"GeV/MeV", "mm", 1000},
    {"two*höhe", "mm", 14},
    {"sum", "mm", 3},
    {"span", "mm", 30},
    {"M[2,1]+M_1_1", "mm", 7},
    {"M[two,M[1,2]]", "mm", 4},
    {"row[2]", "mm", 6},
    {"column[2]+column[3]", "mm", 9},
    {"1", "inch", 25.4},
    {"1", "in", 25.4},
    {"1000", "micron", 1},
    {"1000", "µm", 1},
    {"1", " CM", 10},
    {"1", "meters", 1000},
    {"2*inch", "mm", 50.8},
    {"twopi/pi", "mm", 2},
};

START_TEST(numbers_have_their_values)
{
    char text[256];
    struct model *model = load_sample(placed_at(values[_i].text, values[_i].unit, text));
    ck_assert_double_eq_tol(daughter_of(model, "W", 0)->to_mother.shift.x, values[_i].want, 1e-12);
    model_free(model);
}
END_TEST

static const struct {
    const char *text, *unit, *why;
} faults[] = {
    {"1,5", "mm", "decimal comma"},
    {"2*(0,5+1)", "mm", "decimal comma"},
    {"sqrt(2,25)", "mm", "decimal comma"},
    {"2cm", "mm", "as in 2*cm"},
    {"1/(two-2)", "mm", "divides by 0"},
    {"sqrt(-1)", "mm", "sqrt has no finite value"},
    {"10^400", "mm", "no finite value"},
    {"1e999", "mm", "too large"},
    {"5%2", "mm", "\"%2\" stands where an operator should"},
    {"(1+2", "mm", "it ends where \")\" should follow"},
    {"1+", "mm", "it ends where a number or a name should follow"},
    {"tow", "mm", "\"tow\" is not defined; did you mean \"two\""},
    {"nan", "mm", "\"nan\" is not defined"},
    {"sine(1)", "mm", "did you mean \"sin\""},
    {"M[3,1]", "mm", "\"M_2_0\" is not defined"},
    {"M[1.5,1]", "mm", "not a whole number"},
    {"1e40", "mm", "past the limit"},
    {"1", "deg", "unit=\"deg\" is not a unit of length"},
    {"1", "milimeter", "did you mean \"millimeter\""},
};

START_TEST(bad_numbers_say_why)
{
    char text[256];
    struct error err = refusal_of(placed_at(faults[_i].text, faults[_i].unit, text));
    assert_holds(err.message, faults[_i].why);
    ck_assert_int_eq(err.line, DAUGHTERS_LINE);
}
END_TEST

START_TEST(a_newer_constant_holds_from_there_on)
{
    struct model *model = load_sample((struct sample){
        .define =
            "<constant name='a' value='pi'/><constant name='pi' value='3'/><constant name='b' value='1'/>"
            "<constant name='b' value='b+1'/><constant name='cm' value='4'/>",
        .daughters = PLACE("V", "<position x='a' y='pi' z='b*cm' unit='cm'/>")});
    assert_point(daughter_of(model, "W", 0)->to_mother.shift, (struct vec3){10 * PI, 30, 80});
    model_free(model);
}
END_TEST

START_TEST(plain_numbers_are_within_one_step_of_strtod)
{
    srand48(1);
    for (int i = 0; i < 100000; i++) {
        char text[64];
        int digits = 1 + i % 22;
        snprintf(text, sizeof text, "%.*g", digits, (drand48() - 0.5) * pow(10, 60 * drand48() - 30));
        double got, want = strtod(text, NULL);
        if (!gdml_expression_plain(text, &got) || (got != want && nextafter(got, want) != want))
            ck_abort_msg("%s is read as %.17g", text, got);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("expression");
    TCase *tests = tcase_create("expression");
    tcase_add_loop_test(tests, numbers_have_their_values, 0, COUNT(values));
    tcase_add_loop_test(tests, bad_numbers_say_why, 0, COUNT(faults));
    tcase_add_test(tests, a_newer_constant_holds_from_there_on);
    tcase_add_test(tests, plain_numbers_are_within_one_step_of_strtod);
    suite_add_tcase(suite, tests);
    return suite;
}
