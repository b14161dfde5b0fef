/* Solids with straight edges: boxes, trapezoids, their twisted kin, and the tetrahedron. */
#include "server/formats/gdml/define.h"
#include "server/formats/gdml/outline.h"
#include "server/formats/gdml/solids.h"

#define GEANT4_WARP 1e-6 /* mm: Geant4 refuses a trap whose side is further from flat */

static double half_of(struct reader *reader, struct element *element, const char *attribute)
{
    return size_of(reader, element, attribute) / 2;
}

static struct point2 slope_of(struct reader *reader, struct element *element, const char *theta,
                              const char *phi)
{
    double tangent = tangent_of(reader, element, theta), azimuth = angle_of(reader, element, phi);
    return (struct point2){tangent * cos(azimuth), tangent * sin(azimuth)};
}

void read_box(struct reader *reader, struct element *element, struct shape *shape)
{
    shape->kind = SHAPE_BOX;
    shape->box.x = half_of(reader, element, "x");
    shape->box.y = half_of(reader, element, "y");
    shape->box.z = half_of(reader, element, "z");
    has_thickness(reader, element, shape, 2 * min_of(shape->box.x, min_of(shape->box.y, shape->box.z)));
}

static struct trap box_as_trap(struct reader *reader, struct element *element)
{
    double x = half_of(reader, element, "x"), y = half_of(reader, element, "y");
    return (struct trap){half_of(reader, element, "z"), {y, y}, {x, x}, {x, x}, {0, 0}, {0, 0}};
}

static struct trap trd_as_trap(struct reader *reader, struct element *element)
{
    struct trap trap = {.half_z = half_of(reader, element, "z")};
    for (int end = 0; end < 2; end++) {
        trap.half_x_at_low_y[end] = trap.half_x_at_high_y[end] = half_of(reader, element, end ? "x2" : "x1");
        trap.half_y[end] = half_of(reader, element, end ? "y2" : "y1");
    }
    return trap;
}

static struct trap trap_lengths(struct reader *reader, struct element *element)
{
    struct trap trap = {.half_z = half_of(reader, element, "z")};
    for (int end = 0; end < 2; end++) {
        trap.half_y[end] = half_of(reader, element, end ? "y2" : "y1");
        trap.half_x_at_low_y[end] = half_of(reader, element, end ? "x3" : "x1");
        trap.half_x_at_high_y[end] = half_of(reader, element, end ? "x4" : "x2");
    }
    return trap;
}

static double trap_thickness(const struct trap *trap)
{
    double x = trap->half_x_at_low_y[0] + trap->half_x_at_high_y[0] + trap->half_x_at_low_y[1] +
               trap->half_x_at_high_y[1];
    return min_of(2 * trap->half_z, min_of(x / 2, trap->half_y[0] + trap->half_y[1]));
}

static void set_trap(struct reader *reader, const struct element *element, struct shape *shape,
                     struct trap trap)
{
    if (has_thickness(reader, element, shape, trap_thickness(&trap)))
        shape_set_trap(shape, &trap);
}

void read_trd(struct reader *reader, struct element *element, struct shape *shape)
{
    set_trap(reader, element, shape, trd_as_trap(reader, element));
}

void read_para(struct reader *reader, struct element *element, struct shape *shape)
{
    struct trap trap = box_as_trap(reader, element);
    trap.tan_alpha[0] = trap.tan_alpha[1] = tangent_of(reader, element, "alpha");
    trap.centre_slope = slope_of(reader, element, "theta", "phi");
    set_trap(reader, element, shape, trap);
}

/* How far the corners of the side from corner `first` lie from the plane between them. */
static double side_warp(const struct shape *shape, int first)
{
    const struct point2 *corners = shape->arb8.corners;
    double h = shape->arb8.half_z;
    int second = (first + 1) % 4;
    struct vec3 a = {corners[first].x, corners[first].y, -h}, b = {corners[second].x, corners[second].y, -h};
    struct vec3 c = {corners[second + 4].x, corners[second + 4].y, h};
    struct vec3 d = {corners[first + 4].x, corners[first + 4].y, h};
    return fabs(vec3_dot(vec3_unit(vec3_cross(vec3_sub(c, a), vec3_sub(d, b))), vec3_sub(b, a))) / 2;
}

void read_trap(struct reader *reader, struct element *element, struct shape *shape)
{
    struct trap trap = trap_lengths(reader, element);
    trap.tan_alpha[0] = tangent_of(reader, element, "alpha1");
    trap.tan_alpha[1] = tangent_of(reader, element, "alpha2");
    trap.centre_slope = slope_of(reader, element, "theta", "phi");
    set_trap(reader, element, shape, trap);
    double warp = shape->kind == SHAPE_ARB8 ? max_of(side_warp(shape, 1), side_warp(shape, 3)) : 0;
    if (warp > GEANT4_WARP)
        warn(
            reader, WARNING_WARPED_FACE, element,
            "a side is %.2g mm from flat, which Geant4 refuses; it is kept, as the surface between its edges",
            warp);
}

