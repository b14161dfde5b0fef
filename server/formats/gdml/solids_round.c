/* Solids with curved faces and a fixed set of dimensions. */
#include "server/formats/gdml/solids.h"

#define MAX_SLOPE 1e9

/* An opening that is left out is the whole. */
static double opening_of(struct gdml_reader *reader, struct xml_element *element, const char *attribute,
                         double whole)
{
    if (!gdml_has_value(element, attribute)) {
        gdml_warn(reader, WARNING_ASSUMED, element,
                  "there is no %s, which Geant4 refuses; it is taken as %g degrees", attribute,
                  whole * 180 / PI);
        return whole;
    }
    double opening = gdml_angle(reader, element, attribute);
    if (opening <= 0)
        gdml_fail(reader, element, "%s is %g degrees; it must be more than 0, and %g for the whole",
                  attribute, opening * 180 / PI, whole * 180 / PI);
    return opening;
}

static struct wedge named_phi_of(struct gdml_reader *reader, struct xml_element *element, const char *start,
                                 const char *delta)
{
    double from = gdml_angle(reader, element, start);
    return shape_wedge(from, opening_of(reader, element, delta, 2 * PI));
}

static struct wedge phi_of(struct gdml_reader *reader, struct xml_element *element)
{
    return named_phi_of(reader, element, "startphi", "deltaphi");
}

static struct zplane ring_of(struct gdml_reader *reader, struct xml_element *element, const char *inner,
                             const char *outer)
{
    double rmax = gdml_size(reader, element, outer);
    return (struct zplane){0, gdml_inner_radius(reader, element, inner, rmax), rmax};
}

static void set_tube(struct gdml_reader *reader, struct xml_element *element, struct shape *shape,
                     struct zplane ring, const char *height)
{
    double half_z = gdml_size(reader, element, height) / 2;
    struct zplane ends[] = {{-half_z, ring.rmin, ring.rmax}, {half_z, ring.rmin, ring.rmax}};
    shape_set_planes(reader->builder, gdml_site(element), shape, ends, COUNT(ends));
}

void gdml_read_tube(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    struct zplane ring = ring_of(reader, element, "rmin", "rmax");
    shape->polycone.phi = phi_of(reader, element);
    set_tube(reader, element, shape, ring, "z");
}

void gdml_read_tube_dimensions(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    struct zplane ring = ring_of(reader, element, "InR", "OutR");
    shape->polycone.phi = named_phi_of(reader, element, "StartPhi", "DeltaPhi");
    set_tube(reader, element, shape, ring, "hz");
}

void gdml_read_cone(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    struct zplane low = {0}, high = {0};
    low.rmin = gdml_length(reader, element, "rmin1");
    low.rmax = gdml_size(reader, element, "rmax1");
    high.rmin = gdml_length(reader, element, "rmin2");
    high.rmax = gdml_size(reader, element, "rmax2");
    high.z = gdml_size(reader, element, "z") / 2;
    shape->polycone.phi = phi_of(reader, element);
    shape_make_cone(reader->builder, gdml_site(element), shape, low, high);
}

/* `outwards` is the sign that its z must have. */
static struct vec3 normal_of(struct gdml_reader *reader, struct xml_element *element,
                             const char *const attributes[3], double outwards)
{
    struct vec3 normal;
    normal.x = gdml_number(reader, element, attributes[0]);
    normal.y = gdml_number(reader, element, attributes[1]);
    normal.z = gdml_number(reader, element, attributes[2]);
    normal = vec3_length(normal) == 0 ? (struct vec3){0, 0, outwards} : vec3_unit(normal);
    if (!(normal.z * outwards > 1 / MAX_SLOPE))
        gdml_fail(reader, element, "%s must be %s, so that the normal points out of the tube", attributes[2],
                  outwards > 0 ? "positive" : "negative");
    return normal;
}

