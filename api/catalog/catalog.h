/* What catalog_build() keeps of a scene, so that a plain question does no work that grows with it. */
#pragma once

#include "api/catalog/frame.h"
#include "api/catalog/names.h"

struct catalog {
    struct names volumes; /* the principal ones */
    struct names materials;
    struct bounds world_frame;
};
