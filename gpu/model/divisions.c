/* A division's cell is a solid of its mother's type. docs/gdml.md gives the rules for each. */
#include <string.h>

#include "gpu/model/cells.h"

#define OVERSHOOT 1e-2 /* of the mother's extent: files round their widths, some to three digits */

enum { X = 1 << SLICE_X, Y = 1 << SLICE_Y, Z = 1 << SLICE_Z, RHO = 1 << SLICE_RHO, PHI = 1 << SLICE_PHI };

static const struct {
    const char *type;
    int axes;
} divisible[] = {
    {"box", X | Y | Z},          {"para", X | Y | Z},
    {"trd", X | Y | Z},          {"trap", Z},
    {"tube", RHO | PHI | Z},     {"cone", RHO | PHI | Z},
    {"polycone", RHO | PHI | Z}, {"polyhedra", RHO | PHI | Z},
};

static const char *const axis_names[SLICE_AXES] = {"x", "y", "z", "rho", "phi"};

static bool is_a(const struct shape *shape, const char *type)
{
    return shape && strcmp(shape->type, type) == 0;
}

static bool is_poly(const struct shape *shape)
{
    return is_a(shape, "polycone") || is_a(shape, "polyhedra");
}

static bool can_divide(const struct shape *mother, enum slice_axis axis)
{
    for (size_t i = 0; i < COUNT(divisible); i++)
        if (is_a(mother, divisible[i].type))
            return divisible[i].axes & 1 << axis;
    return false;
}

/* The widths of a trap along an axis, at its two ends. */
static const double *half_widths(const struct shape_trap *trap, enum slice_axis axis)
{
    return axis == SLICE_X ? trap->half_x_at_low_y : trap->half_y;
}

static double extent_of(const struct shape *mother, enum slice_axis axis)
{
    double low, length;
    if (cells_span(mother, axis, &low, &length))
        return length;
    struct shape_trap trap = shape_get_trap(mother);
    return axis == SLICE_Z ? 2 * trap.half_z : half_widths(&trap, axis)[0] + half_widths(&trap, axis)[1];
}

/* ROOT lays a cell's daughters out about phi = 0, as its solid shows. It writes that solid's start a full
 * turn on, and the offset a full turn back unless the mother starts at 0. */
static bool is_roots_cell(const struct cell_plan *cells)
{
    const struct shape *declared = cells->declared;
    double width = cells->slicing.width;
    return declared && declared->kind == SHAPE_POLYCONE &&
           (cells->slicing.offset < 0 || declared->polycone.phi.start > 0) &&
           fabs(declared->polycone.phi.delta - width) < 0.01 * width &&
           fabs(remainder(declared->polycone.phi.start + width / 2, 2 * PI)) < 0.01 * width;
}

static void plan_phi(struct cell_plan *cells)
{
    struct model_slicing *slicing = &cells->slicing;
    cells->is_centred = is_roots_cell(cells);
    if (cells->is_centred && cells->has_daughters)
        model_warn_about(
            cells->builder, WARNING_NOT_GEANT4, "ROOT's divisions in phi", cells->site.source,
            "volume \"%.160s\" is divided in phi as ROOT writes it, so each cell's daughters lie about its "
            "middle, as in ROOT; Geant4 would turn them by half a cell",
            cells->builder->owner.name);
    if (slicing->offset < 0)
        slicing->offset -= 2 * PI * floor(slicing->offset / (2 * PI) + 1e-9);
}

static bool plan_sides(struct cell_plan *cells)
{
    struct model_slicing *slicing = &cells->slicing;
    unsigned sides = cells->mother.polycone.sides;
    if (slicing->count != 0 && (unsigned)slicing->count != sides)
        return model_fail(cells->builder, cells->site,
                          "its number is %d, but a polyhedra divides in phi into its %u sides",
                          slicing->count, sides);
    slicing->count = (int32_t)sides;
    slicing->width = shape_side_angle(cells->mother.polycone.phi, sides);
    plan_phi(cells);
    slicing->offset = 0;
    return true;
}

static bool plan_sections(struct cell_plan *cells)
{
    size_t sections = cells->mother.polycone.count - 1;
    cells->by_sections = true;
    return (size_t)cells->slicing.count <= sections ||
           model_fail(cells->builder, cells->site,
                      "without a width each cell is one section, and there are only %zu", sections);
}