void gdml_read_cut_tube(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    struct zplane ring = ring_of(reader, element, "rmin", "rmax");
    shape->kind = SHAPE_CUT_TUBE;
    shape->cut_tube.rmin = ring.rmin;
    shape->cut_tube.rmax = ring.rmax;
    shape->cut_tube.half_z = gdml_size(reader, element, "z") / 2;
    shape->cut_tube.phi = phi_of(reader, element);
    shape->cut_tube.low = normal_of(reader, element, (const char *const[]){"lowX", "lowY", "lowZ"}, -1);
    shape->cut_tube.high = normal_of(reader, element, (const char *const[]){"highX", "highY", "highZ"}, 1);
    shape_check(reader->builder, gdml_site(element), shape);
}

void gdml_read_orb(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    shape->kind = SHAPE_SPHERE;
    shape->sphere.rmax = gdml_size(reader, element, "r");
    shape->sphere.phi = shape_wedge(0, 2 * PI);
    shape->sphere.theta_max = PI;
    shape_check(reader->builder, gdml_site(element), shape);
}

void gdml_read_sphere(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    struct zplane ring = ring_of(reader, element, "rmin", "rmax");
    shape->kind = SHAPE_SPHERE;
    shape->sphere.rmin = ring.rmin;
    shape->sphere.rmax = ring.rmax;
    shape->sphere.phi = phi_of(reader, element);
    double start = gdml_angle(reader, element, "starttheta");
    double end = start + opening_of(reader, element, "deltatheta", PI);
    if (start < -1e-9 || start > PI + 1e-9)
        gdml_fail(reader, element, "starttheta is %g degrees, not between 0 and 180", start * 180 / PI);
    shape->sphere.theta_min = max_of(start, 0);
    shape->sphere.theta_max = end > PI - 1e-9 ? PI : end;
    shape_check(reader->builder, gdml_site(element), shape);
}

void gdml_read_torus(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    struct zplane ring = ring_of(reader, element, "rmin", "rmax");
    double rtor = gdml_size(reader, element, "rtor");
    if (ring.rmax > rtor + MODEL_THIN)
        gdml_fail(reader, element, "rmax, %g mm, is more than rtor, %g mm, so that it runs through itself",
                  ring.rmax, rtor);
    shape->kind = SHAPE_TORUS;
    shape->torus.rmin = ring.rmin;
    shape->torus.rmax = ring.rmax;
    shape->torus.rtor = max_of(rtor, ring.rmax);
    shape->torus.phi = phi_of(reader, element);
    shape_check(reader->builder, gdml_site(element), shape);
}

static void sizes_of(struct gdml_reader *reader, struct xml_element *element, const char *const attributes[3],
                     struct vec3 *sizes)
{
    sizes->x = gdml_size(reader, element, attributes[0]);
    sizes->y = gdml_size(reader, element, attributes[1]);
    sizes->z = gdml_size(reader, element, attributes[2]);
}

void gdml_read_eltube(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    shape->kind = SHAPE_ELTUBE;
    sizes_of(reader, element, (const char *const[]){"dx", "dy", "dz"}, &shape->eltube);
    shape_check(reader->builder, gdml_site(element), shape);
}

/* A cut that misses the solid may be any way off, as Geant4's kInfinity is. */
static double cut_of(struct gdml_reader *reader, struct xml_element *element, const char *attribute)
{
    return gdml_number(reader, element, attribute) * gdml_length_unit(reader, element);
}

void gdml_read_ellipsoid(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    shape->kind = SHAPE_ELLIPSOID;
    sizes_of(reader, element, (const char *const[]){"ax", "by", "cz"}, &shape->ellipsoid.semi_axes);
    double low = cut_of(reader, element, "zcut1"), high = cut_of(reader, element, "zcut2");
    double pole = shape->ellipsoid.semi_axes.z;
    if (low > high)
        gdml_fail(reader, element, "zcut1, %g mm, is above zcut2, %g mm; one that is left out is 0", low,
                  high);
    bool is_cut = low != 0 || high != 0;
    shape->ellipsoid.z_min = is_cut ? max_of(low, -pole) : -pole;
    shape->ellipsoid.z_max = is_cut ? min_of(high, pole) : pole;
    shape_check(reader->builder, gdml_site(element), shape);
}

