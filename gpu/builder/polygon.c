#include "gpu/builder/polygon.h"

#include <stdlib.h>
#include <string.h>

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
    const struct polygon_edge *right; /* with which it bounds an open trapezoid, or NULL */
    size_t trapezoid;
    bool is_active;
};

/* A plane sweep upwards, from band to band between the heights of the corners. */
struct sweep {
    struct polygon_edge **active; /* those that cross the band, from left to right */
    size_t count;
    size_t same_before, same_after; /* how many at each end are as in the band below */
    double low, middle;             /* of the band */
    double unsorted_until;          /* edges may cross by rounding; up to here all are sorted in each band */
    struct trapezoids *pieces;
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

static int by_high_end(const void *a, const void *b)
{
    double first = (*(struct polygon_edge *const *)a)->high.y,
           second = (*(struct polygon_edge *const *)b)->high.y;
    return (first > second) - (first < second);
}

static void close_trapezoid(struct sweep *sweep, struct polygon_edge *left)
{
    if (!left->right)
        return;
    struct trapezoid *piece = &sweep->pieces->list.items[left->trapezoid];
    piece->y[1] = sweep->low;
    piece->left[1] = edge_x(left, sweep->low);
    piece->right[1] = edge_x(left->right, sweep->low);
    left->right = NULL;
}

static void note_change(struct sweep *sweep, size_t before, size_t after)
{
    sweep->same_before = before < sweep->same_before ? before : sweep->same_before;
    sweep->same_after = after < sweep->same_after ? after : sweep->same_after;
}

static void remove_edge(struct sweep *sweep, struct polygon_edge *edge)
{
    size_t at = 0;
    while (sweep->active[at] != edge)
        at++;
    size_t after = --sweep->count - at;
    memmove((void *)&sweep->active[at], (void *)&sweep->active[at + 1],
            after * sizeof(struct polygon_edge *));
    note_change(sweep, at, after);
    close_trapezoid(sweep, edge);
}

static void insert_edge(struct sweep *sweep, struct polygon_edge *edge)
{
    size_t at = 0;
    for (size_t end = sweep->count; at < end;) {
        size_t half = at + (end - at) / 2;
        if (edge_x(sweep->active[half], sweep->middle) <= edge_x(edge, sweep->middle))
            at = half + 1;
        else
            end = half;
    }
    size_t after = sweep->count++ - at;
    memmove((void *)&sweep->active[at + 1], (void *)&sweep->active[at],
            after * sizeof(struct polygon_edge *));
    sweep->active[at] = edge;
    edge->is_active = true;
    note_change(sweep, at, after);
}

/* An insertion sort, since few edges are out of place. */
static void sort_active(struct sweep *sweep)
{
    for (size_t i = 1; i < sweep->count; i++) {
        struct polygon_edge *edge = sweep->active[i];
        size_t at = i;
        for (; at > 0 && edge_x(sweep->active[at - 1], sweep->middle) > edge_x(edge, sweep->middle); at--)
            sweep->active[at] = sweep->active[at - 1];
        sweep->active[at] = edge;
    }
    note_change(sweep, 0, 0);
}

/* Notes the new neighbours that do not keep their order for as long as both last. */
static void check_neighbours(struct sweep *sweep)
{
    for (size_t i = sweep->same_before; i < sweep->count && i + sweep->same_after <= sweep->count; i++) {
        const struct polygon_edge *left = sweep->active[i > 0 ? i - 1 : 0], *right = sweep->active[i];
        double top = min_of(left->high.y, right->high.y);
        if (edge_x(left, sweep->middle) > edge_x(right, sweep->middle) ||
            edge_x(left, top) > edge_x(right, top))
            sweep->unsorted_until = max_of(sweep->unsorted_until, top);
    }
}

/* Pairs the edges from left to right. A pair that goes on from below keeps its trapezoid. */
static bool pair_edges(struct sweep *sweep)
{
    for (size_t i = sweep->same_before / 2 * 2; i + 1 < sweep->count && i + sweep->same_after <= sweep->count;
         i += 2) {
        struct polygon_edge *left = sweep->active[i], *right = sweep->active[i + 1];
        if (left->right == right)
            continue;
        close_trapezoid(sweep, left);
        close_trapezoid(sweep, right);
        struct trapezoid started = {{sweep->low}, {edge_x(left, sweep->low)}, {edge_x(right, sweep->low)}};
        left->trapezoid = sweep->pieces->list.count;
        if (!ARRAY_PUSH(sweep->pieces->list, started))
            return false;
        left->right = right;
    }
    return true;
}

/* `edges` are in order of their low ends, and `ends` of their high ones. */
static bool sweep_bands(struct sweep *sweep, struct polygon_edge *edges, struct polygon_edge **ends,
                        size_t count)
{
    double slack = SAME_LEVEL * (ends[count - 1]->high.y - sweep->low);
    for (size_t started = 0, ended = 0; load_budget_poll();) {
        double level = sweep->low + slack;
        size_t first = started;
        sweep->same_before = sweep->same_after = sweep->count;
        for (; ended < count && ends[ended]->high.y <= level; ended++)
            if (ends[ended]->is_active)
                remove_edge(sweep, ends[ended]);
        if (ended == count)
            return true;
        while (started < count && edges[started].low.y <= level)
            started++;
        double high = min_of(ends[ended]->high.y, started < count ? edges[started].low.y : INFINITY);
        sweep->middle = (sweep->low + high) / 2;
        for (; first < started; first++)
            if (edges[first].high.y > level)
                insert_edge(sweep, &edges[first]);
        check_neighbours(sweep);
        if (sweep->low <= sweep->unsorted_until) {
            sort_active(sweep);
            check_neighbours(sweep);
        }
        if (!pair_edges(sweep))
            return false;
        sweep->low = high;
    }
    return false;
}

bool polygon_cut(const struct point2 *points, size_t count, struct trapezoids *pieces)
{
    struct polygon_edge *edges = calloc(count + 1, sizeof *edges);
    struct polygon_edge **ends = (struct polygon_edge **)calloc(count + 1, sizeof(struct polygon_edge *));
    struct polygon_edge **active = (struct polygon_edge **)calloc(count + 1, sizeof(struct polygon_edge *));
    bool ok = edges && ends && active;
    for (size_t i = 0; ok && i < count; i++) {
        struct point2 a = points[i], b = points[(i + 1) % count];
        edges[i] = a.y < b.y ? (struct polygon_edge){.low = a, .high = b}
                             : (struct polygon_edge){.low = b, .high = a};
        ends[i] = &edges[i];
    }
    if (ok && count) {
        qsort(edges, count, sizeof *edges, by_low_end);
        qsort((void *)ends, count, sizeof(struct polygon_edge *), by_high_end);
        struct sweep sweep = {
            .active = active, .low = edges[0].low.y, .unsorted_until = -INFINITY, .pieces = pieces};
        ok = sweep_bands(&sweep, edges, ends, count);
    }
    free(edges);
    free((void *)ends);
    free((void *)active);
    return ok;
}