/* The section at a share of the way up. */
static void arb8_section(const struct shape *shape, double share, struct point2 section[4])
{
    const struct point2 *low = shape->arb8.corners, *high = low + 4;
    for (int i = 0; i < 4; i++)
        section[i] = (struct point2){low[i].x + share * (high[i].x - low[i].x),
                                     low[i].y + share * (high[i].y - low[i].y)};
}

void read_arb8(struct reader *reader, struct element *element, struct shape *shape)
{
    shape->kind = SHAPE_ARB8;
    shape->arb8.half_z = size_of(reader, element, "dz");
    for (int i = 0; i < 8; i++) {
        char x[] = {'v', (char)('1' + i), 'x', '\0'}, y[] = {'v', (char)('1' + i), 'y', '\0'};
        shape->arb8.corners[i].x = length_of(reader, element, x);
        shape->arb8.corners[i].y = length_of(reader, element, y);
    }
    const struct point2 *low = shape->arb8.corners, *high = low + 4;
    struct point2 middle[4];
    arb8_section(shape, 0.5, middle);
    double thinner = min_of(outline_thickness(low, 4), outline_thickness(high, 4));
    double thickest =
        max_of(outline_thickness(middle, 4), max_of(outline_thickness(low, 4), outline_thickness(high, 4)));
    if (!outline_is_convex(low, 4) || !outline_is_convex(high, 4))
        fail(reader, element, "its end at %cdz is concave or crosses itself",
             outline_is_convex(low, 4) ? '+' : '-');
    else if (polygon_area(low, 4) * polygon_area(high, 4) < 0 && thinner > 1e-6 * thickest + THIN)
        fail(reader, element, "the corners of its two ends run in opposite directions");
    has_thickness(reader, element, shape, min_of(2 * shape->arb8.half_z, thickest));
}

void read_tet(struct reader *reader, struct element *element, struct shape *shape)
{
    static const char *const attributes[] = {"vertex1", "vertex2", "vertex3", "vertex4"};
    shape->kind = SHAPE_TET;
    struct vec3 *corners = shape->tet;
    for (int i = 0; i < 4; i++)
        corners[i] = vertex_of(reader, element, attributes[i]);
    double twice_area = 0;
    for (int i = 0; i < 4; i++)
        twice_area = max_of(twice_area, vec3_length(vec3_cross(vec3_sub(corners[(i + 1) % 4], corners[i]),
                                                               vec3_sub(corners[(i + 2) % 4], corners[i]))));
    double six_volumes =
        vec3_dot(vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0])),
                 vec3_sub(corners[3], corners[0]));
    has_thickness(reader, element, shape, twice_area > 0 ? fabs(six_volumes) / twice_area : 0);
}

static void set_twisted(struct reader *reader, struct element *element, struct shape *shape, struct trap trap)
{
    double twist = angle_of(reader, element, "PhiTwist");
    if (fabs(twist) > PI)
        fail(reader, element, "PhiTwist is %g degrees, more than the 180 that are supported",
             twist * 180 / PI);
    if (!has_thickness(reader, element, shape, trap_thickness(&trap)))
        return;
    if (twist == 0 || fabs(twist) >= PI / 2)
        warn(reader, WARNING_NOT_GEANT4, element, "Geant4 refuses a PhiTwist of %g degrees",
             twist * 180 / PI);
    if (twist == 0) {
        shape_set_trap(shape, &trap);
        return;
    }
    shape->kind = SHAPE_TWISTED_TRAP;
    shape->twisted_trap.twist = twist;
    shape->twisted_trap.half_z = trap.half_z;
    shape->twisted_trap.tan_alpha = trap.tan_alpha[0];
    shape->twisted_trap.centre_slope = trap.centre_slope;
    for (int end = 0; end < 2; end++) {
        shape->twisted_trap.half_y[end] = trap.half_y[end];
        shape->twisted_trap.half_x_at_low_y[end] = trap.half_x_at_low_y[end];
        shape->twisted_trap.half_x_at_high_y[end] = trap.half_x_at_high_y[end];
    }
}

void read_twisted_box(struct reader *reader, struct element *element, struct shape *shape)
{
    set_twisted(reader, element, shape, box_as_trap(reader, element));
}

void read_twisted_trd(struct reader *reader, struct element *element, struct shape *shape)
{
    set_twisted(reader, element, shape, trd_as_trap(reader, element));
}

void read_twisted_trap(struct reader *reader, struct element *element, struct shape *shape)
{
    struct trap trap = trap_lengths(reader, element);
    trap.tan_alpha[0] = trap.tan_alpha[1] = tangent_of(reader, element, "Alph");
    trap.centre_slope = slope_of(reader, element, "Theta", "Phi");
    set_twisted(reader, element, shape, trap);
}
