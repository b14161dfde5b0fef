/* Makes a heap of triangles the closed, outward-wound mesh that the model promises. */
#pragma once

#include "gpu/model/model.h"

struct triangle {
    uint32_t corners[3];
};

/* Starts zeroed. Every function that returns a bool gives false when out of memory. */
struct mesh {
    ARRAY(struct vec3) vertices;
    ARRAY(struct triangle) triangles;
    uint32_t *slots; /* a hash table of the vertices, while triangles are added */
    size_t slot_count;
};

struct mesh_repairs {
    size_t turned, holes; /* triangles wound the other way, and holes closed */
    double hole_area;     /* mm2 */
    struct vec3 at_hole;  /* a corner of the first */
    double thickness;     /* the volume over half the surface, in mm */
};

/* Equal corners become one vertex. A triangle with two equal corners is dropped. */
bool mesh_add(struct mesh *mesh, struct vec3 a, struct vec3 b, struct vec3 c);
/* Joins cracks, winds neighbours alike, closes holes, and turns bodies, but not cavities, outwards.
 * `steps` counts the work of telling those apart, over all the meshes of an upload. */
bool mesh_repair(struct mesh *mesh, struct mesh_repairs *repairs, size_t *steps);
void mesh_free(struct mesh *mesh);

/* What the files of the repair share. */

/* One side of a triangle: from its corner `index % 3` to the next, in triangle `index / 3`. */
struct side {
    uint32_t low, high, index; /* its vertices, in order of number */
};

/* All sides, with those along one edge together. */
struct edges {
    struct side *sides;
    size_t count;
};

/* Replaces whatever `edges` held. */
bool edges_list(struct edges *edges, const struct mesh *mesh);
/* The first side after those along the edge of sides[first]. */
size_t edges_next(const struct edges *edges, size_t first);
/* +1 if the side runs from its low vertex to its high one, else -1. */
int side_direction(const struct mesh *mesh, const struct side *side);
/* The sum of the directions of sides[first] to sides[end - 1]; 0 where the mesh is closed. */
long edges_balance(const struct edges *edges, const struct mesh *mesh, size_t first, size_t end);

/* Normal to the triangle, and as long as its area. */
struct vec3 triangle_area(const struct mesh *mesh, struct triangle triangle);
void triangle_turn(struct triangle *triangle);

/* mesh_weld.c: makes one vertex of those on open edges that differ only by rounding. */
bool mesh_weld_cracks(struct mesh *mesh, const struct edges *edges);
/* mesh_shells.c: the triangles from `first_cap` on close holes. `turned` has a flag for each one before. */
bool mesh_orient_shells(struct mesh *mesh, const struct edges *edges, size_t first_cap, bool *turned,
                        double *volume, size_t *steps);
