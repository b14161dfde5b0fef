/* Leaves out of a report the overlaps that another geometry has too. */
#pragma once

#include "api/query/filter.h"
#include "gpu/overlaps.h"

/* `search` made the report, of the first side. Overlaps match by their kind and by their volumes' names, less
 * any address suffixes. The order stays. */
bool overlaps_minus(const struct filter_side sides[2], const struct overlap_search *search,
                    struct overlap_report *report, struct error *err);
