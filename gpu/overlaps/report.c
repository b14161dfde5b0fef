#include "gpu/overlaps/report.h"

#include <stdlib.h>

#include "gpu/overlaps/copies.h"

enum { VISITS_BETWEEN_POLLS = 1 << 12 };

enum range_flag { RANGE_VISITED = 1, RANGE_HAS_OVERLAPS = 2 };

struct mother {
    uint32_t first, count; /* its overlaps in the report */
    bool settled;          /* no further placement of it can place another overlap */
    bool barren;           /* nothing in it has an overlap */
};

/* What the walks find out about one overlap. */
struct occurrence {
    bool placed;   /* its point is now in the selection's frame */
    double copies; /* in the cylinder, in placements of its mother that are not wholly inside that */
};

/* For walks down the expanded tree. */
struct mother_search {
    const struct scene *scene;
    const struct overlap_search *search;
    struct overlap *overlaps;
    struct occurrence *occurrences; /* for each overlap */
    struct mother *mothers;         /* for each volume */
    struct copies copies;           /* wholly inside the cylinder */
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
        if (!walk->occurrences[i].placed && in_cylinder(&walk->search->selection, point)) {
            overlap->point = point;
            walk->occurrences[i].placed = true;
        }
        all &= walk->occurrences[i].placed;
    }
    return all;
}

static void count_visit(struct mother_search *walk)
{
    if (++walk->visits % VISITS_BETWEEN_POLLS == 0 && !walk->cancelled)
        walk->cancelled = !report_progress(walk->search, 1, walk->err);
}

/* Opens only the placements that the cylinder's surface cuts. Recurses at most SCENE_MAX_DEPTH deep. */
static void count_copies(struct mother_search *walk, uint32_t index, const struct affine *pose)
{
    const struct model *model = scene_model(walk->scene);
    const struct selection *selection = &walk->search->selection;
    const struct volume *volume = &model->volumes.items[index];
    struct mother *mother = &walk->mothers[index];
    count_visit(walk);
    if (walk->cancelled)
        return;
    struct bounds box = scene_bounds(walk->scene, index, pose);
    if (in_cylinder(selection, extreme_point(box, 1))) {
        walk->copies.volumes[index]++;
        return;
    }
    for (uint32_t i = mother->first; i < mother->first + mother->count; i++)
        walk->occurrences[i].copies += in_cylinder(selection, affine_point(pose, walk->overlaps[i].point));
    if (!in_cylinder(selection, extreme_point(box, -1)))
        return;
    for (uint32_t at = volume->first_daughter; at < volume->first_daughter + volume->daughter_count; at++) {
        const struct placement *daughter = &model->placements.items[at];
        if (walk->mothers[daughter->volume].barren || is_hidden(selection, scene_tag_index(walk->scene, at)))
            continue;
        struct affine inner = affine_compose(pose, &daughter->to_mother);
        count_copies(walk, daughter->volume, &inner);
    }
}

/* `ranges` has enum range_flag at the first placement of each range of daughters, which variants share.
 * Recurses at most SCENE_MAX_DEPTH deep. */
static bool mark_barren(struct mother_search *walk, uint32_t index, uint8_t *ranges)
{
    const struct model *model = scene_model(walk->scene);
    const struct volume *volume = &model->volumes.items[index];
    uint32_t first = volume->first_daughter;
    if (volume->daughter_count && !(ranges[first] & RANGE_VISITED)) {
        ranges[first] |= RANGE_VISITED;
        for (uint32_t at = first; at < first + volume->daughter_count; at++)
            if (!mark_barren(walk, model->placements.items[at].volume, ranges))
                ranges[first] |= RANGE_HAS_OVERLAPS;
    }
    walk->mothers[index].barren = volume->daughter_count == 0 || !(ranges[first] & RANGE_HAS_OVERLAPS);
    return walk->mothers[index].barren;
}

