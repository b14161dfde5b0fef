/* Making the model's shapes, for solids and for the cells of replicas and divisions alike. */
#pragma once

#include "server/formats/gdml/reader.h"

#define THIN 1e-9 /* mm: a solid no thicker has no thickness */

/* What keeps a shape's numbers in range, however it is built from others. */
struct extent {
    double reach;   /* no point is further from the origin */
    double shrink;  /* the most that any part of it has been scaled down, or up */
    uint32_t depth; /* of Booleans */
};

/* A trd, trap or para. [0] is the end at -half_z. */
struct trap {
    double half_z, half_y[2], half_x_at_low_y[2], half_x_at_high_y[2], tan_alpha[2];
    struct point2 centre_slope;
};

/* Appends to the model. The shape's pointers must already lead there. */
bool shape_add(struct reader *reader, const struct shape *shape, uint32_t *index);
/* The same dimensions. Shapes with lists, but for polycones, are equal only if they share them. */
bool shape_equal(const struct shape *a, const struct shape *b);

void shape_set_trap(struct shape *shape, const struct trap *trap);
struct trap shape_get_trap(const struct shape *shape);
/* Anything from nearly a full turn upwards is exactly one. */
struct wedge wedge_of(double start, double delta);
/* The angle that one side of a polyhedra spans; 0 if it is round. */
double side_angle(struct wedge phi, unsigned sides);

/* Counts work that the size of the file does not bound. Stops the reading past GDML_MAX_STEPS. */
bool spend_steps(struct reader *reader, size_t steps);
