/* The cells of a replica or a division: the shape of each, and where it lies in the mother. */
#pragma once

#include "server/formats/gdml/shapes.h"
#include "server/formats/gdml/structure.h"

/* One slicing of one mother. Its owner frees `planes`. */
struct cells {
    struct reader *reader;
    const struct element *element; /* for messages */
    struct slicing slicing;        /* completed by the plan */
    uint32_t mother_index;
    struct shape mother;
    const struct shape *declared; /* the cell's own solid, or NULL if that is at fault */
    bool has_daughters;
    bool by_sections, is_centred; /* found by division_plan() */
    ARRAY(struct zplane) planes;  /* the latest cell's, unless it shares the mother's */
};

struct cell {
    struct shape shape;
    struct affine to_mother;
};

/* The plans check the numbers against the mother. A cell starts as a copy of the mother, at rest in it. */
bool replica_plan(struct cells *cells);
bool replica_cell(struct cells *cells, int32_t index, struct cell *cell);
bool division_plan(struct cells *cells);
bool division_cell(struct cells *cells, int32_t index, struct cell *cell);

/* What the two share. */

/* How far a box or a polycone runs along an axis; for rho, at its first plane. False for other shapes. */
bool span_of(const struct shape *shape, enum axis axis, double *low, double *length);
/* Makes the cell the slice of a box, or of a polycone along z, that is `width` wide about `centre`. */
bool cell_slice(struct cells *cells, double centre, double width, struct cell *cell);
/* Gives the cell its own copy of the mother's planes, to change. NULL if the reader has failed. */
struct zplane *cell_own_planes(struct cells *cells, struct cell *cell);
void cell_move(struct cell *cell, enum axis axis, double distance);
void cell_turn(struct cell *cell, double angle);
void vec3_set_axis(struct vec3 *vector, enum axis axis, double value);
