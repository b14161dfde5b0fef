/* The logical volumes and assemblies in a selection, each once. */
#pragma once

#include <limits.h>

#include "gpu/job.h"
#include "gpu/scene.h"

struct tree_node {
    uint32_t volume; /* the principal, or the variant that was met first */
    uint32_t mother; /* the node that it was first met in; unused in node 0, the selection's volume */
    const struct affine *to_mother;
    unsigned depth;
    double copies;
    bool repeats; /* an earlier node has its principal: it is here only for daughters of its own */
    bool unshown; /* it stands for the copies in no shown volume: it is here only for its daughters */
    bool outside; /* no copy's bounds reach into the selection's cylinder */
};

struct volume_tree {
    ARRAY(struct tree_node) nodes; /* level by level, without what is hidden */
};

#define TREE_WHOLE UINT_MAX

/* Goes at most `depth` levels down. The caller frees `nodes.items`, on failure too. */
bool tree_list(const struct scene *scene, const struct selection *selection, unsigned depth,
               struct volume_tree *tree, struct error *err);
/* From a node's frame to the selection's. */
struct affine tree_to_top(const struct volume_tree *tree, uint32_t node);
