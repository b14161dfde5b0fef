#include "gpu/overlaps/edges.h"

#define INSET 1e-5 /* of the way to the solid's middle: well above the rounding of a float */

static struct vec3 drawn_in(struct vec3 p, struct vec3 middle)
{
    return vec3_add(p, vec3_scale(vec3_sub(middle, p), INSET));
}

/* Corners 0 to 3 go round one end, and 4 to 7 round the other. */
static void hexahedron_edge(const struct vec3 corners[8], unsigned number, struct vec3 ends[2])
{
    struct vec3 middle = {0};
    for (int i = 0; i < 8; i++)
        middle = vec3_add(middle, vec3_scale(corners[i], 0.125));
    unsigned edge = number % 12, first = edge % 8,
             second = edge < 8 ? (edge & 4) + (edge + 1) % 4 : first + 4;
    ends[0] = drawn_in(corners[first], middle);
    ends[1] = drawn_in(corners[second], middle);
}

static struct vec3 hexahedron_corner(const struct shape *shape, int i)
{
    double up = i < 4 ? -1 : 1;
    if (shape->kind == SHAPE_TET)
        return shape->tet[i < 4 ? i - (i == 3) : 3];
    if (shape->kind == SHAPE_ARB8)
        return (struct vec3){shape->arb8.corners[i].x, shape->arb8.corners[i].y, up * shape->arb8.half_z};
    return (struct vec3){i & 2 ? shape->box.x : -shape->box.x, (i + 1) & 2 ? shape->box.y : -shape->box.y,
                         up * shape->box.z};
}

/* Puts two points (r, 0, z) of a profile at a corner between sides, or on a round solid at any azimuth. */
static void revolve(struct wedge phi, unsigned sides, struct random *random, struct vec3 ends[2])
{
    double share = sides ? (double)random_below(random, sides + 1) / sides : random_between(random, 0, 1);
    if (!sides && phi.delta < 2 * PI && random_below(random, 2))
        share = round(share);
    double angle = phi.start + phi.delta * (share + (0.5 - share) * INSET);
    double to_corner = sides ? 1 / cos(phi.delta / sides / 2) : 1;
    for (int i = 0; i < 2; i++)
        ends[i] =
            (struct vec3){ends[i].x * to_corner * cos(angle), ends[i].x * to_corner * sin(angle), ends[i].z};
}

static void polycone_edge(const struct shape *shape, unsigned number, struct random *random,
                          struct vec3 ends[2])
{
    const struct zplane *low = &shape->polycone.planes[random_below(random, shape->polycone.count - 1)];
    const struct zplane *high = low + 1;
    struct vec3 profile[4] = {
        {low->rmin, 0, low->z}, {low->rmax, 0, low->z}, {high->rmax, 0, high->z}, {high->rmin, 0, high->z}};
    struct vec3 middle = {(low->rmin + low->rmax + high->rmin + high->rmax) / 4, 0, (low->z + high->z) / 2};
    ends[0] = drawn_in(profile[number % 4], middle);
    ends[1] = drawn_in(profile[(number + 1) % 4], middle);
    revolve(shape->polycone.phi, shape->polycone.sides, random, ends);
}

/* Corner i, moved towards its neighbours: inwards at a convex corner, which is the kind that pokes. */
static struct point2 polygon_corner(const struct point2 *points, size_t count, size_t i)
{
    struct point2 before = points[(i + count - 1) % count], at = points[i % count],
                  after = points[(i + 1) % count];
    return (struct point2){at.x + (before.x + after.x - 2 * at.x) * INSET,
                           at.y + (before.y + after.y - 2 * at.y) * INSET};
}

static void outline_edge(const struct shape *shape, struct random *random, struct vec3 ends[2])
{
    size_t first = random_below(random, shape->outline.count);
    for (size_t i = 0; i < 2; i++) {
        struct point2 p = polygon_corner(shape->outline.points, shape->outline.count, first + i);
        ends[i] = (struct vec3){p.x, 0, p.y};
    }
    revolve(shape->outline.phi, shape->outline.sides, random, ends);
}

static void xtru_edge(const struct shape *shape, struct random *random, struct vec3 ends[2])
{
    size_t corner = random_below(random, shape->xtru.count);
    const struct xtru_section *section =
        &shape->xtru.sections[random_below(random, shape->xtru.section_count - 1)];
    struct point2 p = polygon_corner(shape->xtru.points, shape->xtru.count, corner);
    for (int i = 0; i < 2; i++, section++)
        ends[i] = (struct vec3){p.x * section->scale + section->offset.x,
                                p.y * section->scale + section->offset.y, section->z};
}

static void mesh_edge(const struct shape *shape, unsigned number, struct random *random, struct vec3 ends[2])
{
    const uint32_t *facet =
        shape->mesh.triangles + 3 * (size_t)random_below(random, shape->mesh.triangle_count);
    struct vec3 a = shape->mesh.vertices[facet[number % 3]],
                b = shape->mesh.vertices[facet[(number + 1) % 3]];
    struct vec3 c = shape->mesh.vertices[facet[(number + 2) % 3]];
    struct vec3 inwards = vec3_unit(vec3_cross(vec3_sub(c, a), vec3_sub(b, a)));
    struct vec3 behind = vec3_add(c, vec3_scale(inwards, vec3_length(vec3_sub(b, a)) / 4));
    ends[0] = drawn_in(a, behind);
    ends[1] = drawn_in(b, behind);
}

static bool primitive_edge(const struct shape *shape, unsigned number, struct random *random,
                           struct vec3 ends[2])
{
    struct vec3 corners[8];
    switch (shape->kind) {
    case SHAPE_BOX:
    case SHAPE_ARB8:
    case SHAPE_TET:
        for (int i = 0; i < 8; i++)
            corners[i] = hexahedron_corner(shape, i);
        hexahedron_edge(corners, number, ends);
        return true;
    case SHAPE_POLYCONE:
        polycone_edge(shape, number, random, ends);
        return true;
    case SHAPE_OUTLINE:
        outline_edge(shape, random, ends);
        return true;
    case SHAPE_XTRU:
        xtru_edge(shape, random, ends);
        return true;
    case SHAPE_MESH:
        mesh_edge(shape, number, random, ends);
        return true;
    default:
        return false;
    }
}

bool edges_line(const struct model *model, uint32_t shape, unsigned number, struct random *random,
                struct vec3 ends[2])
{
    const struct shape *part = &model->shapes.items[shape];
    struct affine to_solid = AFFINE_IDENTITY;
    while (part->kind == SHAPE_UNION || part->kind == SHAPE_SUBTRACTION || part->kind == SHAPE_INTERSECTION) {
        if (part->boolean.count == 0)
            return false;
        uint32_t choice = part->kind == SHAPE_SUBTRACTION ? 0 : random_below(random, part->boolean.count);
        to_solid = affine_compose(&to_solid, &part->boolean.operands[choice].to_parent);
        part = &model->shapes.items[part->boolean.operands[choice].shape];
    }
    if (!primitive_edge(part, number, random, ends))
        return false;
    for (int i = 0; i < 2; i++)
        ends[i] = affine_point(&to_solid, ends[i]);
    return vec3_length(vec3_sub(ends[1], ends[0])) > 0;
}
