/* A request tags roles. A placement's role is its volume, unless it is a part of an imprint: the tracer never
 * meets an assembly, so the same volume must be told apart in it and out of it. Those roles are members, and
 * are numbered after the volumes. */
#pragma once

#include "gpu/scene.h"

struct member {
    uint32_t assembly;
    uint32_t inner; /* the role that it has within the assembly; less than its own */
};

/* Sets the role in each placement's record. */
bool roles_assign(struct scene *scene, struct error *err);
