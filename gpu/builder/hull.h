/* What the builder knows of where a piece of a solid can be: a simple shape that holds it. */
#pragma once

#include "gpu/model/model.h"

/* Either the convex hull of some points or, if there are none, a sector of a hollow cone about the z axis. */
struct hull {
    const struct vec3 *points;
    uint32_t point_count;
    uint32_t first_plane, plane_count; /* quads: faces that are worth trying as separating planes */

    double z[2], inner[2], outer[2];
    double rounding; /* added all round, which makes a ball of a point */
    double shell[2]; /* a sphere's two radii, which also hold the piece; else 0 */

    struct point2 start, end; /* the directions of a wedge's sides */
    bool has_wedge, reflex;
    bool is_box; /* its first and last points are the least and the greatest corner of a box */
    bool tight;  /* the piece reaches as far as the hull in every direction */
};

void hull_set_wedge(struct hull *hull, struct wedge phi);
/* The greatest value of direction.q in the hull. */
double hull_support(const struct hull *hull, struct vec3 direction);
/* The same, after a map. */
double hull_support_mapped(const struct hull *hull, const struct affine *map, struct vec3 direction);

/* A hull, in the frame of something that it is compared with. */
struct mapped_hull {
    const struct hull *hull;
    struct affine map;
    bool rigid;
};

/* How far b reaches out of the endless cone through two radii. */
double hull_beyond_cone(const struct mapped_hull *b, const double z[2], const double radii[2]);
/* Cuts a round hull that is parallel to the z axis down to what lies between two heights. */
struct hull hull_clipped_to_heights(const struct mapped_hull *b, const double z[2]);
struct vec3 hull_middle(const struct mapped_hull *b);

#define HULL_PARALLEL 1e-14 /* the sine of an angle that is only rounding */

/* Whether its z axis is parallel to that of the frame. */
bool hull_is_upright(const struct mapped_hull *b);
/* Whether it keeps out of the endless cone whose radius is `radius` + `slope` z. */
bool hull_avoids_cone(const struct mapped_hull *hull, double radius, double slope, double tolerance);
