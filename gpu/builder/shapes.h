/* The nodes of each kind of shape that is not a Boolean, at the builder's transform. */
#pragma once

#include "gpu/builder/csg.h"

typedef struct csg_node *shape_maker(struct csg_builder *csg, const struct shape *shape);

/* shapes_faceted.c */
shape_maker shapes_box, shapes_arb8, shapes_tet, shapes_xtru, shapes_twisted_trap;
/* shapes_revolved.c */
shape_maker shapes_polycone, shapes_outline, shapes_cut_tube, shapes_sphere, shapes_torus;
/* shapes_quadric.c */
shape_maker shapes_eltube, shapes_ellipsoid, shapes_elcone, shapes_paraboloid, shapes_hype,
    shapes_twisted_tube;

/* A mesh's hierarchy, which all its uses share. Starts zeroed. */
struct mesh_nodes {
    uint32_t first, end;
    struct hull hull;
};

struct csg_node *shapes_mesh(struct csg_builder *csg, const struct shape *shape, struct mesh_nodes *nodes);

/* Pieces that several shapes are made of. */

/* Returns the plane's quad. The normal points out and may have any length. */
uint32_t shapes_add_plane(struct csg_builder *csg, struct vec3 normal, struct vec3 point);
/* The whole turn of a round hull's cone, with no hull of its own. */
struct csg_node *shapes_cone_primitive(struct csg_builder *csg, const struct hull *cone);
struct hull shapes_box_hull(struct csg_builder *csg, struct bounds box);
struct hull shapes_cylinder_hull(double z_min, double z_max, double inner, double outer);
/* Inside x x + y y + zz z z + z_factor z + constant <= 0, whose distance from its axis is about `radius`. */
struct csg_node *shapes_quadric_of_revolution(struct csg_builder *csg, double zz, double z_factor,
                                              double constant, double radius);

/* A line in each section across z: through point + z * drift, along edge + z * turn. Inside is on its left.
 */
struct ruling {
    struct point2 point, drift, edge, turn;
};

struct csg_node *shapes_ruled_side(struct csg_builder *csg, struct ruling ruling, double edge_length);
