#include "gpu/builder/polygon.h"

#include <stdlib.h>

#include "gpu/base/load_budget.h"

/* Levels closer than this share of the polygon's height are one level. */
#define SAME_LEVEL 1e-11

bool polygon_is_convex(const struct point2 *points, size_t count)
{
    double area = polygon_area(points, count);
    for (size_t i = 0; i < count; i++) {
        struct point2 corner[3] = {points[i], points[(i + 1) % count], points[(i + 2) % count]};
        /* A repeated point could hide a dent. */
        bool repeated =
            hypot(corner[0].x - corner[1].x, corner[0].y - corner[1].y) < 1e-6 * sqrt(2 * fabs(area));
        if (repeated || polygon_area(corner, 3) * area < 0)
            return false;
    }
    return true;
}

struct polygon_edge {
    struct point2 low, high;
    double x;                         /* half way up the current band */
    const struct polygon_edge *right; /* with which it bounded a trapezoid in the band below */
    size_t trapezoid;
};

static double edge_x(const struct polygon_edge *edge, double y)
{
    double share = max_of(0, min_of(1, (y - edge->low.y) / (edge->high.y - edge->low.y)));
    return share == 1 ? edge->high.x : edge->low.x + share * (edge->high.x - edge->low.x);
}

static int by_low_end(const void *a, const void *b)
{
    double first = ((const struct polygon_edge *)a)->low.y, second = ((const struct polygon_edge *)b)->low.y;
    return (first > second) - (first < second);
}

/* An insertion sort, since from one band to the next only the new edges are out of place. */
static void sort_at(struct polygon_edge **active, size_t count, double y)
{
    for (size_t i = 0; i < count; i++) {
        struct polygon_edge *edge = active[i];
        size_t at = i;
        edge->x = edge_x(edge, y);
        for (; at > 0 && active[at - 1]->x > edge->x; at--)
            active[at] = active[at - 1];
        active[at] = edge;
    }
}

/* Pairs the edges that cross a band from left to right. A pair that goes on from below grows its trapezoid.
 */
static bool add_band(struct polygon_edge **active, size_t count, double low, double high,
                     struct trapezoids *pieces)
{
    sort_at(active, count, (low + high) / 2);
    for (size_t i = 0; i + 1 < count; i += 2) {
        struct polygon_edge *left = active[i], *right = active[i + 1];
        if (left->right != right) {
            struct trapezoid started = {{low}, {edge_x(left, low)}, {edge_x(right, low)}};
            left->trapezoid = pieces->list.count;
            if (!ARRAY_PUSH(pieces->list, started))
                return false;
        }
        left->right = right;
        right->right = NULL;
        struct trapezoid *piece = &pieces->list.items[left->trapezoid];
        piece->y[1] = high;
        piece->left[1] = edge_x(left, high);
        piece->right[1] = edge_x(right, high);
    }
    return true;
}

static bool sweep(struct polygon_edge *edges, size_t count, struct polygon_edge **active, double top,
                  struct trapezoids *pieces)
{
    double low = edges[0].low.y, slack = SAME_LEVEL * (top - low);
    size_t waiting = 0, active_count = 0;
    for (;;) {
        while (waiting < count && edges[waiting].low.y <= low + slack)
            active[active_count++] = &edges[waiting++];
        double high = waiting < count ? edges[waiting].low.y : INFINITY;
        size_t kept = 0;
        for (size_t i = 0; i < active_count; i++) {
            if (active[i]->high.y > low + slack) {
                high = min_of(high, active[i]->high.y);
                active[kept++] = active[i];
            }
        }
        active_count = kept;
        if (high == INFINITY)
            return true;
        if (!load_budget_poll() || !add_band(active, active_count, low, high, pieces))
            return false;
        low = high;
    }
}

bool polygon_cut(const struct point2 *points, size_t count, struct trapezoids *pieces)
{
    struct polygon_edge *edges = calloc(count + 1, sizeof *edges);
    struct polygon_edge **active = (struct polygon_edge **)calloc(count + 1, sizeof(struct polygon_edge *));
    bool ok = edges && active;
    double top = -INFINITY;
    for (size_t i = 0; ok && i < count; i++) {
        struct point2 a = points[i], b = points[(i + 1) % count];
        edges[i] = a.y < b.y ? (struct polygon_edge){.low = a, .high = b}
                             : (struct polygon_edge){.low = b, .high = a};
        top = max_of(top, a.y);
    }
    if (ok && count) {
        qsort(edges, count, sizeof *edges, by_low_end);
        ok = sweep(edges, count, active, top, pieces);
    }
    free(edges);
    free((void *)active);
    return ok;
}