/* Finds the number or the width, whichever is missing, and checks that the cells fit. */
static bool plan_equal_cells(struct cell_plan *cells)
{
    struct model_slicing *slicing = &cells->slicing;
    const struct shape *mother = &cells->mother;
    bool is_phi = slicing->axis == SLICE_PHI;
    double extent = extent_of(mother, slicing->axis), unit = is_phi ? 180 / PI : 1;
    double offset = slicing->offset;
    if (is_phi && offset < 0)
        offset -= 2 * PI * floor(offset / (2 * PI) + 1e-9);
    if (slicing->width == 0) {
        bool by_first_end = slicing->axis == SLICE_Y && is_a(mother, "trd");
        slicing->width =
            ((by_first_end ? 2 * shape_get_trap(mother).half_y[0] : extent) - offset) / slicing->count;
    } else if (slicing->count == 0) {
        slicing->count =
            (int32_t)max_of(0, min_of(floor((extent - offset) / slicing->width + 1e-9), INT32_MAX));
    }
    bool shares_each_plane = slicing->axis == SLICE_RHO && is_poly(mother);
    double end = offset + slicing->count * slicing->width;
    /* Cells in a full turn may start anywhere. */
    double reach = is_phi && extent == 2 * PI ? end - offset : end;
    if (slicing->count == 0 || offset < -OVERSHOOT * extent ||
        (!shares_each_plane && (slicing->width <= 0 || reach > extent * (1 + OVERSHOOT))))
        return model_fail(cells->builder, cells->site,
                          "%d cells of %g from an offset of %g do not fit in the mother's %g %s",
                          slicing->count, slicing->width * unit, offset * unit, extent * unit,
                          is_phi ? "degrees" : "mm");
    if (is_phi)
        plan_phi(cells);
    return true;
}

bool cells_plan_division(struct cell_plan *cells)
{
    const struct model_slicing *slicing = &cells->slicing;
    const struct shape *mother = &cells->mother;
    if (!can_divide(mother, slicing->axis))
        return model_fail(cells->builder, cells->site,
                          "a %s cannot be divided along %s; a <replicavol> slices any solid", mother->type,
                          axis_names[slicing->axis]);
    if (mother->kind == SHAPE_OUTLINE)
        return model_fail(cells->builder, cells->site,
                          "a %s whose planes go back in z cannot be divided; a <replicavol> slices any solid",
                          mother->type);
    if (slicing->axis == SLICE_PHI && mother->polycone.sides > 0)
        return plan_sides(cells);
    if (slicing->axis == SLICE_Z && is_poly(mother) && slicing->width == 0)
        return plan_sections(cells);
    return plan_equal_cells(cells);
}

static void blend(double ends[2], double low_share, double high_share)
{
    double low = ends[0], change = ends[1] - ends[0];
    ends[0] = max_of(0, low + low_share * change);
    ends[1] = max_of(0, low + high_share * change);
}

static void slice_trap_in_z(struct shape_trap *trap, double centre, double width, struct model_cell *cell)
{
    double low = 0.5 + (centre - width / 2) / (2 * trap->half_z), high = low + width / (2 * trap->half_z);
    double shears[] = {trap->half_y[0] * trap->tan_alpha[0], trap->half_y[1] * trap->tan_alpha[1]};
    blend(trap->half_y, low, high);
    blend(trap->half_x_at_low_y, low, high);
    blend(trap->half_x_at_high_y, low, high);
    for (int end = 0; end < 2 && trap->tan_alpha[0] != trap->tan_alpha[1]; end++)
        trap->tan_alpha[end] = (shears[0] + (end ? high : low) * (shears[1] - shears[0])) /
                               max_of(trap->half_y[end], MODEL_THIN);
    trap->half_z = width / 2;
    cell->to_mother.shift =
        (struct vec3){centre * trap->centre_slope.x, centre * trap->centre_slope.y, centre};
}

