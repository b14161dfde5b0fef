/* Shapes swept about the z axis, round or with flat sides. */
#include <stdlib.h>

#include "gpu/builder/polygon.h"
#include "gpu/builder/shapes.h"

#define NO_HEIGHT 1e-10       /* of a section's radius: the next section takes its place */
enum { MAX_HULL_SIDES = 24 }; /* with more, a cone holds a polyhedra closely enough */

static const struct vec3 ORIGIN = {0, 0, 0};

struct hull shapes_cylinder_hull(double z_min, double z_max, double inner, double outer)
{
    return (struct hull){.z = {z_min, z_max}, .inner = {inner, inner}, .outer = {outer, outer}};
}

struct csg_node *shapes_cone_primitive(struct csg_builder *csg, const struct hull *cone)
{
    double height = cone->z[1] - cone->z[0];
    uint32_t at = tables_add_quad(csg->tables, cone->z[0], cone->z[1], cone->outer[0], cone->inner[0]);
    if (cone->outer[0] == cone->outer[1] && cone->inner[0] == cone->inner[1])
        return csg_primitive(csg, OP_TUBE, at, 0);
    tables_add_quad(csg->tables, (cone->outer[1] - cone->outer[0]) / height,
                    (cone->inner[1] - cone->inner[0]) / height, 0, 0);
    return csg_primitive(csg, OP_CONE, at, cone->inner[0] > 0 || cone->inner[1] > 0);
}

/* A wedge of more than half a turn is not convex, so the rest of the turn is taken away. */
static struct csg_node *cut_to_wedge(struct csg_builder *csg, struct csg_node *node, struct wedge phi)
{
    if (phi.delta >= 2 * PI)
        return node;
    double sign = phi.delta > PI ? -1 : 1, end = phi.start + phi.delta;
    uint32_t at =
        shapes_add_plane(csg, (struct vec3){sign * sin(phi.start), -sign * cos(phi.start), 0}, ORIGIN);
    shapes_add_plane(csg, (struct vec3){-sign * sin(end), sign * cos(end), 0}, ORIGIN);
    return (sign > 0 ? csg_intersect : csg_subtract)(csg, node, csg_primitive(csg, OP_PLANES, at, 2));
}

static uint32_t add_flats(struct csg_builder *csg, const double z[2], const double radii[2], struct wedge phi,
                          unsigned sides)
{
    uint32_t first = (uint32_t)csg->tables->quads.count;
    double slope = (radii[1] - radii[0]) / (z[1] - z[0]);
    for (unsigned i = 0; i < sides; i++) {
        double angle = phi.start + (i + 0.5) * phi.delta / sides, x = cos(angle), y = sin(angle);
        shapes_add_plane(csg, (struct vec3){x, y, -slope}, (struct vec3){radii[0] * x, radii[0] * y, z[0]});
    }
    return first;
}

/* Widens the hull of the cone that touches a section's flats into that of the section. */
static void hull_to_corners(struct csg_builder *csg, struct hull *hull, struct wedge phi, unsigned sides)
{
    for (int end = 0; end < 2; end++)
        hull->outer[end] /= cos(phi.delta / sides / 2);
    hull->tight = sides <= MAX_HULL_SIDES;
    struct vec3 *points = hull->tight ? csg_allocate(csg, 2 * ((size_t)sides + 3), sizeof *points) : NULL;
    hull->points = points;
    for (unsigned i = 0; points && i <= sides; i++) {
        double angle = phi.start + i * phi.delta / sides, x = cos(angle), y = sin(angle);
        for (int end = 0; end < 2; end++) {
            double outer = hull->outer[end], inner = hull->inner[end] / cos(phi.delta / sides / 2);
            points[hull->point_count++] = (struct vec3){outer * x, outer * y, hull->z[end]};
            if (hull->has_wedge && (i == 0 || i == sides))
                points[hull->point_count++] = (struct vec3){inner * x, inner * y, hull->z[end]};
        }
    }
}

