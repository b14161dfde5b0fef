#include "tests/unit/gpu/models.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/suite.h"

const double WEIGHTS[MATERIALS] = {0, 1, 2, 3, 4, 5, 6, 7};

static void must(bool had_memory)
{
    if (!had_memory)
        abort();
}

const void *model_keep(struct model *model, const void *items, size_t count, size_t size)
{
    const void *copy = arena_copy(&model->arena, items, count, size);
    must(copy);
    return copy;
}

static const char *numbered(struct model *model, const char *stem, size_t number)
{
    char name[40];
    snprintf(name, sizeof name, "%s%zu", stem, number);
    return model_keep(model, name, strlen(name) + 1, 1);
}

struct model *model_new(void)
{
    struct model *model = calloc(1, sizeof *model);
    must(model);
    for (size_t i = 0; i < MATERIALS; i++) {
        double length = i == VACUUM ? INFINITY : 100 / WEIGHTS[i];
        struct material material = {numbered(model, "material", i), WEIGHTS[i], length, length, NULL, 0};
        must(ARRAY_PUSH(model->materials, material));
    }
    return model;
}

uint32_t add_shape(struct model *model, struct shape shape)
{
    shape.name = numbered(model, "shape", model->shapes.count);
    shape.type = "solid";
    must(ARRAY_PUSH(model->shapes, shape));
    return model->shapes.count - 1;
}

uint32_t add_box(struct model *model, double half_x, double half_y, double half_z)
{
    return add_shape(model, (struct shape){SHAPE_BOX, .box = {half_x, half_y, half_z}});
}

uint32_t add_tube(struct model *model, double rmin, double rmax, double half_z, struct wedge phi)
{
    struct zplane ends[] = {{-half_z, rmin, rmax}, {half_z, rmin, rmax}};
    const struct zplane *planes = model_keep(model, ends, 2, sizeof *ends);
    return add_shape(model, (struct shape){SHAPE_POLYCONE, .polycone = {phi, 0, planes, 2}});
}

uint32_t add_sphere(struct model *model, double rmin, double rmax)
{
    return add_shape(model, (struct shape){SHAPE_SPHERE, .sphere = {rmin, rmax, FULL_TURN, 0, PI}});
}

uint32_t add_boolean(struct model *model, enum shape_kind kind, const struct operand *operands, size_t count)
{
    const struct operand *kept = model_keep(model, operands, count, sizeof *operands);
    return add_shape(model, (struct shape){kind, .boolean = {kept, count}});
}

uint32_t add_mesh_of_boxes(struct model *model, const struct bounds *boxes, size_t count)
{
    /* Bits 0, 1 and 2 of a corner's index choose the high x, y and z. */
    static const uint32_t faces[36] = {0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6, 0, 1, 5, 0, 5, 4,
                                       2, 6, 7, 2, 7, 3, 0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5};
    struct vec3 *vertices = arena_take(&model->arena, 8 * count, sizeof *vertices);
    uint32_t *triangles = arena_take(&model->arena, 36 * count, sizeof *triangles);
    must(vertices && triangles);
    for (size_t i = 0; i < count; i++) {
        struct vec3 low = boxes[i].min, high = boxes[i].max;
        for (size_t k = 0; k < 8; k++)
            vertices[8 * i + k] =
                (struct vec3){k & 1 ? high.x : low.x, k & 2 ? high.y : low.y, k & 4 ? high.z : low.z};
        for (size_t k = 0; k < 36; k++)
            triangles[36 * i + k] = 8 * i + faces[k];
    }
    return add_shape(model, (struct shape){SHAPE_MESH, .mesh = {vertices, 8 * count, triangles, 12 * count}});
}

uint32_t add_volume(struct model *model, uint32_t shape, uint32_t material, const struct placement *daughters,
                    size_t count)
{
    uint32_t index = model->volumes.count;
    struct volume volume = {
        .name = numbered(model, "volume", index),
        .principal = index,
        .shape = shape,
        .material = material,
        .first_daughter = model->placements.count,
        .daughter_count = count,
    };
    must(ARRAY_PUSH(model->volumes, volume));
    for (size_t i = 0; i < count; i++)
        must(ARRAY_PUSH(model->placements, daughters[i]));
    model->world = index;
    return index;
}

uint32_t add_leaf(struct model *model, uint32_t shape, uint32_t material)
{
    return add_volume(model, shape, material, NULL, 0);
}

struct placement placed(uint32_t volume, struct affine to_mother)
{
    return (struct placement){.volume = volume, .to_mother = to_mother};
}

struct scene *build_scene(struct model *model)
{
    struct error err = {0};
    struct scene *scene = scene_build(model, &err);
    ck_assert_msg(scene, "%s", err.message);
    return scene;
}

struct affine moved(double x, double y, double z)
{
    struct affine map = AFFINE_IDENTITY;
    map.shift = (struct vec3){x, y, z};
    return map;
}

struct affine turned(struct vec3 axis, double angle)
{
    struct vec3 n = vec3_unit(axis);
    struct affine map = AFFINE_IDENTITY;
    for (int i = 0; i < 3; i++) {
        struct vec3 e = map.row[i], along = vec3_scale(n, vec3_dot(n, e) * (1 - cos(angle)));
        map.row[i] =
            vec3_add(along, vec3_add(vec3_scale(e, cos(angle)), vec3_scale(vec3_cross(e, n), sin(angle))));
    }
    return map;
}

struct affine stretched(double x, double y, double z)
{
    return (struct affine){{{x, 0, 0}, {0, y, 0}, {0, 0, z}}, {0, 0, 0}};
}

struct affine then(struct affine first, struct affine second)
{
    return affine_compose(&second, &first);
}

struct affine random_pose(struct random *random, double reach)
{
    struct vec3 axis = random_direction(random);
    struct affine map = turned(axis, random_between(random, 0, 2 * PI));
    if (random_below(random, 4) == 0)
        map = then(stretched(1, 1, -1), map);
    map.shift = random_point(random, cube_bounds(reach));
    return map;
}

struct bounds cube_bounds(double half)
{
    return (struct bounds){{-half, -half, -half}, {half, half, half}};
}
