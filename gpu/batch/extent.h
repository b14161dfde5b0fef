/* What holds all that counts in a selection: a box, cut by a cylinder about the z axis. */
#pragma once

#include "gpu/engine.h"

struct extent {
    struct bounds box; /* may be empty */
    double radius;
};

struct extent extent_of(const struct scene *scene, const struct selection *selection);
