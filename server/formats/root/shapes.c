/* The TGeoShapes that are made of no others. Their sizes are half lengths, and their angles degrees. */
#include <stdlib.h>

#include "server/formats/root/reader.h"

#define MAX_SLOPE 1e9

/* The shape being read. */
struct shape_source {
    struct root_reader *reader;
    const struct root_object *object;
    struct model_builder *builder;
    struct model_site site;
};

static double number_of(const struct shape_source *in, const char *member)
{
    return root_real(in->reader, in->object, member);
}

static double length_of(const struct shape_source *in, const char *member)
{
    return number_of(in, member) * in->reader->unit;
}

static double size_of(const struct shape_source *in, const char *member)
{
    double size = length_of(in, member);
    if (size < -MODEL_THIN)
        model_fail(
            in->builder, in->site,
            "%s is negative (%g mm); if it is to come from the mother, call TGeoManager::CloseGeometry "
            "before writing the file",
            member, size);
    return max_of(size, 0);
}

static double tangent_of(const struct shape_source *in, const char *member)
{
    double degrees = number_of(in, member), tangent = tan(degrees * ROOT_DEGREE);
    return fabs(tangent) < MAX_SLOPE
               ? tangent
               : model_fail(in->builder, in->site, "%s is %g degrees, a right angle", member, degrees);
}

static double number_at(const struct shape_source *in, struct root_numbers numbers, size_t index)
{
    return root_checked(in->reader, root_number_at(numbers, index), "a number in its lists");
}

static double length_at(const struct shape_source *in, struct root_numbers numbers, size_t index)
{
    return number_at(in, numbers, index) * in->reader->unit;
}

/* From fPhi1 to fPhi2, the next time round if need be. A shape without them is whole. */
static struct wedge range_of(const struct shape_source *in, bool is_segment)
{
    if (!is_segment)
        return shape_wedge(0, 2 * PI);
    double start = number_of(in, "fPhi1"), delta = number_of(in, "fPhi2") - start;
    return shape_wedge(fmod(start, 360) * ROOT_DEGREE,
                       (delta > 0 ? delta : 360 + fmod(delta, 360)) * ROOT_DEGREE);
}

/* From fPhi1 through fDphi. False if that leaves the shape empty. */
static bool opening_of(const struct shape_source *in, struct shape *shape, struct wedge *phi)
{
    double start = number_of(in, "fPhi1"), delta = number_of(in, "fDphi");
    if (delta < 0)
        model_fail(in->builder, in->site, "fDphi is negative (%g degrees)", delta);
    *phi = shape_wedge(fmod(start, 360) * ROOT_DEGREE, delta * ROOT_DEGREE);
    return shape_has_thickness(in->builder, in->site, shape, delta);
}

static struct vec3 sizes_of(const struct shape_source *in, const char *x, const char *y, const char *z)
{
    struct vec3 sizes;
    sizes.x = size_of(in, x);
    sizes.y = size_of(in, y);
    sizes.z = size_of(in, z);
    return sizes;
}

static void read_box(const struct shape_source *in, struct shape *shape)
{
    shape->kind = SHAPE_BOX;
    shape->box = sizes_of(in, "fDX", "fDY", "fDZ");
    shape_check(in->builder, in->site, shape);
}

static void read_para(const struct shape_source *in, struct shape *shape)
{
    struct vec3 half = sizes_of(in, "fX", "fY", "fZ");
    double alpha = tangent_of(in, "fAlpha"), theta = tangent_of(in, "fTheta");
    double phi = number_of(in, "fPhi") * ROOT_DEGREE;
    struct shape_trap trap = {half.z,           {half.y, half.y}, {half.x, half.x},
                              {half.x, half.x}, {alpha, alpha},   {theta * cos(phi), theta * sin(phi)}};
    shape_make_trap(in->builder, in->site, shape, trap);
}

static void read_trd(const struct shape_source *in, struct shape *shape)
{
    bool is_trd1 = root_object_is(in->object, "TGeoTrd1");
    struct vec3 low = sizes_of(in, "fDx1", is_trd1 ? "fDy" : "fDy1", "fDz");
    struct vec3 high = sizes_of(in, "fDx2", is_trd1 ? "fDy" : "fDy2", "fDz");
    struct shape_trap trap = {low.z, {low.y, high.y}, {low.x, high.x}, {low.x, high.x}, {0, 0}, {0, 0}};
    shape_make_trap(in->builder, in->site, shape, trap);
}

