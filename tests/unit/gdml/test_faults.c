/* What is refused, what is forgiven with a warning, and what each says. */
#include "tests/unit/gdml/sample.h"

#define CELL .structure = VOLUME("C", "s", "")
#define MATERIAL(parts) .materials = "<material name='m'><D value='1'/>" parts "</material>"
#define SOLID(tag, attributes) .solids = "<" tag " name='s' " attributes "/>"

static const struct {
    struct sample sample;
    long line;
    const char *why;
} refused[] = {
    {{.daughters = "<physvol>"}, DAUGHTERS_LINE, "<physvol> of line 7 is still open"},
    {{SOLID("box", "x=1")}, SOLIDS_LINE, "broken XML"},
    {{SOLID("box", "x='&size;'")}, SOLIDS_LINE, "undefined entity"},
    {{.daughters = PLACE("v", "")},
     DAUGHTERS_LINE,
     "volume \"W\", <volumeref>: the volume \"v\" is not defined; did you mean \"V\""},
    {{.solids = "<orb name='s0x12' r='1'/>"}, INSIDE_LINE, "did you mean \"s0x12\""},
    {{.structure = "<volume name='V'><materialref ref='G4_Water'/><solidref ref='s'/></volume>"},
     STRUCTURE_LINE,
     "\"G4_WATER\""},
    {{.materials = "<element name='m' Z='1'/>"}, INSIDE_LINE, "only an element of that name"},
    {{.define = "<position name='centre'/>", .daughters = PLACE("V", "<positionref ref='center'/>")},
     DAUGHTERS_LINE,
     "\"centre\""},
    {{.daughters = PLACE("V", "<postion x='1'/>")}, DAUGHTERS_LINE, "did you mean \"position\""},
    {{.inside = "<divisionvol axis='kXAxis' number='2'/>"}, INSIDE_LINE, "no <volumeref>"},
    {{.structure = "<volume name='V'><solidref ref='s'/></volume>"}, STRUCTURE_LINE, "no <materialref>"},
    {{.inside = PLACE("V", "")}, INSIDE_LINE, "the volume \"V\" contains itself: V > V"},
    {{.inside = PLACE("W", "")}, INSIDE_LINE, "contains itself: W > V > W"},
    {{.structure = "<assembly name='A'>" PLACE("A", "") "</assembly>", .inside = PLACE("A", "")},
     STRUCTURE_LINE,
     "assembly \"A\" contains itself"},
    {{.daughters = PLACE("V", "<scale x='-2'/>")}, DAUGHTERS_LINE, "can only mirror"},
    {{.define = "<constant name='a' value='1/0'/>", SOLID("orb", "r='a'")},
     DEFINE_LINE,
     "constant \"a\": value=\"1/0\""},
    {{.define = "<constant name='a' value='b'/><constant name='b' value='1'/>", SOLID("orb", "r='a'")},
     DEFINE_LINE,
     "move its definition"},
    {{.define = "<matrix name='M' coldim='2' values='1 2 3'/>", SOLID("orb", "r='M[1,1]'")},
     DEFINE_LINE,
     "do not fill rows"},
    {{.inside = "<loop for='i' from='0' to='3' step='0'/>"}, INSIDE_LINE, "never gets from 0 to 3"},
    {{.structure = "<loop for='i' from='0' to='2.5' step='1'/>"}, STRUCTURE_LINE, "not a whole number"},
    {{.define = "<constant name='i' value='1'/>", .inside = "<loop for='i' to='3' step='1'/>"},
     INSIDE_LINE,
     "needs a <variable>"},
    {{MATERIAL("<fraction n='1' ref='Irn'/>")}, MATERIALS_LINE, "\"Irn\" is not defined"},
    {{MATERIAL("<fraction n='-1' ref='Fe'/>")}, MATERIALS_LINE, "negative"},
    {{MATERIAL("<fraction n='1' ref='Fe'/><composite n='1' ref='O'/>")}, MATERIALS_LINE, "mixes"},
    {{MATERIAL("<composite n='1' ref='G4_WATER'/>")}, MATERIALS_LINE, "not an element"},
    {{.materials = "<material name='m' Z='1'><D value='-1'/></material>"}, MATERIALS_LINE, "not a density"},
    {{.materials = "<material name='m' Z='1'><D value='1' unit='g/cm'/></material>"},
     MATERIALS_LINE,
     "did you mean \"g/cm3\""},
    {{SOLID("tubs", "")},
     SOLIDS_LINE,
     "tubs \"s\": no such element is supported here; did you mean \"tube\""},
    {{SOLID("box", "x='1' y='-1' z='1'")}, SOLIDS_LINE, "box \"s\": y is negative"},
    {{SOLID("tube", "rmin='2' rmax='1' z='1' deltaphi='1'")}, SOLIDS_LINE, "more than the outer radius"},
    {{SOLID("tube", "rmax='1' z='1' deltaphi='0'")}, SOLIDS_LINE, "deltaphi is 0"},
    {{SOLID("cutTube", "rmax='1' z='1' deltaphi='1' lowZ='1'")}, SOLIDS_LINE, "lowZ must be negative"},
    {{SOLID("torus", "rmax='2' rtor='1' deltaphi='1'")}, SOLIDS_LINE, "more than rtor"},
    {{SOLID("sphere", "rmax='2' starttheta='4' deltatheta='1'")}, SOLIDS_LINE, "starttheta"},
    {{SOLID("trap", "x1='1' y1='1' z='1' alpha1='90' aunit='deg'")}, SOLIDS_LINE, "right angle"},
    {{SOLID("ellipsoid", "ax='1' by='1' cz='1' zcut1='0.5'")}, SOLIDS_LINE, "above zcut2"},
    {{SOLID("arb8", "dz='1' v2x='4' v3y='3' v4x='5' v4y='4'")}, SOLIDS_LINE, "sides cross"},
    {{SOLID("arb8", "dz='1' v2x='4' v3y='4' v4y='4' v6y='4' v7x='4' v8x='4'")},
     SOLIDS_LINE,
     "opposite directions"},
    {{SOLID("twistedbox", "x='1' y='1' z='1' PhiTwist='4'")}, SOLIDS_LINE, "PhiTwist"},
    {{SOLID("polyhedra", "numsides='2'")}, SOLIDS_LINE, "too few"},
    {{SOLID("polycone", "")}, SOLIDS_LINE, "needs at least 2"},
    {{.solids = "<polycone name='s'><zplane z='0' rmin='1' rmax='2'/><zplane z='2' rmin='1' rmax='2'/>"
                "<zplane z='1' rmin='3' rmax='4'/></polycone>"},
     SOLIDS_LINE,
     "crosses itself at (2, 1.5)"},
    {{CELL,
      .solids = "<polycone name='s'><zplane rmax='1'/><zplane z='2' rmax='1'/><zplane z='1' rmax='2'/>"
                "<zplane z='3' rmax='2'/></polycone>",
      .inside = "<divisionvol axis='kRho' number='3'><volumeref ref='C'/></divisionvol>"},
     INSIDE_LINE,
     "planes go back in z"},
    {{.solids = "<xtru name='s'><section/><section zPosition='2'/><section zPosition='1'/></xtru>"},
     SOLIDS_LINE,
     "zPosition goes back"},
    {{SOLID("cone", "rmax1='-1' rmax2='1' z='1' deltaphi='1'")}, SOLIDS_LINE, "rmax1 is negative"},
    {{.solids = "<genericPolycone name='s'><rzpoint r='1'/><rzpoint r='2' z='1'/><rzpoint r='2'/><rzpoint "
                "r='1' z='1'/></genericPolycone>"},
     SOLIDS_LINE,
     "crosses itself at (1.5, 0.5)"},
    {{.solids = "<union name='s'><first ref='hall'/></union>"}, SOLIDS_LINE, "no <second>"},
    {{.solids = "<union name='s'><first ref='hall'/><second ref='s'/></union>"},
     SOLIDS_LINE,
     "cannot be made of itself"},
    {{.solids = "<scaledSolid name='s'><solidref ref='hall'/><scale x='0'/></scaledSolid>"},
     SOLIDS_LINE,
     "factor is 0"},
    {{.solids = "<tessellated name='s'>\n<triangular vertex1='a'/></tessellated>"},
     SOLIDS_LINE + 1,
     "the position \"a\""},
    {{CELL,
      .inside =
          "<divisionvol axis='kXAxis' number='3' width='50' unit='mm'><volumeref ref='C'/></divisionvol>"},
     INSIDE_LINE,
     "do not fit"},
    {{CELL, .inside = "<divisionvol axis='kPhi' number='3'><volumeref ref='C'/></divisionvol>"},
     INSIDE_LINE,
     "a box cannot be divided along phi"},
    {{CELL, .inside = "<replicavol number='3'><volumeref ref='C'/></replicavol>"},
     INSIDE_LINE,
     "<direction>"},
};