/* Recurses at most SCENE_MAX_DEPTH deep. True if the volume is settled. */
static bool walk_volume(struct mother_search *walk, uint32_t index, const struct affine *pose)
{
    const struct model *model = scene_model(walk->scene);
    const struct selection *selection = &walk->search->selection;
    const struct volume *volume = &model->volumes.items[index];
    struct mother *mother = &walk->mothers[index];
    count_visit(walk);
    if (mother->settled || mother->barren || is_hidden(selection, index) || walk->cancelled)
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

static int by_mass(const void *first, const void *second)
{
    const struct overlap *a = first, *b = second;
    return a->mass == b->mass ? by_depth(a, b) : a->mass > b->mass ? -1 : 1;
}

/* Volumes number far fewer than 2^31. */
static uint64_t pair_key(const struct overlap *overlap)
{
    uint64_t a = overlap->volumes[0], b = overlap->volumes[1];
    return (a < b ? a << 32 | b : b << 32 | a) << 1 | (overlap->kind == OVERLAP_PROTRUSION);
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
        if (kept > 0 && pair_key(&items[kept - 1]) == pair_key(&items[i])) {
            items[kept - 1].count += items[i].count;
            items[kept - 1].mass += items[i].mass;
        } else {
            items[kept++] = items[i];
        }
    }
    report->overlaps.count = kept;
}

/* Keeps the overlaps that occur in the selection, each with the mass of all its copies there. */
static void locate_overlaps(struct mother_search *walk, struct overlap_report *report, uint8_t *ranges)
{
    const struct selection *selection = &walk->search->selection;
    const struct volume *volumes = scene_model(walk->scene)->volumes.items;
    qsort(walk->overlaps, report->overlaps.count, sizeof *walk->overlaps, by_mother);
    for (size_t i = 0; i < report->overlaps.count; i++) {
        struct mother *mother = &walk->mothers[walk->overlaps[i].mother];
        if (mother->count++ == 0)
            mother->first = i;
        ranges[volumes[walk->overlaps[i].mother].first_daughter] = RANGE_HAS_OVERLAPS;
    }
    mark_barren(walk, selection->volume, ranges);
    count_copies(walk, selection->volume, &AFFINE_IDENTITY);
    copies_spread(&walk->copies, walk->scene, selection->tags);
    walk_volume(walk, selection->volume, &AFFINE_IDENTITY);
    size_t kept = 0;
    for (size_t i = 0; i < report->overlaps.count; i++) {
        struct overlap overlap = walk->overlaps[i];
        /* Siblings were compared once for all the variants of their mother. */
        uint32_t range = volumes[overlap.mother].first_daughter;
        double inside = overlap.kind == OVERLAP_SIBLINGS ? walk->copies.ranges[range]
                                                         : walk->copies.volumes[overlap.mother];
        overlap.mass *= inside + walk->occurrences[i].copies;
        if (walk->occurrences[i].placed)
            walk->overlaps[kept++] = overlap;
    }
    report->overlaps.count = kept;
}

bool report_finish(const struct scene *scene, const struct overlap_search *search,
                   struct overlap_report *report, struct error *err)
{
    if (report->overlaps.count == 0)
        return true;
    const struct model *model = scene_model(scene);
    struct mother_search walk = {.scene = scene,
                                 .search = search,
                                 .overlaps = report->overlaps.items,
                                 .occurrences = calloc(report->overlaps.count, sizeof *walk.occurrences),
                                 .mothers = calloc(model->volumes.count, sizeof *walk.mothers),
                                 .err = err};
    uint8_t *ranges = calloc(model->placements.count, 1);
    bool ok = copies_start(&walk.copies, scene) && walk.occurrences && walk.mothers && ranges;
    if (ok) {
        locate_overlaps(&walk, report, ranges);
        merge_pairs(report);
        qsort(walk.overlaps, report->overlaps.count, sizeof *walk.overlaps,
              search->by_mass ? by_mass : by_depth);
    }
    free(ranges);
    free(walk.occurrences);
    free(walk.mothers);
    copies_free(&walk.copies);
    return ok ? !walk.cancelled : error_no_memory(err);
}
