/* Shapes whose sections are polygons. */
#include <stdlib.h>

#include "gpu/builder/polygon.h"
#include "gpu/builder/shapes.h"
#include "gpu/model/arb8.h"
#include "gpu/model/outline.h"

#define USUAL_LEAN 2   /* of a twisted side; the tolerance allows for so much */
#define FLAT_WARP 1e-6 /* mm, or this share of a side smaller than 1 mm: as flat as Geant4 asks of a trap */
#define NO_EDGE 1e-9   /* of the shape's size */
enum { MAX_CONVEX_SIDES = 64 }; /* a polygon with more is cut up, so that a hierarchy can pass over most */

uint32_t shapes_add_plane(struct csg_builder *csg, struct vec3 normal, struct vec3 point)
{
    normal = vec3_unit(normal);
    return tables_add_quad(csg->tables, normal.x, normal.y, normal.z, -vec3_dot(normal, point));
}

struct hull shapes_box_hull(struct csg_builder *csg, struct bounds box)
{
    struct vec3 *corners = csg_allocate(csg, 8, sizeof *corners);
    for (int i = 0; corners && i < 8; i++)
        corners[i] = (struct vec3){i & 1 ? box.max.x : box.min.x, i & 2 ? box.max.y : box.min.y,
                                   i & 4 ? box.max.z : box.min.z};
    return (struct hull){.points = corners, .point_count = corners ? 8 : 0, .is_box = corners};
}

struct csg_node *shapes_box(struct csg_builder *csg, const struct shape *shape)
{
    struct vec3 half = shape->box;
    struct hull hull = shapes_box_hull(csg, (struct bounds){vec3_scale(half, -1), half});
    hull.tight = true;
    uint32_t at = tables_add_quad(csg->tables, half.x, half.y, half.z, 0);
    return csg_enclose(csg, csg_primitive(csg, OP_BOX, at, 0), &hull);
}

struct csg_node *shapes_tet(struct csg_builder *csg, const struct shape *shape)
{
    const struct vec3 *v = shape->tet;
    uint32_t first = (uint32_t)csg->tables->quads.count;
    for (int i = 0; i < 4; i++) {
        struct vec3 base = v[(i + 1) % 4];
        struct vec3 normal = vec3_cross(vec3_sub(v[(i + 2) % 4], base), vec3_sub(v[(i + 3) % 4], base));
        shapes_add_plane(csg, vec3_scale(normal, vec3_dot(normal, vec3_sub(v[i], base)) > 0 ? -1 : 1), base);
    }
    struct hull hull = {.points = v, .point_count = 4, .first_plane = first, .plane_count = 4, .tight = true};
    return csg_enclose(csg, csg_primitive(csg, OP_PLANES, first, 4), &hull);
}

/* a(z) x + b(z) y + c(z) <= 0, scaled to be about a distance. */
struct ruled_equation {
    double a[2], b[2], c[3];
};

static struct ruled_equation equation_of(struct ruling r, double edge_length)
{
    struct point2 e = {r.edge.x / edge_length, r.edge.y / edge_length};
    struct point2 t = {r.turn.x / edge_length, r.turn.y / edge_length};
    return (struct ruled_equation){{e.y, t.y},
                                   {-e.x, -t.x},
                                   {e.x * r.point.y - e.y * r.point.x,
                                    e.x * r.drift.y - e.y * r.drift.x + t.x * r.point.y - t.y * r.point.x,
                                    t.x * r.drift.y - t.y * r.drift.x}};
}

struct csg_node *shapes_ruled_side(struct csg_builder *csg, struct ruling ruling, double edge_length)
{
    struct ruled_equation e = equation_of(ruling, edge_length);
    uint32_t at = tables_add_quad(csg->tables, 0, e.c[2], e.a[1] / 2, e.b[1] / 2);
    tables_add_quad(csg->tables, e.a[0] / 2, e.b[0] / 2, e.c[1] / 2, e.c[0]);
    return csg_primitive(csg, OP_QUADRIC, at, 0);
}

/* The side from the edge a-b at one height to the edge c-d at a greater one. */
struct ruled_face {
    struct vec3 a, b, c, d;
};

static struct ruled_face side_of(const struct vec3 *corners, size_t count, size_t i)
{
    size_t j = (i + 1) % count;
    return (struct ruled_face){corners[i], corners[j], corners[count + i], corners[count + j]};
}

static double side_width(struct ruled_face s)
{
    return max_of(vec3_length(vec3_sub(s.b, s.a)), vec3_length(vec3_sub(s.d, s.c)));
}

static struct vec3 side_normal(struct ruled_face s)
{
    struct vec3 along = vec3_add(vec3_sub(s.b, s.a), vec3_sub(s.d, s.c));
    return vec3_unit(vec3_cross(along, vec3_add(vec3_sub(s.c, s.a), vec3_sub(s.d, s.b))));
}

