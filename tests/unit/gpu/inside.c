#include "tests/unit/gpu/inside.h"

static double mix(double low, double high, double share)
{
    return low + (high - low) * share;
}

static double square(double x)
{
    return x * x;
}

static bool between(double low, double x, double high)
{
    return low <= x && x <= high;
}

/* The azimuth of p past the start of a wedge, from 0 to 2 PI. */
static double azimuth_past(struct wedge phi, struct vec3 p)
{
    double angle = atan2(p.y, p.x) - phi.start;
    return angle - 2 * PI * floor(angle / (2 * PI));
}

static bool in_wedge(struct wedge phi, struct vec3 p)
{
    return azimuth_past(phi, p) <= phi.delta;
}

/* The distance from the z axis; with sides, as measured across the flat that p faces. */
static double radius(struct wedge phi, unsigned sides, struct vec3 p)
{
    if (sides == 0)
        return hypot(p.x, p.y);
    double step = phi.delta / sides;
    return hypot(p.x, p.y) * cos(fmod(azimuth_past(phi, p), step) - step / 2);
}

static bool in_polygon(const struct point2 *points, size_t count, double x, double y)
{
    bool inside = false;
    for (size_t i = 0; i < count; i++) {
        struct point2 a = points[i], b = points[(i + 1) % count];
        if ((a.y > y) != (b.y > y) && x < mix(a.x, b.x, (y - a.y) / (b.y - a.y)))
            inside = !inside;
    }
    return inside;
}

static bool in_arb8(const struct shape *shape, struct vec3 p)
{
    const struct point2 *corners = shape->arb8.corners;
    double share = (p.z / shape->arb8.half_z + 1) / 2;
    struct point2 section[4];
    for (int i = 0; i < 4; i++)
        section[i] = (struct point2){mix(corners[i].x, corners[i + 4].x, share),
                                     mix(corners[i].y, corners[i + 4].y, share)};
    return between(0, share, 1) && in_polygon(section, 4, p.x, p.y);
}

static bool in_tet(const struct vec3 corners[4], struct vec3 p)
{
    for (int i = 0; i < 4; i++) {
        struct vec3 a = corners[(i + 1) % 4], b = corners[(i + 2) % 4], c = corners[(i + 3) % 4];
        struct vec3 normal = vec3_cross(vec3_sub(b, a), vec3_sub(c, a));
        if (vec3_dot(normal, vec3_sub(p, a)) * vec3_dot(normal, vec3_sub(corners[i], a)) < 0)
            return false;
    }
    return true;
}

static bool in_polycone(const struct shape *shape, struct vec3 p)
{
    double r = radius(shape->polycone.phi, shape->polycone.sides, p);
    for (size_t i = 1; i < shape->polycone.count; i++) {
        struct zplane low = shape->polycone.planes[i - 1], high = shape->polycone.planes[i];
        if (p.z < low.z || p.z >= high.z)
            continue;
        double share = (p.z - low.z) / (high.z - low.z);
        return between(mix(low.rmin, high.rmin, share), r, mix(low.rmax, high.rmax, share)) &&
               in_wedge(shape->polycone.phi, p);
    }
    return false;
}

static bool in_outline(const struct shape *shape, struct vec3 p)
{
    double r = radius(shape->outline.phi, shape->outline.sides, p);
    return in_wedge(shape->outline.phi, p) && in_polygon(shape->outline.points, shape->outline.count, r, p.z);
}

static bool in_cut_tube(const struct shape *shape, struct vec3 p)
{
    struct vec3 top = {0, 0, shape->cut_tube.half_z};
    return between(shape->cut_tube.rmin, hypot(p.x, p.y), shape->cut_tube.rmax) &&
           in_wedge(shape->cut_tube.phi, p) && vec3_dot(vec3_add(p, top), shape->cut_tube.low) <= 0 &&
           vec3_dot(vec3_sub(p, top), shape->cut_tube.high) <= 0;
}

static bool in_sphere(const struct shape *shape, struct vec3 p)
{
    return between(shape->sphere.rmin, vec3_length(p), shape->sphere.rmax) &&
           in_wedge(shape->sphere.phi, p) &&
           between(shape->sphere.theta_min, atan2(hypot(p.x, p.y), p.z), shape->sphere.theta_max);
}

