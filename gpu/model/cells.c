#include "gpu/model/cells.h"

void cells_set_axis(struct vec3 *vector, enum slice_axis axis, double value)
{
    *(axis == SLICE_X ? &vector->x : axis == SLICE_Y ? &vector->y : &vector->z) = value;
}

void cells_move(struct model_cell *cell, enum slice_axis axis, double distance)
{
    cells_set_axis(&cell->to_mother.shift, axis, distance);
}

void cells_rotate(struct model_cell *cell, double angle)
{
    cell->to_mother = shape_rotation((struct vec3){0, 0, angle});
}

bool cells_span(const struct shape *shape, enum slice_axis axis, double *low, double *length)
{
    if (shape->kind == SHAPE_BOX && axis <= SLICE_Z) {
        *low = -vec3_axis(shape->box, (int)axis);
        *length = -2 * *low;
        return true;
    }
    if (shape->kind != SHAPE_POLYCONE || axis < SLICE_Z)
        return false;
    const struct zplane *first = shape->polycone.planes, *last = first + shape->polycone.count - 1;
    *low = axis == SLICE_Z ? first->z : axis == SLICE_RHO ? first->rmin : shape->polycone.phi.start;
    *length = axis == SLICE_Z     ? last->z - first->z
              : axis == SLICE_RHO ? first->rmax - first->rmin
                                  : shape->polycone.phi.delta;
    return true;
}

/* The plane at height z of the section from `below` to the next, with its z measured from `centre`. */
static struct zplane plane_between(const struct zplane *below, double z, double centre)
{
    const struct zplane *above = below + 1;
    double share = max_of(0, min_of(1, (z + centre - below->z) / (above->z - below->z)));
    double rmax = below->rmax + share * (above->rmax - below->rmax);
    return (struct zplane){z, min_of(below->rmin + share * (above->rmin - below->rmin), rmax), rmax};
}

static bool slice_polycone(struct cell_plan *cells, double centre, double half, struct model_cell *cell)
{
    const struct zplane *planes = cells->mother.polycone.planes;
    size_t count = cells->mother.polycone.count;
    /* An end that misses a plane by rounding is on it, so that equal cells come out equal. */
    double slack = 1e-9 * half + 1e-14 * fabs(centre);
    cells->planes.count = 0;
    if (!model_count_steps(cells->builder, count) ||
        !model_allocated(cells->builder, ARRAY_RESERVE(cells->planes, 2 * count)))
        return false;
    for (size_t i = 0; i + 1 < count; i++) {
        double low = planes[i].z - centre, high = planes[i + 1].z - centre;
        low = low < -half + slack ? -half : low;
        high = high > half - slack ? half : high;
        if (high - low <= slack || planes[i].z == planes[i + 1].z)
            continue;
        cells->planes.items[cells->planes.count++] = plane_between(&planes[i], low, centre);
        cells->planes.items[cells->planes.count++] = plane_between(&planes[i], high, centre);
    }
    cell->shape.polycone.planes = cells->planes.items;
    cell->shape.polycone.count = cells->planes.count;
    if (cells->planes.count == 0)
        cell->shape = (struct shape){.kind = SHAPE_EMPTY, .type = cell->shape.type};
    return true;
}

bool cells_slice(struct cell_plan *cells, double centre, double width, struct model_cell *cell)
{
    cells_move(cell, cells->slicing.axis, centre);
    if (cells->mother.kind == SHAPE_POLYCONE)
        return slice_polycone(cells, centre, width / 2, cell);
    cells_set_axis(&cell->shape.box, cells->slicing.axis, width / 2);
    return true;
}

struct zplane *cells_copy_planes(struct cell_plan *cells, struct model_cell *cell)
{
    size_t count = cells->mother.polycone.count;
    cells->planes.count = 0;
    if (!model_count_steps(cells->builder, count) ||
        !model_allocated(cells->builder, ARRAY_RESERVE(cells->planes, count)))
        return NULL;
    for (size_t i = 0; i < count; i++)
        cells->planes.items[i] = cells->mother.polycone.planes[i];
    cell->shape.polycone.planes = cells->planes.items;
    return cells->planes.items;
}
