#include "gpu/model/shapes.h"

#include <string.h>

#include "gpu/model/internal.h"
#include "gpu/model/promises.h"

#define MAX_RADIUS (4 * MODEL_MAX_LENGTH) /* room for the corners of the largest box */
#define MAX_SCALE 1e9
#define MAX_COUNTED 1e300

static double radius_of_points(const struct point2 *points, size_t count)
{
    double radius = 0;
    for (size_t i = 0; i < count; i++)
        radius = max_of(radius, fabs(points[i].x) + fabs(points[i].y));
    return radius;
}

static double radius_of_vertices(const struct vec3 *vertices, size_t count)
{
    double radius = 0;
    for (size_t i = 0; i < count; i++)
        radius = max_of(radius, vec3_length(vertices[i]));
    return radius;
}

static double radius_of_polycone(const struct shape *shape)
{
    double radius = 0;
    for (size_t i = 0; i < shape->polycone.count; i++)
        radius = max_of(radius, fabs(shape->polycone.planes[i].z) + shape->polycone.planes[i].rmax);
    return radius / cos(shape_side_angle(shape->polycone.phi, shape->polycone.sides) / 2);
}

static double radius_of_xtru(const struct shape *shape)
{
    double outline = radius_of_points(shape->xtru.points, shape->xtru.count), radius = 0;
    for (size_t i = 0; i < shape->xtru.section_count; i++) {
        const struct xtru_section *section = &shape->xtru.sections[i];
        radius = max_of(radius,
                        fabs(section->z) + radius_of_points(&section->offset, 1) + section->scale * outline);
    }
    return radius;
}

static double radius_of_twisted(const struct shape *shape)
{
    if (shape->kind == SHAPE_TWISTED_TUBE) {
        double z = max_of(fabs(shape->twisted_tube.z_min), fabs(shape->twisted_tube.z_max));
        return z + shape->twisted_tube.rmax * hypot(1, z * shape->twisted_tube.twist_rate);
    }
    double radius = 0;
    for (int end = 0; end < 2; end++)
        radius = max_of(radius, shape->twisted_trap.half_y[end] * (1 + fabs(shape->twisted_trap.tan_alpha)) +
                                    max_of(shape->twisted_trap.half_x_at_low_y[end],
                                           shape->twisted_trap.half_x_at_high_y[end]));
    return radius + shape->twisted_trap.half_z * (1 + radius_of_points(&shape->twisted_trap.centre_slope, 1));
}

/* Of a bounding sphere about the origin; it need not be tight. */
static double radius_of_primitive(const struct shape *shape)
{
    switch (shape->kind) {
    case SHAPE_BOX:
        return vec3_length(shape->box);
    case SHAPE_ARB8:
        return shape->arb8.half_z + radius_of_points(shape->arb8.corners, 8);
    case SHAPE_TET:
        return radius_of_vertices(shape->tet, 4);
    case SHAPE_POLYCONE:
        return radius_of_polycone(shape);
    case SHAPE_OUTLINE:
        return radius_of_points(shape->outline.points, shape->outline.count) /
               cos(shape_side_angle(shape->outline.phi, shape->outline.sides) / 2);
    case SHAPE_CUT_TUBE:
        return shape->cut_tube.half_z +
               shape->cut_tube.rmax * (1 + 1 / min_of(-shape->cut_tube.low.z, shape->cut_tube.high.z));
    case SHAPE_SPHERE:
        return shape->sphere.rmax;
    case SHAPE_TORUS:
        return shape->torus.rtor + shape->torus.rmax;
    case SHAPE_ELTUBE:
        return vec3_length(shape->eltube);
    case SHAPE_ELLIPSOID:
        return vec3_length(shape->ellipsoid.semi_axes);
    case SHAPE_ELCONE:
        return shape->elcone.half_z + max_of(shape->elcone.slope_x, shape->elcone.slope_y) *
                                          (shape->elcone.z_apex + shape->elcone.half_z);
    case SHAPE_PARABOLOID:
        return shape->paraboloid.half_z + max_of(shape->paraboloid.r_low, shape->paraboloid.r_high);
    case SHAPE_HYPE:
        return shape->hype.rmax + shape->hype.half_z * (1 + shape->hype.tan_outer);
    case SHAPE_XTRU:
        return radius_of_xtru(shape);
    case SHAPE_MESH:
        return radius_of_vertices(shape->mesh.vertices, shape->mesh.vertex_count);
    case SHAPE_TWISTED_TRAP:
    case SHAPE_TWISTED_TUBE:
        return radius_of_twisted(shape);
    case SHAPE_EMPTY:
    case SHAPE_UNION:
    case SHAPE_SUBTRACTION:
    case SHAPE_INTERSECTION:
    case SHAPE_ENVELOPE:
        break;
    }
    return 0;
}

