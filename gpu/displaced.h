/* What the segments of a track displaced. */
#pragma once

#include "gpu/holdings.h"
#include "gpu/probe.h"

/* Fills in the track's list, and each segment's part of it, from the holdings of the same ray. */
bool displaced_list(const struct scene *scene, const struct holdings *holdings, struct track *track,
                    struct error *err);
