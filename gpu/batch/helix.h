/* Which arc of a helix to trace, and in how many chords. */
#pragma once

#include "gpu/batch/extent.h"
#include "gpu/batch/rays.h"
#include "gpu/batch/work.h"

/* A row without a length ends where it first leaves the limits. One that never meets them gets no chords.
 * `index` is for messages. */
bool helix_plan(const struct ray_row *row, size_t index, const struct extent *limits, double sagitta,
                struct batch_helix *helix, struct error *err);
