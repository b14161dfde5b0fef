/* The parts of each kind of shape that is not a Boolean, at the workshop's stance. */
#pragma once

#include "gpu/builder/part.h"

typedef struct part *shape_maker(struct workshop *shop, const struct shape *shape);

/* shapes_faceted.c */
shape_maker box_part, arb8_part, tet_part, xtru_part, twisted_trap_part;
/* shapes_revolved.c */
shape_maker polycone_part, outline_part, cut_tube_part, sphere_part, torus_part;
/* shapes_quadric.c */
shape_maker eltube_part, ellipsoid_part, elcone_part, paraboloid_part, hype_part, twisted_tube_part;

/* A mesh's hierarchy, which all its uses share. Starts zeroed. */
struct mesh_nodes {
    uint32_t first, end;
    struct hull hull;
};

struct part *mesh_part(struct workshop *shop, const struct shape *shape, struct mesh_nodes *nodes);

/* Pieces that several shapes are made of. */

/* Returns the plane's quad. The normal points out and may have any length. */
uint32_t add_plane(struct workshop *shop, struct vec3 normal, struct vec3 point);
/* The whole turn of a round hull's cone, with no hull of its own. */
struct part *cone_primitive(struct workshop *shop, const struct hull *cone);
struct hull box_hull(struct workshop *shop, struct bounds box);
struct hull cylinder_hull(double z_min, double z_max, double inner, double outer);
/* Inside x x + y y + zz z z + z_factor z + constant <= 0, whose distance from its axis is about `radius`. */
struct part *quadric_of_revolution(struct workshop *shop, double zz, double z_factor, double constant,
                                   double radius);

/* A line in each section across z: through point + z * drift, along edge + z * turn. Inside is on its left.
 */
struct ruling {
    struct point2 point, drift, edge, turn;
};

struct part *ruled_side(struct workshop *shop, struct ruling ruling, double edge_length);
