/* Solids that list their planes or corners: polycones, polyhedra and extrusions. */
#include <stdlib.h>

#include "server/formats/gdml/loop.h"
#include "server/formats/gdml/solids.h"

#define MAX_SCALING 1e9

/* The children of one solid. Only the tags that `tags` lists are taken. */
struct gdml_rows {
    const char *const *tags;
    double length_unit, radius_factor;
    ARRAY(struct zplane) planes;
    struct model_outline points;
    ARRAY(struct xtru_section) sections;
};

static bool take_plane(struct gdml_reader *reader, struct xml_element *child, struct gdml_rows *rows)
{
    struct zplane plane = {.z = gdml_length(reader, child, "z")};
    double rmax = gdml_size(reader, child, "rmax");
    plane.rmin = gdml_inner_radius(reader, child, "rmin", rmax) * rows->radius_factor;
    plane.rmax = rmax * rows->radius_factor;
    return ARRAY_PUSH(rows->planes, plane);
}

static bool take_point(struct gdml_reader *reader, struct xml_element *child, struct gdml_rows *rows)
{
    bool is_rz = gdml_has_tag(child, "rzpoint");
    struct point2 point;
    point.x = is_rz ? gdml_size(reader, child, "r") * rows->radius_factor : gdml_length(reader, child, "x");
    point.y = gdml_length(reader, child, is_rz ? "z" : "y");
    return ARRAY_PUSH(rows->points, point);
}

static bool take_section(struct gdml_reader *reader, struct xml_element *child, struct gdml_rows *rows)
{
    struct xtru_section section = {.z = gdml_length(reader, child, "zPosition")};
    section.offset.x = gdml_length(reader, child, "xOffset");
    section.offset.y = gdml_length(reader, child, "yOffset");
    section.scale = gdml_number_or(reader, child, "scalingFactor", 1);
    if (fabs(section.scale) > MAX_SCALING)
        gdml_fail(reader, child, "scalingFactor is %g, past the limit of %g", section.scale, MAX_SCALING);
    return ARRAY_PUSH(rows->sections, section);
}

static void take_row(struct gdml_reader *reader, struct xml_element *child, void *context)
{
    struct gdml_rows *rows = context;
    const char *const *tag = rows->tags;
    while (*tag && !gdml_has_tag(child, *tag))
        tag++;
    if (!*tag) {
        gdml_warn_unknown_element(reader, child);
        return;
    }
    child->length_unit = rows->length_unit;
    model_allocated(reader->builder, gdml_has_tag(child, "zplane")    ? take_plane(reader, child, rows)
                                     : gdml_has_tag(child, "section") ? take_section(reader, child, rows)
                                                                      : take_point(reader, child, rows));
    gdml_warn_unused_attributes(reader, child);
    if (rows->planes.count + rows->points.count + rows->sections.count > MODEL_MAX_POLYGON_POINTS)
        gdml_fail_limit(reader, child, "more than the limit of %d points and planes",
                        MODEL_MAX_POLYGON_POINTS);
}

static struct gdml_rows read_rows(struct gdml_reader *reader, struct xml_element *element,
                                  const char *const *tags, double radius_factor)
{
    struct gdml_rows rows = {tags, gdml_length_unit(reader, element), .radius_factor = radius_factor};
    gdml_each_child(reader, element, take_row, &rows);
    return rows;
}

static void free_rows(struct gdml_rows *rows)
{
    free(rows->planes.items);
    free(rows->points.items);
    free(rows->sections.items);
}

static bool has_enough(struct gdml_reader *reader, const struct xml_element *element, const char *tag,
                       size_t count, size_t least)
{
    return !gdml_failed(reader) &&
           (count >= least ||
            gdml_fail(reader, element, "it has %zu of <%s>, and needs at least %zu", count, tag, least));
}

/* An opening of 0 or less is a full turn here. */
static struct wedge turn_of(struct gdml_reader *reader, struct xml_element *element, const char *start,
                            const char *delta)
{
    double from = gdml_angle(reader, element, start), opening = gdml_angle(reader, element, delta);
    return shape_wedge(from, opening > 0 ? opening : 2 * PI);
}

