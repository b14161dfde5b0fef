/* Which arc of a helix to trace, and in how many chords. */
#pragma once

#include "gpu/batch/rays.h"
#include "gpu/batch/work.h"

/* What holds all that counts: a box, cut by a cylinder about the z axis. */
struct helix_limits {
    struct bounds box;
    double radius;
};

struct helix_limits helix_limits_of(const struct scene *scene, const struct selection *selection);
/* A row without a length ends where it first leaves the limits. One that never meets them gets no chords.
 * `index` is for messages. */
bool helix_plan(const struct ray_row *row, size_t index, const struct helix_limits *limits, double sagitta,
                struct batch_helix *helix, struct error *err);