static void read_arb8(const struct shape_source *in, struct shape *shape)
{
    struct root_numbers xy = root_object_numbers(in->object, "fXY", 16);
    shape->kind = SHAPE_ARB8;
    shape->arb8.half_z = size_of(in, "fDz");
    for (size_t i = 0; i < 8; i++)
        shape->arb8.corners[i] = (struct point2){length_at(in, xy, 2 * i), length_at(in, xy, 2 * i + 1)};
    shape_check(in->builder, in->site, shape);
}

static void read_tube(const struct shape_source *in, struct shape *shape)
{
    struct vec3 sizes = sizes_of(in, "fRmin", "fRmax", "fDz");
    struct zplane ends[] = {{-sizes.z, sizes.x, sizes.y}, {sizes.z, sizes.x, sizes.y}};
    shape->polycone.phi = range_of(in, root_object_is(in->object, "TGeoTubeSeg"));
    shape_set_planes(in->builder, in->site, shape, ends, COUNT(ends));
}

/* `outwards` is the sign that its z must have. */
static struct vec3 normal_of(const struct shape_source *in, const char *member, double outwards)
{
    struct vec3 normal = vec3_unit(root_vector(in->reader, in->object, member));
    if (!(normal.z * outwards > 1 / MAX_SLOPE))
        model_fail(in->builder, in->site, "%s does not point out of the tube's end", member);
    return normal;
}

static void read_cut_tube(const struct shape_source *in, struct shape *shape)
{
    struct vec3 sizes = sizes_of(in, "fRmin", "fRmax", "fDz");
    shape->kind = SHAPE_CUT_TUBE;
    shape->cut_tube.rmin = sizes.x;
    shape->cut_tube.rmax = sizes.y;
    shape->cut_tube.half_z = sizes.z;
    shape->cut_tube.phi = range_of(in, true);
    shape->cut_tube.low = normal_of(in, "fNlow", -1);
    shape->cut_tube.high = normal_of(in, "fNhigh", 1);
    shape_check(in->builder, in->site, shape);
}

static void read_cone(const struct shape_source *in, struct shape *shape)
{
    struct vec3 outer = sizes_of(in, "fRmax1", "fRmax2", "fDz");
    struct zplane low = {-outer.z, length_of(in, "fRmin1"), outer.x};
    struct zplane high = {outer.z, length_of(in, "fRmin2"), outer.y};
    shape->polycone.phi = range_of(in, root_object_is(in->object, "TGeoConeSeg"));
    shape_make_cone(in->builder, in->site, shape, low, high);
}

static void read_sphere(const struct shape_source *in, struct shape *shape)
{
    shape->kind = SHAPE_SPHERE;
    shape->sphere.rmin = size_of(in, "fRmin");
    shape->sphere.rmax = size_of(in, "fRmax");
    shape->sphere.phi = range_of(in, true);
    double first = number_of(in, "fTheta1") * ROOT_DEGREE, last = number_of(in, "fTheta2") * ROOT_DEGREE;
    shape->sphere.theta_min = first < 1e-9 ? 0 : first;
    shape->sphere.theta_max = last > PI - 1e-9 ? PI : last;
    shape_check(in->builder, in->site, shape);
}

static void read_torus(const struct shape_source *in, struct shape *shape)
{
    struct vec3 radii = sizes_of(in, "fRmin", "fRmax", "fR");
    if (radii.y > radii.z + MODEL_THIN)
        model_fail(in->builder, in->site,
                   "fRmax, %g mm, is more than fR, %g mm, so that it runs through itself", radii.y, radii.z);
    if (!opening_of(in, shape, &shape->torus.phi))
        return;
    shape->kind = SHAPE_TORUS;
    shape->torus.rmin = radii.x;
    shape->torus.rmax = radii.y;
    shape->torus.rtor = max_of(radii.y, radii.z);
    shape_check(in->builder, in->site, shape);
}

static void read_eltube(const struct shape_source *in, struct shape *shape)
{
    shape->kind = SHAPE_ELTUBE;
    shape->eltube = sizes_of(in, "fRmin", "fRmax", "fDz"); /* the semi-axes along x and y */
    shape_check(in->builder, in->site, shape);
}

static void read_paraboloid(const struct shape_source *in, struct shape *shape)
{
    struct vec3 sizes = sizes_of(in, "fRlo", "fRhi", "fDz");
    shape->kind = SHAPE_PARABOLOID;
    shape->paraboloid.r_low = sizes.x;
    shape->paraboloid.r_high = sizes.y;
    shape->paraboloid.half_z = sizes.z;
    shape_check(in->builder, in->site, shape);
}

