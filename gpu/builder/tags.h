/* A request gives a tag to each volume, to hide it or to count it apart. The tracer never meets an assembly,
 * only its parts, so a volume needs one tag for where it stands alone and one for each assembly that holds
 * it. A placement's tag index is its volume's index or, in an imprint, that of an assembly member; those are
 * numbered after the volumes. */
#pragma once

#include "gpu/scene.h"

struct assembly_member {
    uint32_t assembly;
    uint32_t inner; /* the tag index that it has within the assembly; less than its own */
};

/* Sets the tag index in each placement's record. */
bool tags_assign(struct scene *scene, struct error *err);
