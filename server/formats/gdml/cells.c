#include "server/formats/gdml/cells.h"

#include "server/formats/gdml/define.h"

void vec3_set_axis(struct vec3 *vector, enum axis axis, double value)
{
    *(axis == AXIS_X ? &vector->x : axis == AXIS_Y ? &vector->y : &vector->z) = value;
}

void cell_move(struct cell *cell, enum axis axis, double distance)
{
    vec3_set_axis(&cell->to_mother.shift, axis, distance);
}

void cell_turn(struct cell *cell, double angle)
{
    struct pose pose = POSE_AT_REST;
    pose.angles.z = angle;
    cell->to_mother = pose_of_solid(&pose);
}

bool span_of(const struct shape *shape, enum axis axis, double *low, double *length)
{
    if (shape->kind == SHAPE_BOX && axis <= AXIS_Z) {
        *low = -vec3_axis(shape->box, (int)axis);
        *length = -2 * *low;
        return true;
    }
    if (shape->kind != SHAPE_POLYCONE || axis < AXIS_Z)
        return false;
    const struct zplane *first = shape->polycone.planes, *last = first + shape->polycone.count - 1;
    *low = axis == AXIS_Z ? first->z : axis == AXIS_RHO ? first->rmin : shape->polycone.phi.start;
    *length = axis == AXIS_Z     ? last->z - first->z
              : axis == AXIS_RHO ? first->rmax - first->rmin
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

static bool slice_polycone(struct cells *cells, double centre, double half, struct cell *cell)
{
    const struct zplane *planes = cells->mother.polycone.planes;
    size_t count = cells->mother.polycone.count;
    /* An end that misses a plane by rounding is on it, so that equal cells come out equal. */
    double slack = 1e-9 * half + 1e-14 * fabs(centre);
    cells->planes.count = 0;
    if (!spend_steps(cells->reader, count) ||
        !allocated(cells->reader, ARRAY_RESERVE(cells->planes, 2 * count)))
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

bool cell_slice(struct cells *cells, double centre, double width, struct cell *cell)
{
    cell_move(cell, cells->slicing.axis, centre);
    if (cells->mother.kind == SHAPE_POLYCONE)
        return slice_polycone(cells, centre, width / 2, cell);
    vec3_set_axis(&cell->shape.box, cells->slicing.axis, width / 2);
    return true;
}

struct zplane *cell_own_planes(struct cells *cells, struct cell *cell)
{
    size_t count = cells->mother.polycone.count;
    cells->planes.count = 0;
    if (!spend_steps(cells->reader, count) || !allocated(cells->reader, ARRAY_RESERVE(cells->planes, count)))
        return NULL;
    for (size_t i = 0; i < count; i++)
        cells->planes.items[i] = cells->mother.polycone.planes[i];
    cell->shape.polycone.planes = cells->planes.items;
    return cells->planes.items;
}
