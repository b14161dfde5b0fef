/* What is known of matter without a file: NIST's materials and masses, and X0 and lambda. */
#pragma once

#include "gpu/model/model.h"

enum { MATTER_MAX_Z = 120, MATTER_MAX_NIST_CONSTITUENTS = 12 };

struct nist_material {
    const char *name;
    double density;                                                /* g/cm3 */
    struct constituent constituents[MATTER_MAX_NIST_CONSTITUENTS]; /* up to the first with a Z of 0 */
};

/* The G4_* materials. */
extern const struct nist_material matter_nist[];
extern const size_t matter_nist_count;

/* The name need not be ended by a 0. NULL if there is none. */
const struct nist_material *matter_find_nist(const char *name, size_t length);
/* Its density and constituents. */
struct material matter_from_nist(const struct nist_material *nist);
/* The natural element of this chemical symbol, or of this Z. NULL if there is none. */
const struct constituent *matter_element_by_symbol(const char *symbol, size_t length);
const struct constituent *matter_element_by_z(long z);
/* In g/mol; 0 if it is not tabulated. */
double matter_isotope_mass(int z, int nucleons);

/* Fills x0 and lambda from the density and the constituents. */
void matter_compute_lengths(struct material *material);