START_TEST(a_fault_is_refused_with_its_place_and_cause)
{
    struct error err = refusal_of(refused[_i].sample);
    assert_holds(err.message, refused[_i].why);
    ck_assert_int_eq(err.kind, ERROR_GEOMETRY);
    ck_assert_str_eq(err.file, "upload.gdml");
    ck_assert_int_eq(err.line, refused[_i].line);
}
END_TEST

static const struct {
    struct sample sample;
    long line;
    const char *kind, *what;
} forgiven[] = {
    {{.define = "<constant name='pi' value='3.14'/>"}, DEFINE_LINE, "redefined-constant", "predefined"},
    {{.define = "<constant name='a' value='1'/><variable name='a' value='2'/>"},
     DEFINE_LINE,
     "redefined-constant",
     "newer"},
    {{.define = "<position name='p' x='1' lunit='cm'/>"}, DEFINE_LINE, "ignored", "write \"unit\""},
    {{.define = "<rotation name='r' x='90'/>"}, DEFINE_LINE, "assumed-value", "radians"},
    {{.define = "<matrix name='index' coldim='2' values='1*eV 1,5'/>"},
     DEFINE_LINE,
     "unused-fault",
     "decimal comma"},
    {{.solids = CUBE "<orb name='o' r='-1'/>", .structure = VOLUME("U", "o", "")},
     SOLIDS_LINE,
     "unused-fault",
     "r is negative"},
    {{.solids = CUBE "<teapot name='t'/>"}, SOLIDS_LINE, "unused-fault", "teapot"},
    {{.structure = VOLUME("U", "s", PLACE("U", ""))}, STRUCTURE_LINE, "unused-fault", "contains itself"},
    {{.daughters = "<physvol copynumber='first'><volumeref ref='V'/></physvol>"},
     DAUGHTERS_LINE,
     "unused-fault",
     "copynumber"},
    {{.solids = CUBE CUBE}, SOLIDS_LINE, "duplicate-name", "first definition is used"},
    {{SOLID("cutTube", "rmax='9' z='1' deltaphi='1' highX='1' highZ='1'")},
     SOLIDS_LINE,
     "not-geant4",
     "cuts cross"},
    {{SOLID("reflectedSolid", "solid='hall' sz='-1' dx='1'")}, SOLIDS_LINE, "not-geant4", "the inverse"},
    {{.solids = "<polycone name='s'><zplane z='1' rmax='1' lunit='cm'/><zplane rmax='1'/></polycone>"},
     SOLIDS_LINE,
     "ignored",
     "<zplane> has no attribute \"lunit\""},
    {{SOLID("orb", "r='1' lunit='inch'")}, SOLIDS_LINE, "not-geant4", "inch"},
    {{SOLID("tube", "rMin='1' rmax='2' z='1' deltaphi='1'")}, SOLIDS_LINE, "ignored", "\"rMin\""},
    {{SOLID("tube", "rmax='2' z='1'")}, SOLIDS_LINE, "assumed-value", "360 degrees"},
    {{SOLID("trap", "z='9' y1='9' y2='9' x1='9' x2='9' x3='9' x4='9.04'")},
     SOLIDS_LINE,
     "warped-face",
     "0.005 mm from flat"},
    {{MATERIAL("<fraction n='0.5' ref='Fe'/>")}, MATERIALS_LINE, "fractions", "add up to 0.5"},
    {{MATERIAL("")}, MATERIALS_LINE, "no-composition", "no X0"},
    {{.materials = "<material name='m' Z='0'><D value='1e-25'/></material>"},
     MATERIALS_LINE,
     "zero-z",
     "vacuum"},
    {{.materials = "<material name='m' Z='1'/>"}, MATERIALS_LINE, "odd-density", "no density"},
    {{.materials = "<material name='m' Z='1'><D value='2700'/></material>"},
     MATERIALS_LINE,
     "odd-density",
     "check its unit"},
    {{.materials = "<material name='m' Z='1'><D value='0.16'/><atom value='2.01'/></material>"},
     MATERIALS_LINE,
     "molar-mass",
     "A = 2.01"},
    {{.materials = "<material name='m' Z='1'><D value='1e-9'/><atom value='1*g/mole'/></material>"},
     MATERIALS_LINE,
     "molar-mass",
     "multiplied by its unit"},
    {{.materials = "<material name='m' Z='5'><D value='2'/></material><element name='B' Z='5'><atom "
                   "value='10'/></element>"},
     MATERIALS_LINE,
     "duplicate-name",
     "A = 10.811"},
    {{SOLID("cone", "rmin1='2' rmax1='1' rmax2='1' z='1' deltaphi='1'")},
     SOLIDS_LINE,
     "no-thickness",
     "between its sides"},
    {{.inside = "<physvol><position x='1'/></physvol>"}, INSIDE_LINE, "ignored", "places nothing"},
    {{CELL,
      .inside = "<paramvol><volumeref ref='C'/><parameters><orb_dimensions r='1'/></parameters></paramvol>"},
     INSIDE_LINE,
     "not-geant4",
     "own box"},
    {{.inside = "<physvoll/>"}, INSIDE_LINE, "ignored", "<physvoll>"},
    {{.daughters = PLACE("V", "<scale x='2'/>")}, DAUGHTERS_LINE, "ignored", "only the signs"},
    {{CELL, .inside = "<replicavol number='3'><volumeref ref='C'/><replicate_along_axis><direction z='1'/>"
                      "<width value='20' unit='mm'/></replicate_along_axis></replicavol>"},
     INSIDE_LINE,
     "replica-fit",
     "from -30 to 30 mm"},
};