/* The wedge is in the section's hull, but is left for the caller to cut. */
static struct csg_node *section_csg(struct csg_builder *csg, struct hull hull, struct wedge phi,
                                    unsigned sides)
{
    if (!(hull.inner[0] < hull.outer[0] || hull.inner[1] < hull.outer[1]))
        return NULL;
    csg_note_wall(csg, max_of(hull.outer[0] - hull.inner[0], hull.outer[1] - hull.inner[1]));
    hull_set_wedge(&hull, phi);
    hull.tight = true;
    if (!sides)
        return csg_enclose(csg, shapes_cone_primitive(csg, &hull), &hull);
    uint32_t at = tables_add_quad(csg->tables, hull.z[0], hull.z[1], 0, 0);
    hull.first_plane = add_flats(csg, hull.z, hull.outer, phi, sides);
    hull.plane_count = sides <= MAX_HULL_SIDES ? sides : 0;
    struct csg_node *node = csg_primitive(csg, OP_SLICE, at, sides);
    if (hull.inner[0] > 0 || hull.inner[1] > 0)
        node = csg_subtract(
            csg, node, csg_primitive(csg, OP_PLANES, add_flats(csg, hull.z, hull.inner, phi, sides), sides));
    hull_to_corners(csg, &hull, phi, sides);
    return csg_enclose(csg, node, &hull);
}

struct csg_node *shapes_polycone(struct csg_builder *csg, const struct shape *shape)
{
    const struct zplane *planes = shape->polycone.planes;
    struct csg_node *node = NULL;
    for (size_t i = 1, start = 0; i < shape->polycone.count && !csg_is_full(csg); i++) {
        struct zplane low = planes[i - 1], high = planes[i];
        if (high.z - planes[start].z <=
            NO_HEIGHT * fabs(high.rmax - low.rmax) + NO_HEIGHT * fabs(high.rmin - low.rmin))
            continue;
        struct hull hull = {
            .z = {planes[start].z, high.z}, .inner = {low.rmin, high.rmin}, .outer = {low.rmax, high.rmax}};
        node = csg_union(csg, node, section_csg(csg, hull, shape->polycone.phi, shape->polycone.sides));
        start = i;
    }
    return cut_to_wedge(csg, node, shape->polycone.phi);
}

struct csg_node *shapes_outline(struct csg_builder *csg, const struct shape *shape)
{
    struct trapezoids pieces = {0};
    struct csg_node *node = NULL;
    csg->tables->out_of_memory |= !polygon_cut(shape->outline.points, shape->outline.count, &pieces);
    for (size_t i = 0; i < pieces.list.count && !csg_is_full(csg); i++) {
        const struct trapezoid *t = &pieces.list.items[i];
        struct hull hull = {
            .z = {t->y[0], t->y[1]}, .inner = {t->left[0], t->left[1]}, .outer = {t->right[0], t->right[1]}};
        node = csg_union(csg, node, section_csg(csg, hull, shape->outline.phi, shape->outline.sides));
    }
    free(pieces.list.items);
    return cut_to_wedge(csg, node, shape->outline.phi);
}

struct csg_node *shapes_cut_tube(struct csg_builder *csg, const struct shape *shape)
{
    struct vec3 low = shape->cut_tube.low, high = shape->cut_tube.high;
    double half_z = shape->cut_tube.half_z, rmax = shape->cut_tube.rmax;
    struct hull hull =
        shapes_cylinder_hull(-half_z + rmax * hypot(low.x, low.y) / low.z,
                             half_z + rmax * hypot(high.x, high.y) / high.z, shape->cut_tube.rmin, rmax);
    struct csg_node *node = shapes_cone_primitive(csg, &hull);
    csg_note_wall(csg, rmax - shape->cut_tube.rmin);
    uint32_t ends = shapes_add_plane(csg, low, (struct vec3){0, 0, -half_z});
    shapes_add_plane(csg, high, (struct vec3){0, 0, half_z});
    node = csg_intersect(csg, node, csg_primitive(csg, OP_PLANES, ends, 2));
    hull_set_wedge(&hull, shape->cut_tube.phi);
    return csg_enclose(csg, cut_to_wedge(csg, node, shape->cut_tube.phi), &hull);
}

/* All within `angle`, at most a right one, of the z axis on one side; it reaches past a ball of this radius.
 */