static bool side_is_flat(struct ruled_face s)
{
    struct vec3 normal = side_normal(s);
    double warp = fabs(vec3_dot(normal, vec3_sub(vec3_sub(s.d, s.c), vec3_sub(s.b, s.a)))) / 4;
    return vec3_length(normal) > 0 && warp <= FLAT_WARP * min_of(1, side_width(s));
}

static struct ruling side_ruling(struct ruled_face s)
{
    double height = s.c.z - s.a.z;
    struct vec3 edge = vec3_sub(s.b, s.a), drift = vec3_scale(vec3_sub(s.c, s.a), 1 / height);
    struct vec3 turn = vec3_scale(vec3_sub(vec3_sub(s.d, s.c), edge), 1 / height);
    return (struct ruling){{s.a.x - s.a.z * drift.x, s.a.y - s.a.z * drift.y},
                           {drift.x, drift.y},
                           {edge.x - s.a.z * turn.x, edge.y - s.a.z * turn.y},
                           {turn.x, turn.y}};
}

/* How fast a side's edge moves across itself with z, at most. */
static double side_lean(struct ruled_face s)
{
    struct vec3 edges[] = {vec3_sub(s.b, s.a), vec3_sub(s.d, s.c)},
                rises[] = {vec3_sub(s.c, s.a), vec3_sub(s.d, s.b)};
    double most = 0;
    for (int i = 0; i < 4; i++)
        most = max_of(most, fabs(vec3_cross(edges[i / 2], rises[i % 2]).z));
    return most / (side_width(s) * rises[0].z);
}

/* The corners of a prism in the arena, anticlockwise: the lower end, then the upper. NULL if it is flat. */
static struct vec3 *prism_corners(struct csg_builder *csg, const struct point2 *low,
                                  const struct point2 *high, size_t count, double z_low, double z_high)
{
    struct point2 middle[MAX_CONVEX_SIDES];
    for (size_t i = 0; i < count; i++)
        middle[i] = (struct point2){low[i].x + high[i].x, low[i].y + high[i].y};
    double area = polygon_area(middle, count) + polygon_area(low, count) + polygon_area(high, count);
    struct vec3 *corners = area != 0 && z_low < z_high ? csg_allocate(csg, 2 * count, sizeof *corners) : NULL;
    for (size_t i = 0; corners && i < count; i++) {
        size_t from = area > 0 ? i : count - 1 - i;
        corners[i] = (struct vec3){low[from].x, low[from].y, z_low};
        corners[count + i] = (struct vec3){high[from].x, high[from].y, z_high};
    }
    return corners;
}

static double least_side_width(const struct vec3 *corners, size_t count)
{
    double widest = 0;
    for (size_t i = 0; i < count; i++)
        widest = max_of(widest, side_width(side_of(corners, count, i)));
    return NO_EDGE * widest;
}

/* Between two convex polygons whose corners correspond. */
static struct csg_node *prism_csg(struct csg_builder *csg, const struct vec3 *corners, size_t count)
{
    if (!corners)
        return NULL;
    double least_width = least_side_width(corners, count);
    uint32_t at = tables_add_quad(csg->tables, corners[0].z, corners[count].z, 0, 0), planes = 0;
    for (size_t i = 0; i < count; i++) {
        struct ruled_face s = side_of(corners, count, i);
        if (side_width(s) > least_width && side_is_flat(s)) {
            shapes_add_plane(csg, side_normal(s),
                             vec3_scale(vec3_add(vec3_add(s.a, s.b), vec3_add(s.c, s.d)), 0.25));
            planes++;
        }
    }
    struct csg_node *node = csg_primitive(csg, OP_SLICE, at, planes);
    for (size_t i = 0; i < count; i++) {
        struct ruled_face s = side_of(corners, count, i);
        if (side_width(s) > least_width && !side_is_flat(s)) {
            csg_note_gain(csg, side_lean(s) / USUAL_LEAN);
            node = csg_intersect(csg, node, shapes_ruled_side(csg, side_ruling(s), side_width(s)));
        }
    }
    struct hull hull = {.points = corners,
                        .point_count = (uint32_t)(2 * count),
                        .first_plane = at + 1,
                        .plane_count = planes,
                        .tight = true};
    return csg_enclose(csg, node, &hull);
}

/* The triangles of three corners, from `first` on, through a slab. */
static struct csg_node *half_of_slab(struct csg_builder *csg, const struct shape *shape,
                                     struct arb8_slab slab, int first)
{
    double shares[] = {slab.low, (slab.low + slab.high) / 2, slab.high}, thickest = 0, size = 0;
    struct point2 triangles[COUNT(shares)][3], section[4];
    for (size_t level = 0; level < COUNT(shares); level++) {
        arb8_section(shape, shares[level], section);
        for (int i = 0; i < 3; i++)
            triangles[level][i] = section[(first + i) % 4];
        thickest = max_of(thickest, outline_thickness(triangles[level], 3));
        size = max_of(size, outline_thickness(section, 4));
    }
    if (thickest <= NO_EDGE * size)
        return NULL;
    double half_z = shape->arb8.half_z;
    return prism_csg(csg,
                     prism_corners(csg, triangles[0], triangles[2], 3, (2 * slab.low - 1) * half_z,
                                   (2 * slab.high - 1) * half_z),
                     3);
}

