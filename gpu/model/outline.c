#include "gpu/model/outline.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/base/bvh.h"
#include "gpu/model/shapes.h"

#define SLIP 2e-3 /* of the perimeter: edges that cross by no more were meant to pass */

enum { MAX_CROSSINGS = 32, LEAF_EDGES = 8 };

struct outline_edge {
    struct point2 from, to;
};

/* A search for two edges that cross. Edge i leaves point i. */
struct crossing_search {
    const struct point2 *points;
    size_t count;
    double slack;
    struct bvh bvh;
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

/* The ends of b lie on either side of the line through a, each by more than `slack`. */
static bool straddles(struct outline_edge a, struct outline_edge b, double slack)
{
    double first = turn(a.from, a.to, b.from), second = turn(a.from, a.to, b.to);
    return first * second < 0 && min_of(fabs(first), fabs(second)) > slack * distance(a.from, a.to);
}

static struct outline_edge edge_at(const struct crossing_search *search, size_t index)
{
    return (struct outline_edge){search->points[index],
                                 search->points[index + 1 < search->count ? index + 1 : 0]};
}

static struct bounds box_of(struct outline_edge edge)
{
    return (struct bounds){{min_of(edge.from.x, edge.to.x), min_of(edge.from.y, edge.to.y), 0},
                           {max_of(edge.from.x, edge.to.x), max_of(edge.from.y, edge.to.y), 0}};
}

/* A later edge that crosses this one, or 0. */
static size_t crossed_by(const struct crossing_search *search, size_t index)
{
    struct outline_edge edge = edge_at(search, index);
    struct bounds box = box_of(edge);
    for (size_t at = 0; at < search->bvh.nodes.count;) {
        const struct bvh_build_node *node = &search->bvh.nodes.items[at];
        bool meets = box.min.x <= node->box.max.x && node->box.min.x <= box.max.x &&
                     box.min.y <= node->box.max.y && node->box.min.y <= box.max.y;
        at = meets ? at + 1 : node->skip;
        for (uint32_t i = 0; meets && i < node->count; i++) {
            size_t other = search->bvh.order[node->first + i];
            if (other > index && straddles(edge, edge_at(search, other), search->slack) &&
                straddles(edge_at(search, other), edge, search->slack))
                return other;
        }
    }
    return 0;
}

/* Finds two edges that cross, by the points that they leave, in order. */
static bool find_crossing(struct model_builder *builder, const struct point2 *points, size_t count,
                          size_t starts[2])
{
    struct crossing_search search = {.points = points,
                                     .count = count,
                                     .slack =
                                         OUTLINE_ROUNDING * outline_perimeter(points, count) / (double)count};
    struct bounds *boxes = malloc(count * sizeof *boxes);
    for (size_t i = 0; boxes && i < count; i++)
        boxes[i] = box_of(edge_at(&search, i));
    bool ok = model_allocated(builder, boxes && bvh_build(&search.bvh, boxes, count, LEAF_EDGES));
    starts[1] = 0;
    for (size_t i = 0; ok && i < count && !starts[1] && model_may_go_on(builder); i++) {
        starts[0] = i;
        starts[1] = crossed_by(&search, i);
    }
    bvh_free(&search.bvh);
    free(boxes);
    return starts[1] > 0;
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
    if (!model_allocated(builder, ARRAY_RESERVE(*outline, 2 * (size_t)MAX_CROSSINGS)))
        return false;
    size_t starts[2] = {0};
    outline->count = drop_repeats(outline->items, outline->count);
    for (int crossings = 0; !model_failed(builder) && outline->count > 3 &&
                            find_crossing(builder, outline->items, outline->count, starts);
         crossings++) {
        if (crossings == MAX_CROSSINGS)
            model_fail(builder, site, "its outline crosses itself more than %d times", MAX_CROSSINGS);
        else if (uncross(builder, site, outline, starts))
            outline->count = drop_repeats(outline->items, outline->count);
    }
    return !model_failed(builder);
}
