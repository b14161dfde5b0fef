/* From what was found in each mother to what the user is told. */
#pragma once

#include "gpu/overlaps.h"

/* The report holds one overlap for each pair of placements, with its point in the mother's frame. This moves
 * the points into the selection's frame, drops those outside its cylinder, keeps the deepest of each kind and
 * pair of volumes, adds up their masses over the expanded tree, and sorts them. */
bool report_finish(const struct scene *scene, const struct overlap_search *search,
                   struct overlap_report *report, struct error *err);

static inline bool is_hidden(const struct selection *selection, uint32_t tag_index)
{
    return selection->tags && selection->tags[tag_index] == TAG_HIDDEN;
}

/* Asks whether to go on. False, with the error set, if not. */
bool report_progress(const struct overlap_search *search, double done, struct error *err);
