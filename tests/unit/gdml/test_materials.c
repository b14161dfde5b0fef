/* Isotopes, elements and materials, and their X0 and lambda. */
#include "gpu/model/matter.h"
#include "tests/unit/gdml/sample.h"

#define MATERIAL(parts) "<material name='m'><D value='1'/>" parts "</material>"

START_TEST(built_in_materials_have_geant4s_lengths)
{
    FILE *table = fopen(DATA_FOLDER "/nist-materials.tsv", "r");
    ck_assert_ptr_nonnull(table);
    char line[1024], volume[256];
    size_t count = 0;
    ck_assert_ptr_nonnull(fgets(line, sizeof line, table));
    while (fgets(line, sizeof line, table)) {
        char *rest = line;
        const char *name = strsep(&rest, "\t");
        snprintf(volume, sizeof volume,
                 "<volume name='U'><materialref ref='%s'/><solidref ref='s'/></volume>", name);
        struct model *model = load_sample((struct sample){.structure = volume});
        const struct material *material = material_named(model, name);
        ck_assert_double_eq(material->density, strtod(rest, &rest));
        ck_assert_double_eq_tol(material->x0 / 10 / strtod(rest, &rest), 1, 1e-6);
        ck_assert_double_eq_tol(material->lambda / 10 / min_of(strtod(rest, &rest), 1e22), 1, 1e-6);
        model_free(model);
        count++;
    }
    fclose(table);
    ck_assert_uint_eq(count, 309);
}
END_TEST

START_TEST(the_table_lists_the_elements_in_order)
{
    for (long z = 1; z <= 98; z++)
        ck_assert(matter_element_by_z(z)->z == (double)z && matter_element_by_z(z)->mass_fraction == 1);
    ck_assert_ptr_eq(matter_element_by_symbol("Fe", 2), matter_element_by_z(26));
    ck_assert_ptr_null(matter_element_by_symbol("WATER", 5));
}
END_TEST

static const char *const waters[] = {
    MATERIAL("<composite n='2' ref='H'/><composite n='1' ref='O'/>"),
    MATERIAL("<fraction n='0.111898478' ref='G4_H'/><fraction n='0.888101522' ref='O'/>"),
    MATERIAL("<fraction n='11.1898478' ref='H'/><fraction n='88.8101522' ref='O'/>"),
    MATERIAL("<fraction n='0.3' ref='G4_WATER'/><fraction n='0.7' ref='G4_WATER_VAPOR'/>"),
    "<element name='Oxygen0x1f' formula='Ox' Z='8'><atom value='15.9993904'/></element>" MATERIAL(
        "<composite n='4' ref='H'/><composite n='1' ref='Ox'/><composite n='1' ref='Oxygen0xff'/>"),
    "<isotope name='H1' Z='1' N='1'/><isotope name='H2' Z='1' N='2'/><element name='Hy'>"
    "<fraction n='0.999885' ref='H1'/><fraction n='0.000115' ref='H2'/></element>" MATERIAL(
        "<composite n='2' ref='Hy'/><composite n='1' ref='O'/>"),
    "<material name='O' Z='82'><D value='11'/></material>" MATERIAL(
        "<composite n='2' ref='H'/><composite n='1' ref='O'/>"),
    "<material name='m'><D value='1000' unit='kg/m3'/><fraction n='1' ref='G4_WATER'/></material>",
    "<material name='m'><D value='1' unit='g/cc'/><fraction n='1' ref='G4_WATER'/></material>",
    "<material name='m'><D value='1' unit='g / cm^3'/><fraction n='1' ref='G4_WATER'/></material>",
    "<define><quantity name='d' value='1000' unit='mg/cm3'/></define>"
    "<material name='m'><Dref ref='d'/><fraction n='1' ref='G4_WATER'/></material>",
    "<material name='n' Z='1'><D value='1'/></material><element name='H' Z='1'><atom "
    "value='2'/></element>" MATERIAL("<composite n='2' ref='H'/><composite n='1' ref='O'/>"),
    "<element name='heavy' formula='O' Z='8'><atom value='18'/></element>"
    "<material name='n'><D value='1'/><fraction n='1' ref='G4_AIR'/></material>" MATERIAL(
        "<composite n='2' ref='H'/><composite n='1' ref='O'/>"),
    MATERIAL("<fraction n='1' ref='G4_WATER'/>") "<material name='m0x2' Z='82'><D value='11'/></material>",
};

START_TEST(each_way_to_write_water_gives_water)
{
    struct model *model = load_sample((struct sample){.materials = waters[_i]});
    const struct material *water = &model->materials.items[volume_named(model, "V")->material];
    ck_assert_double_eq_tol(water->density, 1, 1e-12);
    ck_assert_double_eq_tol(water->x0, 360.829775, 1e-4);
    ck_assert_double_eq_tol(water->lambda, 753.747894, 1e-4);
    ck_assert_uint_eq(water->constituent_count, 2);
    model_free(model);
}
END_TEST

START_TEST(a_simple_material_is_the_natural_element)
{
    struct model *model = load_sample((struct sample){
        .materials = "<material name='m0xabc' Z='25.6'><D value='7.874'/><atom value='99'/></material>"});
    ck_assert_double_eq_tol(material_named(model, "m0xabc")->x0, 17.5749, 1e-3);
    model_free(model);
}
END_TEST

START_TEST(half_a_z_rounds_to_the_even_element)
{
    struct model *model = load_sample((struct sample){
        .materials = "<material name='m' Z='12.5'><D value='2.5'/><atom value='25'/></material>"});
    ck_assert_double_eq(material_named(model, "m")->constituents[0].z, 12);
    model_free(model);
    model = load_sample(
        (struct sample){.materials = "<element name='e' Z='0.5'><atom value='1'/></element>" MATERIAL(
                            "<fraction n='0.5' ref='e'/><fraction n='0.5' ref='Fe'/>")});
    ck_assert_ptr_nonnull(warning_with(model, "zero-z", ""));
    model_free(model);
}
END_TEST

START_TEST(what_lacks_a_composition_or_a_density_has_no_lengths)
{
    struct model *model = load_sample(
        (struct sample){.materials = "<material name='steel'><D value='8'/></material><material name='void' "
                                     "Z='0'><D value='0'/></material>"
                                     "<element name='nothing'/><material name='thin'><D "
                                     "value='1e-30'/><fraction n='1' ref='nothing'/></material>" MATERIAL(
                                         "<fraction n='0.5' ref='steel'/><fraction n='0.5' ref='Fe'/>")});
    ck_assert_double_nan(material_named(model, "steel")->x0);
    ck_assert_double_nan(material_named(model, "m")->lambda);
    ck_assert_double_infinite(material_named(model, "void")->x0);
    ck_assert_double_eq(material_named(model, "thin")->density, 1e-25);
    ck_assert_double_eq(material_named(model, "thin")->lambda, 1e23);
    model_free(model);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("materials");
    TCase *tests = tcase_create("materials");
    tcase_add_test(tests, built_in_materials_have_geant4s_lengths);
    tcase_add_test(tests, the_table_lists_the_elements_in_order);
    tcase_add_loop_test(tests, each_way_to_write_water_gives_water, 0, COUNT(waters));
    tcase_add_test(tests, a_simple_material_is_the_natural_element);
    tcase_add_test(tests, half_a_z_rounds_to_the_even_element);
    tcase_add_test(tests, what_lacks_a_composition_or_a_density_has_no_lengths);
    suite_add_tcase(suite, tests);
    return suite;
}
