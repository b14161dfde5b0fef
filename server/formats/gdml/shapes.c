#include "server/formats/gdml/shapes.h"

#include <string.h>

#define MAX_REACH (4 * MODEL_MAX_LENGTH) /* room for the corners of the largest box */
#define MAX_SCALE 1e9

static double reach_of_points(const struct point2 *points, size_t count)
{
    double reach = 0;
    for (size_t i = 0; i < count; i++)
        reach = max_of(reach, fabs(points[i].x) + fabs(points[i].y));
    return reach;
}

static double reach_of_vertices(const struct vec3 *vertices, size_t count)
{
    double reach = 0;
    for (size_t i = 0; i < count; i++)
        reach = max_of(reach, vec3_length(vertices[i]));
    return reach;
}

static double reach_of_polycone(const struct shape *shape)
{
    double reach = 0;
    for (size_t i = 0; i < shape->polycone.count; i++)
        reach = max_of(reach, fabs(shape->polycone.planes[i].z) + shape->polycone.planes[i].rmax);
    return reach / cos(side_angle(shape->polycone.phi, shape->polycone.sides) / 2);
}

static double reach_of_xtru(const struct shape *shape)
{
    double outline = reach_of_points(shape->xtru.points, shape->xtru.count), reach = 0;
    for (size_t i = 0; i < shape->xtru.section_count; i++) {
        const struct xtru_section *section = &shape->xtru.sections[i];
        reach =
            max_of(reach, fabs(section->z) + reach_of_points(&section->offset, 1) + section->scale * outline);
    }
    return reach;
}

static double reach_of_twisted(const struct shape *shape)
{
    if (shape->kind == SHAPE_TWISTED_TUBE) {
        double z = max_of(fabs(shape->twisted_tube.z_min), fabs(shape->twisted_tube.z_max));
        return z + shape->twisted_tube.rmax * hypot(1, z * shape->twisted_tube.twist_rate);
    }
    double reach = 0;
    for (int end = 0; end < 2; end++)
        reach = max_of(reach, shape->twisted_trap.half_y[end] * (1 + fabs(shape->twisted_trap.tan_alpha)) +
                                  max_of(shape->twisted_trap.half_x_at_low_y[end],
                                         shape->twisted_trap.half_x_at_high_y[end]));
    return reach + shape->twisted_trap.half_z * (1 + reach_of_points(&shape->twisted_trap.centre_slope, 1));
}

static double reach_of_primitive(const struct shape *shape)
{
    switch (shape->kind) {
    case SHAPE_BOX:
        return vec3_length(shape->box);
    case SHAPE_ARB8:
        return shape->arb8.half_z + reach_of_points(shape->arb8.corners, 8);
    case SHAPE_TET:
        return reach_of_vertices(shape->tet, 4);
    case SHAPE_POLYCONE:
        return reach_of_polycone(shape);
    case SHAPE_OUTLINE:
        return reach_of_points(shape->outline.points, shape->outline.count) /
               cos(side_angle(shape->outline.phi, shape->outline.sides) / 2);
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
        return reach_of_xtru(shape);
    case SHAPE_MESH:
        return reach_of_vertices(shape->mesh.vertices, shape->mesh.vertex_count);
    case SHAPE_TWISTED_TRAP:
    case SHAPE_TWISTED_TUBE:
        return reach_of_twisted(shape);
    default:
        return 0;
    }
}

static struct extent extent_of_boolean(const struct reader *reader, const struct shape *shape)
{
    struct extent extent = {.shrink = 1};
    for (size_t i = 0; i < shape->boolean.count; i++) {
        const struct operand *operand = &shape->boolean.operands[i];
        struct extent part = reader->extents.items[operand->shape];
        /* The map is a rotation after a scale, so the lengths of its columns are the factors. */
        const struct affine *map = &operand->to_parent;
        double x = vec3_length(affine_direction(map, (struct vec3){1, 0, 0}));
        double y = vec3_length(affine_direction(map, (struct vec3){0, 1, 0}));
        double z = vec3_length(affine_direction(map, (struct vec3){0, 0, 1}));
        double most = max_of(x, max_of(y, z)), least = min_of(x, min_of(y, z));
        extent.reach = max_of(extent.reach, most * part.reach + vec3_length(map->shift));
        extent.shrink = max_of(extent.shrink, part.shrink * max_of(most, 1 / least));
        if (part.depth >= extent.depth)
            extent.depth = part.depth + 1;
    }
    return extent;
}

bool shape_add(struct reader *reader, const struct shape *shape, uint32_t *index)
{
    const struct element *element = ELEMENT_AT(shape->type, shape->source);
    bool is_boolean = shape->kind >= SHAPE_UNION;
    struct extent extent =
        is_boolean ? extent_of_boolean(reader, shape) : (struct extent){reach_of_primitive(shape), 1, 0};
    if (extent.depth > GDML_MAX_BOOLEAN_DEPTH)
        return fail_limit(reader, element, "Booleans nest deeper than the limit of %d",
                          GDML_MAX_BOOLEAN_DEPTH);
    if (!(extent.shrink <= MAX_SCALE))
        return fail(reader, element, "it is scaled by more than the limit of %g", MAX_SCALE);
    if (!(extent.reach <= MAX_REACH))
        return fail(reader, element, "it reaches further than the limit of %g mm", MODEL_MAX_LENGTH);
    if (reader->model->shapes.count == GDML_MAX_SOLIDS)
        return stop(reader, ERROR_TOO_LARGE, shape->source, "more than the limit of %d solids",
                    GDML_MAX_SOLIDS);
    *index = (uint32_t)reader->model->shapes.count;
    return allocated(reader,
                     ARRAY_PUSH(reader->extents, extent) && ARRAY_PUSH(reader->model->shapes, *shape));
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

void shape_set_trap(struct shape *shape, const struct trap *trap)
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

struct trap shape_get_trap(const struct shape *shape)
{
    struct trap trap = {.half_z = shape->arb8.half_z};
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

struct wedge wedge_of(double start, double delta)
{
    return (struct wedge){fmod(start, 2 * PI), delta >= 2 * PI - 1e-9 ? 2 * PI : delta};
}

double side_angle(struct wedge phi, unsigned sides)
{
    return sides ? phi.delta / sides : 0;
}

bool spend_steps(struct reader *reader, size_t steps)
{
    reader->steps += steps;
    return reader->steps <= GDML_MAX_STEPS ||
           stop(
               reader, ERROR_TOO_LARGE, reader->at,
               "checking polygons and writing out cells and assemblies takes more than the limit of %d steps",
               GDML_MAX_STEPS);
}
