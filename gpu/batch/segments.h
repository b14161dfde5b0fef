/* From the boundaries that a batch lists in no order to each row's segments. */
#pragma once

#include "gpu/batch/rays.h"
#include "gpu/batch/work.h"

/* The rows of one piece. */
struct segment_rows {
    const struct scene *scene;
    size_t count;
    const uint32_t *indices;           /* each one's place in the request */
    const struct batch_helix *helices; /* NULL for straight lines */
    double least_step;
};

bool segments_collect(const struct segment_rows *rows, const struct batch_boundaries *boundaries,
                      struct ray_segments *segments, struct error *err);
