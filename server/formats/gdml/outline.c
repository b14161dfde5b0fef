#include "server/formats/gdml/outline.h"

#include <stdlib.h>
#include <string.h>

#include "server/formats/gdml/shapes.h"

#define ROUNDING 1e-6 /* of the perimeter: files give corners to about six digits */
#define SLIP 2e-3     /* of the perimeter: edges that cross by no more were meant to pass */

enum { SORTING_STEPS = 32 /* for each edge */, MAX_CROSSINGS = 32 };

struct edge {
    struct point2 left, right;
    size_t start; /* the point that it leaves */
};

/* Twice the area of the triangle; positive if c is to the left of the way from a to b. */
static double turn(struct point2 a, struct point2 b, struct point2 c)
{
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static double distance(struct point2 a, struct point2 b)
{
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

static double perimeter(const struct point2 *points, size_t count)
{
    double length = 0;
    for (size_t i = 0; i < count; i++)
        length += distance(points[i], points[(i + 1) % count]);
    return length;
}

double outline_thickness(const struct point2 *points, size_t count)
{
    double length = perimeter(points, count);
    return length > 0 ? 2 * fabs(polygon_area(points, count)) / length : 0;
}

bool outline_is_convex(const struct point2 *points, size_t count)
{
    double length = perimeter(points, count), least = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        double bend = turn(points[i], points[(i + 1) % count], points[(i + 2) % count]);
        least = min_of(least, bend);
        most = max_of(most, bend);
    }
    return min_of(-least, most) <= ROUNDING * length * length / 16;
}

static size_t drop_repeats(struct point2 *points, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || distance(points[kept - 1], points[i]) > THIN)
            points[kept++] = points[i];
    while (kept > 1 && distance(points[kept - 1], points[0]) <= THIN)
        kept--;
    return kept;
}

static int by_left_end(const void *a, const void *b)
{
    double left = ((const struct edge *)a)->left.x, other = ((const struct edge *)b)->left.x;
    return (left > other) - (left < other);
}

/* The ends of b lie on either side of the line through a, each by more than `slack`. */
static bool straddles(const struct edge *a, const struct edge *b, double slack)
{
    double first = turn(a->left, a->right, b->left), second = turn(a->left, a->right, b->right);
    return first * second < 0 && min_of(fabs(first), fabs(second)) > slack * distance(a->left, a->right);
}

/* Finds two edges that cross, by the points that they leave, in order. `edges` is room for all. */
static bool find_crossing(struct reader *reader, const struct point2 *points, size_t count,
                          struct edge *edges, size_t starts[2])
{
    double slack = ROUNDING * perimeter(points, count) / (double)count;
    for (size_t i = 0; i < count; i++) {
        struct point2 a = points[i], b = points[(i + 1) % count];
        edges[i] = a.x <= b.x ? (struct edge){a, b, i} : (struct edge){b, a, i};
    }
    qsort(edges, count, sizeof *edges, by_left_end);
    if (!spend_steps(reader, SORTING_STEPS * count))
        return false;
    for (const struct edge *a = edges; a < edges + count; a++) {
        const struct edge *b = a + 1;
        for (; b < edges + count && b->left.x <= a->right.x; b++) {
            if (straddles(a, b, slack) && straddles(b, a, slack)) {
                starts[a->start > b->start] = a->start;
                starts[a->start < b->start] = b->start;
                return true;
            }
        }
        if (!spend_steps(reader, (size_t)(b - a)))
            break;
    }
    return false;
}

/* How far the nearer end of b lies past the line through a. */
static double overshoot(struct point2 a0, struct point2 a1, struct point2 b0, struct point2 b1)
{
    return min_of(fabs(turn(a0, a1, b0)), fabs(turn(a0, a1, b1))) / distance(a0, a1);
}

/* Runs the points between the two edges backwards, so that the outline touches itself where it crossed. The
 * loops on both sides stay. There must be room for two more points. */
static bool uncross(struct reader *reader, const struct element *element, struct outline *outline,
                    const size_t starts[2])
{
    struct point2 *points = outline->items;
    size_t first = starts[0], second = starts[1];
    struct point2 a = points[first], b = points[first + 1], c = points[second];
    struct point2 d = points[(second + 1) % outline->count];
    double share = turn(c, d, a) / (turn(c, d, a) - turn(c, d, b));
    struct point2 crossing = {a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
    double depth = min_of(overshoot(a, b, c, d), overshoot(c, d, a, b));
    if (depth > SLIP * perimeter(points, outline->count))
        return fail(reader, element,
                    "its outline crosses itself at (%g, %g) mm; list the corners in order round it",
                    crossing.x, crossing.y);
    warn(reader, WARNING_CROSSED_OUTLINE, element,
         "its outline crosses itself by %.2g mm at (%g, %g) mm; the parts on both sides are kept", depth,
         crossing.x, crossing.y);
    memmove(points + second + 3, points + second + 1, (outline->count - second - 1) * sizeof *points);
    points[second + 1] = points[second + 2] = crossing;
    for (size_t low = first + 1, high = second + 1; low < high; low++, high--) {
        struct point2 swapped = points[low];
        points[low] = points[high];
        points[high] = swapped;
    }
    outline->count += 2;
    return true;
}

bool outline_make_simple(struct reader *reader, const struct element *element, struct outline *outline)
{
    struct edge *edges = calloc(outline->count + 2 * (size_t)MAX_CROSSINGS, sizeof *edges);
    if (!edges || !ARRAY_RESERVE(*outline, 2 * (size_t)MAX_CROSSINGS)) {
        free(edges);
        return allocated(reader, false);
    }
    size_t starts[2] = {0};
    outline->count = drop_repeats(outline->items, outline->count);
    for (int crossings = 0; !failed(reader) && outline->count > 3 &&
                            find_crossing(reader, outline->items, outline->count, edges, starts);
         crossings++) {
        if (crossings == MAX_CROSSINGS)
            fail(reader, element, "its outline crosses itself more than %d times", MAX_CROSSINGS);
        else if (uncross(reader, element, outline, starts))
            outline->count = drop_repeats(outline->items, outline->count);
    }
    free(edges);
    return !failed(reader);
}
