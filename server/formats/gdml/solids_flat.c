/* Solids with straight edges: boxes, trapezoids, their twisted kin, and the tetrahedron. */
#include "gpu/model/arb8.h"
#include "server/formats/gdml/define.h"
#include "server/formats/gdml/solids.h"

#define GEANT4_WARP 1e-6 /* mm: Geant4 refuses a trap whose side is further from flat */

static double half_of(struct gdml_reader *reader, struct xml_element *element, const char *attribute)
{
    return gdml_size(reader, element, attribute) / 2;
}

static struct point2 slope_of(struct gdml_reader *reader, struct xml_element *element, const char *theta,
                              const char *phi)
{
    double tangent = gdml_tangent(reader, element, theta), azimuth = gdml_angle(reader, element, phi);
    return (struct point2){tangent * cos(azimuth), tangent * sin(azimuth)};
}

void gdml_read_box(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    shape->kind = SHAPE_BOX;
    shape->box.x = half_of(reader, element, "x");
    shape->box.y = half_of(reader, element, "y");
    shape->box.z = half_of(reader, element, "z");
    shape_check(reader->builder, gdml_site(element), shape);
}

static struct shape_trap box_as_trap(struct gdml_reader *reader, struct xml_element *element)
{
    double x = half_of(reader, element, "x"), y = half_of(reader, element, "y");
    return (struct shape_trap){half_of(reader, element, "z"), {y, y}, {x, x}, {x, x}, {0, 0}, {0, 0}};
}

static struct shape_trap trd_as_trap(struct gdml_reader *reader, struct xml_element *element)
{
    struct shape_trap trap = {.half_z = half_of(reader, element, "z")};
    for (int end = 0; end < 2; end++) {
        trap.half_x_at_low_y[end] = trap.half_x_at_high_y[end] = half_of(reader, element, end ? "x2" : "x1");
        trap.half_y[end] = half_of(reader, element, end ? "y2" : "y1");
    }
    return trap;
}

static struct shape_trap trap_lengths(struct gdml_reader *reader, struct xml_element *element)
{
    struct shape_trap trap = {.half_z = half_of(reader, element, "z")};
    for (int end = 0; end < 2; end++) {
        trap.half_y[end] = half_of(reader, element, end ? "y2" : "y1");
        trap.half_x_at_low_y[end] = half_of(reader, element, end ? "x3" : "x1");
        trap.half_x_at_high_y[end] = half_of(reader, element, end ? "x4" : "x2");
    }
    return trap;
}

void gdml_read_trd(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    shape_make_trap(reader->builder, gdml_site(element), shape, trd_as_trap(reader, element));
}

void gdml_read_para(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    struct shape_trap trap = box_as_trap(reader, element);
    bool alpha_is_right = gdml_is_right_angle(reader, element, "alpha");
    if (gdml_is_right_angle(reader, element, "theta") || alpha_is_right) {
        gdml_angle(reader, element, "phi");
        if (!gdml_failed(reader))
            gdml_warn(reader, WARNING_NO_THICKNESS, element,
                      "%s is a right angle, which shears it flat; it counts as empty",
                      alpha_is_right ? "alpha" : "theta");
        shape->kind = SHAPE_EMPTY;
        return;
    }
    trap.tan_alpha[0] = trap.tan_alpha[1] = gdml_tangent(reader, element, "alpha");
    trap.centre_slope = slope_of(reader, element, "theta", "phi");
    shape_make_trap(reader->builder, gdml_site(element), shape, trap);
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

void gdml_read_trap(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    struct shape_trap trap = trap_lengths(reader, element);
    trap.tan_alpha[0] = gdml_tangent(reader, element, "alpha1");
    trap.tan_alpha[1] = gdml_tangent(reader, element, "alpha2");
    trap.centre_slope = slope_of(reader, element, "theta", "phi");
    shape_make_trap(reader->builder, gdml_site(element), shape, trap);
    double warp = shape->kind == SHAPE_ARB8 ? max_of(side_warp(shape, 1), side_warp(shape, 3)) : 0;
    if (warp > GEANT4_WARP)
        gdml_warn(
            reader, WARNING_WARPED_FACE, element,
            "a side is %.2g mm from flat, which Geant4 refuses; it is kept, as the surface between its edges",
            warp);
}

void gdml_read_arb8(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    shape->kind = SHAPE_ARB8;
    shape->arb8.half_z = gdml_size(reader, element, "dz");
    for (int i = 0; i < 8; i++) {
        char x[] = {'v', (char)('1' + i), 'x', '\0'}, y[] = {'v', (char)('1' + i), 'y', '\0'};
        shape->arb8.corners[i].x = gdml_length(reader, element, x);
        shape->arb8.corners[i].y = gdml_length(reader, element, y);
    }
    if (shape_check(reader->builder, gdml_site(element), shape) && !arb8_has_convex_ends(shape))
        gdml_warn(reader, WARNING_NOT_GEANT4, element, "an end is concave, which Geant4 refuses; it is kept");
}

void gdml_read_tet(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    static const char *const attributes[] = {"vertex1", "vertex2", "vertex3", "vertex4"};
    shape->kind = SHAPE_TET;
    struct vec3 *corners = shape->tet;
    for (int i = 0; i < 4; i++)
        corners[i] = gdml_vertex(reader, element, attributes[i]);
    shape_check(reader->builder, gdml_site(element), shape);
}

static void set_twisted(struct gdml_reader *reader, struct xml_element *element, struct shape *shape,
                        struct shape_trap trap)
{
    double twist = gdml_angle(reader, element, "PhiTwist");
    if (fabs(twist) > PI)
        gdml_fail(reader, element, "PhiTwist is %g degrees, more than the 180 that are supported",
                  twist * 180 / PI);
    if (!shape_has_thickness(reader->builder, gdml_site(element), shape, shape_trap_thickness(&trap)))
        return;
    if (twist == 0 || fabs(twist) >= PI / 2)
        gdml_warn(reader, WARNING_NOT_GEANT4, element, "Geant4 refuses a PhiTwist of %g degrees",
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

void gdml_read_twisted_box(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    set_twisted(reader, element, shape, box_as_trap(reader, element));
}

void gdml_read_twisted_trd(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    set_twisted(reader, element, shape, trd_as_trap(reader, element));
}

void gdml_read_twisted_trap(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    struct shape_trap trap = trap_lengths(reader, element);
    trap.tan_alpha[0] = trap.tan_alpha[1] = gdml_tangent(reader, element, "Alph");
    trap.centre_slope = slope_of(reader, element, "Theta", "Phi");
    set_twisted(reader, element, shape, trap);
}
