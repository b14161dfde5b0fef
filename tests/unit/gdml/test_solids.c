/* What the corpus cannot show of solids, because Geant4 refuses it. */
#include "gpu/model/outline.h"
#include "tests/unit/gdml/sample.h"

#define XTRU(vertices) "<xtru name='s'>" vertices "<section zPosition='5'/><section zPosition='-5'/></xtru>"
#define AT(x, y) "<twoDimVertex x='" #x "' y='" #y "'/>"

static const struct shape *shape_s(const struct model *model)
{
    return shape_of(model, volume_named(model, "V"));
}

static const char *const thin[] = {
    "<box name='s' x='1' y='0' z='1'/>",
    "<trd name='s' x1='0' x2='0' y1='1' y2='1' z='1'/>",
    "<trap name='s' x1='1' x2='1' x3='1' x4='1' y1='1' y2='1'/>",
    "<arb8 name='s' dz='1' v2x='1' v3x='2' v6x='1' v7x='2'/>",
    "<tube name='s' rmin='5' rmax='5' z='1' deltaphi='1'/>",
    "<cone name='s' rmax1='5' rmax2='5' deltaphi='1'/>",
    "<cutTube name='s' z='5' deltaphi='1'/>",
    "<orb name='s' r='0'/>",
    "<sphere name='s' rmax='1' deltaphi='1' starttheta='pi' deltatheta='1'/>",
    "<torus name='s' rtor='5' deltaphi='1'/>",
    "<eltube name='s' dx='1' dy='1'/>",
    "<ellipsoid name='s' ax='1' by='1' cz='1' zcut1='2' zcut2='3'/>",
    "<elcone name='s' dx='1' dy='1' zmax='1'/>",
    "<paraboloid name='s' dz='1'/>",
    "<hype name='s' z='1'/>",
    "<polycone name='s'><zplane z='1' rmax='1'/><zplane z='1' rmax='2'/></polycone>",
    "<genericPolycone name='s'><rzpoint r='1'/><rzpoint r='2'/><rzpoint r='3'/></genericPolycone>",
    XTRU(AT(0, 0) AT(1, 1) AT(2, 2)),
    "<define><position name='p'/></define><tet name='s' vertex1='p' vertex2='p' vertex3='p' vertex4='p'/>",
    "<tessellated name='s'/>",
    "<twistedbox name='s' PhiTwist='1' x='1' y='1'/>",
    "<twistedtubs name='s' twistedangle='1' zlen='1' phi='1'/>",
    "<multiUnion name='s'/>",
};

START_TEST(a_solid_of_no_thickness_is_empty)
{
    struct model *model = load_sample((struct sample){.solids = thin[_i]});
    ck_assert_int_eq(shape_s(model)->kind, SHAPE_EMPTY);
    ck_assert_ptr_nonnull(warning_with(model, "no-thickness", "\"s\""));
    model_free(model);
}
END_TEST

START_TEST(falling_planes_are_turned_round)
{
    struct model *model = load_sample((struct sample){
        .solids = "<polycone name='s' lunit='cm'><zplane z='2' rmax='1'/><zplane z='0' rmax='2'/>"
                  "<zplane z='0' rmax='3'/><zplane z='-1' rmax='4'/></polycone>"});
    const struct shape *shape = shape_s(model);
    ck_assert_double_eq(shape->polycone.phi.delta, 2 * PI);
    for (int i = 0; i < 4; i++)
        ck_assert_double_eq(shape->polycone.planes[i].rmax, 40 - 10 * i);
    model_free(model);
}
END_TEST

START_TEST(a_loop_may_list_the_planes)
{
    struct model *model =
        load_sample((struct sample){.solids = "<polycone name='s'><loop for='i' from='0' to='4' "
                                              "step='2'><zplane z='i' rmax='i*i'/></loop></polycone>"});
    ck_assert_uint_eq(shape_s(model)->polycone.count, 3);
    ck_assert_double_eq(shape_s(model)->polycone.planes[2].rmax, 16);
    model_free(model);
}
END_TEST

START_TEST(an_outline_that_crosses_by_a_slip_keeps_both_loops)
{
    struct model *model = load_sample((struct sample){
        .solids = XTRU(AT(-100, 0) AT(100, 0) AT(100, 50) AT(0, -0.1) AT(-100, 50) AT(-100, 0))});
    const struct shape *shape = shape_s(model);
    double foot = 100 * 0.1 / 50.1; /* half the width of the tip that pokes through */
    ck_assert_double_eq_tol(fabs(polygon_area(shape->xtru.points, shape->xtru.count)),
                            50 * (100 - foot) + 0.1 * foot, 1e-9);
    ck_assert_ptr_nonnull(warning_with(model, "crossed-outline", "by 0.1 mm"));
    model_free(model);
}
END_TEST

/* Geant4 applies this map the wrong way round. */
START_TEST(a_reflected_solid_goes_where_its_map_takes_it)
{
    struct model *model =
        load_sample((struct sample){.solids = "<orb name='o' r='1'/><reflectedSolid name='s' solid='o' "
                                              "sx='1' sy='1' sz='-1' rz='90' dx='5' aunit='deg'/>"});
    assert_point(affine_point(&shape_s(model)->boolean.operands[0].to_parent, (struct vec3){1, 2, 3}),
                 (struct vec3){3, 1, -3});
    model_free(model);
}
END_TEST

START_TEST(a_long_boolean_chain_loads_nested_either_way)
{
    char solids[512];
    snprintf(solids, sizeof solids,
             "<orb name='u_0' r='1'/><loop for='i' from='1' to='20000' step='1'><union name='u[i+1]'>"
             "<%s ref='u[i]'/><%s ref='u_0'/><position x='1'/></union></loop>"
             "<union name='s'><first ref='u_20000'/><second ref='u_0'/></union>",
             _i ? "first" : "second", _i ? "second" : "first");
    struct model *model = load_sample((struct sample){.solids = solids});
    ck_assert_str_eq(model->shapes.items[shape_s(model)->boolean.operands[0].shape].name, "u_20000");
    model_free(model);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("solids");
    TCase *tests = tcase_create("solids");
    tcase_add_loop_test(tests, a_solid_of_no_thickness_is_empty, 0, COUNT(thin));
    tcase_add_test(tests, falling_planes_are_turned_round);
    tcase_add_test(tests, a_loop_may_list_the_planes);
    tcase_add_test(tests, an_outline_that_crosses_by_a_slip_keeps_both_loops);
    tcase_add_test(tests, a_reflected_solid_goes_where_its_map_takes_it);
    tcase_add_loop_test(tests, a_long_boolean_chain_loads_nested_either_way, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