START_TEST(what_is_forgiven_gets_one_warning)
{
    struct model *model = load_sample(forgiven[_i].sample);
    ck_assert_uint_eq(model->warnings.count, 1);
    const struct warning *warning = model->warnings.items;
    ck_assert_str_eq(warning->kind, forgiven[_i].kind);
    assert_holds(warning->message, forgiven[_i].what);
    ck_assert_str_eq(warning->source.file, "upload.gdml");
    ck_assert_int_eq(warning->source.line, forgiven[_i].line);
    model_free(model);
}
END_TEST

START_TEST(a_sound_file_gets_no_warning)
{
    struct model *model = load_sample((struct sample){
        .solids = "<box name='s' x='1' y='1' z='1' aunit='unused'/><opticalsurface name='o' value='?'/>"
                  "<cutTube name='c' rmax='9' z='1' startphi='2' deltaphi='2' highX='1' highZ='1'/>"
                  "<reflectedSolid name='r' solid='c' sz='-1' dz='1'/>",
        .structure = "<skinsurface name='k'><volumeref ref='nothing'/></skinsurface>",
        .inside = "<auxiliary auxtype='SensDet' auxvalue='x'/>"});
    ck_assert_uint_eq(model->warnings.count, 0);
    model_free(model);
}
END_TEST

