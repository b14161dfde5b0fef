/* The cells of a replica or a division: the shape of each, and where it lies in the mother. */
#pragma once

#include "gpu/model/shapes.h"
#include "gpu/model/volumes.h"

/* One slicing of one mother. Its owner frees `planes`. */
struct cell_plan {
    struct model_builder *builder;
    struct model_site site;       /* for messages */
    struct model_slicing slicing; /* completed by the plan */
    uint32_t mother_index;
    struct shape mother;
    const struct shape *declared; /* the cell's own solid, or NULL if that is at fault */
    bool has_daughters;
    bool by_sections, is_centred; /* found by cells_plan_division() */
    ARRAY(struct zplane) planes;  /* the latest cell's, unless it shares the mother's */
};

struct model_cell {
    struct shape shape;
    struct affine to_mother;
};

/* The plans check the numbers against the mother. A cell starts as a copy of the mother, not moved or
 * rotated. */
bool cells_plan_replica(struct cell_plan *cells);
bool cells_replica(struct cell_plan *cells, int32_t index, struct model_cell *cell);
bool cells_plan_division(struct cell_plan *cells);
bool cells_division(struct cell_plan *cells, int32_t index, struct model_cell *cell);

/* What the two share. */

/* How far a box or a polycone runs along an axis; for rho, at its first plane. False for other shapes. */
bool cells_span(const struct shape *shape, enum slice_axis axis, double *low, double *length);
/* Makes the cell the slice of a box, or of a polycone along z, that is `width` wide about `centre`. */
bool cells_slice(struct cell_plan *cells, double centre, double width, struct model_cell *cell);
/* Gives the cell its own copy of the mother's planes, to change. NULL if the build has stopped. */
struct zplane *cells_copy_planes(struct cell_plan *cells, struct model_cell *cell);
void cells_move(struct model_cell *cell, enum slice_axis axis, double distance);
void cells_rotate(struct model_cell *cell, double angle);
void cells_set_axis(struct vec3 *vector, enum slice_axis axis, double value);
