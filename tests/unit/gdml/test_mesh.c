/* The repair of tessellated solids, judged by the volume that comes out. */
#include "tests/unit/gdml/sample.h"

/* Bit k of `inwards` or `missing` is face k. */
struct cube {
    struct vec3 corner;
    double side;
    unsigned inwards, missing;
    double jitter; /* each facet's corners are off by up to this */
};

enum { ALL_FACES = 63, MAX_CUBES = 4 };

struct mesh_text {
    struct writing define, facets;
    int positions;
};

static void write_facet(struct mesh_text *text, const struct vec3 *corners, int count)
{
    write_text(&text->facets, count == 3 ? "<triangular" : "<quadrangular");
    for (int i = 0; i < count; i++, text->positions++) {
        write_text(&text->define, "<position name='p%d' x='%.17g' y='%.17g' z='%.17g'/>", text->positions,
                   corners[i].x, corners[i].y, corners[i].z);
        write_text(&text->facets, " vertex%d='p%d'", i + 1, text->positions);
    }
    write_text(&text->facets, "/>");
}

static void write_cube(struct mesh_text *text, struct cube cube)
{
    static const int faces[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4},
                                    {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
    for (int face = 0; face < 6; face++) {
        struct vec3 corners[4];
        for (int i = 0; i < 4; i++) {
            int bits = faces[face][cube.inwards >> face & 1 ? 3 - i : i];
            struct vec3 unit = {bits & 1, bits >> 1 & 1, bits >> 2 & 1},
                        noise = {drand48(), drand48(), drand48()};
            corners[i] =
                vec3_add(vec3_add(cube.corner, vec3_scale(unit, cube.side)), vec3_scale(noise, cube.jitter));
        }
        if (!(cube.missing >> face & 1))
            write_facet(text, corners, 4);
    }
}

static struct model *load_mesh(struct mesh_text *text, double volume)
{
    struct writing solid = {0};
    write_text(&solid, "<tessellated name='s'>%s</tessellated>", text->facets.items);
    struct model *model = load_sample((struct sample){.define = text->define.items, .solids = solid.items});
    free(solid.items);
    free(text->define.items);
    free(text->facets.items);
    ck_assert_double_eq_tol(mesh_volume(shape_of(model, volume_named(model, "V"))), volume, 1e-2);
    return model;
}

#define BIG .corner = {0, 0, 0}, .side = 10
#define WITHIN .corner = {2, 2, 2}, .side = 5
#define CORE .corner = {3, 3, 3}, .side = 2
#define APART .corner = {20, 0, 0}, .side = 5

static const struct {
    const char *name;
    struct cube cubes[MAX_CUBES];
    double volume;
    bool is_turned, is_open;
} meshes[] = {
    {"sound", {{BIG}}, 1000, false, false},
    {"one face inwards", {{BIG, .inwards = 4}}, 1000, true, false},
    {"most faces inwards", {{BIG, .inwards = 31}}, 1000, true, false},
    {"inside out", {{BIG, .inwards = ALL_FACES}}, 1000, true, false},
    {"a face missing", {{BIG, .missing = 2}}, 1000, false, true},
    {"a sleeve, inside out", {{BIG, .inwards = ALL_FACES, .missing = 3}}, 1000, true, true},
    {"cracks from rounding", {{BIG, .jitter = 1e-6}}, 1000, false, false},
    {"a cavity", {{BIG}, {WITHIN, .inwards = ALL_FACES}}, 875, false, false},
    {"a cavity with one wrong face", {{BIG}, {WITHIN, .inwards = 62}}, 875, true, false},
    {"a cavity, all inside out", {{BIG, .inwards = ALL_FACES}, {WITHIN}}, 875, true, false},
    {"a cavity in a body inside out",
     {{BIG, .inwards = ALL_FACES}, {WITHIN, .inwards = ALL_FACES}},
     875,
     true,
     false},
    {"an island in a cavity", {{BIG}, {WITHIN, .inwards = ALL_FACES}, {CORE}}, 883, false, false},
    {"an island inside out",
     {{BIG}, {WITHIN, .inwards = ALL_FACES}, {CORE, .inwards = ALL_FACES}},
     883,
     true,
     false},
    {"a second body inside out", {{BIG}, {APART, .inwards = ALL_FACES}}, 1125, true, false},
    {"bodies along an edge, one inside out",
     {{BIG}, {{10, 10, 0}, 10, .inwards = ALL_FACES}},
     2000,
     true,
     false},
    {"bodies that share a face", {{BIG}, {{10, 0, 0}, .side = 10}}, 2000, false, false},
};

START_TEST(a_mesh_is_repaired_to_the_volume_meant)
{
    struct mesh_text text = {0};
    srand48(1);
    for (const struct cube *cube = meshes[_i].cubes; cube->side > 0; cube++)
        write_cube(&text, *cube);
    struct model *model = load_mesh(&text, meshes[_i].volume);
    ck_assert_msg(!warning_with(model, "inward-facet", "") == !meshes[_i].is_turned, "%s", meshes[_i].name);
    ck_assert_msg(!warning_with(model, "open-mesh", "") == !meshes[_i].is_open, "%s", meshes[_i].name);
    model_free(model);
}
END_TEST

START_TEST(any_winding_of_a_cube_with_a_hole_gives_the_cube)
{
    for (unsigned inwards = 0; inwards <= ALL_FACES; inwards++) {
        struct mesh_text text = {0};
        write_cube(&text, (struct cube){BIG, .inwards = inwards, .missing = 1U << inwards % 7 & ALL_FACES});
        model_free(load_mesh(&text, 1000));
    }
}
END_TEST

START_TEST(a_vertex_on_a_neighbours_edge_is_no_hole)
{
    struct mesh_text text = {0};
    write_cube(&text, (struct cube){BIG, .missing = 32});
    write_facet(&text, (struct vec3[]){{0, 0, 10}, {4, 0, 10}, {4, 10, 10}, {0, 10, 10}}, 4);
    write_facet(&text, (struct vec3[]){{4, 0, 10}, {10, 0, 10}, {10, 10, 10}, {4, 10, 10}}, 4);
    struct model *model = load_mesh(&text, 1000);
    ck_assert_uint_eq(model->warnings.count, 0);
    model_free(model);
}
END_TEST

START_TEST(a_warped_quadrangle_is_kept)
{
    struct mesh_text text = {0};
    struct vec3 base[] = {{0, 0, 0}, {0, 6, 0}, {6, 6, 0.1}, {6, 0, 0}}, apex = {0, 0, 5};
    write_facet(&text, base, 4);
    for (int i = 0; i < 4; i++)
        write_facet(&text, (struct vec3[]){base[(i + 1) % 4], base[i], apex}, 3);
    struct model *model = load_mesh(&text, 60);
    ck_assert_ptr_nonnull(warning_with(model, "warped-face", "from flat"));
    model_free(model);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("mesh");
    TCase *tests = tcase_create("mesh");
    tcase_add_loop_test(tests, a_mesh_is_repaired_to_the_volume_meant, 0, COUNT(meshes));
    tcase_add_test(tests, any_winding_of_a_cube_with_a_hole_gives_the_cube);
    tcase_add_test(tests, a_vertex_on_a_neighbours_edge_is_no_hole);
    tcase_add_test(tests, a_warped_quadrangle_is_kept);
    suite_add_tcase(suite, tests);
    return suite;
}
