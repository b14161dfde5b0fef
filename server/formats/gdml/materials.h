/* The <materials> section: isotopes, elements and materials. */
#pragma once

#include "server/formats/gdml/reader.h"

struct named_material {
    struct definition definition;
    uint32_t index; /* in the model */
};

void materials_read(struct reader *reader, struct element *element);
/* The material defined by this name, else the built-in one, else NULL. It may have a fault. */
const struct named_material *material_find(struct reader *reader, const char *name);
/* Leaves the fault of a material that material_find() does not know. */
bool material_fail_unknown(struct reader *reader, const struct element *element, const char *name);

/* elements.c */

/* An isotope or an element. A Z of 0 is the "element" that ROOT makes its vacuum of. */
struct atom {
    struct definition definition;
    double z, molar_mass;
};

void isotope_read(struct reader *reader, struct element *element);
void element_read(struct reader *reader, struct element *element);
/* By an element's name, an element's formula or a chemical symbol. False if it is none of these. */
bool element_find(struct reader *reader, const char *name, struct constituent *found);
/* Geant4 makes a natural element when a material first needs it, and names it by its symbol. */
void element_use_natural(struct reader *reader, const struct constituent *natural);
/* Takes the child if it is <atom>, giving its value in g/mol. */
bool take_molar_mass(struct reader *reader, struct element *child, double *molar_mass);
/* The "Z" attribute, from 0 to MATTER_MAX_Z. */
double atomic_number_of(struct reader *reader, struct element *element);
/* The "n" attribute, which may not be negative. */
double share_of(struct reader *reader, struct element *element);