static struct shape_extent extent_of_boolean(const struct model_builder *builder, const struct shape *shape)
{
    struct shape_extent extent = {.scaling = 1, .primitives = shape->boolean.count == 1};
    for (size_t i = 0; i < shape->boolean.count; i++) {
        const struct operand *operand = &shape->boolean.operands[i];
        struct shape_extent part = builder->extents.items[operand->shape];
        /* The map is a rotation after a scale, so the lengths of its columns are the factors. */
        const struct affine *map = &operand->to_parent;
        double x = vec3_length(affine_direction(map, (struct vec3){1, 0, 0}));
        double y = vec3_length(affine_direction(map, (struct vec3){0, 1, 0}));
        double z = vec3_length(affine_direction(map, (struct vec3){0, 0, 1}));
        double most = max_of(x, max_of(y, z)), least = min_of(x, min_of(y, z));
        extent.radius = max_of(extent.radius, most * part.radius + vec3_length(map->shift));
        extent.scaling = max_of(extent.scaling, part.scaling * max_of(most, 1 / least));
        extent.primitives = min_of(extent.primitives + part.primitives, MAX_COUNTED);
        if (part.depth >= extent.depth)
            extent.depth = part.depth + 1;
    }
    return extent;
}

bool model_add_shape(struct model_builder *builder, const struct shape *shape, uint32_t *index)
{
    struct model_site site = MODEL_SITE(shape->type, shape->source);
    bool is_boolean =
        shape->kind == SHAPE_UNION || shape->kind == SHAPE_SUBTRACTION || shape->kind == SHAPE_INTERSECTION;
    struct shape_extent extent =
        is_boolean ? extent_of_boolean(builder, shape)
                   : (struct shape_extent){.radius = radius_of_primitive(shape), .scaling = 1};
    if (extent.depth > MODEL_MAX_BOOLEAN_DEPTH)
        return model_fail_limit(builder, site, "Booleans nest deeper than the limit of %d",
                                MODEL_MAX_BOOLEAN_DEPTH);
    if (!(extent.scaling <= MAX_SCALE))
        return model_fail(builder, site, "it is scaled by more than the limit of %g", MAX_SCALE);
    if (!(extent.radius <= MAX_RADIUS))
        return model_fail(builder, site, "it reaches further than the limit of %g mm", MODEL_MAX_LENGTH);
    const char *broken = model_broken_shape_promise(shape, builder->model->shapes.count);
    if (broken)
        return model_fail(builder, site, "its dimensions are invalid: they do not satisfy %s", broken);
    if (builder->model->shapes.count == MODEL_MAX_SHAPES)
        return model_stop(builder, ERROR_TOO_LARGE, shape->source, "more than the limit of %d solids",
                          MODEL_MAX_SHAPES);
    if (!is_boolean && !model_allocated(builder, shape_count_primitives(shape, &extent.primitives)))
        return false;
    *index = (uint32_t)builder->model->shapes.count;
    return model_allocated(builder, ARRAY_PUSH(builder->extents, extent) &&
                                        ARRAY_PUSH(builder->model->shapes, *shape));
}

bool model_use_shape(struct model_builder *builder, uint32_t index)
{
    struct shape_extent *extent = &builder->extents.items[index];
    const struct shape *shape = &builder->model->shapes.items[index];
    if (extent->is_used)
        return true;
    if (builder->primitives + extent->primitives > MODEL_MAX_PRIMITIVES)
        return model_fail_limit(
            builder, MODEL_SITE(NULL, shape->source),
            "with its solid \"%.160s\" the solids pass the limit of %d primitives, counting each "
            "use of a Boolean's operand and each section",
            shape->name, MODEL_MAX_PRIMITIVES);
    extent->is_used = true;
    builder->primitives += extent->primitives;
    return true;
}

