/* Solids with curved faces and a fixed set of dimensions. */
#include "server/formats/gdml/solids.h"

#define MAX_SLOPE 1e9

/* An opening that is left out is the whole. */
static double opening_of(struct reader *reader, struct element *element, const char *attribute, double whole)
{
    if (!has_value(element, attribute)) {
        warn(reader, WARNING_ASSUMED, element,
             "there is no %s, which Geant4 refuses; it is taken as %g degrees", attribute, whole * 180 / PI);
        return whole;
    }
    double opening = angle_of(reader, element, attribute);
    if (opening <= 0)
        fail(reader, element, "%s is %g degrees; it must be more than 0, and %g for the whole", attribute,
             opening * 180 / PI, whole * 180 / PI);
    return opening;
}

static struct wedge named_phi_of(struct reader *reader, struct element *element, const char *start,
                                 const char *delta)
{
    double from = angle_of(reader, element, start);
    return wedge_of(from, opening_of(reader, element, delta, 2 * PI));
}

static struct wedge phi_of(struct reader *reader, struct element *element)
{
    return named_phi_of(reader, element, "startphi", "deltaphi");
}

static struct zplane ring_of(struct reader *reader, struct element *element, const char *inner,
                             const char *outer)
{
    double rmax = size_of(reader, element, outer);
    return (struct zplane){0, inner_radius_of(reader, element, inner, rmax), rmax};
}

static void set_tube(struct reader *reader, struct element *element, struct shape *shape, struct zplane ring,
                     const char *height)
{
    double half_z = size_of(reader, element, height) / 2;
    struct zplane ends[] = {{-half_z, ring.rmin, ring.rmax}, {half_z, ring.rmin, ring.rmax}};
    set_planes(reader, element, shape, ends, COUNT(ends));
}

void read_tube(struct reader *reader, struct element *element, struct shape *shape)
{
    struct zplane ring = ring_of(reader, element, "rmin", "rmax");
    shape->polycone.phi = phi_of(reader, element);
    set_tube(reader, element, shape, ring, "z");
}

void read_tube_dimensions(struct reader *reader, struct element *element, struct shape *shape)
{
    struct zplane ring = ring_of(reader, element, "InR", "OutR");
    shape->polycone.phi = named_phi_of(reader, element, "StartPhi", "DeltaPhi");
    set_tube(reader, element, shape, ring, "hz");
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
    return min_of(low, high) < -THIN && max_of(low, high) > THIN ? low / (low - high) : 1;
}

/* Geant4 lets a cone's inner side cross the outer or the axis, so it gets a plane wherever that happens. */
void read_cone(struct reader *reader, struct element *element, struct shape *shape)
{
    struct zplane low = {0}, high = {0}, planes[4];
    low.rmin = length_of(reader, element, "rmin1");
    low.rmax = size_of(reader, element, "rmax1");
    high.rmin = length_of(reader, element, "rmin2");
    high.rmax = size_of(reader, element, "rmax2");
    high.z = size_of(reader, element, "z") / 2;
    shape->polycone.phi = phi_of(reader, element);
    double axis = share_at_zero(low.rmin, high.rmin);
    double side = share_at_zero(low.rmax - low.rmin, high.rmax - high.rmin);
    double shares[] = {0, min_of(axis, side), max_of(axis, side), 1};
    size_t count = 0;
    for (size_t i = 0; i < COUNT(shares); i++)
        if (i == 0 || shares[i] > shares[i - 1])
            planes[count++] = cone_section(low, high, shares[i]);
    set_planes(reader, element, shape, planes, count);
    double least = min_of(min_of(low.rmin, low.rmax - low.rmin), min_of(high.rmin, high.rmax - high.rmin));
    if (shape->kind == SHAPE_POLYCONE && least < -THIN)
        warn(reader, WARNING_NO_THICKNESS, element,
             "an inner radius is negative or more than the outer; only what lies between its sides counts");
}

/* `outwards` is the sign that its z must have. */
static struct vec3 normal_of(struct reader *reader, struct element *element, const char *const attributes[3],
                             double outwards)
{
    struct vec3 normal;
    normal.x = number_of(reader, element, attributes[0]);
    normal.y = number_of(reader, element, attributes[1]);
    normal.z = number_of(reader, element, attributes[2]);
    normal = vec3_length(normal) == 0 ? (struct vec3){0, 0, outwards} : vec3_unit(normal);
    if (!(normal.z * outwards > 1 / MAX_SLOPE))
        fail(reader, element, "%s must be %s, so that the normal points out of the tube", attributes[2],
             outwards > 0 ? "positive" : "negative");
    return normal;
}

/* The least height between the two cuts, at the outer radius. */
static double least_height(const struct shape *shape)
{
    struct vec3 low = shape->cut_tube.low, high = shape->cut_tube.high;
    struct wedge phi = shape->cut_tube.phi;
    double x = high.x / high.z - low.x / low.z, y = high.y / high.z - low.y / low.z;
    double beside = fabs(remainder(atan2(y, x) - phi.start - phi.delta / 2, 2 * PI)) - phi.delta / 2;
    return 2 * shape->cut_tube.half_z - shape->cut_tube.rmax * hypot(x, y) * cos(max_of(beside, 0));
}

