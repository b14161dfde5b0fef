#include "server/formats/gdml/units.h"

#include <string.h>
#include <strings.h>

#include "gpu/base/affine.h"
#include "gpu/base/memory.h"

#define METER 1e3
#define SECOND 1e9
#define KILOGRAM (1e3 * UNIT_GRAM)
#define COULOMB (1 / 1.602176634e-19)
#define JOULE (1e-6 * COULOMB)
#define PASCAL (JOULE / (METER * METER * METER))
#define VOLT 1e-6
#define AMPERE (COULOMB / SECOND)
#define TESLA (VOLT * SECOND / (METER * METER))

enum { SPELLING_BYTES = 48 };

/* Where Geant4 knows a name. We take most in both places. */
enum { EXPRESSION = 1, ATTRIBUTE = 2, BOTH = 3, NEITHER = 0, NOT_IN_EXPRESSIONS = 4 };

/* The commonest come first. */
static const struct row {
    const char *name;
    double value;
    enum dimension dimension;
    int places;
} rows[] = {
#define LENGTH(name, value, places)                                                                          \
    {                                                                                                        \
        name, value, DIMENSION_LENGTH, places                                                                \
    }
#define ANGLE(name, value, places)                                                                           \
    {                                                                                                        \
        name, value, DIMENSION_ANGLE, places                                                                 \
    }
#define MASS(name, value, places)                                                                            \
    {                                                                                                        \
        name, (value)*UNIT_GRAM, DIMENSION_MASS, places                                                      \
    }
#define VOLUME(name, value, places)                                                                          \
    {                                                                                                        \
        name, value, DIMENSION_VOLUME, places                                                                \
    }
#define OTHER(name, value)                                                                                   \
    {                                                                                                        \
        name, value, DIMENSION_OTHER, BOTH                                                                   \
    }
#define EXTRA(name, value)                                                                                   \
    {                                                                                                        \
        name, value, DIMENSION_OTHER, NEITHER                                                                \
    }
    /* clang-format off */
    LENGTH("mm", 1, BOTH), LENGTH("cm", 10, BOTH), ANGLE("deg", PI / 180, BOTH), ANGLE("rad", 1, BOTH),
    LENGTH("m", METER, BOTH), OTHER("pi", PI), OTHER("e", 2.7182818284590452), OTHER("gamma", 0.5772156649015329),

    LENGTH("um", 1e-3, BOTH), LENGTH("nm", 1e-6, BOTH), LENGTH("km", 1e6, BOTH),
    LENGTH("pc", 3.0856775807e19, BOTH), LENGTH("parsec", 3.0856775807e19, BOTH),
    LENGTH("millimeter", 1, BOTH), LENGTH("centimeter", 10, BOTH), LENGTH("meter", METER, BOTH),
    LENGTH("micrometer", 1e-3, BOTH), LENGTH("nanometer", 1e-6, BOTH), LENGTH("kilometer", 1e6, BOTH),
    LENGTH("angstrom", 1e-7, BOTH), LENGTH("fermi", 1e-12, BOTH), LENGTH("Ang", 1e-7, ATTRIBUTE),
    LENGTH("fm", 1e-12, ATTRIBUTE), LENGTH("micron", 1e-3, EXPRESSION), LENGTH("metre", METER, EXPRESSION),
    LENGTH("decimeter", 100, EXPRESSION), LENGTH("millimetre", 1, NEITHER), LENGTH("centimetre", 10, NEITHER),
    LENGTH("micrometre", 1e-3, NEITHER), LENGTH("nanometre", 1e-6, NEITHER), LENGTH("kilometre", 1e6, NEITHER),
    LENGTH("\u00b5m", 1e-3, NEITHER), LENGTH("\u03bcm", 1e-3, NEITHER), LENGTH("inch", 25.4, NEITHER),
    LENGTH("inches", 25.4, NEITHER), LENGTH("in", 25.4, NEITHER), LENGTH("foot", 304.8, NEITHER),
    LENGTH("feet", 304.8, NEITHER), LENGTH("ft", 304.8, NOT_IN_EXPRESSIONS),
    LENGTH("dm", 100, NOT_IN_EXPRESSIONS), LENGTH("mil", 0.0254, NOT_IN_EXPRESSIONS),

    ANGLE("mrad", 1e-3, BOTH), ANGLE("radian", 1, BOTH), ANGLE("milliradian", 1e-3, BOTH),
    ANGLE("degree", PI / 180, BOTH), ANGLE("urad", 1e-6, NEITHER), ANGLE("\u00b0", PI / 180, NEITHER),

    MASS("g", 1, BOTH), MASS("mg", 1e-3, BOTH), MASS("kg", 1e3, BOTH), MASS("gram", 1, BOTH),
    MASS("milligram", 1e-3, BOTH), MASS("kilogram", 1e3, BOTH), MASS("gm", 1, NOT_IN_EXPRESSIONS),
    {"mole", 1, DIMENSION_AMOUNT, BOTH}, {"mol", 1, DIMENSION_AMOUNT, BOTH},

    VOLUME("cm3", 1e3, BOTH), VOLUME("mm3", 1, BOTH), VOLUME("m3", 1e9, BOTH), VOLUME("km3", 1e18, BOTH),
    VOLUME("cc", 1e3, EXPRESSION), VOLUME("L", 1e6, BOTH), VOLUME("liter", 1e6, BOTH),
    VOLUME("litre", 1e6, EXPRESSION), VOLUME("mL", 1e3, BOTH), VOLUME("milliliter", 1e3, EXPRESSION),
    VOLUME("cL", 1e4, BOTH), VOLUME("centiliter", 1e4, EXPRESSION), VOLUME("dm3", 1e6, NEITHER),
    VOLUME("cm\u00b3", 1e3, NEITHER), VOLUME("m\u00b3", 1e9, NEITHER),

    OTHER("mm2", 1), OTHER("cm2", 1e2), OTHER("m2", 1e6), OTHER("km2", 1e12), OTHER("barn", 1e-22),
    OTHER("millibarn", 1e-25), OTHER("mbarn", 1e-25), OTHER("microbarn", 1e-28), OTHER("nanobarn", 1e-31),
    OTHER("picobarn", 1e-34), OTHER("sr", 1), OTHER("steradian", 1),
    OTHER("s", SECOND), OTHER("ms", 1e6), OTHER("us", 1e3), OTHER("ns", 1), OTHER("ps", 1e-3),
    OTHER("second", SECOND), OTHER("millisecond", 1e6), OTHER("microsecond", 1e3), OTHER("nanosecond", 1),
    OTHER("picosecond", 1e-3), OTHER("Hz", 1e-9), OTHER("kHz", 1e-6), OTHER("MHz", 1e-3), OTHER("hertz", 1e-9),
    OTHER("kilohertz", 1e-6), OTHER("megahertz", 1e-3),
    OTHER("eV", 1e-6), OTHER("keV", 1e-3), OTHER("MeV", 1), OTHER("GeV", 1e3), OTHER("TeV", 1e6),
    OTHER("PeV", 1e9), OTHER("electronvolt", 1e-6), OTHER("kiloelectronvolt", 1e-3),
    OTHER("megaelectronvolt", 1), OTHER("gigaelectronvolt", 1e3), OTHER("teraelectronvolt", 1e6),
    OTHER("petaelectronvolt", 1e9), OTHER("J", JOULE), OTHER("joule", JOULE), OTHER("kJ", 1e3 * JOULE),
    OTHER("N", JOULE / METER), OTHER("newton", JOULE / METER), OTHER("W", JOULE / SECOND),
    OTHER("watt", JOULE / SECOND), OTHER("kW", 1e3 * JOULE / SECOND), OTHER("K", 1), OTHER("kelvin", 1),
    OTHER("Pa", PASCAL), OTHER("pascal", PASCAL), OTHER("kPa", 1e3 * PASCAL), OTHER("bar", 1e5 * PASCAL),
    OTHER("mbar", 1e2 * PASCAL), OTHER("millibar", 1e2 * PASCAL), OTHER("atm", 101325 * PASCAL),
    OTHER("atmosphere", 101325 * PASCAL),
    OTHER("C", COULOMB), OTHER("coulomb", COULOMB), OTHER("A", AMPERE), OTHER("ampere", AMPERE),
    OTHER("amp", AMPERE), OTHER("mA", 1e-3 * AMPERE), OTHER("V", VOLT), OTHER("volt", VOLT),
    OTHER("kV", 1e3 * VOLT), OTHER("kilovolt", 1e3 * VOLT), OTHER("MV", 1e6 * VOLT),
    OTHER("megavolt", 1e6 * VOLT), OTHER("ohm", VOLT / AMPERE), OTHER("S", AMPERE / VOLT),
    OTHER("siemens", AMPERE / VOLT), OTHER("F", COULOMB / VOLT), OTHER("farad", COULOMB / VOLT),
    OTHER("Wb", VOLT * SECOND), OTHER("weber", VOLT * SECOND), OTHER("T", TESLA), OTHER("tesla", TESLA),
    OTHER("Gs", 1e-4 * TESLA), OTHER("gauss", 1e-4 * TESLA), OTHER("kGs", 0.1 * TESLA),
    OTHER("kilogauss", 0.1 * TESLA), OTHER("H", VOLT * SECOND / AMPERE), OTHER("henry", VOLT * SECOND / AMPERE),
    OTHER("cd", 1), OTHER("candela", 1), OTHER("lm", 1), OTHER("lumen", 1), OTHER("lx", 1e-6), OTHER("lux", 1e-6),
    OTHER("Bq", 1e-9), OTHER("becquerel", 1e-9), OTHER("Ci", 37), OTHER("curie", 37),
    OTHER("Gy", JOULE / KILOGRAM), OTHER("gray", JOULE / KILOGRAM), OTHER("Sv", JOULE / KILOGRAM),
    OTHER("sievert", JOULE / KILOGRAM),

    EXTRA("twopi", 2 * PI), EXTRA("halfpi", PI / 2), EXTRA("PI", PI), EXTRA("TWOPI", 2 * PI),
    EXTRA("HALFPI", PI / 2), EXTRA("M_PI", PI), EXTRA("perCent", 0.01),
    /* clang-format on */
};