static bool in_torus(const struct shape *shape, struct vec3 p)
{
    return between(shape->torus.rmin, hypot(hypot(p.x, p.y) - shape->torus.rtor, p.z), shape->torus.rmax) &&
           in_wedge(shape->torus.phi, p);
}

static bool in_ellipsoid(const struct shape *shape, struct vec3 p)
{
    struct vec3 axes = shape->ellipsoid.semi_axes;
    return square(p.x / axes.x) + square(p.y / axes.y) + square(p.z / axes.z) <= 1 &&
           between(shape->ellipsoid.z_min, p.z, shape->ellipsoid.z_max);
}

static bool in_elcone(const struct shape *shape, struct vec3 p)
{
    return hypot(p.x / shape->elcone.slope_x, p.y / shape->elcone.slope_y) <= shape->elcone.z_apex - p.z &&
           fabs(p.z) <= shape->elcone.half_z;
}

static bool in_paraboloid(const struct shape *shape, struct vec3 p)
{
    double share = (p.z / shape->paraboloid.half_z + 1) / 2;
    return between(0, share, 1) && square(p.x) + square(p.y) <= mix(square(shape->paraboloid.r_low),
                                                                    square(shape->paraboloid.r_high), share);
}

static bool in_hype(const struct shape *shape, struct vec3 p)
{
    return between(hypot(shape->hype.rmin, p.z * shape->hype.tan_inner), hypot(p.x, p.y),
                   hypot(shape->hype.rmax, p.z * shape->hype.tan_outer)) &&
           fabs(p.z) <= shape->hype.half_z;
}

static bool in_xtru(const struct shape *shape, struct vec3 p)
{
    for (size_t i = 1; i < shape->xtru.section_count; i++) {
        struct xtru_section low = shape->xtru.sections[i - 1], high = shape->xtru.sections[i];
        if (p.z < low.z || p.z >= high.z)
            continue;
        double share = (p.z - low.z) / (high.z - low.z), scale = mix(low.scale, high.scale, share);
        double x = p.x - mix(low.offset.x, high.offset.x, share);
        double y = p.y - mix(low.offset.y, high.offset.y, share);
        return scale > 0 && in_polygon(shape->xtru.points, shape->xtru.count, x / scale, y / scale);
    }
    return false;
}

/* The solid angles of the facets add up to 4 PI times the winding number. */
static bool in_mesh(const struct shape *shape, struct vec3 p)
{
    double angle = 0;
    for (size_t i = 0; i < shape->mesh.triangle_count; i++) {
        struct vec3 to[3];
        for (size_t k = 0; k < 3; k++)
            to[k] = vec3_unit(vec3_sub(shape->mesh.vertices[shape->mesh.triangles[3 * i + k]], p));
        angle += 2 * atan2(vec3_dot(to[0], vec3_cross(to[1], to[2])),
                           1 + vec3_dot(to[0], to[1]) + vec3_dot(to[1], to[2]) + vec3_dot(to[2], to[0]));
    }
    return angle > 2 * PI;
}

static bool in_twisted_trap(const struct shape *shape, struct vec3 p)
{
    double share = (p.z / shape->twisted_trap.half_z + 1) / 2;
    double angle = shape->twisted_trap.twist * (share - 0.5);
    double dx = p.x - p.z * shape->twisted_trap.centre_slope.x;
    double dy = p.y - p.z * shape->twisted_trap.centre_slope.y;
    double x = dx * cos(angle) + dy * sin(angle), y = dy * cos(angle) - dx * sin(angle);
    const double *ys = shape->twisted_trap.half_y;
    const double *lows = shape->twisted_trap.half_x_at_low_y, *highs = shape->twisted_trap.half_x_at_high_y;
    double up = (y / mix(ys[0], ys[1], share) + 1) / 2;
    double half_x = mix(mix(lows[0], lows[1], share), mix(highs[0], highs[1], share), up);
    return between(0, share, 1) && between(0, up, 1) && fabs(x - y * shape->twisted_trap.tan_alpha) <= half_x;
}

