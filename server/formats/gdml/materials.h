/* The <materials> section: isotopes, elements and materials. */
#pragma once

#include "gpu/model/materials.h"
#include "server/formats/gdml/reader.h"

void gdml_materials_read(struct gdml_reader *reader, struct xml_element *element);
/* The material defined by this name, else the built-in one, else NULL. It may have a fault. */
const struct model_material *gdml_material_find(struct gdml_reader *reader, const char *name);
/* Leaves the fault of a material that gdml_material_find() does not know. */
bool gdml_material_fail_unknown(struct gdml_reader *reader, const struct xml_element *element,
                                const char *name);

/* elements.c */

/* An isotope or an element. A Z of 0 is the "element" that ROOT makes its vacuum of. */
struct gdml_atom {
    struct model_definition definition;
    double z, molar_mass;
};

void gdml_isotope_read(struct gdml_reader *reader, struct xml_element *element);
void gdml_element_read(struct gdml_reader *reader, struct xml_element *element);
/* By an element's name, an element's formula or a chemical symbol. False if it is none of these. */
bool gdml_element_find(struct gdml_reader *reader, const struct xml_element *element, const char *name,
                       struct constituent *found);
/* Geant4 makes a natural element when a material first needs it, and names it by its symbol. */
void gdml_element_use_natural(struct gdml_reader *reader, const struct constituent *natural);
/* Takes the child if it is <atom>, giving its value in g/mol. */
bool gdml_take_molar_mass(struct gdml_reader *reader, struct xml_element *child, double *molar_mass);
/* The "Z" attribute, from 0 to MATTER_MAX_Z. */
double gdml_atomic_number(struct gdml_reader *reader, struct xml_element *element);
/* The "n" attribute, which may not be negative. */
double gdml_share(struct gdml_reader *reader, struct xml_element *element);
