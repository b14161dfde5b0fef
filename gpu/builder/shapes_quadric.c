/* Shapes with elliptic, parabolic and hyperbolic sides. The elliptic ones are round ones, stretched.
 *
 * So are slender and flat quadrics. A ray is solved from its point nearest to the origin, and if that were
 * far from the surface, single precision would lose the roots. None is squeezed, which would magnify the
 * ray's rounding. */
#include "gpu/builder/shapes.h"

#define MAX_ASPECT 2 /* of a quadric that is not stretched */

struct csg_node *shapes_quadric_of_revolution(struct csg_builder *csg, double zz, double z_factor,
                                              double constant, double radius)
{
    double scale = 1 / (2 * radius); /* so that the gradient is about 1 */
    uint32_t at = tables_add_quad(csg->tables, scale, zz * scale, 0, 0);
    tables_add_quad(csg->tables, 0, 0, z_factor * scale / 2, constant * scale);
    return csg_primitive(csg, OP_QUADRIC, at, 0);
}

static struct csg_node *slab(struct csg_builder *csg, double z_min, double z_max)
{
    return csg_primitive(csg, OP_SLICE, tables_add_quad(csg->tables, z_min, z_max, 0, 0), 0);
}

static void stretch(struct csg_builder *csg, double x, double y, double z)
{
    csg_move(csg, &(struct affine){{{x, 0, 0}, {0, y, 0}, {0, 0, z}}, {0, 0, 0}});
}

/* r r + zz z z + z_factor z + constant <= 0, which is no wider than `widest` for z up to `reach`. */
static struct csg_node *stout_quadric(struct csg_builder *csg, double zz, double z_factor, double constant,
                                      double widest, double reach)
{
    double along = reach > MAX_ASPECT * widest ? reach / widest : 1;
    double across = fabs(zz) > MAX_ASPECT * MAX_ASPECT ? sqrt(fabs(zz)) : 1, area = across * across;
    const struct csg_transform *outer = csg->transform;
    stretch(csg, across, across, along);
    z_factor *= along / area;
    struct csg_node *node = shapes_quadric_of_revolution(
        csg, zz * along * along / area, z_factor, constant / area, widest / across + fabs(z_factor) / 2);
    csg->transform = outer;
    return node;
}

static struct csg_node *stretched_cone(struct csg_builder *csg, struct hull cone, double x, double y)
{
    stretch(csg, x, y, 1);
    cone.tight = true;
    return csg_enclose(csg, shapes_cone_primitive(csg, &cone), &cone);
}

struct csg_node *shapes_eltube(struct csg_builder *csg, const struct shape *shape)
{
    struct vec3 half = shape->eltube;
    double radius = min_of(half.x, half.y);
    return stretched_cone(csg, shapes_cylinder_hull(-half.z, half.z, 0, radius), half.x / radius,
                          half.y / radius);
}

struct csg_node *shapes_elcone(struct csg_builder *csg, const struct shape *shape)
{
    double slope = min_of(shape->elcone.slope_x, shape->elcone.slope_y);
    double half_z = shape->elcone.half_z, apex = shape->elcone.z_apex;
    struct hull cone = {.z = {-half_z, half_z}, .outer = {slope * (apex + half_z), slope * (apex - half_z)}};
    return stretched_cone(csg, cone, shape->elcone.slope_x / slope, shape->elcone.slope_y / slope);
}

struct csg_node *shapes_ellipsoid(struct csg_builder *csg, const struct shape *shape)
{
    struct vec3 axes = shape->ellipsoid.semi_axes;
    double radius = min_of(axes.z, min_of(axes.x, axes.y));
    double z_min = shape->ellipsoid.z_min / axes.z * radius, z_max = shape->ellipsoid.z_max / axes.z * radius;
    stretch(csg, axes.x / radius, axes.y / radius, axes.z / radius);
    struct csg_node *ball = shapes_quadric_of_revolution(csg, 1, 0, -radius * radius, radius);
    if (z_min <= -radius && z_max >= radius)
        return csg_enclose(csg, ball, &(struct hull){.rounding = radius, .tight = true});
    double nearest = max_of(0, max_of(z_min, -z_max));
    struct hull hull =
        shapes_cylinder_hull(z_min, z_max, 0, sqrt(max_of(0, radius * radius - nearest * nearest)));
    return csg_enclose(csg, csg_intersect(csg, slab(csg, z_min, z_max), ball), &hull);
}

