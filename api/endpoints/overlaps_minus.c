/* The other geometry is searched only for the report's pairs. What seems new is looked for again, more
 * densely, so that a small old overlap does not pass for new because one search missed it. */
#include "api/endpoints/overlaps_minus.h"

#include <stdlib.h>
#include <string.h>

#include "api/index/names.h"

enum { SECOND_LOOK = 16, MAX_SAMPLES = 1000000 };

/* One overlap of the report. Siblings are in the order of their names. */
struct named_pair {
    enum overlap_kind kind;
    const char *stems[2];
    size_t index;
    bool open; /* not yet found in the other geometry */
};

struct comparison {
    struct arena arena;
    const char **stems[2];    /* for each side and volume */
    struct named_pair *pairs; /* sorted by their names */
    size_t count;
};

/* A name without its addresses, wherever they stand: a mirrored copy has "_refl" after one. */
static const char *stem_of(struct arena *arena, const char *name)
{
    char *stem = arena_string(arena, name);
    for (char *at = stem; at && (at = strstr(at, "0x"));) {
        char *end = at + 2 + strspn(at + 2, "0123456789abcdefABCDEF"), after = *end;
        *end = '\0';
        bool is_address = stem + names_stem_length(stem) == at;
        *end = after;
        if (is_address)
            memmove(at, end, strlen(end) + 1);
        else
            at += 2;
    }
    return stem;
}

static const char **list_stems(struct arena *arena, const struct model *model)
{
    const char **stems = arena_take(arena, model->volumes.count, sizeof *stems);
    for (size_t i = 0; stems && i < model->volumes.count; i++) {
        if (model->volumes.items[i].principal != i)
            continue;
        stems[i] = stem_of(arena, model->volumes.items[i].name);
        if (!stems[i])
            return NULL;
    }
    return stems;
}

static struct named_pair name_pair(const char **stems, enum overlap_kind kind, const uint32_t volumes[2])
{
    bool swapped = kind == OVERLAP_SIBLINGS && strcmp(stems[volumes[0]], stems[volumes[1]]) > 0;
    return (struct named_pair){kind, .stems = {stems[volumes[swapped]], stems[volumes[!swapped]]}};
}

static int by_names(const void *first, const void *second)
{
    const struct named_pair *a = first, *b = second;
    int order = a->kind == b->kind ? strcmp(a->stems[0], b->stems[0]) : (int)a->kind - (int)b->kind;
    return order ? order : strcmp(a->stems[1], b->stems[1]);
}

static int by_index(const void *first, const void *second)
{
    const struct named_pair *a = first, *b = second;
    return (a->index > b->index) - (a->index < b->index);
}

/* The first of the report's pairs that has the names of this pair of the other geometry, or NULL. */
static struct named_pair *find_pair(const struct comparison *comparison, enum overlap_kind kind,
                                    const uint32_t volumes[2])
{
    struct named_pair key = name_pair(comparison->stems[1], kind, volumes);
    size_t low = 0, high = comparison->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_names(&comparison->pairs[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < comparison->count && by_names(&comparison->pairs[low], &key) == 0 ? &comparison->pairs[low]
                                                                                   : NULL;
}

static bool is_open(const void *context, enum overlap_kind kind, const uint32_t volumes[2])
{
    const struct named_pair *pair = find_pair(context, kind, volumes);
    return pair && pair->open;
}

static bool mark_known(struct comparison *comparison, const struct scene *other,
                       const struct overlap_search *search, struct error *err)
{
    struct overlap_report old;
    bool ok = overlaps_find(other, search, &old, err);
    for (size_t i = 0; ok && i < old.overlaps.count; i++) {
        struct named_pair *first =
            find_pair(comparison, old.overlaps.items[i].kind, old.overlaps.items[i].volumes);
        const struct named_pair *end = comparison->pairs + comparison->count;
        for (struct named_pair *pair = first; pair < end && pair->open && by_names(pair, first) == 0; pair++)
            pair->open = false;
    }
    free(old.overlaps.items);
    return ok;
}

static bool list_pairs(struct comparison *comparison, const struct filter_side sides[2],
                       const struct overlap_report *report)
{
    comparison->count = report->overlaps.count;
    comparison->pairs = arena_take(&comparison->arena, comparison->count, sizeof *comparison->pairs);
    for (int side = 0; side < 2; side++)
        comparison->stems[side] = list_stems(&comparison->arena, sides[side].model);
    if (!comparison->pairs || !comparison->stems[0] || !comparison->stems[1])
        return false;
    for (size_t i = 0; i < comparison->count; i++) {
        const struct overlap *overlap = &report->overlaps.items[i];
        comparison->pairs[i] = name_pair(comparison->stems[0], overlap->kind, overlap->volumes);
        comparison->pairs[i].index = i;
        comparison->pairs[i].open = true;
    }
    qsort(comparison->pairs, comparison->count, sizeof *comparison->pairs, by_names);
    return true;
}

bool overlaps_minus(const struct filter_side sides[2], const struct overlap_search *search,
                    struct overlap_report *report, struct error *err)
{
    if (report->overlaps.count == 0)
        return true;
    struct comparison comparison = {0};
    struct overlap_search in_old = *search;
    in_old.selection = sides[1].selection;
    in_old.shown = sides[1].shown;
    in_old.skips_mass = true;
    in_old.wanted = is_open;
    in_old.wanted_context = &comparison;
    bool ok = (list_pairs(&comparison, sides, report) || error_no_memory(err)) &&
              mark_known(&comparison, sides[1].geometry->scene, &in_old, err);
    in_old.samples = (unsigned)min_of((double)report->samples * SECOND_LOOK, MAX_SAMPLES);
    ok = ok && mark_known(&comparison, sides[1].geometry->scene, &in_old, err);
    if (ok) {
        qsort(comparison.pairs, comparison.count, sizeof *comparison.pairs, by_index);
        report->overlaps.count = 0;
        for (size_t i = 0; i < comparison.count; i++)
            if (comparison.pairs[i].open)
                report->overlaps.items[report->overlaps.count++] = report->overlaps.items[i];
    }
    arena_free(&comparison.arena);
    return ok;
}
