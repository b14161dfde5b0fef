#include "gpu/model/arb8.h"

#include <stdlib.h>

#include "gpu/model/outline.h"

#define ROUNDING 1e-6   /* of the largest triangle's area */
#define NO_HEIGHT 1e-12 /* of the shape's */

void arb8_section(const struct shape *shape, double share, struct point2 section[4])
{
    const struct point2 *low = shape->arb8.corners, *high = low + 4;
    for (int i = 0; i < 4; i++)
        section[i] = (struct point2){low[i].x + share * (high[i].x - low[i].x),
                                     low[i].y + share * (high[i].y - low[i].y)};
}

bool arb8_has_convex_ends(const struct shape *shape)
{
    return outline_is_convex(shape->arb8.corners, 4) && outline_is_convex(shape->arb8.corners + 4, 4);
}

/* The signed area of the triangle of a corner and its two neighbours. It is quadratic in the share. */
static double ear_area(const struct shape *shape, int corner, double share)
{
    struct point2 section[4];
    arb8_section(shape, share, section);
    return polygon_area(
        (struct point2[]){section[(corner + 3) % 4], section[corner], section[(corner + 1) % 4]}, 3);
}

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The ends, and the shares at which a corner turns from convex to concave or back, in order. */
static size_t list_changes(const struct shape *shape, double shares[ARB8_MAX_SLABS + 1])
{
    size_t count = 0;
    shares[count++] = 0;
    shares[count++] = 1;
    for (int corner = 0; corner < 4; corner++) {
        double c = ear_area(shape, corner, 0), high = ear_area(shape, corner, 1);
        double a = 2 * (c + high) - 4 * ear_area(shape, corner, 0.5), b = high - c - a;
        if (b * b <= 4 * a * c)
            continue;
        double q = -(b + copysign(sqrt(b * b - 4 * a * c), b)) / 2;
        double roots[] = {c / q, a != 0 ? q / a : 0};
        for (size_t i = 0; i < COUNT(roots); i++)
            if (roots[i] > NO_HEIGHT && roots[i] < 1 - NO_HEIGHT)
                shares[count++] = roots[i];
    }
    qsort(shares, count, sizeof *shares, rising);
    return count;
}

size_t arb8_cut(const struct shape *shape, struct arb8_slab slabs[ARB8_MAX_SLABS])
{
    double area = 0, largest = 0, shares[ARB8_MAX_SLABS + 1];
    for (int corner = 0; corner < 4; corner++) {
        for (int level = 0; level <= 2; level++) {
            area += ear_area(shape, corner, level / 2.0);
            largest = max_of(largest, fabs(ear_area(shape, corner, level / 2.0)));
        }
    }
    size_t share_count = list_changes(shape, shares), count = 0;
    for (size_t i = 1; i < share_count; i++) {
        double middle = (shares[i - 1] + shares[i]) / 2, sign = copysign(1, area), lesser[2];
        for (int corner = 0; corner < 2; corner++)
            lesser[corner] = min_of(sign * ear_area(shape, corner + 1, middle),
                                    sign * ear_area(shape, (corner + 3) % 4, middle));
        int corner = lesser[1] > lesser[0];
        if (lesser[corner] < -ROUNDING * largest)
            return 0;
        if (count > 0 && (corner == slabs[count - 1].corner || lesser[slabs[count - 1].corner] >= 0))
            slabs[count - 1].high = shares[i];
        else
            slabs[count++] = (struct arb8_slab){shares[i - 1], shares[i], corner};
    }
    return count;
}