static struct csg_node *polar_cone(struct csg_builder *csg, double side, double angle, double radius)
{
    if (angle > PI / 2 - 1e-12)
        return csg_primitive(csg, OP_PLANES, shapes_add_plane(csg, (struct vec3){0, 0, -side}, ORIGIN), 1);
    double height = 2 * radius, rim = height * tan(angle);
    struct hull up = {.z = {0, height}, .outer = {0, rim}};
    if (side > 0)
        return shapes_cone_primitive(csg, &up);
    /* The apex stays at z0, where the radius of a very blunt cone keeps its digits. */
    const struct csg_transform *transform = csg->transform;
    csg_move(csg, &(struct affine){{{1, 0, 0}, {0, 1, 0}, {0, 0, -1}}, {0, 0, 0}});
    struct csg_node *down = shapes_cone_primitive(csg, &up);
    csg->transform = transform;
    return down;
}

/* Keeps what is within `angle` of the z axis on one side. */
static struct csg_node *cut_to_angle(struct csg_builder *csg, struct csg_node *node, double side,
                                     double angle, double radius)
{
    if (angle >= PI)
        return node;
    if (angle <= PI / 2)
        return csg_intersect(csg, node, polar_cone(csg, side, angle, radius));
    return csg_subtract(csg, node, polar_cone(csg, -side, PI - angle, radius));
}

struct csg_node *shapes_sphere(struct csg_builder *csg, const struct shape *shape)
{
    double rmin = shape->sphere.rmin, rmax = shape->sphere.rmax;
    double top = shape->sphere.theta_min, bottom = shape->sphere.theta_max;
    struct csg_node *node = shapes_quadric_of_revolution(csg, 1, 0, -rmax * rmax, rmax);
    csg_note_wall(csg, rmax - rmin);
    if (rmin > 0)
        node = csg_subtract(csg, node, shapes_quadric_of_revolution(csg, 1, 0, -rmin * rmin, rmin));
    node = cut_to_angle(csg, cut_to_angle(csg, node, 1, bottom, rmax), -1, PI - top, rmax);
    node = cut_to_wedge(csg, node, shape->sphere.phi);

    struct hull hull = {.rounding = rmax, .tight = true};
    if (top > 0 || bottom < PI || shape->sphere.phi.delta < 2 * PI) {
        double widest = top < PI / 2 && bottom > PI / 2 ? 1 : max_of(sin(top), sin(bottom));
        hull = shapes_cylinder_hull(min_of(rmin * cos(bottom), rmax * cos(bottom)),
                                    max_of(rmin * cos(top), rmax * cos(top)),
                                    rmin * min_of(sin(top), sin(bottom)), rmax * widest);
        hull_set_wedge(&hull, shape->sphere.phi);
    }
    hull.shell[0] = rmin;
    hull.shell[1] = rmax;
    return csg_enclose(csg, node, &hull);
}

static struct csg_node *solid_torus(struct csg_builder *csg, double ring, double tube)
{
    return csg_primitive(csg, OP_TORUS, tables_add_quad(csg->tables, ring, tube, 0, 0), 0);
}

struct csg_node *shapes_torus(struct csg_builder *csg, const struct shape *shape)
{
    double ring = shape->torus.rtor, tube = shape->torus.rmax, margin = tube + 1e-5 * ring;
    /* The washer around it spares most rays the quartic. */
    struct hull washer = shapes_cylinder_hull(-margin, margin, max_of(0, ring - margin), ring + margin);
    struct csg_node *node = cut_to_wedge(csg, shapes_cone_primitive(csg, &washer), shape->torus.phi);
    node = csg_intersect(csg, node, solid_torus(csg, ring, tube));
    csg_note_wall(csg, tube - shape->torus.rmin);
    if (shape->torus.rmin > 0)
        node = csg_subtract(csg, node, solid_torus(csg, ring, shape->torus.rmin));
    struct hull hull = shapes_cylinder_hull(-tube, tube, ring - tube, ring + tube);
    hull_set_wedge(&hull, shape->torus.phi);
    return csg_enclose(csg, node, &hull);
}
