/* The <solids> section. */
#pragma once

#include "server/formats/gdml/attributes.h"
#include "server/formats/gdml/shapes.h"

struct solid {
    struct definition definition;
    uint32_t shape;
};

void solids_read(struct reader *reader, struct element *element);
/* The solid's definition, for a reader that gets its parts one by one. NULL if it has no name. */
struct solid *solid_begin(struct reader *reader, struct element *element);
void solid_end(struct reader *reader, struct solid *solid, struct shape *shape);
/* A paramvol's <TYPE_dimensions>, as a shape that lasts for the reading. NULL for any other element, or a
 * fault. */
const struct shape *dimensions_read(struct reader *reader, struct element *element);
/* Whether a paramvol can change a solid of this type. */
bool takes_dimensions(const struct shape *shape);

/* Makes the shape empty, with a warning, unless `thickness` is more than THIN. Returns whether it is. */
bool has_thickness(struct reader *reader, const struct element *element, struct shape *shape,
                   double thickness);
/* Makes the shape a polycone of these rising planes, or else empty. */
void set_planes(struct reader *reader, const struct element *element, struct shape *shape,
                const struct zplane *planes, size_t count);
/* Checks that the inner radius is not the greater, and returns it within the outer. */
double inner_radius_of(struct reader *reader, struct element *element, const char *attribute, double outer);
/* The tangent of an angle that must be less than a right one. */
double tangent_of(struct reader *reader, struct element *element, const char *attribute);

/* Each fills the kind and dimensions of a zeroed shape, or leaves a fault. */
typedef void read_shape(struct reader *reader, struct element *element, struct shape *shape);

/* solids_flat.c */
read_shape read_box, read_trd, read_para, read_trap, read_arb8, read_tet, read_twisted_box, read_twisted_trd,
    read_twisted_trap;
/* solids_round.c */
read_shape read_tube, read_tube_dimensions, read_cone, read_cut_tube, read_orb, read_sphere, read_torus,
    read_eltube, read_ellipsoid, read_elcone, read_paraboloid, read_hype, read_twisted_tube;
/* solids_stacked.c */
read_shape read_polycone, read_polyhedra, read_polycone_dimensions, read_polyhedra_dimensions,
    read_generic_polycone, read_generic_polyhedra, read_xtru;
/* booleans.c */
read_shape read_union, read_subtraction, read_intersection, read_multi_union, read_scaled, read_reflected;
