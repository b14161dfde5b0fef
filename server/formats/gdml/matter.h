/* What is known of matter without a file: NIST's materials and masses, and X0 and lambda. */
#pragma once

#include "gpu/model/model.h"

enum { MATTER_MAX_Z = 120, BUILTIN_MAX_CONSTITUENTS = 12 };

struct builtin {
    const char *name;
    double density;                                            /* g/cm3 */
    struct constituent constituents[BUILTIN_MAX_CONSTITUENTS]; /* up to the first with a Z of 0 */
};

/* The G4_* materials. */
extern const struct builtin builtins[];
extern const size_t builtin_count;

/* The name need not be ended by a 0. NULL if there is none. */
const struct builtin *builtin_find(const char *name, size_t length);
/* The natural element of this chemical symbol, or of this Z. NULL if there is none. */
const struct constituent *element_by_symbol(const char *symbol, size_t length);
const struct constituent *element_by_z(long z);
/* In g/mol; 0 if it is not tabulated. */
double isotope_mass(int z, int nucleons);

/* Fills x0 and lambda from the density and the constituents. */
void material_compute_lengths(struct material *material);
