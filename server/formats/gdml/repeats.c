/* Reads the elements that place one volume many times: <replicavol>, <divisionvol> and <paramvol>. */
#include "server/formats/gdml/define.h"
#include "server/formats/gdml/loop.h"
#include "server/formats/gdml/solids.h"
#include "server/formats/gdml/structure.h"

static const char *const replica_axes[SLICE_AXES] = {"x", "y", "z", "rho", "phi"};
static const char *const division_axes[SLICE_AXES] = {"kXAxis", "kYAxis", "kZAxis", "kRho", "kPhi"};

struct gdml_replica {
    struct model_reference cell;
    struct model_slicing slicing;
    int axes;                           /* how many were named */
    struct xml_element *width, *offset; /* read once the axis is known */
};

static double unit_along(struct gdml_reader *reader, struct xml_element *element, enum slice_axis axis)
{
    if (!gdml_has_value(element, "unit"))
        gdml_warn(reader, WARNING_ASSUMED, element,
                  "there is no unit, which Geant4 needs here; it is taken as %s",
                  axis == SLICE_PHI ? "rad" : "mm");
    return gdml_unit(reader, element, "unit", axis == SLICE_PHI ? DIMENSION_ANGLE : DIMENSION_LENGTH, 1);
}

static void add_slicing(struct gdml_reader *reader, struct model_open_volume *open,
                        const struct xml_element *element, struct model_reference cell,
                        struct model_slicing slicing)
{
    model_divide(reader->builder, open, gdml_site(element), cell, slicing);
    if (!cell.target && !cell.name)
        gdml_fail(reader, element, "it has no <volumeref>");
}

static void take_direction(struct gdml_reader *reader, struct xml_element *child,
                           struct gdml_replica *replica)
{
    for (enum slice_axis axis = SLICE_X; axis < SLICE_AXES; axis++) {
        double value = gdml_number(reader, child, replica_axes[axis]);
        if (value != 0 && value != 1)
            gdml_fail(reader, child, "%s is %g, and must be 1 or 0", replica_axes[axis], value);
        if (value == 1) {
            replica->slicing.axis = axis;
            replica->axes++;
        }
    }
}

static void take_axis_child(struct gdml_reader *reader, struct xml_element *child, void *context)
{
    struct gdml_replica *replica = context;
    struct gdml_pose unused = GDML_IDENTITY_POSE;
    if (gdml_has_tag(child, "direction"))
        take_direction(reader, child, replica);
    else if (gdml_has_tag(child, "width"))
        replica->width = child;
    else if (gdml_has_tag(child, "offset"))
        replica->offset = child;
    else if (!gdml_pose_take(reader, child, "", &unused))
        gdml_fail_unknown_element(reader, child, (const char *const[]){"direction", "width", "offset", NULL});
    if (vec3_length(unused.position) + vec3_length(unused.angles) > 0)
        gdml_warn(reader, WARNING_IGNORED, child,
                  "a replica's position and rotation are ignored, as in Geant4");
}

static void take_replica_child(struct gdml_reader *reader, struct xml_element *child, void *context)
{
    struct gdml_replica *replica = context;
    if (gdml_has_tag(child, "replicate_along_axis"))
        gdml_each_child(reader, child, take_axis_child, replica);
    else if (!gdml_take_volumeref(reader, child, &replica->cell))
        take_axis_child(reader, child, replica);
}

static double amount_of(struct gdml_reader *reader, struct xml_element *element, enum slice_axis axis)
{
    if (!element)
        return 0;
    double value = gdml_number(reader, element, "value");
    return value == 0 ? 0 : value * unit_along(reader, element, axis);
}

void gdml_replicavol_read(struct gdml_reader *reader, struct model_open_volume *open,
                          struct xml_element *element)
{
    struct gdml_replica replica = {.slicing.count = gdml_integer(reader, element, "number")};
    struct model_slicing *slicing = &replica.slicing;
    gdml_each_child(reader, element, take_replica_child, &replica);
    if (replica.axes != 1)
        gdml_fail(reader, element, "it needs a <direction> with just one of x, y, z, rho and phi set to 1");
    slicing->width = amount_of(reader, replica.width, slicing->axis);
    slicing->offset = amount_of(reader, replica.offset, slicing->axis);
    if (slicing->count == 0 || slicing->width == 0)
        gdml_fail(reader, element, "its %s is missing or 0", slicing->count == 0 ? "number" : "width");
    if (slicing->axis <= SLICE_Z && slicing->offset != 0)
        gdml_warn(reader, WARNING_IGNORED, element, "a replica's offset along %s is ignored, as in Geant4",
                  replica_axes[slicing->axis]);
    add_slicing(reader, open, element, replica.cell, *slicing);
}

