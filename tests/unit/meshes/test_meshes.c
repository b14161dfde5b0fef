/* The numbers, polygons and allocations of the mesh readers. tests/http/test_meshes.py has the formats. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/formats/formats.h"
#include "server/formats/mesh/words.h"
#include "tests/unit/suite.h"

enum { MAX_CORNERS = 40, TEXT_BYTES = 8192 };

static long countdown = -1; /* the allocation at 0 fails */

static bool fails(void)
{
    return countdown >= 0 && countdown-- == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size),
    *__real_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size)
{
    return fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size)
{
    return fails() ? NULL : __real_realloc(old, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */

START_TEST(numbers_are_those_of_strtod)
{
    unsigned seed = 1;
    for (int i = 0; i < 100000; i++) {
        char text[128];
        double given = (rand_r(&seed) - 1e9) * pow(10, rand_r(&seed) % 60 - 40) / 3, value = 0;
        snprintf(text, sizeof text, i % 2 ? "%.*E" : "%+.*f", rand_r(&seed) % 22, given);
        if (!word_to_number((struct word){text, strlen(text)}, &value) || value != strtod(text, NULL))
            ck_abort_msg("%s gives %.17g", text, value);
    }
    static const char *const refused[] = {"", "-", ".", "1e", "1,5", "0x10", "nan", "inf", "1e999", "1.2.3"};
    for (size_t i = 0; i < COUNT(refused); i++)
        ck_assert(!word_to_number((struct word){refused[i], strlen(refused[i])}, &(double){0}));
}
END_TEST

/* A prism of height 1 on a random star, along one of the axes. Returns its surface. */
static double write_star(unsigned seed, char text[TEXT_BYTES])
{
    int count = 5 + rand_r(&seed) % (MAX_CORNERS - 5), axis = rand_r(&seed) % 3;
    double points[MAX_CORNERS][2], surface = 0;
    FILE *out = fmemopen(text, TEXT_BYTES, "w");
    for (int i = 0; i < count; i++) {
        double radius = 20 + rand_r(&seed) % 200;
        points[i][0] = round(radius * cos(2 * M_PI * i / count));
        points[i][1] = round(radius * sin(2 * M_PI * i / count));
        for (int z = 0; z <= 1; z++) {
            double at[] = {points[i][0], points[i][1], z};
            fprintf(out, "v %g %g %g\n", at[axis], at[(axis + 1) % 3], at[(axis + 2) % 3]);
        }
    }
    fprintf(out, "g sides\n");
    for (int i = 0; i < count; i++) {
        int k = (i + 1) % count;
        fprintf(out, "f %d %d %d %d\n", 2 * i + 1, 2 * k + 1, 2 * k + 2, 2 * i + 2);
        surface += points[i][0] * points[k][1] - points[i][1] * points[k][0] +
                   hypot(points[k][0] - points[i][0], points[k][1] - points[i][1]);
    }
    fprintf(out, "g ends");
    for (int i = 0; i < 2 * count; i++)
        fprintf(out, "%s %d", i % count ? "" : "\nf", i < count ? 2 * i + 2 : 2 * (2 * count - i) - 1);
    fclose(out);
    return surface;
}

static struct model *read_files(const struct upload_file *files, size_t count, struct error *err)
{
    struct upload *upload = upload_of_files(files, count, err);
    const struct upload_file *main_file = upload ? upload_find(upload, NULL, NULL, files[0].path) : NULL;
    struct model *model = upload && upload_set_main_file(upload, main_file, NULL,
                                                         &(struct upload_options){.material = "G4_Al"}, err)
                              ? formats_read(upload, err)
                              : NULL;
    upload_free(upload);
    return model;
}

/* Triangles that overlapped, or left their face, would add to the surface. */
START_TEST(triangles_tile_a_concave_face)
{
    for (unsigned seed = 0; seed < 300; seed++) {
        char text[TEXT_BYTES];
        double expected = write_star(seed, text), surface = 0;
        struct error err = {0};
        struct model *model = read_files(&(struct upload_file){"a.obj", text, strlen(text), NULL}, 1, &err);
        ck_assert_msg(model, "%s", err.message);
        const struct shape *shape = &model->shapes.items[0];
        const struct vec3 *vertices = shape->mesh.vertices;
        for (size_t i = 0; i < shape->mesh.triangle_count; i++) {
            const uint32_t *corners = shape->mesh.triangles + 3 * i;
            struct vec3 a = vertices[corners[0]];
            surface += vec3_length(
                           vec3_cross(vec3_sub(vertices[corners[1]], a), vec3_sub(vertices[corners[2]], a))) /
                       2;
        }
        ck_assert_double_eq_tol(surface, expected, 1e-6);
        ck_assert_uint_eq(model->warnings.count, 0);
        model_free(model);
    }
}
END_TEST

START_TEST(lack_of_memory_is_reported_as_such)
{
    static const char parts[] = "{\"materials\": {\"A\": {\"density\": 1, \"fractions\": {\"C\": 1}}},"
                                " \"parts\": [{\"file\": \"*\", \"material\": \"A\"}]}";
    static const char ply[] =
        "ply\nformat ascii 1.0\nelement vertex 3\nproperty int x\nproperty int y\nproperty int z\n"
        "element face 1\nproperty list int int vertex_index\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2";
    char star[TEXT_BYTES];
    write_star(1, star);
    const struct upload_file files[] = {{"parts.json", parts, strlen(parts), NULL},
                                        {"a.obj", star, strlen(star), NULL},
                                        {"b.ply", ply, strlen(ply), NULL}};
    bool has_failed = true;
    for (long failing = 0; has_failed; failing++) {
        struct error err = {0};
        countdown = failing;
        struct model *model = read_files(files, COUNT(files), &err);
        has_failed = countdown < 0;
        countdown = -1;
        ck_assert_msg(model || (has_failed && err.kind == ERROR_NO_MEMORY), "allocation %ld: %s", failing,
                      err.message);
        model_free(model);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("meshes");
    TCase *tests = tcase_create("meshes");
    tcase_add_test(tests, numbers_are_those_of_strtod);
    tcase_add_test(tests, triangles_tile_a_concave_face);
    tcase_add_test(tests, lack_of_memory_is_reported_as_such);
    suite_add_tcase(suite, tests);
    return suite;
}