void model_add_solid(struct model_builder *builder, struct model_solid *solid, struct shape *shape)
{
    shape->name = model_failed(builder) ? NULL : model_store_string(builder, solid->definition.name);
    shape->source = solid->definition.source;
    if (shape->name)
        model_add_shape(builder, shape, &solid->shape);
}

double model_shape_radius(const struct model_builder *builder, uint32_t shape)
{
    return builder->extents.items[shape].radius;
}

bool shape_equal(const struct shape *a, const struct shape *b)
{
    if (a->kind != b->kind || strcmp(a->type, b->type) != 0)
        return false;
    /* Bytes that differ where the values do not only cost a shape that could have been shared. */
    size_t start = offsetof(struct shape, box);
    if (a->kind != SHAPE_POLYCONE)
        return memcmp((const char *)a + start, (const char *)b + start, sizeof *a - start) == 0;
    const void *planes = a->polycone.planes, *others = b->polycone.planes;
    return a->polycone.phi.start == b->polycone.phi.start && a->polycone.phi.delta == b->polycone.phi.delta &&
           a->polycone.sides == b->polycone.sides && a->polycone.count == b->polycone.count &&
           (planes == others || memcmp(planes, others, a->polycone.count * sizeof(struct zplane)) == 0);
}

void shape_set_trap(struct shape *shape, const struct shape_trap *trap)
{
    shape->kind = SHAPE_ARB8;
    shape->arb8.half_z = trap->half_z;
    for (size_t end = 0; end < 2; end++) {
        double z = end ? trap->half_z : -trap->half_z;
        double x = z * trap->centre_slope.x, y = z * trap->centre_slope.y;
        double half_y = trap->half_y[end], shear = half_y * trap->tan_alpha[end];
        struct point2 *corners = &shape->arb8.corners[4 * end];
        corners[0] = (struct point2){x - shear - trap->half_x_at_low_y[end], y - half_y};
        corners[1] = (struct point2){x - shear + trap->half_x_at_low_y[end], y - half_y};
        corners[2] = (struct point2){x + shear + trap->half_x_at_high_y[end], y + half_y};
        corners[3] = (struct point2){x + shear - trap->half_x_at_high_y[end], y + half_y};
    }
}

struct shape_trap shape_get_trap(const struct shape *shape)
{
    struct shape_trap trap = {.half_z = shape->arb8.half_z};
    for (size_t end = 0; end < 2; end++) {
        const struct point2 *corners = &shape->arb8.corners[4 * end];
        double low_x = (corners[0].x + corners[1].x) / 2, high_x = (corners[2].x + corners[3].x) / 2;
        trap.half_y[end] = (corners[3].y - corners[0].y) / 2;
        trap.half_x_at_low_y[end] = (corners[1].x - corners[0].x) / 2;
        trap.half_x_at_high_y[end] = (corners[2].x - corners[3].x) / 2;
        trap.tan_alpha[end] = trap.half_y[end] > 0 ? (high_x - low_x) / (2 * trap.half_y[end]) : 0;
        trap.centre_slope = (struct point2){(low_x + high_x) / (2 * trap.half_z),
                                            (corners[0].y + corners[3].y) / (2 * trap.half_z)};
    }
    return trap;
}

struct wedge shape_wedge(double start, double delta)
{
    return (struct wedge){fmod(start, 2 * PI), delta >= 2 * PI - 1e-9 ? 2 * PI : delta};
}

double shape_side_angle(struct wedge phi, unsigned sides)
{
    return sides ? phi.delta / sides : 0;
}

/* Exact at quarter turns, so that faces that are meant to lie along the axes do. */
static struct point2 cos_sin(double angle)
{
    if (angle == 0)
        return (struct point2){1, 0};
    struct point2 point = {cos(angle), sin(angle)};
    return (struct point2){fabs(point.x) < 1e-15 ? 0 : point.x, fabs(point.y) < 1e-15 ? 0 : point.y};
}

struct affine shape_rotation(struct vec3 angles)
{
    struct point2 x = cos_sin(angles.x), y = cos_sin(angles.y), z = cos_sin(angles.z);
    return (struct affine){.row = {{z.x * y.x, z.x * y.y * x.y - z.y * x.x, z.x * y.y * x.x + z.y * x.y},
                                   {z.y * y.x, z.y * y.y * x.y + z.x * x.x, z.y * y.y * x.x - z.x * x.y},
                                   {-y.y, y.x * x.y, y.x * x.x}}};
}
