/* Units and the other predefined names. Values are Geant4's: mm = rad = ns = MeV = mole = 1. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "gpu/base/nearest.h"

#define UNIT_GRAM (1e3 / 1.602176634e-19)
#define UNIT_G_PER_CM3 (UNIT_GRAM / 1e3)

enum dimension {
    DIMENSION_OTHER,
    DIMENSION_LENGTH,
    DIMENSION_ANGLE,
    DIMENSION_MASS,
    DIMENSION_VOLUME,
    DIMENSION_AMOUNT,
    DIMENSION_DENSITY,
    DIMENSION_MOLAR_MASS,
};

struct gdml_unit {
    const char *name; /* in the table; of a quotient, its upper part */
    double value;
    enum dimension dimension;
    bool in_geant4; /* Geant4 knows this spelling in this place */
};

/* A name in an expression, not ended by a 0. */
bool gdml_unit_in_expression(const char *name, size_t length, struct gdml_unit *unit);
/* The text of a unit attribute: a name or a quotient of two. Blanks, "^" and capitals are forgiven. */
bool gdml_unit_in_attribute(const char *text, struct gdml_unit *unit);
void gdml_unit_offer(enum dimension dimension, struct nearest *nearest);
