/* Making the model's shapes, for solids and for the cells of replicas and divisions alike. */
#pragma once

#include "gpu/model/builder.h"

#define MODEL_THIN 1e-9 /* mm: a solid no thicker has no thickness */

/* What keeps a shape's numbers in range, however it is built from others. */
struct shape_extent {
    double radius;     /* of a bounding sphere about the origin */
    double scaling;    /* the greatest factor by which any part of it is scaled down, or up */
    double primitives; /* at least so many, once sections and each use of an operand are written out */
    uint32_t depth;    /* of Booleans */
    bool is_used;      /* by a volume */
};

/* A trd, trap or para. [0] is the end at -half_z. */
struct shape_trap {
    double half_z, half_y[2], half_x_at_low_y[2], half_x_at_high_y[2], tan_alpha[2];
    struct point2 centre_slope;
};

/* A shape under a name, which volumes and Booleans can use. */
struct model_solid {
    struct model_definition definition;
    uint32_t shape; /* in the model, unless the definition has a fault */
};

/* Gives the shape the solid's name and source, and adds it, unless the builder has failed. `solid` is from
 * model_define(); end it with model_end_definition(). */
void model_add_solid(struct model_builder *builder, struct model_solid *solid, struct shape *shape);
/* Appends to the model, or leaves a fault if it is out of range or breaks a condition of model.h. The shape's
 * pointers must already lead into the model. */
bool model_add_shape(struct model_builder *builder, const struct shape *shape, uint32_t *index);
/* Counts the primitives of a shape that a volume has. Leaves a fault past the limit on them all. */
bool model_use_shape(struct model_builder *builder, uint32_t index);
/* Of a sphere about the origin that holds one of the model's shapes; it need not be tight. */
double model_shape_radius(const struct model_builder *builder, uint32_t shape);
/* The same dimensions. Shapes with lists, but for polycones, are equal only if they share them. */
bool shape_equal(const struct shape *a, const struct shape *b);

void shape_set_trap(struct shape *shape, const struct shape_trap *trap);
struct shape_trap shape_get_trap(const struct shape *shape);
/* Anything from nearly a full turn upwards is exactly one. */
struct wedge shape_wedge(double start, double delta);
/* The angle that one side of a polyhedra spans; 0 if it is round. */
double shape_side_angle(struct wedge phi, unsigned sides);
/* Rz Ry Rx, exact at quarter turns. */
struct affine shape_rotation(struct vec3 angles);
