/* Meshes with so many shells, neighbours or cracks that a search among them all would take too long. */
#include "gpu/base/random.h"
#include "gpu/model/mesh.h"
#include "tests/unit/gdml/sample.h"

static void add_tetrahedron(struct model_mesh *mesh, const struct vec3 corners[4], bool inwards)
{
    static const int faces[4][3] = {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}};
    for (int i = 0; i < 4; i++)
        if (!mesh_add(mesh, corners[faces[i][0]], corners[faces[i][1 + inwards]],
                      corners[faces[i][2 - inwards]]))
            ck_abort_msg("out of memory");
}

/* A right one, of volume side^3 / 6. */
static void add_corner(struct model_mesh *mesh, struct vec3 at, double side, bool inwards)
{
    add_tetrahedron(
        mesh,
        (struct vec3[]){at, {at.x + side, at.y, at.z}, {at.x, at.y + side, at.z}, {at.x, at.y, at.z + side}},
        inwards);
}

static struct vec3 on_face(int face, double u, double v)
{
    double own[3];
    own[face / 2] = face % 2;
    own[(face / 2 + 2 - face % 2) % 3] = u;
    own[(face / 2 + 1 + face % 2) % 3] = v;
    return (struct vec3){own[0], own[1], own[2]};
}

/* Each face is cut into `cuts` by `cuts` squares, whose corners are off by up to `jitter`. */
static void add_cube(struct model_mesh *mesh, struct vec3 at, double side, int cuts, double jitter)
{
    struct random random = {1};
    for (int i = 0; i < 6 * cuts * cuts; i++) {
        int face = i % 6, row = i / 6 % cuts, column = i / 6 / cuts;
        struct vec3 corners[4];
        for (int k = 0; k < 4; k++) {
            struct vec3 unit =
                on_face(face, (double)(row + (k == 1 || k == 2)) / cuts, (double)(column + (k >= 2)) / cuts);
            struct vec3 noise = {random_between(&random, 0, 1), random_between(&random, 0, 1),
                                 random_between(&random, 0, 1)};
            corners[k] = vec3_add(vec3_add(at, vec3_scale(unit, side)), vec3_scale(noise, jitter));
        }
        if (!mesh_add_quadrangle(mesh, corners))
            ck_abort_msg("out of memory");
    }
}

/* Frees the mesh. */
static struct mesh_repairs repair_to(struct model_mesh *mesh, double volume, double tolerance)
{
    struct mesh_repairs repairs;
    ck_assert(mesh_repair(mesh, &repairs));
    struct vec3 origin = mesh->vertices.items[0];
    double got = 0;
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        struct mesh_triangle triangle = mesh->triangles.items[i];
        got += vec3_dot(mesh_triangle_area(mesh, triangle),
                        vec3_sub(mesh->vertices.items[triangle.corners[0]], origin)) /
               3;
    }
    ck_assert_double_eq_tol(got, volume, tolerance * volume);
    mesh_free(mesh);
    return repairs;
}

START_TEST(every_pore_of_two_finely_meshed_blocks_is_a_cavity)
{
    enum { ROW = 24, PORES = ROW * ROW * ROW };
    struct model_mesh mesh = {0};
    for (int block = 0; block < 2; block++) {
        add_cube(&mesh, (struct vec3){200 * block, 0, 0}, 100 - 10 * block, 16, 0);
        for (int i = 0; i < PORES; i++) {
            int x = i % ROW, y = i / ROW % ROW, z = i / ROW / ROW;
            add_corner(&mesh, (struct vec3){200 * block + 1 + 3 * x, 1 + 3 * y, 1 + 3 * z}, 2, true);
        }
    }
    add_corner(&mesh, (struct vec3){150, 0, 0}, 1, true);
    ck_assert_uint_eq(repair_to(&mesh, 1e6 + 729e3 - 2 * PORES * 8.0 / 6 + 1.0 / 6, 1e-9).turned, 4);
}
END_TEST

START_TEST(concentric_shells_alternate_however_many)
{
    enum { SHELLS = 20000 };
    struct model_mesh mesh = {0};
    double volume = 0;
    for (int i = 0; i < SHELLS; i++) {
        double side = 4.0 * (SHELLS - i);
        add_corner(&mesh, (struct vec3){i, i, i}, side, true);
        volume += (i % 2 ? -1 : 1) * side * side * side / 6;
    }
    ck_assert_uint_eq(repair_to(&mesh, volume, 1e-6).turned, 2 * (size_t)SHELLS);
}
END_TEST

START_TEST(bodies_about_one_edge_are_turned_each_by_itself)
{
    enum { BLADES = 40 };
    struct model_mesh mesh = {0};
    double step = PI / BLADES;
    for (int i = 0; i < BLADES; i++) {
        double from = 2 * i * step, to = from + step;
        add_tetrahedron(
            &mesh, (struct vec3[]){{0, 0, 0}, {cos(from), sin(from), 0}, {cos(to), sin(to), 0}, {0, 0, 1}},
            i % 4 == 0);
    }
    ck_assert_uint_eq(repair_to(&mesh, BLADES * sin(step) / 6, 1e-9).turned, BLADES);
}
END_TEST

/* Far from the origin, cracks may be wide, and hundreds of vertices lie in one window of the sweep. */
START_TEST(every_crack_of_a_fine_mesh_is_welded)
{
    enum { CUTS = 64 };
    struct model_mesh mesh = {0};
    add_cube(&mesh, (struct vec3){2e4, 0, 0}, 10, CUTS, 5e-3);
    struct mesh_repairs repairs = repair_to(&mesh, 1000, 1e-2);
    ck_assert_uint_eq(repairs.holes, 0);
    ck_assert_uint_eq(repairs.turned, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("large mesh");
    TCase *tests = tcase_create("large mesh");
    tcase_add_test(tests, every_pore_of_two_finely_meshed_blocks_is_a_cavity);
    tcase_add_test(tests, concentric_shells_alternate_however_many);
    tcase_add_test(tests, bodies_about_one_edge_are_turned_each_by_itself);
    tcase_add_test(tests, every_crack_of_a_fine_mesh_is_welded);
    suite_add_tcase(suite, tests);
    return suite;
}