static void read_hype(const struct shape_source *in, struct shape *shape)
{
    struct vec3 sizes = sizes_of(in, "fRmin", "fRmax", "fDz");
    shape->kind = SHAPE_HYPE;
    shape->hype.rmin = sizes.x;
    shape->hype.rmax = sizes.y;
    shape->hype.half_z = sizes.z;
    shape->hype.tan_inner = fabs(tangent_of(in, "fStIn"));
    shape->hype.tan_outer = fabs(tangent_of(in, "fStOut"));
    shape_check(in->builder, in->site, shape);
}

/* The first of a shape's lists, which says how long the others are. Empty if the builder has failed. */
static struct root_numbers list_of(const struct shape_source *in, const char *member, size_t least)
{
    struct root_numbers list = root_object_numbers(in->object, member, 0);
    if (list.count < least)
        model_fail(in->builder, in->site, "it has %zu of %s, and needs at least %zu", list.count, member,
                   least);
    if (list.count > MODEL_MAX_POLYGON_POINTS)
        model_fail_limit(in->builder, in->site, "it has %zu of %s, past the limit of %d", list.count, member,
                         MODEL_MAX_POLYGON_POINTS);
    return model_failed(in->builder) ? (struct root_numbers){0} : list;
}

static unsigned sides_of(const struct shape_source *in, struct wedge phi)
{
    double sides = floor(number_of(in, "fNedges"));
    if (sides > MODEL_MAX_SIDES)
        return model_fail_limit(in->builder, in->site, "fNedges is %g, past the limit of %d", sides,
                                MODEL_MAX_SIDES);
    if (sides < 1 || phi.delta / sides > PI - 1e-6)
        return model_fail(in->builder, in->site, "fNedges is %g, too few for %g degrees", sides,
                          phi.delta / ROOT_DEGREE);
    return (unsigned)sides;
}

/* Appends a plane, after one more wherever the inner side crosses the outer on the way from `last`. */
static size_t add_plane(struct zplane *planes, size_t count, struct zplane last, struct zplane next)
{
    double before = last.rmax - last.rmin, after = next.rmax - next.rmin;
    if (count > 0 && min_of(before, after) < -MODEL_THIN && max_of(before, after) > MODEL_THIN) {
        double share = before / (before - after), r = max_of(0, last.rmax + share * (next.rmax - last.rmax));
        planes[count++] = (struct zplane){last.z + share * (next.z - last.z), r, r};
    }
    planes[count] = (struct zplane){next.z, min_of(next.rmin, next.rmax), next.rmax};
    return count + 1;
}

static void read_polycone(const struct shape_source *in, struct shape *shape)
{
    struct root_numbers z = list_of(in, "fZ", 2);
    struct root_numbers rmin = root_object_numbers(in->object, "fRmin", z.count);
    struct root_numbers rmax = root_object_numbers(in->object, "fRmax", z.count);
    if (!opening_of(in, shape, &shape->polycone.phi))
        return;
    if (root_object_is(in->object, "TGeoPgon"))
        shape->polycone.sides = sides_of(in, shape->polycone.phi);
    struct zplane *planes = calloc(2 * z.count + 1, sizeof *planes), last = {0};
    size_t count = 0;
    for (size_t i = 0; planes && i < z.count; i++) {
        struct zplane next = {length_at(in, z, i), length_at(in, rmin, i), length_at(in, rmax, i)};
        if (min_of(next.rmin, next.rmax) < -MODEL_THIN)
            model_fail(in->builder, in->site, "a radius of its plane at z = %g mm is negative", next.z);
        next = (struct zplane){next.z, max_of(next.rmin, 0), max_of(next.rmax, 0)};
        count = add_plane(planes, count, last, next);
        last = next;
    }
    if (model_allocated(in->builder, planes) && !model_failed(in->builder))
        shape_make_polycone(in->builder, in->site, shape, planes, count);
    free(planes);
}

static void read_sections(const struct shape_source *in, struct root_numbers z, struct xtru_section *sections)
{
    struct root_numbers x = root_object_numbers(in->object, "fX0", z.count);
    struct root_numbers y = root_object_numbers(in->object, "fY0", z.count);
    struct root_numbers scales = root_object_numbers(in->object, "fScale", z.count);
    for (size_t i = 0; i < z.count; i++) {
        sections[i] = (struct xtru_section){
            length_at(in, z, i), number_at(in, scales, i), {length_at(in, x, i), length_at(in, y, i)}};
        if (fabs(sections[i].scale) > MAX_SLOPE)
            model_fail(in->builder, in->site, "an fScale is %g, past the limit of %g", sections[i].scale,
                       MAX_SLOPE);
    }
    if (!model_failed(in->builder) && !shape_order_sections(sections, z.count))
        model_fail(in->builder, in->site, "fZ goes back; it must rise, or fall, throughout");
}

