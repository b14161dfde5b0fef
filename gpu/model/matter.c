#include "gpu/model/matter.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_ELEMENT = 1, ELEMENT_COUNT = 98, SYMBOL_AT = 3 }; /* G4_H to G4_Cf, in the table */

#define MAX_LAMBDA 1e23 /* mm */

const struct nist_material matter_nist[] = {
#include "nist-materials.inc"
};
const size_t matter_nist_count = COUNT(matter_nist);

/* The measured masses of the AME2020 evaluation (Wang et al., Chinese Phys. C 45, 030003), in order. */
static const struct isotope {
    int z, nucleons;
    double mass;
} isotopes[] = {
#include "isotope-masses.inc"
};

static bool is_named(const char *candidate, const char *name, size_t length)
{
    return strncmp(candidate, name, length) == 0 && candidate[length] == '\0';
}

const struct nist_material *matter_find_nist(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT(matter_nist); i++)
        if (is_named(matter_nist[i].name, name, length))
            return &matter_nist[i];
    return NULL;
}

struct material matter_from_nist(const struct nist_material *nist)
{
    struct material material = {.density = nist->density, .constituents = nist->constituents};
    while (material.constituents[material.constituent_count].z > 0)
        material.constituent_count++;
    return material;
}

const struct constituent *matter_element_by_z(long z)
{
    return z >= 1 && z <= ELEMENT_COUNT ? matter_nist[FIRST_ELEMENT + z - 1].constituents : NULL;
}

const struct constituent *matter_element_by_symbol(const char *symbol, size_t length)
{
    for (long z = 1; z <= ELEMENT_COUNT; z++)
        if (is_named(matter_nist[FIRST_ELEMENT + z - 1].name + SYMBOL_AT, symbol, length))
            return matter_element_by_z(z);
    return NULL;
}

static int by_nuclide(const void *a, const void *b)
{
    const struct isotope *left = a, *right = b;
    return left->z != right->z ? left->z - right->z : left->nucleons - right->nucleons;
}

double matter_isotope_mass(int z, int nucleons)
{
    const struct isotope *found =
        bsearch(&(struct isotope){z, nucleons, 0}, isotopes, COUNT(isotopes), sizeof *isotopes, by_nuclide);
    return found ? found->mass : 0;
}

/* Tsai's formula, with its own logarithms for the four lightest elements. In cm2/g. */
static double inverse_radiation_length(double z, double molar_mass)
{
    static const double light[4][2] = {{5.31, 6.144}, {4.79, 5.621}, {4.74, 5.805}, {4.71, 5.924}};
    long whole_z = lrint(z);
    double a = (z / 137.035999) * (z / 137.035999);
    double coulomb = a * (1 / (1 + a) + 0.20206 - 0.0369 * a + 0.0083 * a * a - 0.002 * a * a * a);
    double elastic = whole_z <= 4 ? light[whole_z - 1][0] : log(184.15) - log(z) / 3;
    double inelastic = whole_z <= 4 ? light[whole_z - 1][1] : log(1194) - 2 * log(z) / 3;
    return z * (z * (elastic - coulomb) + inelastic) / (716.4075 * molar_mass);
}

/* Geant4's rule, of 35 g/cm2 times the cube root of A. In cm2/g. */
static double inverse_interaction_length(double z, double molar_mass)
{
    double nucleons = max_of(molar_mass, 1);
    return (lrint(z) == 1 ? nucleons : pow(nucleons, 2.0 / 3)) / (35 * molar_mass);
}

void matter_compute_lengths(struct material *material)
{
    if (material->density == 0 || material->constituent_count == 0) {
        material->x0 = material->lambda = material->density == 0 ? INFINITY : NAN;
        return;
    }
    double radiation = 0, interaction = 0;
    for (size_t i = 0; i < material->constituent_count; i++) {
        const struct constituent *part = &material->constituents[i];
        radiation += part->mass_fraction * inverse_radiation_length(part->z, part->molar_mass);
        interaction += part->mass_fraction * inverse_interaction_length(part->z, part->molar_mass);
    }
    material->x0 = 10 / (material->density * radiation);
    material->lambda = min_of(10 / (material->density * interaction), MAX_LAMBDA);
}