START_TEST(warnings_are_grouped_and_bounded)
{
    struct model *model = load_sample((struct sample){
        .solids =
            CUBE "<loop for='i' from='1' to='1000' step='1'><orb name='o[i]' r='0' lunit='in'/></loop>"});
    size_t thin = 0;
    for (size_t i = 0; i < model->warnings.count; i++)
        thin +=
            strcmp(model->warnings.items[i].kind, "no-thickness") == 0 ? model->warnings.items[i].count : 0;
    ck_assert_uint_eq(thin, 1000);
    ck_assert_uint_lt(model->warnings.count, 20);
    ck_assert_ptr_nonnull(warning_with(model, "not-geant4", "lunit=\"in\""));
    model_free(model);
}
END_TEST

#define TWO_VOLUMES                                                                                          \
    "<gdml><solids>" CUBE "</solids><structure>" VOLUME("A", "s", "")                                        \
        VOLUME("B", "s", "") "<assembly name='C'/></structure>"
#define SETUP(name, world) "<setup name='" name "'><world ref='" world "'/></setup>"

static const struct {
    const char *text, *why;
} documents[] = {
    {"", "empty"},
    {" \n", "empty"},
    {"{\"gdml\": 1}", "not GDML"},
    {"BZh91AY", "bzip2"},
    {"<!DOCTYPE gdml [<!ATTLIST box lunit CDATA 'cm'>]><gdml/>", "a default value is not supported"},
    {"<html/>", "no <volume>"},
    {TWO_VOLUMES, "cut short"},
    {TWO_VOLUMES "</gdml>", "<world ref=\"B\"/>"},
    {TWO_VOLUMES SETUP("x", "A") SETUP("y", "B") "</gdml>", "name the one to use \"Default\""},
    {TWO_VOLUMES SETUP("x", "C") "</gdml>", "an assembly with nothing in it"},
    {TWO_VOLUMES SETUP("x", "a") "</gdml>", "did you mean \"A\""},
};

START_TEST(a_file_without_a_world_says_what_it_lacks)
{
    struct error err;
    ck_assert_ptr_null(read_bytes(documents[_i].text, strlen(documents[_i].text), NULL, &err));
    assert_holds(err.message, documents[_i].why);
    ck_assert_str_eq(err.file, "upload.gdml");
    ck_assert_int_gt(err.line, 0);
    ck_assert_int_eq(err.kind, ERROR_GEOMETRY);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("faults");
    TCase *tests = tcase_create("faults");
    tcase_add_loop_test(tests, a_fault_is_refused_with_its_place_and_cause, 0, COUNT(refused));
    tcase_add_loop_test(tests, what_is_forgiven_gets_one_warning, 0, COUNT(forgiven));
    tcase_add_test(tests, a_sound_file_gets_no_warning);
    tcase_add_test(tests, warnings_are_grouped_and_bounded);
    tcase_add_loop_test(tests, a_file_without_a_world_says_what_it_lacks, 0, COUNT(documents));
    suite_add_tcase(suite, tests);
    return suite;
}