static void read_xtru(const struct shape_source *in, struct shape *shape)
{
    struct root_numbers x = list_of(in, "fX", 3), z = list_of(in, "fZ", 2);
    struct root_numbers y = root_object_numbers(in->object, "fY", x.count);
    struct model_outline outline = {0};
    struct xtru_section *sections = calloc(z.count + 1, sizeof *sections);
    if (sections && ARRAY_RESERVE(outline, x.count)) {
        for (size_t i = 0; i < x.count; i++)
            outline.items[outline.count++] = (struct point2){length_at(in, x, i), length_at(in, y, i)};
        read_sections(in, z, sections);
        shape_make_xtru(in->builder, in->site, shape, &outline, sections, z.count);
    } else {
        model_allocated(in->builder, false);
    }
    free(sections);
    free(outline.items);
}

static struct vec3 vertex_of(const struct shape_source *in, struct root_numbers vertices, size_t facet,
                             double index)
{
    size_t count = vertices.count / 3;
    if (!(index >= 0 && index < (double)count)) {
        model_fail(in->builder, in->site, "facet %zu has the vertex %g, but there are only %zu", facet, index,
                   count);
        return (struct vec3){0};
    }
    size_t at = 3 * (size_t)index;
    return (struct vec3){length_at(in, vertices, at), length_at(in, vertices, at + 1),
                         length_at(in, vertices, at + 2)};
}

static void read_tessellated(const struct shape_source *in, struct shape *shape)
{
    struct root_numbers vertices = root_object_column(in->object, "fVertices", "fVec", 3);
    struct root_numbers indices = root_object_column(in->object, "fFacets", "fIvert", 4);
    struct root_numbers counts = root_object_column(in->object, "fFacets", "fNvert", 1);
    struct model_mesh mesh = {0};
    for (size_t i = 0; i < counts.count && !model_failed(in->builder); i++) {
        double count = root_number_at(counts, i);
        if (count != 3 && count != 4)
            model_fail(in->builder, in->site, "facet %zu has %g corners, not 3 or 4", i, count);
        struct vec3 corners[4];
        for (size_t j = 0; j < (count == 4 ? 4 : 3); j++)
            corners[j] = vertex_of(in, vertices, i, root_number_at(indices, 4 * i + j));
        if (mesh_has_room(in->builder, in->site, &mesh))
            model_allocated(in->builder, count == 4 ? mesh_add_quadrangle(&mesh, corners)
                                                    : mesh_add(&mesh, corners[0], corners[1], corners[2]));
    }
    shape_make_mesh(in->builder, in->site, shape, &mesh);
    mesh_free(&mesh);
}

/* By exact class: one that a framework derives from these has another shape. */
static const struct {
    const char *class_name;
    void (*read)(const struct shape_source *in, struct shape *shape);
} readers[] = {
    {"TGeoBBox", read_box},
    {"TGeoPara", read_para},
    {"TGeoTrd1", read_trd},
    {"TGeoTrd2", read_trd},
    {"TGeoArb8", read_arb8},
    {"TGeoTrap", read_arb8},
    {"TGeoGtra", read_arb8},
    {"TGeoTube", read_tube},
    {"TGeoTubeSeg", read_tube},
    {"TGeoCtub", read_cut_tube},
    {"TGeoCone", read_cone},
    {"TGeoConeSeg", read_cone},
    {"TGeoSphere", read_sphere},
    {"TGeoTorus", read_torus},
    {"TGeoEltu", read_eltube},
    {"TGeoParaboloid", read_paraboloid},
    {"TGeoHype", read_hype},
    {"TGeoPcon", read_polycone},
    {"TGeoPgon", read_polycone},
    {"TGeoXtru", read_xtru},
    {"TGeoTessellated", read_tessellated},
};

void root_shape_read(struct root_reader *reader, const struct root_object *object, struct shape *shape,
                     struct vec3 *centre)
{
    struct shape_source in = {reader, object, reader->builder, root_site(reader)};
    for (size_t i = 0; i < COUNT(readers); i++) {
        if (root_text_is(object->class_name, readers[i].class_name)) {
            in.site.tag = reader->builder->owner.tag = shape->type = readers[i].class_name;
            readers[i].read(&in, shape);
            if (shape->kind == SHAPE_BOX)
                *centre = vec3_scale(root_vector(reader, object, "fOrigin"), reader->unit);
            return;
        }
    }
    model_fail(in.builder, in.site, "its class, %.*s, is not a shape that can be read",
               ROOT_SHOWN(object->class_name));
}