static const struct {
    const char *name;
    enum dimension dimension;
} geant4_quotients[] = {
    {"g/cm3", DIMENSION_DENSITY},     {"mg/cm3", DIMENSION_DENSITY},   {"kg/m3", DIMENSION_DENSITY},
    {"g/mole", DIMENSION_MOLAR_MASS}, {"g/mol", DIMENSION_MOLAR_MASS},
};

static const struct row *find_exact(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT(rows); i++)
        if (rows[i].name[0] == name[0] && strncmp(rows[i].name, name, length) == 0 && !rows[i].name[length])
            return &rows[i];
    return NULL;
}

/* Also "CM" and "degrees". Only where case tells no two units apart: meV is not MeV. */
static const struct row *find_loosely(const char *name)
{
    size_t length = strlen(name);
    const struct row *exact = find_exact(name, length);
    for (size_t i = 0; !exact && i < COUNT(rows); i++) {
        size_t stem = strlen(rows[i].name);
        bool plural = stem > 3 && length == stem + 1 && (name[stem] == 's' || name[stem] == 'S');
        if (rows[i].dimension != DIMENSION_OTHER && (length == stem || plural) &&
            strncasecmp(rows[i].name, name, stem) == 0)
            return &rows[i];
    }
    return exact;
}

bool gdml_unit_in_expression(const char *name, size_t length, struct gdml_unit *unit)
{
    const struct row *row = find_exact(name, length);
    if (!row || row->places & NOT_IN_EXPRESSIONS)
        return false;
    *unit = (struct gdml_unit){row->name, row->value, row->dimension, row->places & EXPRESSION};
    return true;
}

