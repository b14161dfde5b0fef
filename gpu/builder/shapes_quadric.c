/* Shapes with elliptic, parabolic and hyperbolic sides. The elliptic ones are round ones, stretched. */
#include "gpu/builder/shapes.h"

struct part *quadric_of_revolution(struct workshop *shop, double zz, double z_factor, double constant,
                                   double radius)
{
    double scale = 1 / (2 * radius); /* so that the gradient is about 1 */
    uint32_t at = tables_add_quad(shop->tables, scale, zz * scale, 0, 0);
    tables_add_quad(shop->tables, 0, 0, z_factor * scale / 2, constant * scale);
    return part_primitive(shop, OP_QUADRIC, at, 0);
}

static struct part *slab(struct workshop *shop, double z_min, double z_max)
{
    return part_primitive(shop, OP_SLICE, tables_add_quad(shop->tables, z_min, z_max, 0, 0), 0);
}

static void stretch(struct workshop *shop, double x, double y)
{
    workshop_move(shop, &(struct affine){{{x, 0, 0}, {0, y, 0}, {0, 0, 1}}, {0, 0, 0}});
}

static struct part *stretched_cone(struct workshop *shop, struct hull cone, double x, double y)
{
    stretch(shop, x, y);
    cone.tight = true;
    return part_enclose(shop, cone_primitive(shop, &cone), &cone);
}

struct part *eltube_part(struct workshop *shop, const struct shape *shape)
{
    struct vec3 half = shape->eltube;
    double radius = min_of(half.x, half.y);
    return stretched_cone(shop, cylinder_hull(-half.z, half.z, 0, radius), half.x / radius, half.y / radius);
}

struct part *elcone_part(struct workshop *shop, const struct shape *shape)
{
    double slope = min_of(shape->elcone.slope_x, shape->elcone.slope_y);
    double half_z = shape->elcone.half_z, apex = shape->elcone.z_apex;
    struct hull cone = {.z = {-half_z, half_z}, .outer = {slope * (apex + half_z), slope * (apex - half_z)}};
    return stretched_cone(shop, cone, shape->elcone.slope_x / slope, shape->elcone.slope_y / slope);
}

struct part *ellipsoid_part(struct workshop *shop, const struct shape *shape)
{
    struct vec3 axes = shape->ellipsoid.semi_axes;
    double radius = axes.z, z_min = shape->ellipsoid.z_min, z_max = shape->ellipsoid.z_max;
    stretch(shop, axes.x / radius, axes.y / radius);
    struct part *ball = quadric_of_revolution(shop, 1, 0, -radius * radius, radius);
    if (z_min <= -radius && z_max >= radius)
        return part_enclose(shop, ball, &(struct hull){.rounding = radius, .tight = true});
    double nearest = max_of(0, max_of(z_min, -z_max));
    struct hull hull = cylinder_hull(z_min, z_max, 0, sqrt(max_of(0, radius * radius - nearest * nearest)));
    return part_enclose(shop, part_meet(shop, slab(shop, z_min, z_max), ball), &hull);
}

struct part *paraboloid_part(struct workshop *shop, const struct shape *shape)
{
    double low = shape->paraboloid.r_low, high = shape->paraboloid.r_high, half_z = shape->paraboloid.half_z;
    double widest = max_of(low, high), growth = (high * high - low * low) / (2 * half_z);
    struct part *side =
        quadric_of_revolution(shop, 0, -growth, -(high * high + low * low) / 2, widest + fabs(growth) / 2);
    struct hull hull = cylinder_hull(-half_z, half_z, 0, widest);
    return part_enclose(shop, part_meet(shop, slab(shop, -half_z, half_z), side), &hull);
}

/* r r <= waist waist + (z slope)^2, for z up to `reach`. */
static struct part *hyperboloid(struct workshop *shop, double waist, double slope, double reach)
{
    double widest = hypot(waist, slope * reach);
    return widest > 0 ? quadric_of_revolution(shop, -slope * slope, 0, -waist * waist, widest) : NULL;
}

static struct part *hyperbolic_shell(struct workshop *shop, struct hull *hull, double inner_slope,
                                     double outer_slope)
{
    double reach = max_of(-hull->z[0], hull->z[1]), waist = hull->outer[0];
    struct part *part =
        part_meet(shop, slab(shop, hull->z[0], hull->z[1]), hyperboloid(shop, waist, outer_slope, reach));
    workshop_note_wall(shop, waist - hull->inner[0]);
    hull->outer[0] = hull->outer[1] = hypot(waist, outer_slope * reach);
    return part_subtract(shop, part, hyperboloid(shop, hull->inner[0], inner_slope, reach));
}

struct part *hype_part(struct workshop *shop, const struct shape *shape)
{
    struct hull hull =
        cylinder_hull(-shape->hype.half_z, shape->hype.half_z, shape->hype.rmin, shape->hype.rmax);
    return part_enclose(shop, hyperbolic_shell(shop, &hull, shape->hype.tan_inner, shape->hype.tan_outer),
                        &hull);
}

/* The half of space to the left of the line at `angle`, which turns with z. */
static struct part *turning_side(struct workshop *shop, double angle, double rate)
{
    struct point2 edge = {cos(angle), sin(angle)};
    return ruled_side(shop, (struct ruling){.edge = edge, .turn = {-rate * edge.y, rate * edge.x}}, 1);
}

struct part *twisted_tube_part(struct workshop *shop, const struct shape *shape)
{
    double rmin = shape->twisted_tube.rmin, rmax = shape->twisted_tube.rmax;
    double rate = shape->twisted_tube.twist_rate, half = shape->twisted_tube.phi / 2;
    struct hull hull = cylinder_hull(shape->twisted_tube.z_min, shape->twisted_tube.z_max, rmin, rmax);
    struct part *part = hyperbolic_shell(shop, &hull, rmin * rate, rmax * rate);
    if (half <= PI / 2)
        part =
            part_meet(shop, part,
                      part_meet(shop, turning_side(shop, -half, rate), turning_side(shop, half + PI, rate)));
    else if (half < PI)
        part = part_subtract(
            shop, part, part_meet(shop, turning_side(shop, half, rate), turning_side(shop, PI - half, rate)));
    return part_enclose(shop, part, &hull);
}
