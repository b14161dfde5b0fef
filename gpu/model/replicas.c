/* A replica's cell is a slice of its mother, whatever its own solid says. */
#include "gpu/model/cells.h"

#define ROUNDING 1e-6 /* of the mother's extent */
#define MISFIT 1e-4

/* The extent of the mother that the cells should fill. False where that is not plain. */
static bool span_to_fill(const struct cell_plan *cells, double *low, double *length)
{
    const struct shape *mother = &cells->mother;
    if (cells->slicing.axis == SLICE_RHO && mother->kind == SHAPE_POLYCONE) {
        const struct zplane *planes = mother->polycone.planes;
        if (mother->polycone.sides > 0 || mother->polycone.count != 2 || planes[0].rmin != planes[1].rmin ||
            planes[0].rmax != planes[1].rmax)
            return false;
    }
    return cells_span(mother, cells->slicing.axis, low, length);
}

static double first_edge(const struct model_slicing *slicing)
{
    return slicing->axis <= SLICE_Z ? -slicing->count * slicing->width / 2 : slicing->offset;
}

bool cells_plan_replica(struct cell_plan *cells)
{
    const struct model_slicing *slicing = &cells->slicing;
    bool is_phi = slicing->axis == SLICE_PHI;
    double start = first_edge(slicing), all = slicing->count * slicing->width, low, length;
    if (slicing->axis == SLICE_RHO && start < 0)
        return model_fail(cells->builder, cells->site, "its offset along rho is negative");
    if (is_phi && all > 2 * PI * (1 + 1e-2))
        return model_fail(cells->builder, cells->site,
                          "its %d cells of %g degrees make more than a full turn", slicing->count,
                          slicing->width * 180 / PI);
    if (all + fabs(start) >= MODEL_MAX_LENGTH)
        return model_fail(cells->builder, cells->site, "its cells reach past the limit of %g mm",
                          MODEL_MAX_LENGTH);
    if (!span_to_fill(cells, &low, &length))
        return true;
    double shift = !is_phi ? start - low : length == 2 * PI ? 0 : remainder(start - low, 2 * PI);
    double unit = is_phi ? 180 / PI : 1;
    if (fabs(shift) > MISFIT * length || fabs(all - length) > MISFIT * length)
        model_warn(
            cells->builder, WARNING_REPLICA_FIT, cells->site,
            "its cells run from %g to %g %s and the mother from %g to %g; they count only inside it, and "
            "the rest "
            "is the mother's material",
            start * unit, (start + all) * unit, is_phi ? "degrees" : "mm", low * unit, (low + length) * unit);
    return true;
}

/* The wedge of a shape that is the same all the way round its z axis, or NULL. */
static struct wedge *round_wedge(struct shape *shape)
{
    switch (shape->kind) {
    case SHAPE_POLYCONE:
        return shape->polycone.sides == 0 ? &shape->polycone.phi : NULL;
    case SHAPE_OUTLINE:
        return shape->outline.sides == 0 ? &shape->outline.phi : NULL;
    case SHAPE_SPHERE:
        return &shape->sphere.phi;
    case SHAPE_TORUS:
        return &shape->torus.phi;
    default:
        return NULL;
    }
}

static bool is_within(double start, double width, double low, double length)
{
    return start >= low - ROUNDING * length && start + width <= low + length * (1 + ROUNDING);
}

/* Where a slice is no shape of the mother's kind, it is the mother's intersection with a cutter. */
static bool intersect(struct cell_plan *cells, struct shape *cutter, struct model_cell *cell)
{
    struct model_builder *builder = cells->builder;
    struct operand operands[2] = {{cells->mother_index, affine_inverse(&cell->to_mother)},
                                  {0, AFFINE_IDENTITY}};
    cutter->name = cells->mother.name;
    cutter->source = cells->site.source;
    if (builder->stopped || !model_add_shape(builder, cutter, &operands[1].shape))
        return false;
    cell->shape = (struct shape){.kind = SHAPE_INTERSECTION, .type = "intersection"};
    cell->shape.boolean.operands = model_store(builder, operands, 2, sizeof *operands);
    cell->shape.boolean.count = 2;
    return !builder->stopped;
}

static double beyond_mother(const struct cell_plan *cells)
{
    return min_of(1.01 * cells->builder->extents.items[cells->mother_index].radius, 0.99 * MODEL_MAX_LENGTH);
}

static bool intersect_with_tube(struct cell_plan *cells, double rmin, double rmax, struct wedge phi,
                                struct model_cell *cell)
{
    double half = beyond_mother(cells);
    struct zplane ends[] = {{-half, rmin, rmax}, {half, rmin, rmax}};
    struct shape tube = {.kind = SHAPE_POLYCONE, .type = "tube"};
    tube.polycone.phi = phi;
    tube.polycone.planes = model_store(cells->builder, ends, 2, sizeof *ends);
    tube.polycone.count = 2;
    return intersect(cells, &tube, cell);
}

static bool slab_cell(struct cell_plan *cells, int32_t index, struct model_cell *cell)
{
    const struct model_slicing *slicing = &cells->slicing;
    double centre = (index - (slicing->count - 1) / 2.0) * slicing->width, low, length;
    if (cells_span(&cells->mother, slicing->axis, &low, &length) &&
        (cells->mother.kind == SHAPE_POLYCONE ||
         is_within(centre - slicing->width / 2, slicing->width, low, length)))
        return cells_slice(cells, centre, slicing->width, cell);
    double half = beyond_mother(cells);
    struct shape slab = {.kind = SHAPE_BOX, .type = "box", .box = {half, half, half}};
    cells_set_axis(&slab.box, slicing->axis, slicing->width / 2);
    cells_move(cell, slicing->axis, centre);
    return intersect(cells, &slab, cell);
}

static bool ring_cell(struct cell_plan *cells, double rmin, struct model_cell *cell)
{
    double width = cells->slicing.width, low, length;
    if (!span_to_fill(cells, &low, &length) || !is_within(rmin, width, low, length))
        return intersect_with_tube(cells, rmin, rmin + width, shape_wedge(0, 2 * PI), cell);
    struct zplane *planes = cells_copy_planes(cells, cell);
    for (int end = 0; planes && end < 2; end++)
        planes[end] = (struct zplane){planes[end].z, rmin, rmin + width};
    return planes;
}

static bool wedge_cell(struct cell_plan *cells, double start, struct model_cell *cell)
{
    double width = cells->slicing.width;
    struct wedge slice = shape_wedge(-width / 2, width), *phi = round_wedge(&cell->shape);
    cells_rotate(cell, start + width / 2);
    /* Measured from the middle of the mother's wedge. */
    if (!phi || (phi->delta < 2 * PI &&
                 !is_within(remainder(start + width / 2 - phi->start - phi->delta / 2, 2 * PI) - width / 2,
                            width, -phi->delta / 2, phi->delta)))
        return intersect_with_tube(cells, 0, beyond_mother(cells), slice, cell);
    *phi = slice;
    return true;
}

bool cells_replica(struct cell_plan *cells, int32_t index, struct model_cell *cell)
{
    const struct model_slicing *slicing = &cells->slicing;
    double start = slicing->offset + index * slicing->width;
    return slicing->axis == SLICE_RHO   ? ring_cell(cells, start, cell)
           : slicing->axis == SLICE_PHI ? wedge_cell(cells, start, cell)
                                        : slab_cell(cells, index, cell);
}
