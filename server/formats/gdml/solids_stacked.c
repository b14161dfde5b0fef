/* Solids that list their planes or corners: polycones, polyhedra and extrusions. */
#include <stdlib.h>

#include "server/formats/gdml/loop.h"
#include "server/formats/gdml/outline.h"
#include "server/formats/gdml/solids.h"

#define MAX_SCALING 1e9

/* The children of one solid. Only the tags that `tags` lists are taken. */
struct rows {
    const char *const *tags;
    double length_unit, radius_factor;
    ARRAY(struct zplane) planes;
    struct outline points;
    ARRAY(struct xtru_section) sections;
};

static bool take_plane(struct reader *reader, struct element *child, struct rows *rows)
{
    struct zplane plane = {.z = length_of(reader, child, "z")};
    double rmax = size_of(reader, child, "rmax");
    plane.rmin = inner_radius_of(reader, child, "rmin", rmax) * rows->radius_factor;
    plane.rmax = rmax * rows->radius_factor;
    return ARRAY_PUSH(rows->planes, plane);
}

static bool take_point(struct reader *reader, struct element *child, struct rows *rows)
{
    bool is_rz = has_tag(child, "rzpoint");
    struct point2 point;
    point.x = is_rz ? size_of(reader, child, "r") * rows->radius_factor : length_of(reader, child, "x");
    point.y = length_of(reader, child, is_rz ? "z" : "y");
    return ARRAY_PUSH(rows->points, point);
}

static bool take_section(struct reader *reader, struct element *child, struct rows *rows)
{
    struct xtru_section section = {.z = length_of(reader, child, "zPosition")};
    section.offset.x = length_of(reader, child, "xOffset");
    section.offset.y = length_of(reader, child, "yOffset");
    section.scale = number_or(reader, child, "scalingFactor", 1);
    if (section.scale < 0 || section.scale > MAX_SCALING)
        fail(reader, child, "scalingFactor is %g, not between 0 and %g", section.scale, MAX_SCALING);
    return ARRAY_PUSH(rows->sections, section);
}

static void take_row(struct reader *reader, struct element *child, void *context)
{
    struct rows *rows = context;
    const char *const *tag = rows->tags;
    while (*tag && !has_tag(child, *tag))
        tag++;
    if (!*tag) {
        warn_unknown_element(reader, child);
        return;
    }
    child->length_unit = rows->length_unit;
    allocated(reader, has_tag(child, "zplane")    ? take_plane(reader, child, rows)
                      : has_tag(child, "section") ? take_section(reader, child, rows)
                                                  : take_point(reader, child, rows));
    warn_unused_attributes(reader, child);
    if (rows->planes.count + rows->points.count + rows->sections.count > GDML_MAX_POLYGON_POINTS)
        fail_limit(reader, child, "more than the limit of %d points and planes", GDML_MAX_POLYGON_POINTS);
}

static struct rows read_rows(struct reader *reader, struct element *element, const char *const *tags,
                             double radius_factor)
{
    struct rows rows = {tags, length_unit_of(reader, element), .radius_factor = radius_factor};
    each_child(reader, element, take_row, &rows);
    return rows;
}

static void free_rows(struct rows *rows)
{
    free(rows->planes.items);
    free(rows->points.items);
    free(rows->sections.items);
}

static bool has_enough(struct reader *reader, const struct element *element, const char *tag, size_t count,
                       size_t least)
{
    return !failed(reader) &&
           (count >= least ||
            fail(reader, element, "it has %zu of <%s>, and needs at least %zu", count, tag, least));
}

/* Turns a falling list round. Each item is three or four doubles, of which the first is z. False if z goes
 * both ways. */
static bool make_rising(void *items, size_t count, size_t size)
{
    double *first = items;
    size_t width = size / sizeof *first;
    double *last = first + (count - 1) * width;
    bool falls = *last < *first;
    for (double *low = first, *high = last; falls && low < high; low += width, high -= width) {
        for (size_t i = 0; i < width; i++) {
            double swapped = low[i];
            low[i] = high[i];
            high[i] = swapped;
        }
    }
    for (double *z = first; z < last; z += width) {
        if (z[width] < *z - THIN)
            return false;
        z[width] = max_of(z[width], *z);
    }
    return true;
}

/* An opening of 0 or less is a full turn here. */
static struct wedge turn_of(struct reader *reader, struct element *element, const char *start,
                            const char *delta)
{
    double from = angle_of(reader, element, start), opening = angle_of(reader, element, delta);
    return wedge_of(from, opening > 0 ? opening : 2 * PI);
}

static unsigned sides_of(struct reader *reader, struct element *element, const char *attribute,
                         struct wedge phi)
{
    int32_t sides = integer_of(reader, element, attribute);
    if (sides > MODEL_MAX_SIDES)
        return fail_limit(reader, element, "%s is %d, past the limit of %d", attribute, sides,
                          MODEL_MAX_SIDES);
    if (sides < 1 || phi.delta / sides > PI - 1e-6)
        return fail(reader, element, "%s is %d, too few for %g degrees", attribute, sides,
                    phi.delta * 180 / PI);
    return (unsigned)sides;
}

