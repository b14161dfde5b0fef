#include "gpu/builder/hull.h"

void hull_set_wedge(struct hull *hull, struct wedge phi)
{
    hull->has_wedge = phi.delta < 2 * PI;
    hull->reflex = phi.delta > PI;
    if (!hull->has_wedge)
        return;
    hull->start = (struct point2){cos(phi.start), sin(phi.start)};
    hull->end = (struct point2){cos(phi.start + phi.delta), sin(phi.start + phi.delta)};
}

static bool wedge_holds(const struct hull *hull, struct vec3 direction)
{
    bool after_start = hull->start.x * direction.y >= hull->start.y * direction.x;
    bool before_end = hull->end.x * direction.y <= hull->end.y * direction.x;
    return !hull->has_wedge || (hull->reflex ? after_start || before_end : after_start && before_end);
}

double hull_support(const struct hull *hull, struct vec3 direction)
{
    double best = -INFINITY;
    for (uint32_t i = 0; i < hull->point_count; i++)
        best = max_of(best, vec3_dot(hull->points[i], direction));
    if (hull->point_count)
        return best;

    double per_radius = wedge_holds(hull, direction)
                            ? sqrt(direction.x * direction.x + direction.y * direction.y)
                            : max_of(hull->start.x * direction.x + hull->start.y * direction.y,
                                     hull->end.x * direction.x + hull->end.y * direction.y);
    for (int end = 0; end < 2; end++)
        best = max_of(best, hull->z[end] * direction.z +
                                per_radius * (per_radius > 0 ? hull->outer : hull->inner)[end]);
    return hull->rounding > 0 ? best + hull->rounding * vec3_length(direction) : best;
}

double hull_support_mapped(const struct hull *hull, const struct affine *map, struct vec3 direction)
{
    return hull_support(hull, affine_transposed(map, direction)) + vec3_dot(map->shift, direction);
}
