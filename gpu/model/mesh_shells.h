/* The closed surfaces of a mesh, which mesh_shells.c finds and mesh_nesting.c places in one another. */
#pragma once

#include "gpu/base/bvh.h"
#include "gpu/model/mesh.h"

#define SHELL_END UINT32_MAX

struct mesh_shell {
    uint32_t first_triangle; /* the rest follow by `next`, up to SHELL_END */
    size_t triangle_count;
    double volume; /* as given: negative if wound inwards */
    struct bounds box;
    struct vec3 inner_point;
    bool is_body; /* as settled; else it is a cavity */
};

struct mesh_shells {
    const struct model_mesh *mesh;
    uint32_t *group, *next;       /* for each triangle */
    int32_t *balance;             /* for each group, along the edge in hand; else 0 */
    ARRAY(struct mesh_shell) all; /* the largest first */
};

/* Starts zeroed but for `shells`. Its hierarchies are built as they are needed. */
struct shell_nesting {
    const struct mesh_shells *shells;
    struct bvh boxes;
    struct shell_surface *surfaces; /* for each shell */
    ARRAY(uint32_t) candidates;
};

/* The smallest shell around the one of this index, or NULL. False when out of memory. */
bool shell_nesting_find(struct shell_nesting *nesting, uint32_t index, const struct mesh_shell **around);
void shell_nesting_free(struct shell_nesting *nesting);
