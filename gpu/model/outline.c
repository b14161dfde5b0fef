#include "gpu/model/outline.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/model/shapes.h"

#define SLIP 2e-3 /* of the perimeter: edges that cross by no more were meant to pass */

enum { SORTING_STEPS = 32 /* for each edge */, MAX_CROSSINGS = 32 };

struct outline_edge {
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

static size_t drop_repeats(struct point2 *points, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || distance(points[kept - 1], points[i]) > MODEL_THIN)
            points[kept++] = points[i];
    while (kept > 1 && distance(points[kept - 1], points[0]) <= MODEL_THIN)
        kept--;
    return kept;
}

static int by_left_end(const void *a, const void *b)
{
    double left = ((const struct outline_edge *)a)->left.x, other = ((const struct outline_edge *)b)->left.x;
    return (left > other) - (left < other);
}

/* The ends of b lie on either side of the line through a, each by more than `slack`. */
static bool straddles(const struct outline_edge *a, const struct outline_edge *b, double slack)
{
    double first = turn(a->left, a->right, b->left), second = turn(a->left, a->right, b->right);
    return first * second < 0 && min_of(fabs(first), fabs(second)) > slack * distance(a->left, a->right);
}

/* A sweep along x. Finds two edges that cross, by the points that they leave, in order. `edges` is room for
 * all. */
static bool find_crossing(struct model_builder *builder, const struct point2 *points, size_t count,
                          struct outline_edge *edges, size_t starts[2])
{
    double slack = OUTLINE_ROUNDING * outline_perimeter(points, count) / (double)count;
    for (size_t i = 0; i < count; i++) {
        struct point2 a = points[i], b = points[(i + 1) % count];
        edges[i] = a.x <= b.x ? (struct outline_edge){a, b, i} : (struct outline_edge){b, a, i};
    }
    qsort(edges, count, sizeof *edges, by_left_end);
    if (!model_count_steps(builder, SORTING_STEPS * count))
        return false;
    for (const struct outline_edge *a = edges; a < edges + count; a++) {
        const struct outline_edge *b = a + 1;
        for (; b < edges + count && b->left.x <= a->right.x; b++) {
            if (straddles(a, b, slack) && straddles(b, a, slack)) {
                starts[a->start > b->start] = a->start;
                starts[a->start < b->start] = b->start;
                return true;
            }
        }
        if (!model_count_steps(builder, (size_t)(b - a)))
            break;
    }
    return false;
}

/* How far the nearer end of b lies past the line through a. */
static double overshoot(struct point2 a0, struct point2 a1, struct point2 b0, struct point2 b1)
{
    return min_of(fabs(turn(a0, a1, b0)), fabs(turn(a0, a1, b1))) / distance(a0, a1);
}

/* A 2-opt move: reverses the points between the two edges, so that the outline touches itself where it
 * crossed. The loops on both sides stay. There must be room for two more points. */
static bool uncross(struct model_builder *builder, struct model_site site, struct model_outline *outline,
                    const size_t starts[2])
{
    struct point2 *points = outline->items;
    size_t first = starts[0], second = starts[1];
    struct point2 a = points[first], b = points[first + 1], c = points[second];
    struct point2 d = points[(second + 1) % outline->count];
    double share = turn(c, d, a) / (turn(c, d, a) - turn(c, d, b));
    struct point2 crossing = {a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
    double depth = min_of(overshoot(a, b, c, d), overshoot(c, d, a, b));
    if (depth > SLIP * outline_perimeter(points, outline->count))
        return model_fail(builder, site,
                          "its outline crosses itself at (%g, %g) mm; list the corners in order round it",
                          crossing.x, crossing.y);
    model_warn(builder, WARNING_CROSSED_OUTLINE, site,
               "its outline crosses itself by %.2g mm at (%g, %g) mm; the parts on both sides are kept",
               depth, crossing.x, crossing.y);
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

bool outline_make_simple(struct model_builder *builder, struct model_site site, struct model_outline *outline)
{
    struct outline_edge *edges = calloc(outline->count + 2 * (size_t)MAX_CROSSINGS, sizeof *edges);
    if (!edges || !ARRAY_RESERVE(*outline, 2 * (size_t)MAX_CROSSINGS)) {
        free(edges);
        return model_allocated(builder, false);
    }
    size_t starts[2] = {0};
    outline->count = drop_repeats(outline->items, outline->count);
    for (int crossings = 0; !model_failed(builder) && outline->count > 3 &&
                            find_crossing(builder, outline->items, outline->count, edges, starts);
         crossings++) {
        if (crossings == MAX_CROSSINGS)
            model_fail(builder, site, "its outline crosses itself more than %d times", MAX_CROSSINGS);
        else if (uncross(builder, site, outline, starts))
            outline->count = drop_repeats(outline->items, outline->count);
    }
    free(edges);
    return !model_failed(builder);
}
