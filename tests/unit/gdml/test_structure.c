/* How volumes are written out: sharing, names, and the divisions that Geant4 gets wrong. */
#include "tests/unit/gdml/sample.h"

#define TUBE "<tube name='s' rmin='10' rmax='50' z='100' deltaphi='360' aunit='deg'/>"
#define DIVIDE(attributes) "<divisionvol " attributes "><volumeref ref='C'/></divisionvol>"
#define REPLICATE(cell, number, axis, width)                                                                 \
    "<replicavol number='" #number "'><volumeref ref='" cell "'/><replicate_along_axis><direction " #axis    \
    "='1'/><width value='" #width "' unit='mm'/></replicate_along_axis></replicavol>"

static const struct shape *cell_shape(const struct model *model, size_t index)
{
    return shape_of(model, &model->volumes.items[daughter_of(model, "V", index)->volume]);
}

START_TEST(a_second_position_replaces_only_what_it_gives)
{
    struct model *model = load_sample((struct sample){
        .structure = VOLUME("C", "s", ""), .inside = PLACE("C", "<position x='1' y='2'/><position y='3'/>")});
    assert_point(daughter_of(model, "V", 0)->to_mother.shift, (struct vec3){1, 3, 0});
    model_free(model);
}
END_TEST

START_TEST(nested_assemblies_dissolve_into_the_mother)
{
    struct model *model = load_sample((struct sample){
        .structure =
            VOLUME("C", "s", "") "<assembly name='A'><physvol name='c' copynumber='7'><volumeref ref='C'/>"
                                 "<position x='1'/></physvol></assembly>"
                                 "<assembly name='B'>" PLACE(
                                     "A", "<position y='10'/><rotation z='90' unit='deg'/>") "</assembly>",
        .inside = PLACE("B", "<position z='20'/><scale y='-1'/>")});
    const struct placement *placement = daughter_of(model, "V", 0);
    assert_point(affine_point(&placement->to_mother, (struct vec3){1, 0, 0}), (struct vec3){0, -8, 20});
    ck_assert_str_eq(placement->name, "c");
    ck_assert_int_eq(placement->copy, 7);
    ck_assert_uint_eq(model->volumes.count, 5);
    const struct placement *imprint = &model->imprints.items[placement->imprint - 1];
    ck_assert_str_eq(model->volumes.items[imprint->volume].name, "B");
    model_free(model);
}
END_TEST

START_TEST(equal_cells_share_one_volume)
{
    struct model *model = load_sample((struct sample){.structure = VOLUME("D", "hall", "")
                                                          VOLUME("C", "hall", REPLICATE("D", 1000, y, 0.1)),
                                                      .inside = REPLICATE("C", 1000, x, 0.1)});
    ck_assert_uint_eq(model->volumes.count, 4);
    ck_assert_uint_eq(model->placements.count, 2001);
    assert_point(shape_of(model, volume_named(model, "D"))->box, (struct vec3){0.05, 0.05, 50});
    ck_assert_int_eq(daughter_of(model, "V", 999)->copy, 999);
    model_free(model);
}
END_TEST

START_TEST(cells_that_differ_share_their_daughters)
{
    struct model *model =
        load_sample((struct sample){.solids = TUBE,
                                    .structure = VOLUME("D", "s", "") VOLUME("C", "s", PLACE("D", "")),
                                    .inside = DIVIDE("axis='kRho' width='1.5' offset='0.5' unit='cm'")});
    ck_assert_uint_eq(volume_named(model, "V")->daughter_count, 2);
    const struct volume *outer = &model->volumes.items[daughter_of(model, "V", 1)->volume];
    ck_assert_ptr_ne(outer, volume_named(model, "C"));
    ck_assert_uint_eq(outer->first_daughter, volume_named(model, "C")->first_daughter);
    ck_assert_double_eq(cell_shape(model, 1)->polycone.planes[0].rmin, 30);
    ck_assert_double_eq(cell_shape(model, 1)->polycone.planes[1].rmax, 45);
    model_free(model);
}
END_TEST

START_TEST(sections_are_counted_in_the_files_order)
{
    struct model *model =
        load_sample((struct sample){.solids = "<polycone name='s'><zplane z='30' rmax='1'/><zplane z='10' "
                                              "rmax='2'/><zplane z='0' rmax='3'/></polycone>",
                                    .structure = VOLUME("C", "s", ""),
                                    .inside = DIVIDE("axis='kZAxis' number='1'")});
    ck_assert_double_eq(daughter_of(model, "V", 0)->to_mother.shift.z, 20);
    ck_assert_double_eq(cell_shape(model, 0)->polycone.planes[1].rmax, 1);
    model_free(model);
}
END_TEST

START_TEST(a_replica_of_any_mother_is_its_slice)
{
    struct model *model = load_sample((struct sample){.solids = "<orb name='s' r='50'/>",
                                                      .structure = VOLUME("C", "unknown", ""),
                                                      .inside = REPLICATE("C", 4, x, 25)});
    const struct shape *cell = cell_shape(model, 3);
    ck_assert_int_eq(cell->kind, SHAPE_INTERSECTION);
    ck_assert_str_eq(model->shapes.items[cell->boolean.operands[0].shape].name, "s");
    assert_point(cell->boolean.operands[0].to_parent.shift, (struct vec3){-37.5, 0, 0});
    ck_assert_double_eq(model->shapes.items[cell->boolean.operands[1].shape].box.x, 12.5);
    model_free(model);
}
END_TEST

