/* Makes a triangle soup the closed, outward-wound mesh that the model promises. */
#pragma once

#include "gpu/model/model.h"

struct mesh_triangle {
    uint32_t corners[3];
};

/* Starts zeroed. Every function that returns a bool gives false when out of memory. */
struct model_mesh {
    ARRAY(struct vec3) vertices;
    ARRAY(struct mesh_triangle) triangles;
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
bool mesh_add(struct model_mesh *mesh, struct vec3 a, struct vec3 b, struct vec3 c);
/* Splits it from the first corner to the third, unless that diagonal lies outside. */
bool mesh_add_quadrangle(struct model_mesh *mesh, const struct vec3 q[4]);
/* Joins cracks, winds neighbours alike, closes holes, and turns bodies, but not cavities, outwards. */
bool mesh_repair(struct model_mesh *mesh, struct mesh_repairs *repairs);
void mesh_free(struct model_mesh *mesh);

/* What the files of the repair share. */

/* A half-edge, or one side of a triangle: from its corner `index % 3` to the next, in triangle `index / 3`.
 */
struct mesh_side {
    uint32_t low, high, index; /* its vertices, in order of number */
};

/* All sides, with those along one edge together. */
struct mesh_edges {
    struct mesh_side *sides;
    size_t count;
};

/* Replaces whatever `edges` held. */
bool mesh_list_edges(struct mesh_edges *edges, const struct model_mesh *mesh);
/* The first side after those along the edge of sides[first]. */
size_t mesh_next_edge(const struct mesh_edges *edges, size_t first);
/* +1 if the side runs from its low vertex to its high one, else -1. */
int mesh_side_direction(const struct model_mesh *mesh, const struct mesh_side *side);
/* The sum of the directions of sides[first] to sides[end - 1]; 0 where the mesh is closed. */
long mesh_edge_balance(const struct mesh_edges *edges, const struct model_mesh *mesh, size_t first,
                       size_t end);

/* Normal to the triangle, and as long as its area. */
struct vec3 mesh_triangle_area(const struct model_mesh *mesh, struct mesh_triangle triangle);
void mesh_flip_triangle(struct mesh_triangle *triangle);

static inline bool mesh_box_holds(struct bounds outer, struct bounds inner)
{
    return outer.min.x <= inner.min.x && outer.min.y <= inner.min.y && outer.min.z <= inner.min.z &&
           inner.max.x <= outer.max.x && inner.max.y <= outer.max.y && inner.max.z <= outer.max.z;
}

/* mesh_weld.c: makes one vertex of those on open edges that differ only by rounding. */
bool mesh_weld_cracks(struct model_mesh *mesh, const struct mesh_edges *edges);
/* mesh_shells.c: the triangles from `first_cap` on close holes. `turned` has a flag for each one before. */
bool mesh_orient_shells(struct model_mesh *mesh, const struct mesh_edges *edges, size_t first_cap,
                        bool *turned, double *volume);
