#include "gpu/builder/hull.h"

enum { MAX_SEARCHED_POINTS = 144 };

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

static inline double support_of(const struct hull *hull, struct vec3 direction)
{
    if (hull->is_box)
        return bounds_support((struct bounds){hull->points[0], hull->points[7]}, direction);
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

double hull_support(const struct hull *hull, struct vec3 direction)
{
    return support_of(hull, direction);
}

double hull_support_mapped(const struct hull *hull, const struct affine *map, struct vec3 direction)
{
    return support_of(hull, affine_transposed(map, direction)) + vec3_dot(map->shift, direction);
}

double hull_beyond_cone(const struct mapped_hull *b, const double z[2], const double radii[2])
{
    const struct hull *hull = b->hull;
    double slope = z[1] > z[0] ? (radii[1] - radii[0]) / (z[1] - z[0]) : 0, worst = -INFINITY;
    for (uint32_t i = 0; i < hull->point_count; i++) {
        struct vec3 q = affine_point(&b->map, hull->points[i]);
        worst = max_of(worst, sqrt(q.x * q.x + q.y * q.y) - radii[0] - slope * (q.z - z[0]));
    }
    if (hull->point_count || !b->rigid)
        return hull->point_count ? worst : INFINITY;
    double tilt = hypot(b->map.row[0].z, b->map.row[1].z);
    for (int end = 0; end < 2; end++) {
        struct vec3 centre = affine_point(&b->map, (struct vec3){0, 0, hull->z[end]});
        double reach = hull->outer[end] * (1 + fabs(slope) * tilt) + hull->rounding * (1 + fabs(slope));
        worst = max_of(worst, hypot(centre.x, centre.y) + reach - radii[0] - slope * (centre.z - z[0]));
    }
    return worst;
}

struct hull hull_clipped_to_heights(const struct mapped_hull *b, const double z[2])
{
    struct hull clipped = *b->hull;
    const struct hull *hull = b->hull;
    if (hull->point_count || !b->rigid || hull->rounding > 0 ||
        hypot(b->map.row[2].x, b->map.row[2].y) > 1e-14)
        return clipped;
    double one = (z[0] - b->map.shift.z) / b->map.row[2].z, other = (z[1] - b->map.shift.z) / b->map.row[2].z;
    double limits[2] = {min_of(one, other), max_of(one, other)};
    for (int end = 0; end < 2; end++) {
        clipped.z[end] = max_of(hull->z[0], min_of(hull->z[1], limits[end]));
        double share = (clipped.z[end] - hull->z[0]) / (hull->z[1] - hull->z[0]);
        clipped.outer[end] = hull->outer[0] + share * (hull->outer[1] - hull->outer[0]);
        clipped.inner[end] = hull->inner[0] + share * (hull->inner[1] - hull->inner[0]);
    }
    return clipped;
}

struct vec3 hull_middle(const struct mapped_hull *b)
{
    struct vec3 middle = {0, 0, (b->hull->z[0] + b->hull->z[1]) / 2};
    if (b->hull->point_count)
        middle.z = 0;
    for (uint32_t i = 0; i < b->hull->point_count; i++)
        middle = vec3_add(middle, vec3_scale(b->hull->points[i], 1.0 / b->hull->point_count));
    return affine_point(&b->map, middle);
}

bool hull_is_upright(const struct mapped_hull *b)
{
    return b->rigid && fabs(b->map.row[2].x) + fabs(b->map.row[2].y) < HULL_PARALLEL;
}

/* The direction from the z axis to the nearest point of a hull of points, as seen along that axis. */
static struct vec3 nearest_direction(const struct mapped_hull *hull)
{
    struct vec3 flat[MAX_SEARCHED_POINTS], nearest = {0};
    double least = INFINITY;
    for (uint32_t i = 0; i < hull->hull->point_count && i < MAX_SEARCHED_POINTS; i++) {
        flat[i] = affine_point(&hull->map, hull->hull->points[i]);
        flat[i].z = 0;
        for (uint32_t k = 0; k <= i; k++) {
            struct vec3 edge = vec3_sub(flat[k], flat[i]);
            double square = vec3_dot(edge, edge), share = square > 0 ? -vec3_dot(flat[i], edge) / square : 0;
            struct vec3 point = vec3_add(flat[i], vec3_scale(edge, max_of(0, min_of(1, share))));
            if (vec3_dot(point, point) < least) {
                least = vec3_dot(point, point);
                nearest = point;
            }
        }
    }
    return nearest;
}

bool hull_avoids_cone(const struct mapped_hull *hull, double radius, double slope, double tolerance)
{
    const struct hull *own = hull->hull;
    if (hull_is_upright(hull) && own->inner[0] + own->inner[1] > 0) {
        double offset = hypot(hull->map.shift.x, hull->map.shift.y), worst = -INFINITY;
        for (int end = 0; end < 2; end++) {
            double z = hull->map.shift.z + hull->map.row[2].z * own->z[end];
            worst = max_of(worst, radius + slope * z + offset - own->inner[end]);
        }
        if (worst <= tolerance)
            return true;
    }
    for (int attempt = 0; attempt < (own->point_count ? 2 : 1); attempt++) {
        struct vec3 out = attempt ? nearest_direction(hull) : hull_middle(hull);
        double length = hypot(out.x, out.y);
        if (length > 0 &&
            radius + hull_support_mapped(own, &hull->map,
                                         (struct vec3){-out.x / length, -out.y / length, slope}) <=
                tolerance)
            return true;
    }
    return false;
}
