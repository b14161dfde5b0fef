/* Makes a node of the draw graph, but for its runs. */
#pragma once

#include "gpu/builder/trim.h"

struct node_source {
    uint32_t volume;
    struct piece piece;              /* of its solid */
    const struct trimming *trimming; /* which has left something */
    uint32_t record;                 /* for the walk to take, or NO_INDEX */
};

/* Its bounds and its plate, where cuts leave what is in `box`. This only reads the scene. */
struct draw_node node_outline(const struct scene *scene, uint32_t volume, const struct csg_node *piece,
                              struct bounds box);
/* Adds the rest to that, and writes its programs. */
void node_finish(struct scene *scene, const struct node_source *source, struct draw_node *node);