static bool in_twisted_tube(const struct shape *shape, struct vec3 p)
{
    double k = shape->twisted_tube.twist_rate * p.z, phi = shape->twisted_tube.phi;
    return between(shape->twisted_tube.z_min, p.z, shape->twisted_tube.z_max) &&
           between(shape->twisted_tube.rmin, hypot(p.x, p.y) / hypot(1, k), shape->twisted_tube.rmax) &&
           in_wedge((struct wedge){atan(k) - phi / 2, phi}, p);
}

static struct vec3 taken_back(const struct affine *map, struct vec3 p)
{
    struct affine inverse = affine_inverse(map);
    return affine_point(&inverse, p);
}

static bool in_boolean(const struct model *model, const struct shape *shape, struct vec3 p)
{
    bool inside = false;
    for (size_t i = 0; i < shape->boolean.count; i++) {
        const struct operand *operand = &shape->boolean.operands[i];
        bool within = shape_contains(model, operand->shape, taken_back(&operand->to_parent, p));
        if (i == 0 || shape->kind == SHAPE_UNION)
            inside = inside || within;
        else
            inside = inside && within == (shape->kind == SHAPE_INTERSECTION);
    }
    return inside;
}

bool shape_contains(const struct model *model, uint32_t shape, struct vec3 p)
{
    const struct shape *it = &model->shapes.items[shape];
    switch (it->kind) {
    case SHAPE_ENVELOPE:
    case SHAPE_EMPTY:
        return false;
    case SHAPE_BOX:
        return fabs(p.x) <= it->box.x && fabs(p.y) <= it->box.y && fabs(p.z) <= it->box.z;
    case SHAPE_ARB8:
        return in_arb8(it, p);
    case SHAPE_TET:
        return in_tet(it->tet, p);
    case SHAPE_POLYCONE:
        return in_polycone(it, p);
    case SHAPE_OUTLINE:
        return in_outline(it, p);
    case SHAPE_CUT_TUBE:
        return in_cut_tube(it, p);
    case SHAPE_SPHERE:
        return in_sphere(it, p);
    case SHAPE_TORUS:
        return in_torus(it, p);
    case SHAPE_ELTUBE:
        return hypot(p.x / it->eltube.x, p.y / it->eltube.y) <= 1 && fabs(p.z) <= it->eltube.z;
    case SHAPE_ELLIPSOID:
        return in_ellipsoid(it, p);
    case SHAPE_ELCONE:
        return in_elcone(it, p);
    case SHAPE_PARABOLOID:
        return in_paraboloid(it, p);
    case SHAPE_HYPE:
        return in_hype(it, p);
    case SHAPE_XTRU:
        return in_xtru(it, p);
    case SHAPE_MESH:
        return in_mesh(it, p);
    case SHAPE_TWISTED_TRAP:
        return in_twisted_trap(it, p);
    case SHAPE_TWISTED_TUBE:
        return in_twisted_tube(it, p);
    case SHAPE_UNION:
    case SHAPE_SUBTRACTION:
    case SHAPE_INTERSECTION:
        return in_boolean(model, it, p);
    }
    return false;
}

static uint32_t descend(const struct model *model, const uint16_t *tags, uint32_t index, struct vec3 p)
{
    const struct volume *volume = &model->volumes.items[index];
    if (!shape_contains(model, volume->shape, p))
        return NOWHERE;
    if (tags && tags[index] == TAG_HIDDEN)
        return index;
    for (uint32_t i = 0; i < volume->daughter_count; i++) {
        const struct placement *daughter = &model->placements.items[volume->first_daughter + i];
        uint32_t found = descend(model, tags, daughter->volume, taken_back(&daughter->to_mother, p));
        if (found != NOWHERE)
            return found;
    }
    return index;
}

uint32_t volume_at(const struct model *model, const struct selection *selection, struct vec3 p)
{
    if (hypot(p.x, p.y) > selection->within_r || fabs(p.z) > selection->within_z)
        return NOWHERE;
    return descend(model, selection->tags, selection->volume, p);
}
