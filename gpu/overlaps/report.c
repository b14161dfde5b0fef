#include "gpu/overlaps/report.h"

#include <stdlib.h>

enum { VISITS_BETWEEN_POLLS = 1 << 16 };

struct mother {
    uint32_t first, count; /* its overlaps in the report */
    bool settled;          /* no further placement of it can place another overlap */
};

/* A walk down the expanded tree. An overlap's count stays 0 until its point has been placed. */
struct mother_search {
    const struct scene *scene;
    const struct overlap_search *search;
    struct overlap *overlaps;
    struct mother *mothers; /* for each volume */
    size_t visits;
    bool cancelled;
    struct error *err;
};

bool report_progress(const struct overlap_search *search, double done, struct error *err)
{
    return !search->progress.proceed || search->progress.proceed(search->progress.context, done) ||
           error_set(err, ERROR_CANCELLED, "the search for overlaps was cancelled");
}

static bool in_cylinder(const struct selection *selection, struct vec3 p)
{
    return hypot(p.x, p.y) <= selection->within_r && fabs(p.z) <= selection->within_z;
}

/* The corner of a box that is furthest from the origin along each axis, or with `sign` -1 its nearest point.
 */
static struct vec3 extreme_point(struct bounds box, double sign)
{
    struct vec3 centre = bounds_centre(box), half = vec3_scale(bounds_half(box), sign);
    return (struct vec3){max_of(fabs(centre.x) + half.x, 0), max_of(fabs(centre.y) + half.y, 0),
                         max_of(fabs(centre.z) + half.z, 0)};
}

/* True if all of a mother's own overlaps are now placed. */
static bool place_points(struct mother_search *walk, const struct mother *mother, const struct affine *pose)
{
    bool all = true;
    for (uint32_t i = mother->first; i < mother->first + mother->count; i++) {
        struct overlap *overlap = &walk->overlaps[i];
        struct vec3 point = affine_point(pose, overlap->point);
        if (overlap->count == 0 && in_cylinder(&walk->search->selection, point)) {
            overlap->point = point;
            overlap->count = 1;
        }
        all &= overlap->count > 0;
    }
    return all;
}

/* Recurses at most SCENE_MAX_DEPTH deep. True if the volume is settled. */
static bool walk_volume(struct mother_search *walk, uint32_t index, const struct affine *pose)
{
    const struct model *model = scene_model(walk->scene);
    const struct selection *selection = &walk->search->selection;
    const struct volume *volume = &model->volumes.items[index];
    struct mother *mother = &walk->mothers[index];
    if (++walk->visits % VISITS_BETWEEN_POLLS == 0 && !walk->cancelled)
        walk->cancelled = !report_progress(walk->search, 1, walk->err);
    if (mother->settled || volume->daughter_count == 0 || is_hidden(selection, index) || walk->cancelled)
        return true;
    bool settled = place_points(walk, mother, pose);
    struct bounds box = scene_bounds(walk->scene, index, pose);
    if (!in_cylinder(selection, extreme_point(box, -1)))
        return false;
    for (uint32_t i = 0; i < volume->daughter_count; i++) {
        const struct placement *daughter = &model->placements.items[volume->first_daughter + i];
        struct affine inner = affine_compose(pose, &daughter->to_mother);
        if (!is_hidden(selection, scene_tag_index(walk->scene, volume->first_daughter + i)))
            settled &= walk_volume(walk, daughter->volume, &inner);
    }
    mother->settled = settled || in_cylinder(selection, extreme_point(box, 1));
    return mother->settled;
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* A total order, so that the result does not depend on which thread found what. */
static int by_mother(const void *first, const void *second)
{
    const struct overlap *a = first, *b = second;
    int order = compare(a->mother, b->mother);
    order = order ? order : compare(a->placements[0], b->placements[0]);
    return order ? order : compare(a->placements[1], b->placements[1]);
}

static int by_depth(const void *first, const void *second)
{
    const struct overlap *a = first, *b = second;
    return a->depth == b->depth ? by_mother(a, b) : a->depth > b->depth ? -1 : 1;
}

static uint64_t pair_key(const struct overlap *overlap)
{
    uint64_t a = overlap->volumes[0], b = overlap->volumes[1];
    return a < b ? a << 32 | b : b << 32 | a;
}

static int by_pair(const void *first, const void *second)
{
    int order = compare(pair_key(first), pair_key(second));
    return order ? order : by_depth(first, second);
}

static void merge_pairs(struct overlap_report *report)
{
    struct overlap *items = report->overlaps.items;
    size_t kept = 0;
    qsort(items, report->overlaps.count, sizeof *items, by_pair);
    for (size_t i = 0; i < report->overlaps.count; i++) {
        if (kept > 0 && pair_key(&items[kept - 1]) == pair_key(&items[i]))
            items[kept - 1].count += items[i].count;
        else if (items[i].count > 0)
            items[kept++] = items[i];
    }
    report->overlaps.count = kept;
    qsort(items, kept, sizeof *items, by_depth);
}

bool report_finish(const struct scene *scene, const struct overlap_search *search,
                   struct overlap_report *report, struct error *err)
{
    if (report->overlaps.count == 0)
        return true;
    struct mother_search walk = {
        .scene = scene, .search = search, .overlaps = report->overlaps.items, .err = err};
    walk.mothers = calloc(scene_model(scene)->volumes.count, sizeof *walk.mothers);
    if (!walk.mothers)
        return error_no_memory(err);
    qsort(walk.overlaps, report->overlaps.count, sizeof *walk.overlaps, by_mother);
    for (size_t i = 0; i < report->overlaps.count; i++) {
        struct mother *mother = &walk.mothers[walk.overlaps[i].mother];
        if (mother->count++ == 0)
            mother->first = i;
    }
    walk_volume(&walk, search->selection.volume, &AFFINE_IDENTITY);
    free(walk.mothers);
    merge_pairs(report);
    return !walk.cancelled;
}
