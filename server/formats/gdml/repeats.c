/* Reads the elements that place one volume many times: <replicavol>, <divisionvol> and <paramvol>. */
#include "server/formats/gdml/define.h"
#include "server/formats/gdml/loop.h"
#include "server/formats/gdml/solids.h"
#include "server/formats/gdml/structure.h"

static const char *const replica_axes[AXIS_COUNT] = {"x", "y", "z", "rho", "phi"};
static const char *const division_axes[AXIS_COUNT] = {"kXAxis", "kYAxis", "kZAxis", "kRho", "kPhi"};

struct replica {
    struct reference cell;
    struct slicing slicing;
    int axes;                       /* how many were named */
    struct element *width, *offset; /* read once the axis is known */
};

static double unit_along(struct reader *reader, struct element *element, enum axis axis)
{
    if (!has_value(element, "unit"))
        warn(reader, WARNING_ASSUMED, element, "there is no unit, which Geant4 needs here; it is taken as %s",
             axis == AXIS_PHI ? "rad" : "mm");
    return unit_of(reader, element, "unit", axis == AXIS_PHI ? DIMENSION_ANGLE : DIMENSION_LENGTH, 1);
}

static void add_slicing(struct reader *reader, struct open_logical *open, const struct element *element,
                        struct reference cell, struct slicing slicing)
{
    if (open->logical->is_assembly)
        fail(reader, element, "an assembly has no solid to slice");
    else if (slicing.count < 0 || slicing.width < 0)
        fail(reader, element, "its %s is negative", slicing.count < 0 ? "number" : "width");
    else if (!(slicing.width + fabs(slicing.offset) < MODEL_MAX_LENGTH))
        fail(reader, element, "its width or offset is past the limit of %g", MODEL_MAX_LENGTH);
    struct daughter daughter = {.logical = cell, .slicing = keep(reader, &slicing, 1, sizeof slicing)};
    daughter.logical.source = element->source;
    add_daughter(reader, open, element, daughter);
}

static void take_direction(struct reader *reader, struct element *child, struct replica *replica)
{
    for (enum axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        double value = number_of(reader, child, replica_axes[axis]);
        if (value != 0 && value != 1)
            fail(reader, child, "%s is %g, and must be 1 or 0", replica_axes[axis], value);
        if (value == 1) {
            replica->slicing.axis = axis;
            replica->axes++;
        }
    }
}

static void take_axis_child(struct reader *reader, struct element *child, void *context)
{
    struct replica *replica = context;
    struct pose unused = POSE_AT_REST;
    if (has_tag(child, "direction"))
        take_direction(reader, child, replica);
    else if (has_tag(child, "width"))
        replica->width = child;
    else if (has_tag(child, "offset"))
        replica->offset = child;
    else if (!pose_take(reader, child, "", &unused))
        fail_unknown_element(reader, child, (const char *const[]){"direction", "width", "offset", NULL});
    if (vec3_length(unused.position) + vec3_length(unused.angles) > 0)
        warn(reader, WARNING_IGNORED, child, "a replica's position and rotation are ignored, as in Geant4");
}

static void take_replica_child(struct reader *reader, struct element *child, void *context)
{
    struct replica *replica = context;
    if (has_tag(child, "replicate_along_axis"))
        each_child(reader, child, take_axis_child, replica);
    else if (!take_volumeref(reader, child, &replica->cell))
        take_axis_child(reader, child, replica);
}

static double amount_of(struct reader *reader, struct element *element, enum axis axis)
{
    double value = element ? number_of(reader, element, "value") : 0;
    return value == 0 ? 0 : value * unit_along(reader, element, axis);
}

void replicavol_read(struct reader *reader, struct open_logical *open, struct element *element)
{
    struct replica replica = {.slicing.count = integer_of(reader, element, "number")};
    struct slicing *slicing = &replica.slicing;
    each_child(reader, element, take_replica_child, &replica);
    if (replica.axes != 1)
        fail(reader, element, "it needs a <direction> with just one of x, y, z, rho and phi set to 1");
    slicing->width = amount_of(reader, replica.width, slicing->axis);
    slicing->offset = amount_of(reader, replica.offset, slicing->axis);
    if (slicing->count == 0 || slicing->width == 0)
        fail(reader, element, "its %s is missing or 0", slicing->count == 0 ? "number" : "width");
    if (slicing->axis <= AXIS_Z && slicing->offset != 0)
        warn(reader, WARNING_IGNORED, element, "a replica's offset along %s is ignored, as in Geant4",
             replica_axes[slicing->axis]);
    add_slicing(reader, open, element, replica.cell, *slicing);
}