/* A trd's cell tapers with it only if the cell's own solid is a trap. */
static void slice_trap_across(const struct cell_plan *cells, struct shape_trap *trap, double centre,
                              struct model_cell *cell)
{
    const struct model_slicing *slicing = &cells->slicing;
    const double *halves = half_widths(trap, slicing->axis);
    bool tapers = is_a(&cells->mother, "trd") && is_a(cells->declared, "trap");
    double taper = tapers ? (halves[1] - halves[0]) / (halves[1] + halves[0]) : 0;
    for (int end = 0; end < 2; end++) {
        double half = slicing->width / 2 * (end ? 1 + taper : 1 - taper);
        if (slicing->axis == SLICE_X)
            trap->half_x_at_low_y[end] = trap->half_x_at_high_y[end] = half;
        else
            trap->half_y[end] = half;
    }
    double lean = taper * (2 * centre - slicing->offset) / (2 * trap->half_z);
    *(slicing->axis == SLICE_X ? &trap->centre_slope.x : &trap->centre_slope.y) += lean;
    if (slicing->axis == SLICE_Y)
        cells_move(cell, SLICE_X, centre * trap->tan_alpha[0]);
    cells_move(cell, slicing->axis, centre);
    if (tapers)
        cell->shape.type = "trap";
}

static bool straight_cell(struct cell_plan *cells, int32_t index, struct model_cell *cell)
{
    const struct model_slicing *slicing = &cells->slicing;
    double along = slicing->offset + (index + 0.5) * slicing->width, low, length;
    if (cells_span(&cells->mother, slicing->axis, &low, &length))
        return cells_slice(cells, low + along, slicing->width, cell);
    struct shape_trap trap = shape_get_trap(&cells->mother);
    double centre = along - extent_of(&cells->mother, slicing->axis) / 2;
    if (slicing->axis == SLICE_Z)
        slice_trap_in_z(&trap, centre, slicing->width, cell);
    else
        slice_trap_across(cells, &trap, centre, cell);
    shape_set_trap(&cell->shape, &trap);
    return true;
}

/* The width holds for a tube and at a cone's first end. At any other plane the cells share what there is. */
static bool ring_cell(struct cell_plan *cells, int32_t index, struct model_cell *cell)
{
    const struct model_slicing *slicing = &cells->slicing;
    const struct shape *mother = &cells->mother;
    double offset = slicing->offset * cos(shape_side_angle(mother->polycone.phi, mother->polycone.sides) / 2);
    struct zplane *planes = cells_copy_planes(cells, cell);
    for (size_t i = 0; planes && i < mother->polycone.count; i++) {
        bool has_width = is_a(mother, "tube") || (is_a(mother, "cone") && i == 0);
        double start = max_of(0, min_of(planes[i].rmin + offset, planes[i].rmax));
        double width = has_width ? slicing->width : (planes[i].rmax - start) / slicing->count;
        planes[i].rmin = start + index * width;
        planes[i].rmax = start + (index + 1.0) * width;
    }
    return planes;
}

static void wedge_cell(const struct cell_plan *cells, int32_t index, struct model_cell *cell)
{
    const struct model_slicing *slicing = &cells->slicing;
    double start = cells->mother.polycone.phi.start, turn = slicing->offset + index * slicing->width;
    if (cells->is_centred) {
        turn += start + slicing->width / 2;
        start = -slicing->width / 2;
    } else if (is_a(&cells->mother, "cone")) {
        start += slicing->offset;
    }
    cell->shape.polycone.phi = shape_wedge(start, slicing->width);
    cell->shape.polycone.sides = cells->mother.polycone.sides > 0;
    cells_rotate(cell, turn);
}

bool cells_division(struct cell_plan *cells, int32_t index, struct model_cell *cell)
{
    if (cells->by_sections) {
        const struct shape *mother = &cells->mother;
        size_t section =
            mother->polycone.was_falling ? mother->polycone.count - 2 - (size_t)index : (size_t)index;
        const struct zplane *below = &mother->polycone.planes[section];
        return cells_slice(cells, (below[0].z + below[1].z) / 2, below[1].z - below[0].z, cell);
    }
    if (cells->slicing.axis == SLICE_PHI) {
        wedge_cell(cells, index, cell);
        return true;
    }
    return cells->slicing.axis == SLICE_RHO ? ring_cell(cells, index, cell)
                                            : straight_cell(cells, index, cell);
}
