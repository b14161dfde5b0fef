#include "api/index/elements.h"

#include <math.h>
#include <stdio.h>
#include <xraylib.h>

enum { HEAVIEST_TABULATED = 98, HEAVIEST_NAMED = 118 };

struct element_symbol element_symbol(double z)
{
    struct element_symbol symbol;
    char *text = z <= HEAVIEST_NAMED ? AtomicNumberToSymbol((int)lround(z), NULL) : NULL;
    snprintf(symbol.text, sizeof symbol.text, "%s", text ? text : "");
    xrlFree(text);
    return symbol;
}

double element_attenuation(double z, double energy)
{
    if (z > HEAVIEST_TABULATED)
        return NAN;
    z = fmax(z, 1);
    int below = (int)z;
    double share = z - below, low = CS_Total(below, energy, NULL);
    double high = share > 0 ? CS_Total(below + 1, energy, NULL) : low;
    return low > 0 && high > 0 ? low + share * (high - low) : NAN;
}
