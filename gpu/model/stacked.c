/* Shapes given by lists of planes or corners: cones, polycones, polyhedra and extrusions. */
#include <stdlib.h>

#include "gpu/model/primitives.h"

void shape_set_planes(struct model_builder *builder, struct model_site site, struct shape *shape,
                      const struct zplane *planes, size_t count)
{
    double thickness = 0;
    for (size_t i = 1; i < count; i++) {
        double wall = max_of(planes[i - 1].rmax - planes[i - 1].rmin, planes[i].rmax - planes[i].rmin);
        thickness = max_of(thickness, min_of(wall, planes[i].z - planes[i - 1].z));
    }
    if (!shape_has_thickness(builder, site, shape, thickness))
        return;
    shape->kind = SHAPE_POLYCONE;
    shape->polycone.planes = model_store(builder, planes, count, sizeof *planes);
    shape->polycone.count = count;
}

static struct zplane cone_section(struct zplane low, struct zplane high, double share)
{
    double rmin = (1 - share) * low.rmin + share * high.rmin,
           rmax = (1 - share) * low.rmax + share * high.rmax;
    return (struct zplane){(2 * share - 1) * high.z, max_of(0, min_of(rmin, rmax)), rmax};
}

/* The share of the height at which a length changes its sign, or else 1. */
static double share_at_zero(double low, double high)
{
    return min_of(low, high) < -MODEL_THIN && max_of(low, high) > MODEL_THIN ? low / (low - high) : 1;
}

/* Geant4 lets a cone's inner side cross the outer or the axis, so it gets a plane wherever that happens. */
void shape_make_cone(struct model_builder *builder, struct model_site site, struct shape *shape,
                     struct zplane low, struct zplane high)
{
    struct zplane planes[4];
    double axis = share_at_zero(low.rmin, high.rmin);
    double side = share_at_zero(low.rmax - low.rmin, high.rmax - high.rmin);
    double shares[] = {0, min_of(axis, side), max_of(axis, side), 1};
    size_t count = 0;
    for (size_t i = 0; i < COUNT(shares); i++)
        if (i == 0 || shares[i] > shares[i - 1])
            planes[count++] = cone_section(low, high, shares[i]);
    shape_set_planes(builder, site, shape, planes, count);
    double least = min_of(min_of(low.rmin, low.rmax - low.rmin), min_of(high.rmin, high.rmax - high.rmin));
    if (shape->kind == SHAPE_POLYCONE && least < -MODEL_THIN)
        model_warn(
            builder, WARNING_NO_THICKNESS, site,
            "an inner radius is negative or more than the outer; only what lies between its sides counts");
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
        if (z[width] < *z - MODEL_THIN)
            return false;
        z[width] = max_of(z[width], *z);
    }
    return true;
}

/* The points in the model, or NULL if they are at fault or leave the shape empty. */
static const struct point2 *store_polygon(struct model_builder *builder, struct model_site site,
                                          struct shape *shape, struct model_outline *polygon)
{
    if (model_failed(builder) || !outline_make_simple(builder, site, polygon) ||
        !shape_has_thickness(builder, site, shape, outline_thickness(polygon->items, polygon->count)))
        return NULL;
    return model_store(builder, polygon->items, polygon->count, sizeof(struct point2));
}

void shape_make_outline(struct model_builder *builder, struct model_site site, struct shape *shape,
                        struct model_outline *polygon, struct wedge phi, unsigned sides)
{
    const struct point2 *points = store_polygon(builder, site, shape, polygon);
    if (!points)
        return;
    shape->kind = SHAPE_OUTLINE;
    shape->outline.phi = phi;
    shape->outline.sides = sides;
    shape->outline.points = points;
    shape->outline.count = polygon->count;
}

/* Planes that go back in z make an overhang or a well: the outline runs along the outer radii, and returns
 * along the inner. */
static void make_folded(struct model_builder *builder, struct model_site site, struct shape *shape,
                        const struct zplane *planes, size_t count)
{
    struct model_outline polygon = {0};
    if (!model_allocated(builder, ARRAY_RESERVE(polygon, 2 * count)))
        return;
    for (size_t i = 0; i < count; i++) {
        polygon.items[i] = (struct point2){planes[i].rmax, planes[i].z};
        polygon.items[2 * count - 1 - i] = (struct point2){planes[i].rmin, planes[i].z};
    }
    polygon.count = 2 * count;
    shape_make_outline(builder, site, shape, &polygon, shape->polycone.phi, shape->polycone.sides);
    free(polygon.items);
}

void shape_make_polycone(struct model_builder *builder, struct model_site site, struct shape *shape,
                         struct zplane *planes, size_t count)
{
    shape->polycone.was_falling = count > 1 && planes[count - 1].z < planes[0].z;
    if (count < 2 || make_rising(planes, count, sizeof *planes))
        shape_set_planes(builder, site, shape, planes, count);
    else
        make_folded(builder, site, shape, planes, count);
}

bool shape_order_sections(struct xtru_section *sections, size_t count)
{
    return make_rising(sections, count, sizeof *sections);
}

/* Negative scales are positive ones of the polygon turned by half a turn. Returns their sign. */
static double turn_if_negative(struct model_builder *builder, struct model_site site,
                               struct model_outline *polygon, const struct xtru_section *sections,
                               size_t count)
{
    double least = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = min_of(least, sections[i].scale);
        most = max_of(most, sections[i].scale);
    }
    if (least == 0 || model_failed(builder))
        return 1;
    if (most > 0)
        return model_fail(builder, site, "its sections are scaled by both %g and %g, so its sides cross",
                          least, most);
    model_warn(builder, WARNING_ASSUMED, site,
               "its sections are scaled by negative factors, which turn it by 180 degrees");
    for (size_t i = 0; i < polygon->count; i++)
        polygon->items[i] = (struct point2){-polygon->items[i].x, -polygon->items[i].y};
    return -1;
}

void shape_make_xtru(struct model_builder *builder, struct model_site site, struct shape *shape,
                     struct model_outline *polygon, const struct xtru_section *sections, size_t count)
{
    double sign = turn_if_negative(builder, site, polygon, sections, count), height = 0;
    const struct point2 *points = store_polygon(builder, site, shape, polygon);
    for (size_t i = 1; i < count; i++)
        if (sections[i - 1].scale + sections[i].scale != 0)
            height += sections[i].z - sections[i - 1].z;
    if (points && shape_has_thickness(builder, site, shape, height)) {
        shape->kind = SHAPE_XTRU;
        shape->xtru.points = points;
        shape->xtru.count = polygon->count;
        struct xtru_section *stored = model_store(builder, sections, count, sizeof *sections);
        for (size_t i = 0; stored && i < count; i++)
            stored[i].scale *= sign;
        shape->xtru.sections = stored;
        shape->xtru.section_count = count;
    }
}
