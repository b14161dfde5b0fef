/* A loaded geometry, as the endpoints see it. It owns none of its parts. */
#pragma once

#include "api/index/scene_index.h"
#include "gpu/engine.h"

struct geometry {
    const struct scene *scene;
    const struct scene_index *index;
    const struct resident *resident; /* only for an endpoint that needs the engine */
};