struct csg_node *shapes_arb8(struct csg_builder *csg, const struct shape *shape)
{
    const struct point2 *ends = shape->arb8.corners;
    if (arb8_has_convex_ends(shape))
        return prism_csg(csg, prism_corners(csg, ends, ends + 4, 4, -shape->arb8.half_z, shape->arb8.half_z),
                         4);
    struct arb8_slab slabs[ARB8_MAX_SLABS];
    struct csg_node *node = NULL;
    for (size_t i = 0, count = arb8_cut(shape, slabs); i < count; i++)
        for (int first = slabs[i].corner; first < 4; first += 2)
            node = csg_union(csg, node, half_of_slab(csg, shape, slabs[i], first));
    return node;
}

static struct csg_node *extrude(struct csg_builder *csg, const struct shape *shape,
                                const struct point2 *points, size_t count)
{
    struct csg_node *node = NULL;
    for (size_t s = 0; s + 1 < shape->xtru.section_count && !csg_is_full(csg); s++) {
        const struct xtru_section *section = &shape->xtru.sections[s];
        struct point2 ends[2][MAX_CONVEX_SIDES];
        for (int end = 0; end < 2; end++)
            for (size_t i = 0; i < count; i++)
                ends[end][i] = (struct point2){points[i].x * section[end].scale + section[end].offset.x,
                                               points[i].y * section[end].scale + section[end].offset.y};
        const struct vec3 *corners = prism_corners(csg, ends[0], ends[1], count, section[0].z, section[1].z);
        node = csg_union(csg, node, prism_csg(csg, corners, count));
    }
    return node;
}

struct csg_node *shapes_xtru(struct csg_builder *csg, const struct shape *shape)
{
    if (shape->xtru.count <= MAX_CONVEX_SIDES && polygon_is_convex(shape->xtru.points, shape->xtru.count))
        return extrude(csg, shape, shape->xtru.points, shape->xtru.count);
    struct trapezoids pieces = {0};
    struct csg_node *node = NULL;
    csg->tables->out_of_memory |= !polygon_cut(shape->xtru.points, shape->xtru.count, &pieces);
    for (size_t i = 0; i < pieces.list.count; i++) {
        const struct trapezoid *t = &pieces.list.items[i];
        struct point2 corners[] = {
            {t->left[0], t->y[0]}, {t->right[0], t->y[0]}, {t->right[1], t->y[1]}, {t->left[1], t->y[1]}};
        node = csg_union(csg, node, extrude(csg, shape, corners, COUNT(corners)));
    }
    free(pieces.list.items);
    return node;
}

static struct csg_node *twisted_side(struct csg_builder *csg, struct ruled_face s, double rate, double radius)
{
    struct ruled_equation e = equation_of(side_ruling(s), side_width(s));
    uint32_t at = tables_add_quad(csg->tables, e.a[0], e.a[1], e.b[0], e.b[1]);
    tables_add_quad(csg->tables, e.c[0], e.c[1], e.c[2], rate);
    tables_add_quad(csg->tables, s.c.z, radius, 0, 0);
    return csg_primitive(csg, OP_TWIST, at, 0);
}

struct csg_node *shapes_twisted_trap(struct csg_builder *csg, const struct shape *shape)
{
    double half_z = shape->twisted_trap.half_z, rate = shape->twisted_trap.twist / (2 * half_z), radius = 0;
    struct point2 ends[2][4], slope = shape->twisted_trap.centre_slope;
    for (int i = 0; i < 8; i++) {
        int end = i / 4, corner = i % 4;
        double y = corner < 2 ? -shape->twisted_trap.half_y[end] : shape->twisted_trap.half_y[end];
        double x =
            (corner < 2 ? shape->twisted_trap.half_x_at_low_y : shape->twisted_trap.half_x_at_high_y)[end];
        ends[end][corner] = (struct point2){(corner % 3 ? x : -x) + y * shape->twisted_trap.tan_alpha, y};
        radius = max_of(radius, 1.001 * hypot(ends[end][corner].x, y));
    }
    const struct vec3 *corners = prism_corners(csg, ends[0], ends[1], 4, -half_z, half_z);
    if (!corners)
        return NULL;
    csg_move(csg, &(struct affine){{{1, 0, slope.x}, {0, 1, slope.y}, {0, 0, 1}}, {0, 0, 0}});
    struct hull hull = shapes_cylinder_hull(-half_z, half_z, 0, radius);
    struct csg_node *node = shapes_cone_primitive(csg, &hull);
    for (size_t i = 0; i < 4; i++) {
        struct ruled_face s = side_of(corners, 4, i);
        if (side_width(s) > least_side_width(corners, 4)) {
            csg_note_gain(csg, (side_lean(s) + fabs(rate) * radius) / USUAL_LEAN);
            node = csg_intersect(csg, node, twisted_side(csg, s, rate, radius));
        }
    }
    return csg_enclose(csg, node, &hull);
}
