/* Which volume holds a point, by the default rule: of overlapping siblings, the one placed first. */
#pragma once

#include "gpu/job.h"
#include "gpu/scene.h"
#include "gpu/trace/data.h"

/* p is in the volume's frame. */
bool locate_in_solid(const struct scene *scene, uint32_t volume, struct vec3 p);
/* The placement that gets p, a point in the mother's frame; or NO_INDEX. */
uint32_t locate_daughter(const struct scene *scene, uint32_t mother, struct vec3 p);
/* The same, among the overlap candidates of one of its placements. */
uint32_t locate_earlier_sibling(const struct scene *scene, uint32_t mother, uint32_t placement,
                                struct vec3 p);
/* Whether an earlier sibling may do more than touch the placement. */
bool locate_has_candidates(const struct scene *scene, uint32_t placement);

struct location {
    uint32_t material;
    bool hidden; /* by the tags, in a placement below the volume */
};

/* What fills p, a point of the volume's solid. `tags` may be NULL. */
struct location locate_material(const struct scene *scene, const uint16_t *tags, uint32_t volume,
                                struct vec3 p);

/* From the mother's frame to the placement's. */
static inline struct vec3 locate_within(const struct placement *placement, struct vec3 p)
{
    return affine_transposed(&placement->to_mother, vec3_sub(p, placement->to_mother.shift));
}
