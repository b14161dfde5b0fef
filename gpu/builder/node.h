/* Makes a node of the draw graph, but for its runs. */
#pragma once

#include "gpu/builder/trim.h"

struct node_source {
    uint32_t volume;
    struct piece piece; /* of its solid */
    double thinnest;    /* as in a struct cut_target */
    const struct cut_list *cuts;
    uint32_t record; /* for the walk to take, or NO_INDEX */
};

/* False if the cuts leave nothing of it. */
bool node_make(struct trimmer *trimmer, const struct node_source *source, struct draw_node *node);
