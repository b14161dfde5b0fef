/* A lower bound on the primitives that the scene makes of a shape, so that too many are refused before any is
 * made. */
#include <stdlib.h>

#include "gpu/model/internal.h"

#define CLEAR_STEP 1e-6 /* of a size: a section that is this high is never merged with the next */

enum { SIDES_IN_A_PRIMITIVE = 16, MOST_UNCUT_POINTS = 64 };

static double polycone_sections(const struct shape *shape)
{
    double count = 0;
    for (size_t i = 1; i < shape->polycone.count; i++) {
        struct zplane low = shape->polycone.planes[i - 1], high = shape->polycone.planes[i];
        count += high.z - low.z > CLEAR_STEP * (low.rmax + high.rmax) &&
                 (low.rmin < low.rmax || high.rmin < high.rmax);
    }
    return count;
}

static double xtru_sections(const struct shape *shape)
{
    const struct xtru_section *sections = shape->xtru.sections;
    double count = 0;
    for (size_t i = 1; i < shape->xtru.section_count; i++)
        count += sections[i].z > sections[i - 1].z && sections[i].scale + sections[i - 1].scale > CLEAR_STEP;
    return count;
}

static int by_y(const void *a, const void *b)
{
    double first = ((const struct point2 *)a)->y, second = ((const struct point2 *)b)->y;
    return (first > second) - (first < second);
}

/* A polygon is cut at each height that a corner has. Half are counted, since some pieces may have no area. */
static bool count_trapezoids(const struct point2 *points, size_t count, double *trapezoids)
{
    *trapezoids = 1;
    if (count <= MOST_UNCUT_POINTS)
        return true;
    struct point2 *sorted = malloc(count * sizeof *sorted);
    if (!sorted)
        return false;
    for (size_t i = 0; i < count; i++)
        sorted[i] = points[i];
    qsort(sorted, count, sizeof *sorted, by_y);
    size_t levels = 0;
    for (size_t i = 1; i < count; i++)
        levels += sorted[i].y - sorted[i - 1].y > CLEAR_STEP * (sorted[count - 1].y - sorted[0].y);
    free(sorted);
    *trapezoids = floor((double)levels / 2);
    return true;
}

static double primitives_in_a_section(unsigned sides)
{
    return 1 + floor((double)sides / SIDES_IN_A_PRIMITIVE);
}

bool shape_count_primitives(const struct shape *shape, double *count)
{
    bool ok = true;
    *count = 1;
    if (shape->kind == SHAPE_POLYCONE) {
        *count = polycone_sections(shape) * primitives_in_a_section(shape->polycone.sides);
    } else if (shape->kind == SHAPE_OUTLINE) {
        ok = count_trapezoids(shape->outline.points, shape->outline.count, count);
        *count *= primitives_in_a_section(shape->outline.sides);
    } else if (shape->kind == SHAPE_XTRU) {
        ok = count_trapezoids(shape->xtru.points, shape->xtru.count, count);
        *count *= xtru_sections(shape);
    }
    *count = max_of(*count, 1);
    return ok;
}