static void take_division_child(struct reader *reader, struct element *child, void *context)
{
    if (!take_volumeref(reader, child, context))
        warn_unknown_element(reader, child);
}

/* Along rho, Geant4 takes only an angle's unit, and uses its value as if it were a length's. */
static double division_unit(struct reader *reader, struct element *element, enum axis axis)
{
    const char *text = text_of(element, "unit");
    struct unit unit;
    if (axis == AXIS_RHO && text && unit_in_attribute(text, &unit) && unit.dimension == DIMENSION_ANGLE)
        return unit.value;
    return unit_along(reader, element, axis);
}

void divisionvol_read(struct reader *reader, struct open_logical *open, struct element *element)
{
    struct slicing slicing = {.is_division = true, .count = integer_of(reader, element, "number")};
    const char *axis = text_of(element, "axis");
    while (slicing.axis < AXIS_COUNT && (!axis || strcmp(axis, division_axes[slicing.axis]) != 0))
        slicing.axis++;
    if (slicing.axis == AXIS_COUNT) {
        fail(reader, element, "axis is \"%.60s\", not kXAxis, kYAxis, kZAxis, kRho or kPhi",
             axis ? axis : "");
        return;
    }
    slicing.width = number_of(reader, element, "width");
    slicing.offset = number_of(reader, element, "offset");
    double unit =
        slicing.width != 0 || slicing.offset != 0 ? division_unit(reader, element, slicing.axis) : 1;
    slicing.width *= unit;
    slicing.offset *= unit;
    if (slicing.count == 0 && slicing.width == 0)
        fail(reader, element, "it needs a number, a width or both");
    struct reference cell = {0};
    each_child(reader, element, take_division_child, &cell);
    add_slicing(reader, open, element, cell, slicing);
}

struct paramvol {
    struct open_logical *open;
    struct daughter copy;
    struct pose pose;
};

static void take_parameter(struct reader *reader, struct element *child, void *context)
{
    static const char *const tags[] = {POSE_TAGS,
                                       "box_dimensions",
                                       "trd_dimensions",
                                       "trap_dimensions",
                                       "tube_dimensions",
                                       "cone_dimensions",
                                       "sphere_dimensions",
                                       "orb_dimensions",
                                       "torus_dimensions",
                                       "ellipsoid_dimensions",
                                       "para_dimensions",
                                       "hype_dimensions",
                                       "polycone_dimensions",
                                       "polyhedra_dimensions",
                                       NULL};
    struct paramvol *paramvol = context;
    if (pose_take(reader, child, "", &paramvol->pose))
        return;
    const struct shape *dimensions = dimensions_read(reader, child);
    if (dimensions)
        paramvol->copy.dimensions = dimensions;
    else
        fail_unknown_element(reader, child, tags);
}

static void take_copy(struct reader *reader, struct element *child, void *context)
{
    struct paramvol *paramvol = context;
    if (!has_tag(child, "parameters")) {
        fail_unknown_element(reader, child, (const char *const[]){"parameters", NULL});
        return;
    }
    paramvol->pose = POSE_AT_REST;
    paramvol->copy.dimensions = NULL;
    each_child(reader, child, take_parameter, paramvol);
    if (!paramvol->copy.dimensions && !failed(reader))
        warn(reader, WARNING_ASSUMED, child, "it gives no dimensions, so the volume's own solid is used");
    paramvol->copy.to_mother = pose_of_volume(&paramvol->pose);
    add_daughter(reader, paramvol->open, child, paramvol->copy);
    paramvol->copy.copy++;
}

static void take_paramvol_child(struct reader *reader, struct element *child, void *context)
{
    if (has_tag(child, "parameterised_position_size"))
        each_child(reader, child, take_copy, context);
    else if (!has_tag(child, "volumeref"))
        take_copy(reader, child, context);
}

void paramvol_read(struct reader *reader, struct open_logical *open, struct element *element)
{
    struct paramvol paramvol = {.open = open};
    for (struct element *child = element->first_child; child; child = child->next)
        take_volumeref(reader, child, &paramvol.copy.logical);
    if (!paramvol.copy.logical.source.file)
        fail(reader, element, "it has no <volumeref>");
    each_child(reader, element, take_paramvol_child, &paramvol);
    if (paramvol.copy.copy == 0 && !failed(reader))
        warn(reader, WARNING_IGNORED, element, "it has no <parameters>, so it places nothing");
}