static const struct {
    const char *cell_start, *offset;
    double start, turn; /* of the second cell, in degrees */
} phi_cells[] = {{"0", "0", 0, 90},         {"0", "-350", 0, 100},  {"-45", "0", 0, 90},
                 {"315", "-360", -45, 135}, {"315", "0", -45, 135}, {"315", "10", -45, 145}};

START_TEST(phi_cells_have_roots_frame_only_as_root_writes_them)
{
    char solids[256], inside[256];
    snprintf(solids, sizeof solids,
             TUBE "<tube name='c' rmax='50' z='100' startphi='%s' deltaphi='90' aunit='deg'/>",
             phi_cells[_i].cell_start);
    snprintf(inside, sizeof inside, DIVIDE("axis='kPhi' number='4' width='90' offset='%s' unit='deg'"),
             phi_cells[_i].offset);
    struct model *model =
        load_sample((struct sample){.solids = solids, .structure = VOLUME("C", "c", ""), .inside = inside});
    double turn = phi_cells[_i].turn * PI / 180;
    ck_assert_double_eq_tol(cell_shape(model, 1)->polycone.phi.start, phi_cells[_i].start * PI / 180, 1e-12);
    assert_point(affine_point(&daughter_of(model, "V", 1)->to_mother, (struct vec3){1, 0, 0}),
                 (struct vec3){cos(turn), sin(turn), 0});
    model_free(model);
}
END_TEST

START_TEST(paramvols_take_the_dimensions_that_geant4_does_not)
{
    struct model *model = load_sample((struct sample){
        .structure = VOLUME("C", "s", ""),
        .inside = "<paramvol><volumeref ref='C'/><parameterised_position_size><loop for='i' from='1' to='2' "
                  "step='1'>"
                  "<parameters><position x='10*i'/><orb_dimensions r='3'/></parameters></loop>"
                  "<parameters><para_dimensions x='2' y='4' z='6' alpha='45' aunit='deg'/></parameters>"
                  "<parameters><hype_dimensions rmax='7' "
                  "z='8'/></parameters><parameters><trap z='10' y1='1' y2='1' x1='1' x2='1' x3='1' x4='1'/>"
                  "</parameters></parameterised_position_size></paramvol>"});
    ck_assert_ptr_eq(cell_shape(model, 0), cell_shape(model, 1));
    ck_assert_double_eq(daughter_of(model, "V", 1)->to_mother.shift.x, 20);
    ck_assert_double_eq(cell_shape(model, 1)->sphere.rmax, 3);
    ck_assert_double_eq_tol(cell_shape(model, 2)->arb8.corners[2].x, 3, 1e-12);
    ck_assert_double_eq(cell_shape(model, 3)->hype.half_z, 4);
    ck_assert_double_eq(cell_shape(model, 4)->arb8.half_z, 5);
    model_free(model);
}
END_TEST

START_TEST(a_later_volume_of_the_same_name_gets_another)
{
    struct model *model =
        load_sample((struct sample){.structure = VOLUME("V", "hall", "") VOLUME("V~2", "hall", "")
                                        VOLUME("U0x1", "s", "") VOLUME("U0x2", "s", "")});
    ck_assert_ptr_eq(&model->volumes.items[daughter_of(model, "W", 0)->volume], volume_named(model, "V"));
    ck_assert_str_eq(shape_of(model, volume_named(model, "V"))->name, "hall");
    ck_assert_str_eq(shape_of(model, volume_named(model, "V~3"))->name, "s");
    ck_assert_ptr_ne(volume_named(model, "U0x1"), volume_named(model, "U0x2"));
    model_free(model);
}
END_TEST

START_TEST(a_volume_may_be_placed_before_it_is_defined)
{
    struct model *model = load_sample(
        (struct sample){.structure = VOLUME("U", "hall", PLACE("V", "")), .daughters = PLACE("U", "")});
    ck_assert_ptr_eq(&model->volumes.items[daughter_of(model, "U", 0)->volume], volume_named(model, "V"));
    ck_assert_ptr_nonnull(warning_with(model, "not-geant4", "\"V\" is defined only later"));
    model_free(model);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("structure");
    TCase *tests = tcase_create("structure");
    tcase_add_test(tests, a_second_position_replaces_only_what_it_gives);
    tcase_add_test(tests, nested_assemblies_dissolve_into_the_mother);
    tcase_add_test(tests, equal_cells_share_one_volume);
    tcase_add_test(tests, cells_that_differ_share_their_daughters);
    tcase_add_test(tests, sections_are_counted_in_the_files_order);
    tcase_add_test(tests, a_replica_of_any_mother_is_its_slice);
    tcase_add_loop_test(tests, phi_cells_have_roots_frame_only_as_root_writes_them, 0, COUNT(phi_cells));
    tcase_add_test(tests, paramvols_take_the_dimensions_that_geant4_does_not);
    tcase_add_test(tests, a_later_volume_of_the_same_name_gets_another);
    tcase_add_test(tests, a_volume_may_be_placed_before_it_is_defined);
    suite_add_tcase(suite, tests);
    return suite;
}