static double slope_of(struct gdml_reader *reader, struct xml_element *element, const char *attribute)
{
    double slope = gdml_number(reader, element, attribute);
    if (slope < 0 || slope > MAX_SLOPE)
        return gdml_fail(reader, element, "the slope %s is %g, not between 0 and %g", attribute, slope,
                         MAX_SLOPE);
    return slope;
}

void gdml_read_elcone(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    shape->kind = SHAPE_ELCONE;
    shape->elcone.slope_x = slope_of(reader, element, "dx");
    shape->elcone.slope_y = slope_of(reader, element, "dy");
    shape->elcone.z_apex = gdml_size(reader, element, "zmax");
    shape->elcone.half_z = min_of(cut_of(reader, element, "zcut"), shape->elcone.z_apex);
    if (shape->elcone.half_z < -MODEL_THIN)
        gdml_fail(reader, element, "zcut is negative (%g mm)", shape->elcone.half_z);
    shape_check(reader->builder, gdml_site(element), shape);
}

void gdml_read_paraboloid(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    struct vec3 sizes;
    sizes_of(reader, element, (const char *const[]){"rlo", "rhi", "dz"}, &sizes);
    shape->kind = SHAPE_PARABOLOID;
    shape->paraboloid.r_low = sizes.x;
    shape->paraboloid.r_high = sizes.y;
    shape->paraboloid.half_z = sizes.z;
    if (shape_check(reader->builder, gdml_site(element), shape) && sizes.x >= sizes.y)
        gdml_warn(reader, WARNING_NOT_GEANT4, element,
                  "rlo is not less than rhi, which Geant4 refuses; it is kept");
}

void gdml_read_hype(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    struct zplane ring = ring_of(reader, element, "rmin", "rmax");
    shape->kind = SHAPE_HYPE;
    shape->hype.rmin = ring.rmin;
    shape->hype.rmax = ring.rmax;
    shape->hype.tan_inner = fabs(gdml_tangent(reader, element, "inst"));
    shape->hype.tan_outer = fabs(gdml_tangent(reader, element, "outst"));
    shape->hype.half_z = gdml_size(reader, element, "z") / 2;
    shape_check(reader->builder, gdml_site(element), shape);
}

void gdml_read_twisted_tube(struct gdml_reader *reader, struct xml_element *element, struct shape *shape)
{
    double twist = gdml_angle(reader, element, "twistedangle"), length = gdml_size(reader, element, "zlen");
    struct zplane ends = ring_of(reader, element, "endinnerrad", "endouterrad");
    struct zplane waist = ring_of(reader, element, "midinnerrad", "midouterrad");
    double low = gdml_length(reader, element, "negativeEndz"),
           high = gdml_length(reader, element, "positiveEndz");
    int32_t segments = gdml_integer(reader, element, "nseg");
    double one = gdml_angle(reader, element, "phi"), all = gdml_angle(reader, element, "totphi");
    double phi = segments != 0 ? all / segments : one;
    if (length != 0) {
        waist = (struct zplane){0, ends.rmin * cos(twist / 2), ends.rmax * cos(twist / 2)};
        high = length / 2;
        low = -high;
    }
    if (!(fabs(tan(twist / 2)) < MAX_SLOPE) || fabs(twist) >= PI)
        gdml_fail(reader, element, "twistedangle is %g degrees; it must be less than 180", twist * 180 / PI);
    else if (phi <= 0)
        gdml_fail(reader, element, "its opening, phi or totphi / nseg, is %g degrees; it must be more than 0",
                  phi * 180 / PI);
    else if (low > high)
        gdml_fail(reader, element, "negativeEndz, %g mm, is above positiveEndz, %g mm", low, high);
    if (!shape_has_thickness(reader->builder, gdml_site(element), shape,
                             min_of(waist.rmax - waist.rmin, high - low)))
        return;
    shape->kind = SHAPE_TWISTED_TUBE;
    shape->twisted_tube.rmin = waist.rmin;
    shape->twisted_tube.rmax = waist.rmax;
    shape->twisted_tube.z_min = low;
    shape->twisted_tube.z_max = high;
    shape->twisted_tube.twist_rate = tan(twist / 2) / max_of(fabs(low), fabs(high));
    shape->twisted_tube.phi = shape_wedge(0, phi).delta;
}