void read_cut_tube(struct reader *reader, struct element *element, struct shape *shape)
{
    struct zplane ring = ring_of(reader, element, "rmin", "rmax");
    shape->kind = SHAPE_CUT_TUBE;
    shape->cut_tube.rmin = ring.rmin;
    shape->cut_tube.rmax = ring.rmax;
    shape->cut_tube.half_z = size_of(reader, element, "z") / 2;
    shape->cut_tube.phi = phi_of(reader, element);
    shape->cut_tube.low = normal_of(reader, element, (const char *const[]){"lowX", "lowY", "lowZ"}, -1);
    shape->cut_tube.high = normal_of(reader, element, (const char *const[]){"highX", "highY", "highZ"}, 1);
    if (has_thickness(reader, element, shape, min_of(ring.rmax - ring.rmin, 2 * shape->cut_tube.half_z)) &&
        least_height(shape) < -THIN)
        warn(reader, WARNING_NOT_GEANT4, element,
             "its cuts cross, which Geant4 refuses; it ends where they meet");
}

void read_orb(struct reader *reader, struct element *element, struct shape *shape)
{
    shape->kind = SHAPE_SPHERE;
    shape->sphere.rmax = size_of(reader, element, "r");
    shape->sphere.phi = wedge_of(0, 2 * PI);
    shape->sphere.theta_max = PI;
    has_thickness(reader, element, shape, shape->sphere.rmax);
}

void read_sphere(struct reader *reader, struct element *element, struct shape *shape)
{
    struct zplane ring = ring_of(reader, element, "rmin", "rmax");
    shape->kind = SHAPE_SPHERE;
    shape->sphere.rmin = ring.rmin;
    shape->sphere.rmax = ring.rmax;
    shape->sphere.phi = phi_of(reader, element);
    double start = angle_of(reader, element, "starttheta");
    double end = start + opening_of(reader, element, "deltatheta", PI);
    if (start < -1e-9 || start > PI + 1e-9)
        fail(reader, element, "starttheta is %g degrees, not between 0 and 180", start * 180 / PI);
    shape->sphere.theta_min = max_of(start, 0);
    shape->sphere.theta_max = end > PI - 1e-9 ? PI : end;
    has_thickness(
        reader, element, shape,
        min_of(ring.rmax - ring.rmin, ring.rmax * (shape->sphere.theta_max - shape->sphere.theta_min)));
}

void read_torus(struct reader *reader, struct element *element, struct shape *shape)
{
    struct zplane ring = ring_of(reader, element, "rmin", "rmax");
    double rtor = size_of(reader, element, "rtor");
    if (ring.rmax > rtor + THIN)
        fail(reader, element, "rmax, %g mm, is more than rtor, %g mm, so that it runs through itself",
             ring.rmax, rtor);
    shape->kind = SHAPE_TORUS;
    shape->torus.rmin = ring.rmin;
    shape->torus.rmax = ring.rmax;
    shape->torus.rtor = max_of(rtor, ring.rmax);
    shape->torus.phi = phi_of(reader, element);
    has_thickness(reader, element, shape, ring.rmax - ring.rmin);
}

/* Gives the least of the three too. */
static double sizes_of(struct reader *reader, struct element *element, const char *const attributes[3],
                       struct vec3 *sizes)
{
    sizes->x = size_of(reader, element, attributes[0]);
    sizes->y = size_of(reader, element, attributes[1]);
    sizes->z = size_of(reader, element, attributes[2]);
    return min_of(sizes->x, min_of(sizes->y, sizes->z));
}

void read_eltube(struct reader *reader, struct element *element, struct shape *shape)
{
    shape->kind = SHAPE_ELTUBE;
    has_thickness(reader, element, shape,
                  sizes_of(reader, element, (const char *const[]){"dx", "dy", "dz"}, &shape->eltube));
}

/* A cut that misses the solid may be any way off, as Geant4's kInfinity is. */
static double cut_of(struct reader *reader, struct element *element, const char *attribute)
{
    return number_of(reader, element, attribute) * length_unit_of(reader, element);
}

void read_ellipsoid(struct reader *reader, struct element *element, struct shape *shape)
{
    shape->kind = SHAPE_ELLIPSOID;
    double least =
        sizes_of(reader, element, (const char *const[]){"ax", "by", "cz"}, &shape->ellipsoid.semi_axes);
    double low = cut_of(reader, element, "zcut1"), high = cut_of(reader, element, "zcut2");
    double pole = shape->ellipsoid.semi_axes.z;
    if (low > high)
        fail(reader, element, "zcut1, %g mm, is above zcut2, %g mm; one that is left out is 0", low, high);
    bool is_cut = low != 0 || high != 0;
    shape->ellipsoid.z_min = is_cut ? max_of(low, -pole) : -pole;
    shape->ellipsoid.z_max = is_cut ? min_of(high, pole) : pole;
    has_thickness(reader, element, shape, min_of(least, shape->ellipsoid.z_max - shape->ellipsoid.z_min));
}