static unsigned sides_of(struct gdml_reader *reader, struct xml_element *element, const char *attribute,
                         struct wedge phi)
{
    int32_t sides = gdml_integer(reader, element, attribute);
    if (sides > MODEL_MAX_SIDES)
        return gdml_fail_limit(reader, element, "%s is %d, past the limit of %d", attribute, sides,
                               MODEL_MAX_SIDES);
    if (sides < 1 || phi.delta / sides > PI - 1e-6)
        return gdml_fail(reader, element, "%s is %d, too few for %g degrees", attribute, sides,
                         phi.delta * 180 / PI);
    return (unsigned)sides;
}

static void read_planes(struct gdml_reader *reader, struct xml_element *element, struct shape *shape,
                        double radius_factor)
{
    struct gdml_rows rows = read_rows(reader, element, (const char *const[]){"zplane", NULL}, radius_factor);
    if (has_enough(reader, element, "zplane", rows.planes.count, 2))
        shape_make_polycone(reader->builder, gdml_site(element), shape, rows.planes.items, rows.planes.count);
    free_rows(&rows);
}

void gdml_read_polycone(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    shape->polycone.phi = turn_of(reader, element, "startphi", "deltaphi");
    read_planes(reader, element, shape, 1);
}

void gdml_read_polycone_dimensions(struct gdml_reader *reader, struct xml_element *element,
                                   struct shape *shape)
{
    shape->polycone.phi = turn_of(reader, element, "startPhi", "openPhi");
    read_planes(reader, element, shape, 1);
}

void gdml_read_polyhedra(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    shape->polycone.phi = turn_of(reader, element, "startphi", "deltaphi");
    shape->polycone.sides = sides_of(reader, element, "numsides", shape->polycone.phi);
    read_planes(reader, element, shape, 1);
}

/* Here, as in a genericPolyhedra, the radii reach the corners. */
void gdml_read_polyhedra_dimensions(struct gdml_reader *reader, struct xml_element *element,
                                    struct shape *shape)
{
    shape->polycone.phi = turn_of(reader, element, "startPhi", "openPhi");
    shape->polycone.sides = sides_of(reader, element, "numSide", shape->polycone.phi);
    read_planes(reader, element, shape,
                cos(shape_side_angle(shape->polycone.phi, shape->polycone.sides) / 2));
}

static void read_outline(struct gdml_reader *reader, struct xml_element *element, struct shape *shape,
                         bool has_sides)
{
    struct wedge phi = turn_of(reader, element, "startphi", "deltaphi");
    unsigned sides = has_sides ? sides_of(reader, element, "numsides", phi) : 0;
    struct gdml_rows rows = read_rows(reader, element, (const char *const[]){"rzpoint", NULL},
                                      cos(shape_side_angle(phi, sides) / 2));
    if (has_enough(reader, element, "rzpoint", rows.points.count, 3))
        shape_make_outline(reader->builder, gdml_site(element), shape, &rows.points, phi, sides);
    free_rows(&rows);
}

void gdml_read_generic_polycone(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    read_outline(reader, element, shape, false);
}

void gdml_read_generic_polyhedra(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    read_outline(reader, element, shape, true);
}

void gdml_read_xtru(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    struct gdml_rows rows =
        read_rows(reader, element, (const char *const[]){"twoDimVertex", "section", NULL}, 1);
    struct xtru_section *sections = rows.sections.items;
    size_t count = rows.sections.count;
    if (has_enough(reader, element, "section", count, 2) &&
        (shape_order_sections(sections, count) ||
         gdml_fail(reader, element, "zPosition goes back; it must rise, or fall, throughout")) &&
        has_enough(reader, element, "twoDimVertex", rows.points.count, 3))
        shape_make_xtru(reader->builder, gdml_site(element), shape, &rows.points, sections, count);
    free_rows(&rows);
}
