#include "gpu/model/primitives.h"

#include <assert.h>

#include "gpu/model/arb8.h"

bool shape_has_thickness(struct model_builder *builder, struct model_site site, struct shape *shape,
                         double thickness)
{
    if (model_failed(builder))
        return false;
    if (thickness > MODEL_THIN)
        return true;
    model_warn(builder, WARNING_NO_THICKNESS, site,
               "it has no thickness, which Geant4 refuses; it counts as empty");
    *shape = (struct shape){.kind = SHAPE_EMPTY, .type = shape->type};
    return false;
}

double shape_trap_thickness(const struct shape_trap *trap)
{
    double x = trap->half_x_at_low_y[0] + trap->half_x_at_high_y[0] + trap->half_x_at_low_y[1] +
               trap->half_x_at_high_y[1];
    return min_of(2 * trap->half_z, min_of(x / 2, trap->half_y[0] + trap->half_y[1]));
}

void shape_make_trap(struct model_builder *builder, struct model_site site, struct shape *shape,
                     struct shape_trap trap)
{
    if (shape_has_thickness(builder, site, shape, shape_trap_thickness(&trap)))
        shape_set_trap(shape, &trap);
}

void shape_make_boolean(struct model_builder *builder, struct shape *shape, enum shape_kind kind,
                        const struct operand *operands, size_t count)
{
    if (model_failed(builder))
        return;
    shape->kind = kind;
    shape->boolean.operands = model_store(builder, operands, count, sizeof *operands);
    shape->boolean.count = count;
}

static bool check_arb8(struct model_builder *builder, struct model_site site, struct shape *shape)
{
    const struct point2 *low = shape->arb8.corners, *high = low + 4;
    struct point2 middle[4];
    arb8_section(shape, 0.5, middle);
    double thinner = min_of(outline_thickness(low, 4), outline_thickness(high, 4));
    double thickest =
        max_of(outline_thickness(middle, 4), max_of(outline_thickness(low, 4), outline_thickness(high, 4)));
    struct arb8_slab slabs[ARB8_MAX_SLABS];
    if (polygon_area(low, 4) * polygon_area(high, 4) < 0 && thinner > 1e-6 * thickest + MODEL_THIN)
        model_fail(builder, site, "the corners of its two ends run in opposite directions");
    else if (!arb8_has_convex_ends(shape) && arb8_cut(shape, slabs) == 0)
        model_fail(builder, site,
                   "its sides cross each other; list the corners of each end in order round it");
    return shape_has_thickness(builder, site, shape, min_of(2 * shape->arb8.half_z, thickest));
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

static bool check_cut_tube(struct model_builder *builder, struct model_site site, struct shape *shape)
{
    double wall = shape->cut_tube.rmax - shape->cut_tube.rmin;
    if (!shape_has_thickness(builder, site, shape, min_of(wall, 2 * shape->cut_tube.half_z)))
        return false;
    if (least_height(shape) < -MODEL_THIN)
        model_warn(builder, WARNING_NOT_GEANT4, site,
                   "its cuts cross, which Geant4 refuses; it ends where they meet");
    return true;
}

/* Its height over the largest face. */
static double tet_thickness(const struct vec3 corners[4])
{
    double twice_area = 0;
    for (int i = 0; i < 4; i++)
        twice_area = max_of(twice_area, vec3_length(vec3_cross(vec3_sub(corners[(i + 1) % 4], corners[i]),
                                                               vec3_sub(corners[(i + 2) % 4], corners[i]))));
    double six_volumes =
        vec3_dot(vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0])),
                 vec3_sub(corners[3], corners[0]));
    return twice_area > 0 ? fabs(six_volumes) / twice_area : 0;
}

static double hype_thickness(const struct shape *shape)
{
    double rmin = shape->hype.rmin, rmax = shape->hype.rmax, h = shape->hype.half_z;
    double at_ends = hypot(rmax, h * shape->hype.tan_outer) - hypot(rmin, h * shape->hype.tan_inner);
    return min_of(max_of(rmax - rmin, at_ends), 2 * h);
}

static double least_of(struct vec3 sizes)
{
    return min_of(sizes.x, min_of(sizes.y, sizes.z));
}

static double thickness_of(const struct shape *shape)
{
    switch (shape->kind) {
    case SHAPE_BOX:
        return 2 * least_of(shape->box);
    case SHAPE_TET:
        return tet_thickness(shape->tet);
    case SHAPE_SPHERE:
        return min_of(shape->sphere.rmax - shape->sphere.rmin,
                      shape->sphere.rmax * (shape->sphere.theta_max - shape->sphere.theta_min));
    case SHAPE_TORUS:
        return shape->torus.rmax - shape->torus.rmin;
    case SHAPE_ELTUBE:
        return least_of(shape->eltube);
    case SHAPE_ELLIPSOID:
        return min_of(least_of(shape->ellipsoid.semi_axes), shape->ellipsoid.z_max - shape->ellipsoid.z_min);
    case SHAPE_ELCONE:
        return min_of(shape->elcone.half_z,
                      shape->elcone.z_apex * min_of(shape->elcone.slope_x, shape->elcone.slope_y));
    case SHAPE_PARABOLOID:
        return min_of(max_of(shape->paraboloid.r_low, shape->paraboloid.r_high), shape->paraboloid.half_z);
    case SHAPE_HYPE:
        return hype_thickness(shape);
    default:
        assert(!"shape_check() does not take this kind");
        return INFINITY;
    }
}

bool shape_check(struct model_builder *builder, struct model_site site, struct shape *shape)
{
    if (shape->kind == SHAPE_ARB8)
        return check_arb8(builder, site, shape);
    if (shape->kind == SHAPE_CUT_TUBE)
        return check_cut_tube(builder, site, shape);
    return shape_has_thickness(builder, site, shape, thickness_of(shape));
}
