/* A model made ready for tracing: immutable flat arrays on the host. Safe from any thread once built. */
#pragma once

#include "gpu/base/error.h"
#include "gpu/model/model.h"

enum {
    SCENE_MAX_DEPTH = 64,           /* volumes inside one another, the world included */
    SCENE_MAX_CROSSINGS = 1 << 23,  /* volumes that one packet of up to 32 neighbouring rays may meet */
    SCENE_MAX_BOOLEAN_DEPTH = 4096, /* changes between unions and cuts, down one solid's operands */
    SCENE_MAX_PRIMITIVES = 1 << 22, /* in all solids, with Booleans and sections written out */
};

struct scene;

/* Takes the model, also on failure, and may add warnings to it. */
struct scene *scene_build(struct model *model, struct error *err);
void scene_free(struct scene *scene);

/* False for a volume that is nested too deep. The world of a scene never is. */
bool scene_can_trace(const struct scene *scene, uint32_t volume, struct error *err);

const struct model *scene_model(const struct scene *scene);
size_t scene_host_bytes(const struct scene *scene);
/* What engine_load() will take on a GPU. */
size_t scene_device_bytes(const struct scene *scene);

/* The fully expanded tree under a volume, itself included. */
double scene_placements(const struct scene *scene, uint32_t volume);
/* The box about a volume's solid, after `map` (NULL: in its own frame). Empty for an empty solid. */
struct bounds scene_bounds(const struct scene *scene, uint32_t volume, const struct affine *map);

/* How many tags a selection has. The first are the volumes'; the rest are for volumes within assemblies. */
size_t scene_tag_count(const struct scene *scene);
uint32_t scene_tag_index(const struct scene *scene, uint32_t placement);
/* Fills in the other tags from those of the principal volumes. Where an assembly and a part of it both have
 * one, TAG_HIDDEN wins, and otherwise the part's, unless `outermost_wins`. */
void scene_spread_tags(const struct scene *scene, uint16_t *tags, bool outermost_wins);