static struct gdml_unit quotient(const char *text, const struct row *above, const struct row *below)
{
    struct gdml_unit unit = {above->name, above->value / below->value, DIMENSION_OTHER, true};
    if (above->dimension != DIMENSION_MASS ||
        (below->dimension != DIMENSION_VOLUME && below->dimension != DIMENSION_AMOUNT))
        return unit;
    unit.dimension = below->dimension == DIMENSION_VOLUME ? DIMENSION_DENSITY : DIMENSION_MOLAR_MASS;
    unit.in_geant4 = false;
    for (size_t i = 0; i < COUNT(geant4_quotients); i++)
        unit.in_geant4 |= strcmp(geant4_quotients[i].name, text) == 0;
    return unit;
}

bool gdml_unit_in_attribute(const char *text, struct gdml_unit *unit)
{
    const struct row *row = find_exact(text, strlen(text));
    if (row) {
        *unit = (struct gdml_unit){row->name, row->value, row->dimension, row->places & ATTRIBUTE};
        return true;
    }
    char spelling[SPELLING_BYTES] = "";
    if (strlen(text) >= sizeof spelling)
        return false;
    size_t length = 0;
    for (const char *at = text; *at; at++)
        if (*at != ' ' && *at != '^')
            spelling[length++] = *at;
    char *slash = strchr(spelling, '/');
    if (slash)
        *slash = '\0';
    const struct row *below = slash ? find_loosely(slash + 1) : NULL;
    row = find_loosely(spelling);
    if (!row || (slash && !below))
        return false;
    *unit =
        below ? quotient(text, row, below) : (struct gdml_unit){row->name, row->value, row->dimension, false};
    return true;
}

void gdml_unit_offer(enum dimension dimension, struct nearest *nearest)
{
    for (size_t i = 0; i < COUNT(rows); i++)
        if ((rows[i].dimension == dimension || dimension == DIMENSION_OTHER) && rows[i].places & ATTRIBUTE)
            nearest_offer(nearest, rows[i].name);
    for (size_t i = 0; i < COUNT(geant4_quotients); i++)
        if (geant4_quotients[i].dimension == dimension || dimension == DIMENSION_OTHER)
            nearest_offer(nearest, geant4_quotients[i].name);
}
