/* Two solids that should not share space, and what a line finds in them. Lengths are mm. */
#pragma once

#include "gpu/scene.h"

struct pair_interval {
    double from, to;
};

/* Points and directions are in the frame of the first solid. For a protrusion the first is the daughter, and
 * all that is outside the mother takes the place of the second. The buffers start zeroed and are reused. */
struct pair {
    const struct scene *scene;
    uint32_t volumes[2];
    bool protrusion;
    struct affine to_second, from_second;
    struct bounds bounds[2]; /* each in its own frame */
    double tolerance;        /* what is no deeper only touches */
    double thinnest;         /* thinner skins and cracks of a solid come from a file's rounded numbers */

    ARRAY(struct pair_interval) intervals[2]; /* of the last line traced, in order */
    size_t rays, spans;
    bool out_of_memory;

    bool (*proceed)(void *context); /* asked every few spans; after a false, every line misses */
    void *context;
    bool stopped;
};

/* Fills the intervals of p + t d, for a unit vector d. False if the line misses either solid. */
bool pair_trace(struct pair *pair, struct vec3 p, struct vec3 d);
/* Whether the builder's test shows that siblings at most touch. The builder leaves some pairs untested. */
bool pair_is_apart(const struct pair *pair);
void pair_free(struct pair *pair);

static inline struct vec3 point_along(struct vec3 p, struct vec3 d, double t)
{
    return vec3_add(p, vec3_scale(d, t));
}

/* Some unit vector at right angles to the unit vector d. */
static inline struct vec3 direction_across(struct vec3 d)
{
    return vec3_unit(vec3_cross(d, AFFINE_IDENTITY.row[fabs(d.x) > 0.7]));
}