/* The points in the model, or NULL if they are at fault or leave the shape empty. */
static const struct point2 *keep_polygon(struct reader *reader, const struct element *element,
                                         struct shape *shape, struct rows *rows)
{
    if (!has_enough(reader, element, rows->tags[0], rows->points.count, 3))
        return NULL;
    if (!outline_make_simple(reader, element, &rows->points) ||
        !has_thickness(reader, element, shape, outline_thickness(rows->points.items, rows->points.count)))
        return NULL;
    return keep_in_model(reader, rows->points.items, rows->points.count, sizeof(struct point2));
}

static void set_outline(struct reader *reader, const struct element *element, struct shape *shape,
                        struct rows *rows, struct wedge phi, unsigned sides)
{
    const struct point2 *points = keep_polygon(reader, element, shape, rows);
    if (!points)
        return;
    shape->kind = SHAPE_OUTLINE;
    shape->outline.phi = phi;
    shape->outline.sides = sides;
    shape->outline.points = points;
    shape->outline.count = rows->points.count;
}

/* Planes that go back in z make an overhang or a well: the outline runs along the outer radii, and returns
 * along the inner. */
static void set_folded(struct reader *reader, const struct element *element, struct shape *shape,
                       struct rows *rows)
{
    size_t count = rows->planes.count;
    if (!allocated(reader, ARRAY_RESERVE(rows->points, 2 * count)))
        return;
    for (size_t i = 0; i < count; i++) {
        struct zplane plane = rows->planes.items[i];
        rows->points.items[i] = (struct point2){plane.rmax, plane.z};
        rows->points.items[2 * count - 1 - i] = (struct point2){plane.rmin, plane.z};
    }
    rows->points.count = 2 * count;
    set_outline(reader, element, shape, rows, shape->polycone.phi, shape->polycone.sides);
}

static void read_planes(struct reader *reader, struct element *element, struct shape *shape,
                        double radius_factor)
{
    struct rows rows = read_rows(reader, element, (const char *const[]){"zplane", NULL}, radius_factor);
    struct zplane *planes = rows.planes.items;
    size_t count = rows.planes.count;
    if (has_enough(reader, element, "zplane", count, 2)) {
        shape->polycone.was_falling = planes[count - 1].z < planes[0].z;
        if (make_rising(planes, count, sizeof *planes))
            set_planes(reader, element, shape, planes, count);
        else
            set_folded(reader, element, shape, &rows);
    }
    free_rows(&rows);
}

void read_polycone(struct reader *reader, struct element *element, struct shape *shape)
{
    shape->polycone.phi = turn_of(reader, element, "startphi", "deltaphi");
    read_planes(reader, element, shape, 1);
}

void read_polycone_dimensions(struct reader *reader, struct element *element, struct shape *shape)
{
    shape->polycone.phi = turn_of(reader, element, "startPhi", "openPhi");
    read_planes(reader, element, shape, 1);
}

void read_polyhedra(struct reader *reader, struct element *element, struct shape *shape)
{
    shape->polycone.phi = turn_of(reader, element, "startphi", "deltaphi");
    shape->polycone.sides = sides_of(reader, element, "numsides", shape->polycone.phi);
    read_planes(reader, element, shape, 1);
}

/* Here, as in a genericPolyhedra, the radii reach the corners. */
void read_polyhedra_dimensions(struct reader *reader, struct element *element, struct shape *shape)
{
    shape->polycone.phi = turn_of(reader, element, "startPhi", "openPhi");
    shape->polycone.sides = sides_of(reader, element, "numSide", shape->polycone.phi);
    read_planes(reader, element, shape, cos(side_angle(shape->polycone.phi, shape->polycone.sides) / 2));
}

static void read_outline(struct reader *reader, struct element *element, struct shape *shape, bool has_sides)
{
    struct wedge phi = turn_of(reader, element, "startphi", "deltaphi");
    unsigned sides = has_sides ? sides_of(reader, element, "numsides", phi) : 0;
    struct rows rows =
        read_rows(reader, element, (const char *const[]){"rzpoint", NULL}, cos(side_angle(phi, sides) / 2));
    set_outline(reader, element, shape, &rows, phi, sides);
    free_rows(&rows);
}

void read_generic_polycone(struct reader *reader, struct element *element, struct shape *shape)
{
    read_outline(reader, element, shape, false);
}

void read_generic_polyhedra(struct reader *reader, struct element *element, struct shape *shape)
{
    read_outline(reader, element, shape, true);
}

void read_xtru(struct reader *reader, struct element *element, struct shape *shape)
{
    struct rows rows = read_rows(reader, element, (const char *const[]){"twoDimVertex", "section", NULL}, 1);
    struct xtru_section *sections = rows.sections.items;
    size_t count = rows.sections.count;
    const struct point2 *points = NULL;
    if (has_enough(reader, element, "section", count, 2) &&
        (make_rising(sections, count, sizeof *sections) ||
         fail(reader, element, "zPosition goes back; it must rise, or fall, throughout")))
        points = keep_polygon(reader, element, shape, &rows);
    double height = 0;
    for (size_t i = 1; i < count; i++)
        if (sections[i - 1].scale + sections[i].scale > 0)
            height += sections[i].z - sections[i - 1].z;
    if (points && has_thickness(reader, element, shape, height)) {
        shape->kind = SHAPE_XTRU;
        shape->xtru.points = points;
        shape->xtru.count = rows.points.count;
        shape->xtru.sections = keep_in_model(reader, sections, count, sizeof *sections);
        shape->xtru.section_count = count;
    }
    free_rows(&rows);
}