static void take_division_child(struct gdml_reader *reader, struct xml_element *child, void *context)
{
    if (!gdml_take_volumeref(reader, child, context))
        gdml_warn_unknown_element(reader, child);
}

/* Along rho, Geant4 takes only an angle's unit, and uses its value as if it were a length's. */
static double division_unit(struct gdml_reader *reader, struct xml_element *element, enum slice_axis axis)
{
    const char *text = gdml_text(element, "unit");
    struct gdml_unit unit;
    if (axis == SLICE_RHO && text && gdml_unit_in_attribute(text, &unit) && unit.dimension == DIMENSION_ANGLE)
        return unit.value;
    return unit_along(reader, element, axis);
}

void gdml_divisionvol_read(struct gdml_reader *reader, struct model_open_volume *open,
                           struct xml_element *element)
{
    struct model_slicing slicing = {.is_division = true, .count = gdml_integer(reader, element, "number")};
    const char *axis = gdml_text(element, "axis");
    while (slicing.axis < SLICE_AXES && (!axis || strcmp(axis, division_axes[slicing.axis]) != 0))
        slicing.axis++;
    if (slicing.axis == SLICE_AXES) {
        gdml_fail(reader, element, "axis is \"%.60s\", not kXAxis, kYAxis, kZAxis, kRho or kPhi",
                  axis ? axis : "");
        return;
    }
    slicing.width = gdml_number(reader, element, "width");
    slicing.offset = gdml_number(reader, element, "offset");
    double unit =
        slicing.width != 0 || slicing.offset != 0 ? division_unit(reader, element, slicing.axis) : 1;
    slicing.width *= unit;
    slicing.offset *= unit;
    if (slicing.count == 0 && slicing.width == 0)
        gdml_fail(reader, element, "it needs a number, a width or both");
    struct model_reference cell = {0};
    gdml_each_child(reader, element, take_division_child, &cell);
    add_slicing(reader, open, element, cell, slicing);
}

struct gdml_paramvol {
    struct model_open_volume *open;
    struct model_daughter copy;
    struct gdml_pose pose;
};

static void take_parameter(struct gdml_reader *reader, struct xml_element *child, void *context)
{
    static const char *const tags[] = {GDML_POSE_TAGS,         "box_dimensions",       "trd_dimensions",
                                       "trap_dimensions",      "tube_dimensions",      "cone_dimensions",
                                       "sphere_dimensions",    "orb_dimensions",       "torus_dimensions",
                                       "ellipsoid_dimensions", "para_dimensions",      "hype_dimensions",
                                       "polycone_dimensions",  "polyhedra_dimensions", NULL};
    struct gdml_paramvol *paramvol = context;
    if (gdml_pose_take(reader, child, "", &paramvol->pose))
        return;
    const struct shape *dimensions = gdml_dimensions_read(reader, child);
    if (dimensions)
        paramvol->copy.dimensions = dimensions;
    else
        gdml_fail_unknown_element(reader, child, tags);
}

static void take_copy(struct gdml_reader *reader, struct xml_element *child, void *context)
{
    struct gdml_paramvol *paramvol = context;
    if (!gdml_has_tag(child, "parameters")) {
        gdml_fail_unknown_element(reader, child, (const char *const[]){"parameters", NULL});
        return;
    }
    paramvol->pose = GDML_IDENTITY_POSE;
    paramvol->copy.dimensions = NULL;
    gdml_each_child(reader, child, take_parameter, paramvol);
    if (!paramvol->copy.dimensions && !gdml_failed(reader))
        gdml_warn(reader, WARNING_ASSUMED, child,
                  "it gives no dimensions, so the volume's own solid is used");
    paramvol->copy.to_mother = gdml_pose_of_volume(&paramvol->pose);
    gdml_add_daughter(reader, paramvol->open, child, paramvol->copy);
    paramvol->copy.copy++;
}

static void take_paramvol_child(struct gdml_reader *reader, struct xml_element *child, void *context)
{
    if (gdml_has_tag(child, "parameterised_position_size"))
        gdml_each_child(reader, child, take_copy, context);
    else if (!gdml_has_tag(child, "volumeref"))
        take_copy(reader, child, context);
}

void gdml_paramvol_read(struct gdml_reader *reader, struct model_open_volume *open,
                        struct xml_element *element)
{
    struct gdml_paramvol paramvol = {.open = open};
    for (struct xml_element *child = element->first_child; child; child = child->next)
        gdml_take_volumeref(reader, child, &paramvol.copy.logical);
    if (!paramvol.copy.logical.source.file)
        gdml_fail(reader, element, "it has no <volumeref>");
    gdml_each_child(reader, element, take_paramvol_child, &paramvol);
    if (paramvol.copy.copy == 0 && !gdml_failed(reader))
        gdml_warn(reader, WARNING_IGNORED, element, "it has no <parameters>, so it places nothing");
}
