#include "gpu/batch/segments.h"

#include <stdlib.h>

#include "gpu/builder/built.h"

_Static_assert(SCENE_MAX_DEPTH <= BOUNDARY_DEPTH + 1, "a boundary holds its depth");
_Static_assert(MODEL_MAX_PLACEMENTS + MODEL_MAX_VOLUMES <= 1 << (32 - BOUNDARY_RECORD_SHIFT),
               "and its record");

/* A sweep along one row. At each point the deepest volume that has been entered and not left has the row.
 * Rounding may put an entry before the exit of the neighbour, so each depth keeps a count. */
struct sweep {
    const struct segment_rows *rows;
    const struct batch_helix *helix;
    struct ray_segments *segments;
    int open[BOUNDARY_DEPTH + 1];
    uint32_t entered[BOUNDARY_DEPTH + 1]; /* the code of the last entry */
    uint64_t depths;                      /* a bit for each that is open */
    uint32_t count, last_record;
    double last_end;
};

/* A merge sort, since qsort() would take most of a request's time. Returns which of the two has the result.
 */
static struct batch_boundary *sort_along(struct batch_boundary *from, struct batch_boundary *to, size_t count)
{
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t start = 0; start < count; start += 2 * run) {
            size_t middle = start + run < count ? start + run : count,
                   end = middle + run < count ? middle + run : count;
            size_t a = start, b = middle, at = start;
            while (a < middle && b < end) {
                bool second =
                    (from[b].t < from[a].t) | ((from[b].t == from[a].t) & (from[b].code < from[a].code));
                to[at++] = from[second ? b : a];
                a += !second;
                b += second;
            }
            for (size_t rest = a < middle ? a : b; at < end;)
                to[at++] = from[rest++];
        }
        struct batch_boundary *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

static bool is_between_chords(const struct sweep *sweep, double t)
{
    return sweep->helix &&
           fabs(remainder(t - sweep->helix->from, sweep->helix->step)) <= 2 * sweep->rows->least_step;
}

/* The list has room. */
static void add_segment(struct sweep *sweep, double from, double to)
{
    if (!sweep->depths || to - from <= sweep->rows->least_step)
        return;
    uint32_t code = sweep->entered[63 - __builtin_clzll(sweep->depths)];
    uint32_t record = code >> BOUNDARY_RECORD_SHIFT;
    if (!(code & BOUNDARY_COUNTS))
        return;
    struct ray_segments *segments = sweep->segments;
    bool touches = sweep->count && from - sweep->last_end <= 4 * sweep->rows->least_step;
    bool goes_on = touches && record == sweep->last_record && is_between_chords(sweep, from);
    if (segments->admit && goes_on)
        segments->list.items[segments->list.count - 1].to = to;
    else if (segments->admit)
        segments->list.items[segments->list.count++] = (struct ray_segment){
            touches ? sweep->last_end : from, to, scene_record_volume(sweep->rows->scene, record)};
    sweep->count += !goes_on;
    sweep->last_record = record;
    sweep->last_end = to;
}

static void sweep_row(struct sweep *sweep, const struct batch_boundary *boundaries, size_t count)
{
    double from = 0;
    for (const struct batch_boundary *at = boundaries; at < boundaries + count; at++) {
        double t = at->t > sweep->rows->least_step ? at->t : 0;
        add_segment(sweep, from, t);
        from = t;
        uint32_t depth = at->code & BOUNDARY_DEPTH;
        if (at->code & BOUNDARY_ENTERS)
            sweep->entered[depth] = at->code;
        sweep->open[depth] += at->code & BOUNDARY_ENTERS ? 1 : -1;
        sweep->depths &= ~((uint64_t)1 << depth);
        sweep->depths |= (uint64_t)(sweep->open[depth] > 0) << depth;
    }
}

/* A counting sort. Each row's boundaries then end at its place in `ends`, which starts zeroed. */
static void group_by_row(const struct batch_boundaries *list, size_t rows, size_t *ends,
                         struct batch_boundary *grouped)
{
    const struct batch_boundary *boundaries = (const struct batch_boundary *)(list + 1);
    for (size_t i = 0; i < list->count; i++)
        ends[boundaries[i].row + 1]++;
    for (size_t row = 0; row < rows; row++)
        ends[row + 1] += ends[row];
    for (size_t i = 0; i < list->count; i++)
        grouped[ends[boundaries[i].row]++] = boundaries[i];
}

bool segments_collect(const struct segment_rows *rows, const struct batch_boundaries *boundaries,
                      struct ray_segments *segments, struct error *err)
{
    size_t *ends = calloc(rows->count + 1, sizeof *ends), before = segments->list.count;
    struct batch_boundary *grouped = calloc(2 * boundaries->count + 1, sizeof *grouped);
    bool ok = ends && grouped && (!segments->admit || ARRAY_RESERVE(segments->list, boundaries->count));
    if (ok)
        group_by_row(boundaries, rows->count, ends, grouped);
    for (size_t row = 0; ok && row < rows->count; row++) {
        struct sweep sweep = {
            .rows = rows, .helix = rows->helices ? &rows->helices[row] : NULL, .segments = segments};
        size_t first = row ? ends[row - 1] : 0;
        if (segments->admit)
            segments->firsts[rows->indices[row]] = segments->list.count;
        sweep_row(&sweep, sort_along(grouped + first, grouped + boundaries->count, ends[row] - first),
                  ends[row] - first);
        segments->counts[rows->indices[row]] = sweep.count;
    }
    free(ends);
    free(grouped);
    if (!ok)
        return error_no_memory(err);
    return !segments->admit ||
           segments->admit(segments->owner, segments->list.count, segments->list.count - before, err);
}
