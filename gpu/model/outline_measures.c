/* Measures of a polygon, which need no builder. */
#include "gpu/model/outline.h"

double outline_perimeter(const struct point2 *points, size_t count)
{
    double length = 0;
    for (size_t i = 0; i < count; i++)
        length += hypot(points[(i + 1) % count].x - points[i].x, points[(i + 1) % count].y - points[i].y);
    return length;
}

double outline_thickness(const struct point2 *points, size_t count)
{
    double length = outline_perimeter(points, count);
    return length > 0 ? 2 * fabs(polygon_area(points, count)) / length : 0;
}

bool outline_is_convex(const struct point2 *points, size_t count)
{
    double length = outline_perimeter(points, count), least = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        double bend =
            2 *
            polygon_area((struct point2[]){points[i], points[(i + 1) % count], points[(i + 2) % count]}, 3);
        least = min_of(least, bend);
        most = max_of(most, bend);
    }
    return min_of(-least, most) <= OUTLINE_ROUNDING * length * length / 16;
}
