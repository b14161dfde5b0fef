/* The <solids> section. */
#pragma once

#include "gpu/model/primitives.h"
#include "server/formats/gdml/attributes.h"

struct gdml_solid {
    struct model_solid solid;
    struct gdml_waiting_boolean *waiting; /* NULL once it is in the model, or has a fault; see operands.h */
};

void gdml_solids_read(struct gdml_reader *reader, struct xml_element *element);
/* The solid's definition, for a reader that gets its parts one by one. NULL if it has no name. */
struct model_solid *gdml_solid_begin(struct gdml_reader *reader, struct xml_element *element);
void gdml_solid_end(struct gdml_reader *reader, struct model_solid *solid, struct shape *shape);
/* A paramvol's <TYPE_dimensions>, as a shape that lasts for the reading. NULL for any other element, or a
 * fault. */
const struct shape *gdml_dimensions_read(struct gdml_reader *reader, struct xml_element *element);
/* Whether a paramvol can change a solid of this type. */
bool gdml_takes_dimensions(const struct shape *shape);

/* Checks that the inner radius is not the greater, and returns it within the outer. */
double gdml_inner_radius(struct gdml_reader *reader, struct xml_element *element, const char *attribute,
                         double outer);
bool gdml_is_right_angle(struct gdml_reader *reader, struct xml_element *element, const char *attribute);
/* The tangent of an angle that must be less than a right one. */
double gdml_tangent(struct gdml_reader *reader, struct xml_element *element, const char *attribute);

/* Each fills the kind and dimensions of a zeroed shape, or leaves a fault. */
typedef void gdml_shape_reader(struct gdml_reader *reader, struct xml_element *element, struct shape *shape);

/* solids_flat.c */
gdml_shape_reader gdml_read_box, gdml_read_trd, gdml_read_para, gdml_read_trap, gdml_read_arb8, gdml_read_tet,
    gdml_read_twisted_box, gdml_read_twisted_trd, gdml_read_twisted_trap;
/* solids_round.c */
gdml_shape_reader gdml_read_tube, gdml_read_tube_dimensions, gdml_read_cone, gdml_read_cut_tube,
    gdml_read_orb, gdml_read_sphere, gdml_read_torus, gdml_read_eltube, gdml_read_ellipsoid, gdml_read_elcone,
    gdml_read_paraboloid, gdml_read_hype, gdml_read_twisted_tube;
/* solids_stacked.c */
gdml_shape_reader gdml_read_polycone, gdml_read_polyhedra, gdml_read_polycone_dimensions,
    gdml_read_polyhedra_dimensions, gdml_read_generic_polycone, gdml_read_generic_polyhedra, gdml_read_xtru;
/* booleans.c */
gdml_shape_reader gdml_read_union, gdml_read_subtraction, gdml_read_intersection, gdml_read_multi_union,
    gdml_read_scaled, gdml_read_reflected;