struct csg_node *shapes_paraboloid(struct csg_builder *csg, const struct shape *shape)
{
    double low = shape->paraboloid.r_low, high = shape->paraboloid.r_high, half_z = shape->paraboloid.half_z;
    double widest = max_of(low, high), growth = (high * high - low * low) / (2 * half_z);
    struct csg_node *side = stout_quadric(csg, 0, -growth, -(high * high + low * low) / 2, widest, half_z);
    struct hull hull = shapes_cylinder_hull(-half_z, half_z, 0, widest);
    return csg_enclose(csg, csg_intersect(csg, slab(csg, -half_z, half_z), side), &hull);
}

/* r r <= waist waist + (z slope)^2, for z up to `reach`. */
static struct csg_node *hyperboloid(struct csg_builder *csg, double waist, double slope, double reach)
{
    double widest = hypot(waist, slope * reach);
    return widest > 0 ? stout_quadric(csg, -slope * slope, 0, -waist * waist, widest, reach) : NULL;
}

static struct csg_node *hyperbolic_shell(struct csg_builder *csg, struct hull *hull, double inner_slope,
                                         double outer_slope)
{
    double reach = max_of(-hull->z[0], hull->z[1]), waist = hull->outer[0];
    struct csg_node *node =
        csg_intersect(csg, slab(csg, hull->z[0], hull->z[1]), hyperboloid(csg, waist, outer_slope, reach));
    csg_note_wall(csg, waist - hull->inner[0]);
    hull->outer[0] = hull->outer[1] = hypot(waist, outer_slope * reach);
    return csg_subtract(csg, node, hyperboloid(csg, hull->inner[0], inner_slope, reach));
}

struct csg_node *shapes_hype(struct csg_builder *csg, const struct shape *shape)
{
    struct hull hull =
        shapes_cylinder_hull(-shape->hype.half_z, shape->hype.half_z, shape->hype.rmin, shape->hype.rmax);
    return csg_enclose(csg, hyperbolic_shell(csg, &hull, shape->hype.tan_inner, shape->hype.tan_outer),
                       &hull);
}

/* The half of space to the left of the line at `angle`, which turns with z. */
static struct csg_node *turning_side(struct csg_builder *csg, double angle, double rate)
{
    struct point2 edge = {cos(angle), sin(angle)};
    return shapes_ruled_side(csg, (struct ruling){.edge = edge, .turn = {-rate * edge.y, rate * edge.x}}, 1);
}

struct csg_node *shapes_twisted_tube(struct csg_builder *csg, const struct shape *shape)
{
    double rmin = shape->twisted_tube.rmin, rmax = shape->twisted_tube.rmax;
    double rate = shape->twisted_tube.twist_rate, half = shape->twisted_tube.phi / 2;
    struct hull hull = shapes_cylinder_hull(shape->twisted_tube.z_min, shape->twisted_tube.z_max, rmin, rmax);
    struct csg_node *node = hyperbolic_shell(csg, &hull, rmin * rate, rmax * rate);
    if (half < PI)
        csg_note_gain(csg, fabs(rate) * rmax / MAX_ASPECT);
    if (half <= PI / 2)
        node = csg_intersect(
            csg, node,
            csg_intersect(csg, turning_side(csg, -half, rate), turning_side(csg, half + PI, rate)));
    else if (half < PI)
        node = csg_subtract(
            csg, node, csg_intersect(csg, turning_side(csg, half, rate), turning_side(csg, PI - half, rate)));
    return csg_enclose(csg, node, &hull);
}
