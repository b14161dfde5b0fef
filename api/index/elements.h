/* The chemical elements, from xraylib. `z` may be an effective, fractional one. */
#pragma once

struct element_symbol {
    char text[4]; /* empty if there is no such element */
};

/* Of the nearest whole Z. */
struct element_symbol element_symbol(double z);
/* The mass attenuation coefficient in cm2/g, with coherent scattering, for photons of `energy` keV. Between
 * two elements it is interpolated. NAN outside the tables. */
double element_attenuation(double z, double energy);