static double slope_of(struct reader *reader, struct element *element, const char *attribute)
{
    double slope = number_of(reader, element, attribute);
    if (slope < 0 || slope > MAX_SLOPE)
        return fail(reader, element, "the slope %s is %g, not between 0 and %g", attribute, slope, MAX_SLOPE);
    return slope;
}

void read_elcone(struct reader *reader, struct element *element, struct shape *shape)
{
    shape->kind = SHAPE_ELCONE;
    shape->elcone.slope_x = slope_of(reader, element, "dx");
    shape->elcone.slope_y = slope_of(reader, element, "dy");
    shape->elcone.z_apex = size_of(reader, element, "zmax");
    shape->elcone.half_z = min_of(cut_of(reader, element, "zcut"), shape->elcone.z_apex);
    if (shape->elcone.half_z < -THIN)
        fail(reader, element, "zcut is negative (%g mm)", shape->elcone.half_z);
    has_thickness(reader, element, shape,
                  min_of(shape->elcone.half_z,
                         shape->elcone.z_apex * min_of(shape->elcone.slope_x, shape->elcone.slope_y)));
}

void read_paraboloid(struct reader *reader, struct element *element, struct shape *shape)
{
    struct vec3 sizes;
    sizes_of(reader, element, (const char *const[]){"rlo", "rhi", "dz"}, &sizes);
    shape->kind = SHAPE_PARABOLOID;
    shape->paraboloid.r_low = sizes.x;
    shape->paraboloid.r_high = sizes.y;
    shape->paraboloid.half_z = sizes.z;
    if (has_thickness(reader, element, shape, min_of(max_of(sizes.x, sizes.y), sizes.z)) &&
        sizes.x >= sizes.y)
        warn(reader, WARNING_NOT_GEANT4, element,
             "rlo is not less than rhi, which Geant4 refuses; it is kept");
}

void read_hype(struct reader *reader, struct element *element, struct shape *shape)
{
    struct zplane ring = ring_of(reader, element, "rmin", "rmax");
    shape->kind = SHAPE_HYPE;
    shape->hype.rmin = ring.rmin;
    shape->hype.rmax = ring.rmax;
    shape->hype.tan_inner = fabs(tangent_of(reader, element, "inst"));
    shape->hype.tan_outer = fabs(tangent_of(reader, element, "outst"));
    double h = shape->hype.half_z = size_of(reader, element, "z") / 2;
    double at_ends =
        hypot(ring.rmax, h * shape->hype.tan_outer) - hypot(ring.rmin, h * shape->hype.tan_inner);
    has_thickness(reader, element, shape, min_of(max_of(ring.rmax - ring.rmin, at_ends), 2 * h));
}

void read_twisted_tube(struct reader *reader, struct element *element, struct shape *shape)
{
    double twist = angle_of(reader, element, "twistedangle"), length = size_of(reader, element, "zlen");
    struct zplane ends = ring_of(reader, element, "endinnerrad", "endouterrad");
    struct zplane waist = ring_of(reader, element, "midinnerrad", "midouterrad");
    double low = length_of(reader, element, "negativeEndz"),
           high = length_of(reader, element, "positiveEndz");
    int32_t segments = integer_of(reader, element, "nseg");
    double one = angle_of(reader, element, "phi"), all = angle_of(reader, element, "totphi");
    double phi = segments != 0 ? all / segments : one;
    if (length != 0) {
        waist = (struct zplane){0, ends.rmin * cos(twist / 2), ends.rmax * cos(twist / 2)};
        high = length / 2;
        low = -high;
    }
    if (!(fabs(tan(twist / 2)) < MAX_SLOPE) || fabs(twist) >= PI)
        fail(reader, element, "twistedangle is %g degrees; it must be less than 180", twist * 180 / PI);
    else if (phi <= 0)
        fail(reader, element, "its opening, phi or totphi / nseg, is %g degrees; it must be more than 0",
             phi * 180 / PI);
    else if (low > high)
        fail(reader, element, "negativeEndz, %g mm, is above positiveEndz, %g mm", low, high);
    if (!has_thickness(reader, element, shape, min_of(waist.rmax - waist.rmin, high - low)))
        return;
    shape->kind = SHAPE_TWISTED_TUBE;
    shape->twisted_tube.rmin = waist.rmin;
    shape->twisted_tube.rmax = waist.rmax;
    shape->twisted_tube.z_min = low;
    shape->twisted_tube.z_max = high;
    shape->twisted_tube.twist_rate = tan(twist / 2) / max_of(fabs(low), fabs(high));
    shape->twisted_tube.phi = wedge_of(0, phi).delta;
}
